//! What names one build of a PDB, and its place in a symbol store.

use std::fmt;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

const MAX_NAME_BYTES: usize = 255;

/// The GUID and age of a PDB as a symbol store spells them: 32 hexadecimal digits, then the age.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key(String);

impl Key {
    pub(crate) fn new(guid: Uuid, age: u32) -> Self {
        Self(format!("{:X}{age:X}", guid.simple()))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A PDB whose name is one plain file name on every system, so that it is safe in a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PdbId {
    name: String,
    key: Key,
}

impl PdbId {
    /// `path` is the trace's word for where the linker wrote the PDB, and is not trusted.
    pub(crate) fn new(path: &str, key: Key) -> Option<Self> {
        let name = path.rsplit(['/', '\\']).next()?;
        let is_plain = !name.is_empty()
            && name.len() <= MAX_NAME_BYTES
            // This covers `.` and `..`, and Windows drops both characters from the end of a name.
            && !name.ends_with(['.', ' '])
            && !name.contains(|c: char| c.is_control() || "<>:\"|?*".contains(c))
            && !is_windows_device(name);
        is_plain.then(|| Self { name: name.to_owned(), key })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn key(&self) -> &Key {
        &self.key
    }

    /// The steps from the top of a store to the file.
    pub(super) fn store_path(&self) -> [&str; 3] {
        [&self.name, &self.key.0, &self.name]
    }
}

/// Windows opens a device for `con.pdb` in any folder.
fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_lowercase();
    let port = stem.strip_prefix("com").or_else(|| stem.strip_prefix("lpt"));
    ["con", "prn", "aux", "nul", "conin$", "conout$"].contains(&stem.as_str())
        || port.is_some_and(|number| number.chars().count() == 1 && number.starts_with(char::is_numeric))
}
