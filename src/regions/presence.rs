//! Which region files are meant for a trace. This reads the catalog, never the events.

use foldhash::HashSet;
use uuid::{Uuid, uuid};

use super::{Mode, ProviderRef, RegionFile, RegionSet};
use crate::trace::Trace;

/// Most Windows traces have it, whatever they were recorded for.
const KERNEL_PROCESS: Uuid = uuid!("22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716");

/// For each file, whether people are shown it: the user named it, or the trace has its providers.
pub(super) fn shown_files(trace: &Trace, set: &RegionSet, mode: Mode) -> Vec<bool> {
    let catalog = trace.catalog();
    let mut present: HashSet<ProviderRef> =
        catalog.providers().flat_map(|(_, provider)| ProviderRef::all_for(provider)).collect();
    present.extend(catalog.kinds().filter_map(|(_, kind)| kind.class.map(ProviderRef::Guid)));
    present.remove(&ProviderRef::Guid(KERNEL_PROCESS));
    let mut has_provider = vec![false; set.files().len()];
    for (_, definition) in set.definitions() {
        has_provider[definition.file] |= definition.bounding_providers().any(|it| present.contains(it));
    }
    let is_shown = |(file, has_provider): (&RegionFile, bool)| {
        file.path.is_some() || mode == Mode::Reference || (has_provider && applies(trace, file))
    };
    set.files().iter().zip(has_provider).map(is_shown).collect()
}

/// Whether the trace has what the file `Requires`.
pub(super) fn applies(trace: &Trace, file: &RegionFile) -> bool {
    let catalog = trace.catalog();
    file.requires.is_empty()
        || file.requires.iter().any(|selector| {
            let is_named = |(_, provider)| ProviderRef::all_for(provider).any(|it| it == selector.provider);
            let is_named: Vec<bool> = catalog.providers().map(is_named).collect();
            catalog.kinds().any(|(_, kind)| {
                let has_class = kind.class.is_some_and(|it| selector.provider == ProviderRef::Guid(it));
                (is_named[kind.provider.index()] || has_class) && selector.fits(kind)
            })
        })
}

/// Whether the trace may have been meant to show a WinUI launch: a packaged app starts in it.
pub(super) fn has_packaged_launch(trace: &Trace) -> bool {
    trace.catalog().processes().any(|(_, process)| process.package.is_some() && process.start.is_some())
}
