//! What every command needs: the config and common options, resolved, and traces opened with them.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context as _, bail};

use super::args::{ColorChoice, Common};
use super::messages;
use super::output::Output;
use crate::analysis::launches::{Launches, RegionSources};
use crate::analysis::pick;
use crate::config::{self, Config};
use crate::export::bars::Charset;
use crate::formats::{self, LoadOptions};
use crate::regions::{Mode, RegionSet};
use crate::support::progress::Progress;
use crate::symbols::Symbols;
use crate::trace::{ProcessId, Trace};

pub(super) struct Context {
    pub(super) config: Config,
    pub(super) output: Output,
    pub(super) color: ColorChoice,
    pub(super) load_options: LoadOptions,
    pub(super) region_sources: RegionSources,
    pub(super) symbols: Symbols,
    /// As `--manifest` gave them, without the config's.
    pub(super) manifest_arguments: Vec<PathBuf>,
    regions: OnceLock<Arc<RegionSet>>,
    launches: OnceLock<Launches>,
}

impl Context {
    pub(super) fn new(common: Common) -> anyhow::Result<Self> {
        let config = Config::load()?;
        let is_ascii = common.ascii || config.ascii || !locale_is_utf8();
        if let Some(wrong) = common.symbols.iter().find(|folder| !folder.is_dir()) {
            let is_url = wrong.to_string_lossy().contains("://");
            let hint = if is_url { "; for a server, use `tracewalk symbols --download URL`" } else { "" };
            bail!("--symbols {}: not a folder{hint}", wrong.display());
        }
        Ok(Self {
            output: Output::new(
                common.format,
                if is_ascii { Charset::Ascii } else { Charset::Unicode },
                common.color,
                common.order,
            ),
            color: common.color,
            load_options: LoadOptions { manifests: [common.manifest.as_slice(), &config.manifests].concat() },
            region_sources: RegionSources { replacing: common.regions, beside: config.regions.clone() },
            symbols: Symbols::new(common.symbols, &config.symbols, config::symbol_store()),
            manifest_arguments: common.manifest,
            config,
            regions: OnceLock::new(),
            launches: OnceLock::new(),
        })
    }

    /// Opens a trace for `work`, then warns of all that was found wrong with it along the way.
    pub(super) fn with_trace(
        &self,
        paths: &[PathBuf],
        work: impl FnOnce(&Trace) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let trace = messages::with_progress(|progress| self.open(paths, progress))?;
        work(&trace)?;
        trace.diagnostics().warnings().iter().for_each(messages::warn);
        // The process is about to end, which frees a large trace much faster than dropping it would.
        std::mem::forget(trace);
        Ok(())
    }

    pub(super) fn open(&self, paths: &[PathBuf], progress: &Progress) -> anyhow::Result<Trace> {
        let trace = formats::open_all(paths, &self.load_options, progress);
        let trace = trace.inspect(|trace| trace.set_symbolizer(self.symbols.clone()));
        if let [only] = paths { trace.with_context(|| only.display().to_string()) } else { Ok(trace?) }
    }

    /// Several options may need them, and a file may be a pipe, so they are read once.
    pub(super) fn regions(&self) -> anyhow::Result<Arc<RegionSet>> {
        if let Some(set) = self.regions.get() {
            return Ok(Arc::clone(set));
        }
        let set = load_regions(&self.region_sources, Mode::PerInstance)?;
        Ok(Arc::clone(self.regions.get_or_init(|| set)))
    }

    /// Found on first use, so only for the one trace of `with_trace`.
    pub(super) fn launches(&self, trace: &Trace) -> anyhow::Result<&Launches> {
        if let Some(launches) = self.launches.get() {
            return Ok(launches);
        }
        let set = self.regions()?;
        let found =
            messages::with_progress(|progress| Launches::detect(trace, set, Mode::PerInstance, progress))?;
        Ok(self.launches.get_or_init(|| found))
    }
}

/// Loads the region files, and warns of what in them is not supported.
pub(super) fn load_regions(sources: &RegionSources, mode: Mode) -> anyhow::Result<Arc<RegionSet>> {
    let set = sources.load(mode)?;
    set.files().iter().flat_map(|file| &file.warnings).for_each(messages::warn);
    Ok(Arc::new(set))
}

/// The processes that `--process` names, else the likeliest one; none only in an empty trace.
pub(super) fn chosen_processes(
    trace: &Trace,
    launches: &Launches,
    wanted: Option<&str>,
) -> anyhow::Result<Vec<ProcessId>> {
    Ok(match wanted {
        Some(wanted) => pick::processes(trace, wanted)?,
        None => launches.default_process(trace).into_iter().collect(),
    })
}

fn locale_is_utf8() -> bool {
    let mut settings = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(|name| std::env::var(name).ok());
    // Windows has no such settings, and its console takes Unicode whatever the code page.
    settings
        .find(|locale| !locale.is_empty())
        .map_or(cfg!(windows), |locale| locale.to_lowercase().replace('-', "").contains("utf8"))
}
