//! `tracewalk FILE...`: the explorer, or a text Gantt where there is no terminal.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use clap::ValueHint;

use super::args::ProcessChoice;
use super::context::{Context, chosen_processes};
use super::fleet;
use super::messages::{self, Exit};
use super::selection::bad_query;
use super::signals::{self, Hangup};
use crate::analysis::launches::Launches;
use crate::demo::{self, Scenario};
use crate::export::report::{Depth, Report};
use crate::formats;
use crate::query::Query;
use crate::regions::{Mode, RegionSet};
use crate::support::progress::Progress;
use crate::trace::Trace;
use crate::tui::{self, ColorDepth, Keymap, Origin, Settings, Store, Theme};

#[derive(clap::Args)]
pub(super) struct Explore {
    /// Traces to explore, a tab each: plain or compressed, a CTF folder, or - for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    choice: ProcessChoice,
    /// Start with this query
    #[arg(short, long, allow_hyphen_values = true)]
    query: Option<String>,
    /// Explore a synthetic WinUI launch
    #[arg(long)]
    demo: bool,
}

impl Explore {
    pub(super) fn refuse_beside_a_command(&self) -> Result<(), Exit> {
        if self.demo || self.query.is_some() || self.choice.process.is_some() || !self.files.is_empty() {
            let message = "FILE, --process, --query and --demo before a command belong to the explorer; put the command first";
            return Err(Exit::Usage(message.to_owned()));
        }
        Ok(())
    }

    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let text = self.query.as_deref().unwrap_or_default();
        let query = Query::parse(text).map_err(|error| bad_query(text, error))?;
        let regions = context.regions(Mode::PerInstance)?;
        if !io::stdout().is_terminal() || std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
            return self.print_gantts(context, &regions);
        }
        let depth = if context.color.applies(true) { ColorDepth::detect() } else { ColorDepth::None };
        let settings = Settings {
            theme: Theme::new(depth, context.output.charset, context.config.theme),
            keys: Keymap::new(&context.config)?,
            mouse: !context.config.no_mouse,
            store: Store::of_user(),
            load_options: context.load_options.clone(),
            manifest_arguments: context.manifest_arguments.clone(),
            region_sources: context.region_sources.clone(),
            regions,
            process: self.choice.process.clone(),
            query,
        };
        signals::clean_up_on_exit(Hangup::Handle)?;
        let files = self.files.iter().cloned().map(Origin::File);
        tui::run(settings, self.demo.then_some(Origin::Demo).into_iter().chain(files).collect())
    }

    fn print_gantts(&self, context: &Context, set: &Arc<RegionSet>) -> anyhow::Result<()> {
        if self.files.is_empty() && !self.demo {
            return Err(
                Exit::Usage("name a trace, or try --demo; --help lists the commands".to_owned()).into()
            );
        }
        if self.query.is_some() || !context.output.format.is_for_people() {
            messages::warn(
                "this is a text Gantt, which has no --query or --format; try `events` or `launch`",
            );
        }
        let gantt = |file: &str, trace: &Trace, progress: &Progress| -> anyhow::Result<Vec<u8>> {
            let launches = &Launches::detect(trace, Arc::clone(set), Mode::PerInstance, progress)?;
            let report =
                Report { file, trace, launches, charset: context.output.charset, depth: Depth::Regions };
            let mut text = Vec::new();
            report.write(&chosen_processes(trace, launches, self.choice.process.as_deref())?, &mut text)?;
            Ok(text)
        };
        let mut texts = fleet::each(context, &self.files, |path, trace, progress, _| {
            gantt(&path.display().to_string(), trace, progress)
        });
        if self.demo {
            let trace = formats::open_bytes(Scenario::default().to_bytes(), &context.load_options)?;
            texts.insert(0, Some(gantt(demo::TITLE, &trace, &Progress::default())?));
        }
        let failed = texts.iter().any(Option::is_none);
        io::stdout().write_all(&texts.into_iter().flatten().collect::<Vec<_>>().join(&b'\n'))?;
        if failed { Err(Exit::AlreadyReported.into()) } else { Ok(()) }
    }
}
