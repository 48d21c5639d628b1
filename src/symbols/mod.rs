//! Names for the frames that a trace does not name itself, from PDBs, and plain names for mangled
//! ones. `docs/stacks.md` is the manual.

mod demangle;
mod download;
mod id;
mod location;
mod modules;
mod pdb;
mod search;
#[cfg(test)]
mod tests;
pub(crate) mod worker;

use std::io::Read;
use std::path::PathBuf;

use foldhash::HashMap;

pub(crate) use self::download::{DownloadError, Server};
pub(crate) use self::id::PdbId;
pub(crate) use self::modules::{Missing, ModuleSymbols};
use self::search::Places;
use self::worker::Worker;
use crate::support::units::counted;
use crate::trace::{FrameNames, Symbolizer, Trace, WarningKind};

/// Where symbols are found, beyond the places that go with each trace.
#[derive(Clone, Debug)]
pub(crate) struct Symbols {
    /// As `--symbols` gave them.
    pub(crate) arguments: Vec<PathBuf>,
    /// Those of the config, then those of `_NT_SYMBOL_PATH`.
    other_folders: Vec<PathBuf>,
    /// Downloads go here.
    store: Option<PathBuf>,
    worker: Worker,
}

impl Symbols {
    pub(crate) fn new(arguments: Vec<PathBuf>, of_config: &[PathBuf], store: Option<PathBuf>) -> Self {
        let symbol_path = std::env::var_os("_NT_SYMBOL_PATH").unwrap_or_default();
        let other_folders =
            [of_config, &search::folders_of_symbol_path(&symbol_path.to_string_lossy())].concat();
        Self { arguments, other_folders, store, worker: Worker::this_program() }
    }

    /// Each module that a frame lies in, with what its PDB says of those frames.
    pub(crate) fn of_modules(&self, trace: &Trace) -> Vec<ModuleSymbols> {
        let folders = [&self.arguments, &self.other_folders, self.store.as_slice()].concat();
        modules::look_up(trace.stacks(), &Places::new(trace.files(), &folders), &self.worker)
    }

    /// Fetches one PDB into the store. `watch` may wrap the body, to count its bytes.
    pub(crate) fn download(
        &self,
        server: &Server,
        id: &PdbId,
        watch: impl FnOnce(Box<dyn Read>) -> Box<dyn Read>,
    ) -> Result<(), DownloadError> {
        let store =
            self.store.as_ref().ok_or_else(|| std::io::Error::other("set TRACEWALK_HOME to a folder"))?;
        server.download(id, store, &self.worker, watch)
    }

    /// The plain form of each mangled name that the trace gives its frames.
    fn demangled<'a>(&self, trace: &'a Trace) -> HashMap<&'a str, String> {
        let stacks = trace.stacks();
        let given = stacks.frames().filter_map(|(_, frame)| Some(&*stacks[frame.symbol?].name));
        let mut mangled: Vec<&str> = given.filter(|name| demangle::is_mangled(name)).collect();
        mangled.sort_unstable();
        mangled.dedup();
        let mut plain = HashMap::default();
        // Only MSVC's demangler can be crashed by a name, so its names do not share a worker with others.
        for names in mangled.chunk_by(|a, b| a.starts_with('?') == b.starts_with('?')) {
            match self.worker.demangle(names) {
                Ok(found) => {
                    plain.extend(
                        names.iter().zip(found).filter_map(|(&name, mut it)| Some((name, it.pop()?))),
                    );
                }
                Err(refusal) => {
                    let wording =
                        move |count| format!("{} left mangled: the list {refusal}", counted(count, "name"));
                    trace.diagnostics().report(
                        WarningKind::NamesNotDemangled,
                        names.len() as u64,
                        0,
                        wording,
                    );
                }
            }
        }
        plain
    }
}

impl Symbolizer for Symbols {
    fn name_frames(&self, trace: &Trace) -> FrameNames {
        let (stacks, plain) = (trace.stacks(), self.demangled(trace));
        let mut from_pdbs = HashMap::default();
        for ModuleSymbols { module, found, functions, .. } in self.of_modules(trace) {
            from_pdbs.extend(functions);
            if let Err(refused @ Missing::Refused(..)) = found {
                let name = stacks[module].name.clone();
                let wording = move |count| match count {
                    1 => format!("{name} has no names: {refused}"),
                    _ => format!(
                        "{name} has no names: {refused}; `tracewalk symbols` lists all {count} such modules"
                    ),
                };
                trace.diagnostics().report(WarningKind::PdbRefused, 1, module.index() as u64, wording);
            }
        }
        FrameNames::new(stacks, |id, frame| match frame.symbol {
            Some(symbol) => plain.get(&*stacks[symbol].name).cloned().into_iter().collect(),
            None => from_pdbs.remove(&id).unwrap_or_default(),
        })
    }
}
