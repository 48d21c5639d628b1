//! The commands: parse the arguments, ask the library, print rows, pick the exit status.

mod args;
mod breakdown;
mod compare;
mod completions;
mod context;
mod cpu;
mod demo;
mod events;
mod explore;
mod export;
mod fleet;
mod info;
mod launch;
mod launch_summary;
mod man;
mod messages;
mod narrowing;
mod output;
mod overview;
mod processes;
mod profile;
mod providers;
mod record;
mod region_choice;
mod regions;
mod selection;
mod signals;
mod slices;
mod stacks;
mod symbols;
mod waits;
mod why;

use std::process::ExitCode;

use clap::Parser;

use self::args::{Cli, Command};
use self::context::Context;
use crate::support::memory;
use crate::symbols::worker;

/// Runs the `tracewalk` program with this process's arguments.
pub fn run() -> ExitCode {
    let outcome = if std::env::args_os().nth(1).is_some_and(|first| first == worker::ARGUMENT) {
        worker::serve().map_err(Into::into)
    } else {
        memory::on_failure(signals::exit_out_of_memory);
        dispatch(Cli::parse())
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => messages::report(&error),
    }
}

/// For the explorer's tests, which run the commands that it copies.
#[cfg(test)]
pub(crate) fn run_with(arguments: Vec<String>) -> anyhow::Result<()> {
    dispatch(Cli::try_parse_from(arguments)?)
}

fn dispatch(Cli { command, explore, common }: Cli) -> anyhow::Result<()> {
    if common.order.is_given() && !command.as_ref().is_some_and(Command::prints_rows) {
        let message = "--sort, --reverse and --limit are for the commands that print rows";
        return Err(messages::Exit::Usage(message.to_owned()).into());
    }
    let context = Context::new(common)?;
    let Some(command) = command else { return explore.run(&context) };
    explore.refuse_beside_a_command()?;
    match command {
        Command::Overview(overview) => overview.run(&context),
        Command::Info(info) => info.run(&context),
        Command::Processes(processes) => processes.run(&context),
        Command::Events(events) => events.run(&context),
        Command::Slices(slices) => slices.run(&context),
        Command::Launch(launch) => launch.run(&context),
        Command::Providers(providers) => providers.run(&context),
        Command::Cpu(cpu) => cpu.run(&context),
        Command::Stacks(stacks) => stacks.run(&context),
        Command::Symbols(symbols) => symbols.run(&context),
        Command::Waits(waits) => waits.run(&context),
        Command::Why(why) => why.run(&context),
        Command::Compare(compare) => compare.run(&context),
        Command::Regions(regions) => regions.run(&context),
        Command::Export(export) => export.run(&context),
        Command::Profile(profile) => profile.run(&context),
        Command::Record(record) => record.run(&context),
        Command::Demo(demo) => demo.run(&context),
        Command::Completions(completions) => completions.run(),
        Command::Man(man) => man.run(),
    }
}
