//! Where PDBs are looked for. Names match in any letter case, since they come from Windows.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;

use super::id::PdbId;
use super::location::Location;

/// The folders of a symbol path such as `C:\own;cache*C:\cache;srv*C:\store*https://server`.
/// Its servers are left out: nothing is fetched unless it is asked for.
pub(crate) fn folders_of_symbol_path(text: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for entry in text.split(';') {
        let parts: Vec<&str> = entry.split('*').map(|part| part.trim().trim_matches('"')).collect();
        let keywords = match parts[0].to_lowercase().as_str() {
            "srv" | "cache" if parts.len() > 1 => 1,
            // The second is the name of a DLL.
            "symsrv" if parts.len() > 1 => 2,
            _ => 0,
        };
        let local = parts[keywords..].iter().filter(|part| !part.is_empty() && !part.contains("://"));
        folders.extend(local.map(PathBuf::from));
    }
    folders
}

/// The places to look in for one trace, in order.
pub(super) struct Places {
    /// The members of the trace's zips, by file name in lower case.
    members: HashMap<String, Vec<Location>>,
    folders: Vec<Folder>,
}

impl Places {
    pub(super) fn new(trace_files: &[PathBuf], search_path: &[PathBuf]) -> Self {
        let (mut members, mut folders) = (HashMap::<_, Vec<_>>::default(), Vec::new());
        for file in trace_files {
            for (name, member) in Location::of_members(file) {
                members.entry(name.to_lowercase()).or_default().push(member);
            }
            let beside = file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
            // PerfView's zip unpacks to the second, and WPR writes the third.
            folders.extend([beside.to_owned(), beside.join("symbols"), file.with_added_extension("NGENPDB")]);
        }
        folders.extend_from_slice(search_path);
        let mut seen = foldhash::HashSet::default();
        folders.retain(|folder| fs::canonicalize(folder).is_ok_and(|real| seen.insert(real)));
        Self { members, folders: folders.into_iter().map(Folder::new).collect() }
    }

    /// The files that have the PDB's name. Only their content tells whether they are of its build.
    pub(super) fn candidates<'a>(&'a self, id: &'a PdbId) -> impl Iterator<Item = Location> + 'a {
        let members = self.members.get(&id.name().to_lowercase()).into_iter().flatten().cloned();
        members.chain(self.folders.iter().flat_map(|folder| folder.candidates(id)))
    }
}

struct Folder {
    path: PathBuf,
    /// By name in lower case. A store can be large, so it is listed once, and only after a miss.
    entries: OnceLock<HashMap<String, Vec<PathBuf>>>,
}

impl Folder {
    fn new(path: PathBuf) -> Self {
        Self { path, entries: OnceLock::new() }
    }

    fn candidates(&self, id: &PdbId) -> Vec<Location> {
        let [name, key, _] = id.store_path();
        let mut cabinet = name.to_owned();
        cabinet.pop();
        cabinet.push('_');
        let mut paths = [self.below(&[name, key, name]), self.below(&[name])].concat();
        if self.path.join("index2.txt").exists() {
            let initials: String = name.chars().take(2).collect();
            if initials != ".." {
                paths.extend(self.below(&[&initials, name, key, name]));
            }
        }
        // Only so that the reason can say what to do with it.
        paths.extend(self.below(&[name, key, &cabinet]));
        paths.iter().filter_map(|path| Location::of_file(path)).collect()
    }

    /// Every path that `steps` lead to. One store may hold both spellings of a name, from two tools.
    fn below(&self, steps: &[&str]) -> Vec<PathBuf> {
        let exact = steps.iter().fold(self.path.clone(), |path, step| path.join(step));
        if exact.exists() {
            return vec![exact];
        }
        let Some((first, rest)) = steps.split_first() else { return Vec::new() };
        let mut paths = Vec::new();
        for path in self.entries.get_or_init(|| self.list()).get(&first.to_lowercase()).into_iter().flatten()
        {
            paths.extend(Self::new(path.clone()).below(rest));
        }
        paths
    }

    fn list(&self) -> HashMap<String, Vec<PathBuf>> {
        let mut entries = HashMap::<_, Vec<_>>::default();
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let spellings = entries.entry(entry.file_name().to_string_lossy().to_lowercase()).or_default();
            spellings.push(entry.path());
            spellings.sort();
        }
        entries
    }
}
