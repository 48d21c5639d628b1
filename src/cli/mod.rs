//! The commands: parse the arguments, ask the library, print rows, pick the exit status.

mod args;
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
mod man;
mod messages;
mod output;
mod processes;
mod profile;
mod providers;
mod record;
mod region_choice;
mod regions;
mod selection;
mod signals;
mod slices;

use std::process::ExitCode;

use clap::Parser;

use self::args::{Cli, Command};
use self::context::Context;

/// Runs the `tracewalk` program with this process's arguments.
pub fn run() -> ExitCode {
    match dispatch(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => messages::report(&error),
    }
}

fn dispatch(Cli { command, explore, common }: Cli) -> anyhow::Result<()> {
    let context = Context::new(common)?;
    let Some(command) = command else { return explore.run(&context) };
    explore.refuse_beside_a_command()?;
    match command {
        Command::Info(info) => info.run(&context),
        Command::Processes(processes) => processes.run(&context),
        Command::Events(events) => events.run(&context),
        Command::Slices(slices) => slices.run(&context),
        Command::Launch(launch) => launch.run(&context),
        Command::Providers(providers) => providers.run(&context),
        Command::Cpu(cpu) => cpu.run(&context),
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
