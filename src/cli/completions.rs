//! `tracewalk completions`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use super::args::Cli;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk completions bash > ~/.local/share/bash-completion/completions/tracewalk\n  \
    tracewalk completions powershell | Out-String | Invoke-Expression")]
pub(super) struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub(super) fn run(&self) -> anyhow::Result<()> {
        // The generator panics if it cannot write, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tracewalk", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
