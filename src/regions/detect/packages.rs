//! The programs of each Windows package. The shell names an app by its package, and that name need
//! not hold the program's.

use foldhash::{HashMap, HashSet};

use super::owners::{Group, Groups};
use crate::regions::payload::{fold, token};
use crate::trace::{Process, Trace};

/// Windows runs these under an app's package, on the app's behalf.
const HOSTS: [&str; 4] = ["runtimebroker", "backgroundtaskhost", "dllhost", "conhost"];

/// One program of one package: the package's full name, and the program's token.
type Program = Option<(String, String)>;

pub(super) struct Packages {
    programs: Groups<Program>,
    /// Indexes into `programs`, by the folded full name and family name of their package.
    by_name: HashMap<String, Vec<usize>>,
}

impl Packages {
    pub(super) fn new(trace: &Trace) -> Self {
        let program = |process: &Process| Some((process.package.clone()?, token(process.name.as_deref()?)));
        let packaged =
            trace.catalog().processes().filter_map(|(_, it)| Some((&it.pid, it.package.as_ref()?)));
        let packaged: HashSet<_> = packaged.collect();
        // A child inherits its parent's package, but is not what the shell launched.
        let programs = Groups::new(trace, |_, process| {
            let (package, token) = program(process)?;
            let is_child = packaged.contains(&(&process.parent, &package));
            (!is_child && !HOSTS.contains(&token.as_str())).then_some((package, token))
        });
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, group) in programs.groups.iter().enumerate() {
            if let Some((package, _)) = &group.key {
                for name in [Some(fold(package)), family(package)].into_iter().flatten() {
                    by_name.entry(name).or_default().push(index);
                }
            }
        }
        Self { programs, by_name }
    }

    /// The programs of the package that a folded full name or app id (`family!app`) names. If the text
    /// holds the names of some of them, only those with the longest.
    pub(super) fn named_by(&self, text: &str) -> Vec<&Group<Program>> {
        let package = text.split_once('!').map_or(text, |(family, _)| family);
        let all = self.by_name.get(package).into_iter().flatten().map(|&index| &self.programs.groups[index]);
        let named_length = |group: &Group<Program>| match &group.key {
            Some((_, token)) if text.contains(token) => token.len(),
            _ => 0,
        };
        let longest = all.clone().map(named_length).max();
        all.filter(|group| Some(named_length(group)) == longest).collect()
    }
}

/// A full name is `name_version_architecture_resources_publisher`, and a family `name_publisher`.
fn family(full_name: &str) -> Option<String> {
    Some(fold(full_name.split_once('_')?.0) + &fold(full_name.rsplit_once('_')?.1))
}
