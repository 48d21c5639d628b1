//! What the command line and the config give the explorer.

use std::path::PathBuf;
use std::sync::Arc;

use super::keymap::Keymap;
use super::store::Store;
use super::theme::Theme;
use crate::analysis::launches::RegionSources;
use crate::formats::LoadOptions;
use crate::query::Query;
use crate::regions::RegionSet;
use crate::symbols::Symbols;

pub(crate) struct Settings {
    pub(crate) theme: Theme,
    pub(crate) keys: Keymap,
    pub(crate) mouse: bool,
    pub(crate) store: Store,
    pub(crate) load_options: LoadOptions,
    /// The manifests that were named on the command line, which a copied command must name too.
    pub(crate) manifest_arguments: Vec<PathBuf>,
    pub(crate) symbols: Symbols,
    pub(crate) region_sources: RegionSources,
    pub(crate) regions: Arc<RegionSet>,
    pub(crate) process: Option<String>,
    pub(crate) query: Query,
    /// As it was written, until a trace is open to judge it by.
    pub(crate) typed_query: Option<String>,
    /// Whether a trace is read again whenever its file changes.
    pub(crate) follows: bool,
}
