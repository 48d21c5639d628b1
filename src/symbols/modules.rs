//! Finds each module's PDB, and looks all the module's frames up in it at once.

use std::convert::Infallible;

use super::id::{Key, PdbId};
use super::location::Location;
use super::pdb::{Functions, Refusal};
use super::search::Places;
use super::worker::Worker;
use crate::support::parallel;
use crate::trace::{FrameId, ModuleId, Stacks};

/// Why no PDB is used for a module.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Missing {
    #[error("the trace itself names its functions")]
    NotNeeded,
    #[error("the trace does not say which PDB it has")]
    NoDebugId,
    #[error("the name of its PDB is not a file name")]
    BadName,
    #[error("not found")]
    NotFound,
    #[error("{0} {1}")]
    Refused(Location, Refusal),
}

pub(crate) struct ModuleSymbols {
    pub(crate) module: ModuleId,
    pub(crate) pdb: Option<PdbId>,
    pub(crate) found: Result<Location, Missing>,
    /// Of the frames that the trace does not name.
    pub(super) functions: Vec<(FrameId, Functions)>,
}

/// In order of module.
pub(super) fn look_up(stacks: &Stacks, places: &Places, worker: &Worker) -> Vec<ModuleSymbols> {
    let mut frames = vec![Vec::new(); stacks.modules().len()];
    for (frame, _) in stacks.frames() {
        if let Some(module) = stacks.module_of(frame) {
            frames[module.index()].push(frame);
        }
    }
    let used = stacks.modules().map(|(id, _)| id).zip(frames).filter(|(_, frames)| !frames.is_empty());
    let mut modules = Vec::new();
    let Ok(()) = parallel::in_order(
        used,
        || (),
        |(), (module, frames)| look_up_module(stacks, module, &frames, places, worker),
        |(), module| {
            modules.push(module);
            Ok::<_, Infallible>(())
        },
    );
    modules
}

fn look_up_module(
    stacks: &Stacks,
    module: ModuleId,
    frames: &[FrameId],
    places: &Places,
    worker: &Worker,
) -> ModuleSymbols {
    let unnamed = || frames.iter().copied().filter(|&frame| stacks[frame].symbol.is_none());
    let with_offset = |frame: FrameId| Some((frame, u32::try_from(stacks[frame].lookup()?.1).ok()?));
    let (frames, offsets): (Vec<_>, Vec<_>) = unnamed().filter_map(with_offset).unzip();
    let debug_id = stacks[module].debug_id.as_ref();
    let pdb = debug_id.and_then(|it| PdbId::new(&it.pdb_name, Key::new(it.guid, it.age)));
    let found = match &pdb {
        _ if unnamed().next().is_none() => Err(Missing::NotNeeded),
        Some(pdb) => read_first_match(pdb, &offsets, places, worker),
        None if debug_id.is_some() => Err(Missing::BadName),
        None => Err(Missing::NoDebugId),
    };
    let (found, functions) = match found {
        Ok((location, functions)) => (Ok(location), frames.into_iter().zip(functions).collect()),
        Err(missing) => (Err(missing), Vec::new()),
    };
    ModuleSymbols { module, pdb, found, functions }
}

pub(super) fn read_first_match(
    pdb: &PdbId,
    offsets: &[u32],
    places: &Places,
    worker: &Worker,
) -> Result<(Location, Vec<Functions>), Missing> {
    let mut missing = Missing::NotFound;
    for location in places.candidates(pdb) {
        match worker.look_up(&location, pdb.key(), offsets) {
            Ok(functions) => return Ok((location, functions)),
            // Other builds are common, and say least about why the right one is not used.
            Err(refusal)
                if matches!(missing, Missing::NotFound | Missing::Refused(_, Refusal::OtherBuild(_))) =>
            {
                missing = Missing::Refused(location, refusal);
            }
            Err(_) => {}
        }
    }
    Err(missing)
}
