//! `tracewalk FILE...`: the explorer, or its first screen as text where there is no terminal.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use clap::ValueHint;

use super::args::ProcessChoice;
use super::context::{Context, chosen_processes};
use super::fleet;
use super::messages::{self, Exit};
use super::overview::USUAL_ROWS;
use super::selection::bad_query;
use super::signals::{self, Hangup};
use crate::analysis::extent::Extent;
use crate::analysis::launches::Launches;
use crate::analysis::overview::OverviewRequest;
use crate::analysis::scope::Scope;
use crate::demo::{self, Scenario};
use crate::export::report::{Depth, Report};
use crate::query::Query;
use crate::regions::{Mode, RegionSet};
use crate::support::progress::Progress;
use crate::trace::Trace;
use crate::tui::{self, ColorDepth, Keymap, Settings, Store, Theme, TraceInput};
use crate::{export, formats};

#[derive(clap::Args)]
pub(super) struct Explore {
    /// Traces to explore, a tab each: plain or compressed, a CTF folder, or - for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// Read the files as one trace, as the parts of one recording
    #[arg(long)]
    merge: bool,
    /// Read a trace again whenever its file changes, and keep the view
    #[arg(long, conflicts_with = "print")]
    follow: bool,
    #[command(flatten)]
    choice: ProcessChoice,
    /// Start with this query
    #[arg(short, long, allow_hyphen_values = true)]
    query: Option<String>,
    /// Explore a synthetic WinUI launch
    #[arg(long)]
    demo: bool,
    /// Print the first screen as text, as is done without a terminal
    #[arg(long)]
    print: bool,
}

impl Explore {
    pub(super) fn refuse_beside_a_command(&self) -> Result<(), Exit> {
        if self.demo
            || self.merge
            || self.follow
            || self.print
            || self.query.is_some()
            || self.choice.process.is_some()
            || !self.files.is_empty()
        {
            let message = "FILE, --process, --query, --merge, --follow, --demo and --print before a command belong to the explorer; put the command first";
            return Err(Exit::Usage(message.to_owned()));
        }
        Ok(())
    }

    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let text = self.query.as_deref().unwrap_or_default();
        let query = Query::parse(text).map_err(|error| bad_query(text, error))?;
        let regions = context.regions()?;
        if self.print
            || !io::stdout().is_terminal()
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb")
        {
            return self.print_first_screens(context, &regions);
        }
        if let Some(path) = self.files.iter().find(|path| self.follow && formats::is_stream(path)) {
            return Err(Exit::Usage(format!(
                "--follow needs a file or a folder, and {} is a stream",
                path.display()
            ))
            .into());
        }
        let depth = if context.color.applies(true) { ColorDepth::detect() } else { ColorDepth::None };
        let settings = Settings {
            theme: Theme::new(depth, context.output.charset, context.config.theme),
            keys: Keymap::new(&context.config)?,
            mouse: !context.config.no_mouse,
            store: Store::of_user(),
            load_options: context.load_options.clone(),
            symbols: context.symbols.clone(),
            manifest_arguments: context.manifest_arguments.clone(),
            region_sources: context.region_sources.clone(),
            regions,
            process: self.choice.process.clone(),
            query,
            typed_query: self.query.clone(),
            follows: self.follow,
        };
        signals::clean_up_on_exit(Hangup::Handle)?;
        let files = fleet::traces(&self.files, self.merge).map(|paths| TraceInput::Files(paths.to_vec()));
        tui::run(settings, self.demo.then_some(TraceInput::Demo).into_iter().chain(files).collect())
    }

    fn print_first_screens(&self, context: &Context, set: &Arc<RegionSet>) -> anyhow::Result<()> {
        if self.files.is_empty() && !self.demo {
            return Err(
                Exit::Usage("name a trace, or try --demo; --help lists the commands".to_owned()).into()
            );
        }
        if self.query.is_some() || self.follow || !context.output.format.is_for_people() {
            messages::warn(
                "this is the first screen as text, which has no --query, --follow or --format; try `overview`, `events` or `launch`",
            );
        }
        let screen = |file: &str, trace: &Trace, progress: &Progress| -> anyhow::Result<Vec<u8>> {
            let launches = &Launches::detect(trace, Arc::clone(set), Mode::PerInstance, progress)?;
            let (wanted, charset) = (self.choice.process.as_deref(), context.output.charset);
            let (processes, mut text) = (chosen_processes(trace, launches, wanted)?, Vec::new());
            let named = wanted.map(|_| &processes[..]);
            if trace.len() > 0 && !launches.opens_on_gantt(trace, named) {
                let scope = &Scope { extent: Extent::of(trace, wanted, None)?, ..Scope::default() };
                let request =
                    OverviewRequest { trace, launches, scope, regions: &[], most_rows: USUAL_ROWS, progress };
                export::overview::write(file, trace, &request.build(|_| {})?, charset, &mut text)?;
                // A process that was named is also owed the reason why it has no launch.
                if named.is_none() {
                    return Ok(text);
                }
                text.push(b'\n');
            }
            Report { file, trace, launches, charset, depth: Depth::Regions }.write(&processes, &mut text)?;
            Ok(text)
        };
        let mut texts =
            fleet::each_or_merged(context, &self.files, self.merge, |path, trace, progress, _| {
                screen(&path.display().to_string(), trace, progress)
            });
        if self.demo {
            let trace = formats::open_bytes(Scenario::default().to_bytes(), &context.load_options)?;
            texts.insert(0, Some(screen(demo::TITLE, &trace, &Progress::default())?));
        }
        let failed = texts.iter().any(Option::is_none);
        io::stdout().write_all(&texts.into_iter().flatten().collect::<Vec<_>>().join(&b'\n'))?;
        if failed { Err(Exit::AlreadyReported.into()) } else { Ok(()) }
    }
}
