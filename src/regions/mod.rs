//! Regions of interest: XML files become definitions, and definitions become the regions of each
//! process in a trace. `docs/regions.md` has the rules.

mod definition;
mod payload;
mod selector;

use std::path::PathBuf;

pub(crate) use self::definition::{Definition, DefinitionId, RegionKind, Rules};
pub(crate) use self::selector::ProviderRef;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventId, ProcessId, Span, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    PerInstance,
    Reference,
}
#[derive(Clone, Debug)]
pub(crate) struct RegionFile {
    pub(crate) title: String,
    pub(crate) path: Option<PathBuf>,
    pub(crate) warnings: Vec<String>,
}
#[derive(Debug, thiserror::Error)]
#[error("region files cannot be loaded yet")]
pub(crate) struct RegionError;
#[derive(Clone, Debug, Default)]
pub(crate) struct RegionSet(Vec<RegionFile>, Vec<Definition>);
impl RegionSet {
    pub(crate) fn built_in() -> Self {
        Self::default()
    }
    pub(crate) fn reference() -> Self {
        Self::default()
    }
    pub(crate) fn load(_: &[PathBuf], _: Mode) -> Result<Self, RegionError> {
        Err(RegionError)
    }
    pub(crate) fn extend(&mut self, _: RegionSet) {}
    pub(crate) fn files(&self) -> &[RegionFile] {
        &self.0
    }
    pub(crate) fn definitions(&self) -> impl ExactSizeIterator<Item = (DefinitionId, &Definition)> {
        self.1.iter().enumerate().map(|(index, definition)| (DefinitionId::new(index), definition))
    }
}
impl std::ops::Index<DefinitionId> for RegionSet {
    type Output = Definition;
    fn index(&self, id: DefinitionId) -> &Definition {
        &self.1[id.index()]
    }
}
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Launch {
    pub(crate) process: ProcessId,
    pub(crate) regions: Vec<Region>,
}
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub(crate) definition: DefinitionId,
    pub(crate) span: Span,
    pub(crate) start_event: Option<EventId>,
    pub(crate) end_event: Option<EventId>,
    pub(crate) label: Option<String>,
}
#[derive(Clone, Debug)]
pub(crate) struct Explanation {
    pub(crate) definition: DefinitionId,
    pub(crate) region: Option<Region>,
    pub(crate) reason: String,
    pub(crate) remedy: Option<String>,
}
pub(crate) fn detect(_: &Trace, _: &RegionSet, _: Mode, _: &Progress) -> Result<Vec<Launch>, Cancelled> {
    Ok(Vec::new())
}
pub(crate) fn default_process(_: &Trace, launches: &[Launch]) -> Option<ProcessId> {
    Some(launches.first()?.process)
}
pub(crate) fn explain(_: &Trace, _: &RegionSet, _: Mode, _: ProcessId, _: &[Region]) -> Vec<Explanation> {
    Vec::new()
}
pub(crate) fn why_none(_: &Trace, _: &RegionSet, _: Option<ProcessId>) -> String {
    "no regions are loaded".to_owned()
}
