//! `tracewalk man`. clap_mangen writes one page per command; this joins them into one.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_mangen::roff::{Roff, roman};

use super::args::Cli;

/// Print the manual page, as roff
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk man | man -l -\n  \
    tracewalk man > ~/.local/share/man/man1/tracewalk.1")]
pub(super) struct Man {}

impl Man {
    pub(super) fn run(&self) -> anyhow::Result<()> {
        let (program, out) = (Cli::command(), &mut io::stdout().lock());
        let page = clap_mangen::Man::new(program.clone());
        page.render_title(out)?;
        page.render_name_section(out)?;
        Roff::new().control("SH", ["SYNOPSIS"]).to_writer(out)?;
        write_usage(&program, out)?;
        page.render_options_section(out)?;
        Roff::new().control("SH", ["COMMANDS"]).to_writer(out)?;
        for command in program.get_subcommands().filter(|command| !command.is_hide_set()) {
            write_command(command, out)?;
        }
        Roff::new().control("SH", ["NOTES"]).to_writer(out)?;
        Ok(write_examples(&program, out)?)
    }
}

fn write_command(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let name = format!("tracewalk {}", command.get_name());
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    Roff::new().control("SS", [name.as_str()]).text([roman(about)]).to_writer(out)?;
    let command = command.clone().bin_name(name).disable_help_flag(true);
    write_usage(&command, out)?;
    let mut options = Vec::new();
    clap_mangen::Man::new(command.clone()).render_options_section(&mut options)?;
    // Their heading would end the section of commands.
    for line in String::from_utf8_lossy(&options).lines().filter(|line| !line.starts_with(".SH")) {
        writeln!(out, "{line}")?;
    }
    write_examples(&command, out)
}

fn write_usage(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let usage = command.clone().render_usage().to_string();
    write_lines(usage.trim_start_matches("Usage:").lines().map(str::trim), out)
}

fn write_examples(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    command.get_after_help().map_or(Ok(()), |text| write_lines(text.to_string().lines(), out))
}

/// A paragraph whose lines are not filled.
fn write_lines<'a>(lines: impl Iterator<Item = &'a str>, out: &mut dyn Write) -> io::Result<()> {
    let mut roff = Roff::new();
    roff.control("PP", []).control("nf", []);
    for line in lines {
        roff.text([roman(line)]);
    }
    roff.control("fi", []).to_writer(out)
}
