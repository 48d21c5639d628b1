//! `tracewalk symbols`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indicatif::{ProgressBar, ProgressStyle};

use super::args::TraceFiles;
use super::context::Context;
use super::messages;
use super::output::{Cell, Column};
use super::signals::{self, Hangup};
use crate::analysis::module_samples;
use crate::support::text::printable;
use crate::support::units::counted;
use crate::symbols::{DownloadError, Missing, ModuleSymbols, PdbId, Server};
use crate::trace::Trace;

const COLUMNS: &[Column] = &[
    Column::new("module", "module"),
    Column::new("samples", "samples"),
    Column::new("samples_on_stack", "on stack"),
    Column::new("pdb", "pdb"),
    Column::new("key", "key"),
    Column::for_programs("found"),
    Column::for_programs("reason"),
    Column::for_people("found at, or why not"),
];

/// List the modules in a trace's stacks by samples, each with its PDB or why it has none
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk symbols app.etl --symbols build/pdbs\n  \
    tracewalk symbols app.etl --download https://symbols.example.com")]
pub(super) struct Symbols {
    #[command(flatten)]
    trace: TraceFiles,
    /// Fetch the missing PDBs from this symbol server with curl; every later command finds them
    #[arg(long, value_name = "URL")]
    download: Option<Server>,
}

#[derive(Default)]
struct Downloads {
    /// Why each PDB that was asked for is still missing.
    failures: BTreeMap<PdbId, String>,
    /// What stopped the rest from being tried.
    stopped_by: Option<DownloadError>,
}

impl Symbols {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        context.with_trace(&self.trace.files, |trace| {
            let (stacks, samples) =
                messages::while_busy("reading stacks", || (trace.stacks(), module_samples::count(trace)));
            let by_samples = || {
                let mut modules = context.symbols.of_modules(trace);
                modules.sort_by_key(|it| (Reverse(samples[it.module.index()]), &stacks[it.module].name));
                modules
            };
            let (mut modules, mut downloads) = (by_samples(), Downloads::default());
            if let Some(server) = &self.download {
                signals::clean_up_on_exit(Hangup::Leave)?;
                downloads = download(context, server, &modules);
                modules = by_samples();
            }
            warn_if_empty(trace, &modules);
            context.output.print(COLUMNS, |rows| {
                for ModuleSymbols { module, pdb, found, .. } in &modules {
                    let failure = pdb.as_ref().and_then(|pdb| downloads.failures.get(pdb));
                    let reason = found.as_ref().err().map(|missing| match failure {
                        Some(failure) => format!("{missing}; not downloaded: {failure}"),
                        None => missing.to_string(),
                    });
                    let found = found.as_ref().ok().map(ToString::to_string);
                    let debug_id = stacks[*module].debug_id.as_ref();
                    rows.push(&[
                        (*stacks[*module].name).into(),
                        Cell::Count(samples[module.index()].innermost),
                        Cell::Count(samples[module.index()].on_stack),
                        debug_id.map(|it| &*it.pdb_name).into(),
                        pdb.as_ref().map(|it| it.key().to_string()).into(),
                        found.as_deref().into(),
                        reason.as_deref().into(),
                        found.as_deref().or(reason.as_deref()).into(),
                    ]);
                }
            })?;
            downloads.stopped_by.map_or(Ok(()), |error| Err(error.into()))
        })
    }
}

fn warn_if_empty(trace: &Trace, modules: &[ModuleSymbols]) {
    if trace.stacks().frames().len() == 0 {
        messages::warn(trace.lack_of("call stacks"));
    } else if modules.is_empty() {
        messages::warn("no frame of the trace's stacks lies in a known module");
    }
}

fn download(context: &Context, server: &Server, modules: &[ModuleSymbols]) -> Downloads {
    let mut wanted: Vec<&PdbId> = Vec::new();
    for module in modules {
        if let (Some(pdb), Err(Missing::NotFound | Missing::Refused(..))) = (&module.pdb, &module.found)
            && !wanted.contains(&pdb)
        {
            wanted.push(pdb);
        }
    }
    let (mut downloads, mut fetched) = (Downloads::default(), 0);
    for (number, &pdb) in (1..).zip(&wanted) {
        // It is drawn only on a terminal.
        let bar = ProgressBar::no_length();
        if let Ok(style) = ProgressStyle::with_template("{msg}: {decimal_bytes}, {decimal_bytes_per_sec}") {
            bar.set_style(style);
        }
        bar.set_message(format!("downloading {} ({number} of {})", printable(pdb.name()), wanted.len()));
        let outcome = context.symbols.download(server, pdb, |body| Box::new(bar.wrap_read(body)));
        bar.finish_and_clear();
        match outcome {
            Ok(()) => fetched += 1,
            Err(DownloadError::ThisFile(failure)) => drop(downloads.failures.insert(pdb.clone(), failure)),
            Err(error) => {
                downloads.stopped_by = Some(error);
                break;
            }
        }
    }
    messages::status(format_args!("downloaded {fetched} of {}", counted(wanted.len() as u64, "missing PDB")));
    downloads
}
