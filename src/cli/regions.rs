//! `tracewalk regions`.

use std::path::PathBuf;

use clap::ValueHint;

use super::context::{Context, load_regions};
use super::output::{Cell, Column};
use crate::regions::Mode;

/// Check a regions file and list its regions
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tracewalk regions\n  tracewalk regions MyApp.regions.xml")]
pub(super) struct Regions {
    /// Regions files, or folders of them [default: the ones that other commands would use]
    #[arg(value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
}

impl Regions {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let mut sources = context.region_sources.clone();
        sources.replacing.extend_from_slice(&self.files);
        let set = load_regions(&sources, Mode::PerInstance)?;
        let columns = [
            Column::for_programs("name"),
            Column::for_people("region"),
            Column::new("kind", "kind"),
            Column::new("rules", "rules"),
            Column::for_programs("parent"),
            Column::new("line", "line"),
            Column::new("guid", "guid"),
            Column::new("file", "file").hidden_if(set.files().len() == 1),
        ];
        Ok(context.output.print(&columns, |rows| {
            for (_, definition) in set.definitions() {
                let depth = std::iter::successors(definition.parent, |&parent| set[parent].parent).count();
                let file = &set.files()[definition.file];
                let file = file
                    .path
                    .as_ref()
                    .map_or_else(|| format!("built in: {}", file.title), |path| path.display().to_string());
                rows.push(&[
                    definition.name.as_str().into(),
                    format!("{}{}", "  ".repeat(depth), definition.name).into(),
                    definition.kind.as_str().into(),
                    definition.rules.as_str().into(),
                    definition.parent.map(|parent| set[parent].name.as_str()).into(),
                    Cell::Number(definition.line.into()),
                    definition.guid.map(|guid| guid.to_string()).into(),
                    file.into(),
                ]);
            }
        })?)
    }
}
