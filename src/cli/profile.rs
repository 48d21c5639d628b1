//! `tracewalk profile`.

use std::io::{self, Write};

use super::context::Context;
use super::messages;
use crate::record::{self, Plan};

/// Print a WPR profile (.wprp) that records what the regions need
#[derive(clap::Args)]
#[command(after_help = "Example (wpr needs Windows and an elevated prompt):\n  \
    tracewalk profile > launch.wprp\n  \
    wpr -start launch.wprp!Launch -filemode\n  \
    wpr -stop launch.etl -skipPdbGen")]
pub(super) struct Profile {
    #[command(flatten)]
    capture: Capture,
}

/// What to record beside the regions' providers.
#[derive(clap::Args)]
pub(super) struct Capture {
    /// Add context switches, ready threads and CPU samples, each with its stack; the trace grows a lot
    #[arg(long)]
    cpu: bool,
}

impl Profile {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        Ok(io::stdout().write_all(record::profile(&self.capture.plan(context)?).as_bytes())?)
    }
}

impl Capture {
    pub(super) fn plan(&self, context: &Context) -> anyhow::Result<Plan> {
        let mut plan = Plan::for_regions(&*context.regions()?);
        if self.cpu {
            plan.add_cpu();
        }
        plan.warnings().for_each(messages::warn);
        Ok(plan)
    }
}
