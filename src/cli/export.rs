//! `tracewalk export`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context as _;
use clap::{ValueEnum, ValueHint};

use super::args::{Selection, TraceFiles};
use super::context::Context;
use super::messages::{self, Exit};
use super::signals::{self, Hangup};
use crate::analysis::pick;
use crate::export::html::{self, Heading};
use crate::export::parquet::Tables;
use crate::export::{Excerpt, chrome, perfetto};
use crate::formats;
use crate::support::files;
use crate::support::progress::Progress;

/// Write a trace, or part of it, for other tools
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk export launch.etl --to perfetto -o launch.pftrace\n  \
    tracewalk export launch.etl --to html -o launch.html --process Notes -q 'Duration > 100us'\n  \
    for f in runs/*.etl; do tracewalk export \"$f\" --to parquet -o fleet; done")]
pub(super) struct Export {
    #[command(flatten)]
    trace: TraceFiles,
    /// The form to write
    #[arg(long, value_enum, value_name = "FORM")]
    to: Target,
    /// The file to write, or - for standard output; for Parquet, a folder
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::AnyPath)]
    output: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Leave the regions out
    #[arg(long)]
    no_regions: bool,
    /// What Parquet rows and the HTML page call the trace [default: its file name]
    #[arg(long)]
    name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Target {
    /// Trace Event JSON
    Chrome,
    /// Perfetto's protobuf format
    Perfetto,
    /// Tables of events, slices, regions, samples and stacks
    Parquet,
    /// One page with a timeline, which needs only a browser
    Html,
}

impl Export {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        self.check_output(context)?;
        let selector = self.selection.check(context)?;
        if !self.no_regions {
            // A mistake in a region file is told before the trace is read.
            context.regions()?;
        }
        if let Some(pipe) = self.pipe().filter(|_| self.to == Target::Parquet && self.name.is_none()) {
            messages::warn(format_args!(
                "{} is a pipe, so each export of it adds tables; with --name, it replaces those of that name",
                pipe.display()
            ));
        }
        signals::clean_up_on_exit(Hangup::Leave)?;
        context.with_trace(&self.trace.files, |trace| {
            let selected = selector.apply(trace)?;
            let (events, (slices, _)) = (selected.events()?, selected.slices_and_notes()?);
            if events.is_empty() && slices.is_empty() {
                messages::warn("there are no events to export");
            }
            let wanted =
                self.selection.process.as_deref().map(|it| pick::processes(trace, it)).transpose()?;
            let launches = (!self.no_regions).then(|| context.launches(trace)).transpose()?;
            let omissions = messages::with_progress(|progress| {
                let mut excerpt = Excerpt::with_slices(trace, events, slices);
                if self.to != Target::Html && selected.scope.query.is_empty() {
                    excerpt.add_other_samples(&selected.scope.extent);
                }
                if let Some(launches) = launches {
                    let processes =
                        wanted.unwrap_or_else(|| launches.all().iter().map(|it| it.process).collect());
                    processes.into_iter().for_each(|process| excerpt.add_regions(launches, process));
                }
                self.write(&excerpt, progress).with_context(|| self.output.display().to_string())
            })?;
            for omission in omissions {
                messages::warn(format_args!("{omission} Narrow it with --query or --process."));
            }
            Ok(())
        })
    }

    /// Refuses an output that can't work, before the time is spent on reading the trace.
    fn check_output(&self, context: &Context) -> Result<(), Exit> {
        let refuse = |why: &str| Err(Exit::Usage(why.to_owned()));
        let shown = self.output.display();
        let outputs = match (self.to, is_dash(&self.output)) {
            (Target::Parquet, true) => return refuse("Parquet is several files, so -o must name a folder"),
            (Target::Perfetto, true) if io::stdout().is_terminal() => {
                return refuse("a Perfetto trace is binary; redirect it, or name a file with -o");
            }
            (_, true) => return Ok(()),
            (Target::Parquet, _)
                if self.trace.files.iter().any(|file| is_dash(file)) && self.name.is_none() =>
            {
                return refuse(
                    "a trace from standard input needs a --name, to tell its rows from other traces'",
                );
            }
            (Target::Parquet, _) if self.output.exists() && !self.output.is_dir() => {
                return refuse(&format!("{shown} is a file, and Parquet tables go into a folder"));
            }
            (Target::Parquet, _) => self.tables().paths.to_vec(),
            _ if self.output.is_dir() => {
                return refuse(&format!("{shown} is a folder; name the file to write"));
            }
            _ => vec![self.output.clone()],
        };
        if self.trace.files.iter().any(|file| is_dash(file))
            && outputs.iter().any(|output| files::is_standard_input(output))
        {
            return refuse(&format!("writing to {shown} would change standard input, which is an input"));
        }
        let sources = &context.region_sources;
        let others = sources.replacing.iter().chain(&sources.beside).chain(&context.load_options.manifests);
        let mut inputs =
            self.trace.files.iter().map(|file| formats::extent(file)).chain(others.map(PathBuf::as_path));
        match inputs.find(|input| outputs.iter().any(|output| files::would_change(output, input))) {
            Some(input) => {
                refuse(&format!("writing to {shown} would change {}, which is an input", input.display()))
            }
            None => Ok(()),
        }
    }

    /// Gives a sentence for each limit that left something out.
    fn write(&self, excerpt: &Excerpt<'_>, progress: &Progress) -> io::Result<Vec<String>> {
        let mut omissions = Vec::new();
        match self.to {
            Target::Chrome => self.write_file(|out| chrome::write(excerpt, out, progress)),
            Target::Perfetto => self.write_file(|out| perfetto::write(excerpt, out, progress)),
            Target::Parquet => in_folder(&self.output, || self.tables().write(excerpt, progress)),
            Target::Html => self.write_file(|out| {
                let narrowing = [&self.selection.process, &self.selection.query];
                let narrowed_by = narrowing.into_iter().flatten().cloned().collect::<Vec<_>>().join(" · ");
                omissions =
                    html::write(excerpt, Heading { name: &self.name(), narrowed_by: &narrowed_by }, out)?;
                Ok(())
            }),
        }?;
        Ok(omissions)
    }

    fn write_file(&self, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> io::Result<()> {
        if !is_dash(&self.output) {
            return files::write_whole(&self.output, |out| write(out));
        }
        let mut out = BufWriter::new(io::stdout());
        write(&mut out)?;
        out.flush()
    }

    fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| formats::short_title(&self.trace.files))
    }

    /// An input whose path may give another trace next time, as `<(...)` and a FIFO do.
    fn pipe(&self) -> Option<&PathBuf> {
        self.trace.files.iter().find(|file| formats::is_stream(file))
    }

    /// Without `--name`, a trace is known by its full path: runs often have folders, and one file name.
    fn tables(&self) -> Tables {
        let full_path = |file: &PathBuf| fs::canonicalize(file).unwrap_or_else(|_| file.clone());
        let paths: BTreeSet<PathBuf> = self.trace.files.iter().map(full_path).collect();
        let paths = paths.iter().map(|path| path.as_os_str().as_encoded_bytes()).collect::<Vec<_>>().join(&0);
        let paths = match self.pipe() {
            Some(_) => {
                [paths, format!("{:?} {}", SystemTime::now(), std::process::id()).into_bytes()].concat()
            }
            None => paths,
        };
        let identity = self.name.as_ref().map_or(&paths[..], String::as_bytes);
        Tables::new(&self.output, &self.name(), identity)
    }
}

fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// Makes the folder if need be, and takes it away again if `write` fails.
fn in_folder(folder: &Path, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let is_new = !folder.exists();
    fs::create_dir_all(folder)?;
    write().inspect_err(|_| {
        if is_new {
            // This fails, as it should, if another export has put its tables there meanwhile.
            let _ = fs::remove_dir(folder);
        }
    })
}
