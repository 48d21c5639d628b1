//! The command line. Each command's own arguments are in its file.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use super::output::Order;
use super::{
    compare, completions, cpu, demo, events, explore, export, info, launch, man, overview, processes,
    profile, providers, record, regions, slices, stacks, symbols, waits, why,
};

const EXAMPLES: &str = "\
Examples:
  tracewalk --demo                      explore a synthetic launch
  tracewalk launch.etl                  explore a trace; ? lists the keys
  tracewalk why launch.etl              what the launch was waiting for
  tracewalk stacks launch.etl           the functions that the time went to
  tracewalk compare --base old.etl --candidate new.etl
  tracewalk events launch.etl -q 'ProviderName Contains XAML And Level Equals Informational'

Exit status: 0 done, 1 failed, 2 wrong usage or query, 3 budget exceeded.";

/// Find what is slow in a trace, and why: ETW, Chrome JSON, Perfetto, CTF, ftrace, Go, SystemView,
/// Tracealyzer and CPU profiles.
#[derive(Parser)]
#[command(name = "tracewalk", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(override_usage = "tracewalk [OPTIONS] [FILE]...\n       tracewalk <COMMAND> [OPTIONS] <FILE>...")]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Option<Command>,
    #[command(flatten)]
    pub(super) explore: explore::Explore,
    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Subcommand)]
pub(super) enum Command {
    Overview(overview::Overview),
    Info(info::Info),
    Processes(processes::Processes),
    Events(events::Events),
    Slices(slices::Slices),
    Launch(launch::Launch),
    Providers(providers::Providers),
    Cpu(cpu::Cpu),
    Stacks(stacks::Stacks),
    Symbols(symbols::Symbols),
    Waits(waits::Waits),
    Why(why::Why),
    Compare(compare::Compare),
    Regions(regions::Regions),
    Export(export::Export),
    Profile(profile::Profile),
    Record(record::Record),
    Demo(demo::Demo),
    Completions(completions::Completions),
    Man(man::Man),
}

impl Command {
    pub(super) fn prints_rows(&self) -> bool {
        !matches!(self, Self::Export(_) | Self::Profile(_) | Self::Completions(_) | Self::Man(_))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub(super) struct Common {
    /// Use this regions file, or folder of them, instead of the built-in ones (repeatable)
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub(super) regions: Vec<PathBuf>,
    /// Decode ETW events with this instrumentation manifest, or folder of them (repeatable)
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub(super) manifest: Vec<PathBuf>,
    /// Look for PDBs in this folder or symbol store (repeatable)
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(super) symbols: Vec<PathBuf>,
    /// How to print rows
    #[arg(long, global = true, value_enum, default_value_t)]
    pub(super) format: Format,
    /// Draw with ASCII only (the default where the locale is not UTF-8)
    #[arg(long, global = true)]
    pub(super) ascii: bool,
    /// When to use colour
    #[arg(long, global = true, value_enum, default_value_t, value_name = "WHEN")]
    pub(super) color: ColorChoice,
    #[command(flatten)]
    pub(super) order: Order,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Table,
    Jsonl,
    Csv,
    Markdown,
}

impl Format {
    pub(super) fn is_for_people(self) -> bool {
        matches!(self, Self::Table | Self::Markdown)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum ColorChoice {
    #[default]
    Auto,
    Always,
    Never,
}

impl ColorChoice {
    pub(super) fn applies(self, is_terminal: bool) -> bool {
        let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        self == Self::Always || (self == Self::Auto && is_terminal && !refused)
    }
}

#[derive(Args)]
pub(super) struct TraceFiles {
    /// A trace: a file, plain or compressed; a folder; or - for standard input. Several are read as one
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub(super) files: Vec<PathBuf>,
}

#[derive(Args)]
pub(super) struct ProcessChoice {
    /// A pid or a name, in any case and with or without .exe [default: the one with the most regions]
    #[arg(short, long, value_name = "P")]
    pub(super) process: Option<String>,
}

/// Narrows a command to some events.
#[derive(Args)]
pub(super) struct Selection {
    /// Only what matches, as in 'EventName StartsWith Parse And Duration > 2ms'
    #[arg(short, long, allow_hyphen_values = true)]
    pub(super) query: Option<String>,
    /// Only this process: a pid or a name
    #[arg(short, long, value_name = "P")]
    pub(super) process: Option<String>,
    /// Whose regions --region and Region in the query mean [default: --process, else the one with the most regions]
    #[arg(long, value_name = "P")]
    pub(super) regions_of: Option<String>,
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_definitions_are_consistent() {
        super::Cli::command().debug_assert();
    }
}
