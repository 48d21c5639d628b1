//! The region files in use, and how their definitions refer to one another.

use std::fs;
use std::ops::Index;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use uuid::Uuid;

use super::definition::{Endpoint, NameSource, Reference, Side};
use super::load::{self, RegionError};
use super::selector::Selector;
use super::{Definition, DefinitionId, Mode, Rules};
use crate::support::files;

const XAML_APP_LAUNCH: &str = include_str!("../../regions/XamlAppLaunch.regions.xml");
const BUILT_IN: [&str; 8] = [
    XAML_APP_LAUNCH,
    include_str!("../../regions/DotNet.regions.xml"),
    include_str!("../../regions/Android.regions.xml"),
    include_str!("../../regions/Chromium.regions.xml"),
    include_str!("../../regions/Node.regions.xml"),
    include_str!("../../regions/Clang.regions.xml"),
    include_str!("../../regions/Bazel.regions.xml"),
    include_str!("../../regions/Windows.regions.xml"),
];
/// With all of `XAML_APP_LAUNCH`, the core of the built-in regions.
const CORE: [&str; 2] = ["Runtime start", "Garbage collection"];

#[derive(Clone, Debug)]
pub(crate) struct RegionFile {
    /// The name of its `RegionRoot`.
    pub(crate) title: String,
    /// `None` if it is built in.
    pub(crate) path: Option<PathBuf>,
    /// What was not understood or has no effect, each with its file and line.
    pub(crate) warnings: Vec<String>,
    /// If there are any, the file applies only to a trace that has one of these events.
    pub(super) requires: Vec<Selector>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RegionSet {
    files: Vec<RegionFile>,
    definitions: Vec<Definition>,
    /// The first definition of each GUID, in each file and (under `None`) in all.
    by_guid: HashMap<(Option<usize>, Uuid), DefinitionId>,
}

impl RegionSet {
    pub(crate) fn built_in() -> Self {
        let mut set = Self::embedded(&BUILT_IN);
        for definition in &mut set.definitions {
            definition.is_core = definition.file == 0 || CORE.contains(&&*definition.name);
        }
        set
    }

    /// The one built-in file that Microsoft's XamlTimeline has too.
    pub(crate) fn reference() -> Self {
        Self::embedded(&[XAML_APP_LAUNCH])
    }

    /// Reads files, and the `.xml` files of folders in order of name.
    pub(crate) fn load(paths: &[PathBuf], mode: Mode) -> Result<Self, RegionError> {
        let mut set = Self::default();
        for given in paths {
            for path in xml_files(given)? {
                let text = files::read_text(&path).map_err(|error| RegionError::of_file(&path, error))?;
                set.extend(Self::parse(&text, Some(&path), mode)?);
            }
        }
        set.link()
    }

    /// Adds the files of `other` after this set's own.
    pub(crate) fn extend(&mut self, other: RegionSet) {
        let (files, definitions) = (self.files.len(), self.definitions.len());
        self.files.extend(other.files);
        for mut definition in other.definitions {
            definition.file += files;
            definition.parent = definition.parent.map(|id| DefinitionId::new(id.index() + definitions));
            self.push(definition);
        }
    }

    pub(crate) fn files(&self) -> &[RegionFile] {
        &self.files
    }

    pub(super) fn is_built_in(&self, id: DefinitionId) -> bool {
        self.files[self[id].file].path.is_none()
    }

    /// In document order, so a parent comes before its children.
    pub(crate) fn definitions(
        &self,
    ) -> impl ExactSizeIterator<Item = (DefinitionId, &Definition)> + DoubleEndedIterator {
        self.definitions.iter().enumerate().map(|(index, definition)| (DefinitionId::new(index), definition))
    }

    pub(super) fn parse(text: &str, path: Option<&Path>, mode: Mode) -> Result<Self, RegionError> {
        let (file, definitions) = load::parse(text, path, mode)?;
        let mut set = Self { files: vec![file], ..Self::default() };
        for definition in definitions {
            set.push(definition);
        }
        Ok(set)
    }

    /// Checks the references between regions, once all files are in.
    pub(super) fn link(mut self) -> Result<Self, RegionError> {
        let mut warnings = Vec::new();
        for (_, definition) in self.definitions() {
            let for_name = match definition.naming.source {
                Some(NameSource::Region { other, .. }) => Some(other),
                _ => None,
            };
            let references = definition.references().chain(for_name);
            for unknown in references.filter(|&other| self.resolve(definition, other).is_none()) {
                let message = format!("no loaded file has region {}, so it never occurs", unknown.guid);
                warnings.push((definition.file, self.fault(definition, unknown.line, message).to_string()));
            }
        }
        for (file, warning) in warnings {
            self.files[file].warnings.push(warning);
        }
        match self.first_in_cycle() {
            None => Ok(self),
            Some(id) => {
                let message = "it depends on itself, through the regions that it refers to".to_owned();
                Err(self.fault(&self[id], self[id].line, message))
            }
        }
    }

    /// A region of the same file wins over one of another.
    pub(super) fn resolve(&self, from: &Definition, reference: Reference) -> Option<DefinitionId> {
        [Some(from.file), None]
            .into_iter()
            .find_map(|file| self.by_guid.get(&(file, reference.guid)).copied())
    }

    /// The endpoint whose events lie behind this one, through any number of borrowed ends.
    pub(super) fn origin(&self, id: DefinitionId, side: Side) -> (DefinitionId, Side) {
        let lender = |&(id, side): &(DefinitionId, Side)| match self[id].endpoint(side) {
            Some(&Endpoint::Region(other, its_side)) => Some((self.resolve(&self[id], other)?, its_side)),
            // A marker ends where it starts.
            None if side == Side::Stop => Some((id, Side::Start)),
            _ => None,
        };
        let chain = std::iter::successors(Some((id, side)), lender);
        chain.take(2 * self.definitions.len()).last().unwrap_or((id, side))
    }

    /// The nearest region around this one that has ends of its own, if instances must lie inside it.
    pub(super) fn bounding_parent(&self, id: DefinitionId) -> Option<DefinitionId> {
        let nests = self[id].rules == Rules::Wpa && !self[id].is_container();
        let mut ancestors = std::iter::successors(self[id].parent, |&ancestor| self[ancestor].parent);
        ancestors.find(|&ancestor| nests && !self[ancestor].is_container())
    }

    pub(super) fn children(&self) -> Vec<Vec<DefinitionId>> {
        let mut children = vec![Vec::new(); self.definitions.len()];
        for (id, definition) in self.definitions() {
            if let Some(parent) = definition.parent {
                children[parent.index()].push(id);
            }
        }
        children
    }

    /// Each definition after those that it needs. Those that depend on a cycle are left out.
    pub(super) fn in_dependency_order(&self) -> Vec<DefinitionId> {
        let needs = self.needs();
        let mut needed_by = vec![Vec::new(); needs.len()];
        for (id, _) in self.definitions() {
            for other in &needs[id.index()] {
                needed_by[other.index()].push(id);
            }
        }
        let mut waiting: Vec<usize> = needs.iter().map(Vec::len).collect();
        let ids = self.definitions().map(|(id, _)| id);
        let mut order: Vec<DefinitionId> = ids.filter(|id| waiting[id.index()] == 0).collect();
        let mut done = 0;
        while let Some(&ready) = order.get(done) {
            done += 1;
            for &id in &needed_by[ready.index()] {
                waiting[id.index()] -= 1;
                order.extend((waiting[id.index()] == 0).then_some(id));
            }
        }
        order
    }

    fn embedded(texts: &[&str]) -> Self {
        let mut set = Self::default();
        for text in texts {
            set.extend(Self::parse(text, None, Mode::PerInstance).expect("a test loads each built-in file"));
        }
        set
    }

    fn push(&mut self, definition: Definition) {
        if let Some(guid) = definition.guid {
            for file in [Some(definition.file), None] {
                self.by_guid.entry((file, guid)).or_insert(DefinitionId::new(self.definitions.len()));
            }
        }
        self.definitions.push(definition);
    }

    fn needs(&self) -> Vec<Vec<DefinitionId>> {
        let needs_of = |(definition, children): (&Definition, Vec<DefinitionId>)| {
            let referred = definition.references().filter_map(|other| self.resolve(definition, other));
            referred.chain(children.into_iter().filter(|_| definition.is_container())).collect()
        };
        self.definitions.iter().zip(self.children()).map(needs_of).collect()
    }

    fn first_in_cycle(&self) -> Option<DefinitionId> {
        let mut stuck = vec![true; self.definitions.len()];
        for id in self.in_dependency_order() {
            stuck[id.index()] = false;
        }
        // Each unresolved definition depends on another, so this walk must reach a cycle.
        let mut at = DefinitionId::new(stuck.iter().position(|&stuck| stuck)?);
        let (needs, mut visited) = (self.needs(), vec![false; stuck.len()]);
        while !std::mem::replace(&mut visited[at.index()], true) {
            at = *needs[at.index()].iter().find(|other| stuck[other.index()])?;
        }
        Some(at)
    }

    fn fault(&self, definition: &Definition, line: u32, message: String) -> RegionError {
        RegionError::new(self.files[definition.file].path.as_deref(), line, Some(&definition.name), message)
    }
}

impl Index<DefinitionId> for RegionSet {
    type Output = Definition;

    fn index(&self, id: DefinitionId) -> &Definition {
        &self.definitions[id.index()]
    }
}

fn xml_files(path: &Path) -> Result<Vec<PathBuf>, RegionError> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let listed = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut found: Vec<PathBuf> = listed.map_err(|error| RegionError::of_file(path, error))?;
    found.retain(|file| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("xml")) && !file.is_dir());
    found.sort();
    if found.is_empty() { Err(RegionError::of_file(path, "the folder has no .xml file")) } else { Ok(found) }
}
