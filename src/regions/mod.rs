//! Regions of interest: XML files become definitions, and definitions become the regions of each
//! process in a trace. `docs/regions.md` has the rules.

mod definition;
mod detect;
mod explain;
mod likeliest;
mod load;
mod payload;
mod presence;
mod selector;
mod set;
#[cfg(test)]
mod testing;

pub(crate) use self::definition::{Definition, DefinitionId, RegionKind, Rules};
pub(crate) use self::detect::{Detected, Launch, Region, detect};
pub(crate) use self::explain::{Explanation, explain, why_none};
pub(crate) use self::likeliest::{default_process, is_bystander, most_active_process};
pub(crate) use self::load::RegionError;
pub(crate) use self::selector::ProviderRef;
pub(crate) use self::set::{RegionFile, RegionSet};

/// How events that name no process instance are assigned to processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Each launch gets its own events, also when an app is launched twice or a pid is reused.
    PerInstance,
    /// As Microsoft's XamlTimeline does it, bugs included: by pid and name, and always under the
    /// launch rules.
    Reference,
}
