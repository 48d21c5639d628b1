//! Sorts the files of CTF folders into metadata and streams.

use std::collections::BTreeMap;

use super::metadata::MAX_METADATA_LEN;
use crate::import::{TraceFile, split_name};
use crate::support::units;

pub(super) const METADATA: &str = "metadata";

/// A folder with a `metadata` file.
#[derive(Default)]
pub(super) struct TraceFolder {
    /// That of the metadata.
    pub(super) name: String,
    pub(super) metadata: Vec<u8>,
    pub(super) streams: Vec<TraceFile>,
}

/// The folders in order of path, and why any could not be read.
pub(super) fn sort_out(files: Vec<TraceFile>) -> (Vec<TraceFolder>, Vec<String>) {
    let (mut folders, mut faults) = (BTreeMap::<String, TraceFolder>::new(), Vec::new());
    for file in files {
        let (folder, name) = split_name(&file.name);
        let folder = folders.entry(folder.to_owned()).or_default();
        if name != METADATA {
            folder.streams.extend(Some(file).filter(|file| file.input.len() > 0));
        } else if file.input.len() > MAX_METADATA_LEN {
            faults.push(format!("{}: it is over the limit of {}", file.name, units::bytes(MAX_METADATA_LEN)));
        } else {
            match file.input.head(usize::MAX) {
                Ok(metadata) => (folder.name, folder.metadata) = (file.name, metadata),
                Err(error) => faults.push(format!("{}: {error}", file.name)),
            }
        }
    }
    folders.retain(|_, folder| !folder.name.is_empty());
    folders.values_mut().for_each(|folder| folder.streams.sort_by(|a, b| a.name.cmp(&b.name)));
    (folders.into_values().collect(), faults)
}
