//! The text that Linux's `perf script` prints: a line for each sample or tracepoint, followed by its
//! frames, innermost first. An event's locator is the offset of its first line.

mod line;
mod lines;
mod source;
#[cfg(test)]
mod tests;

use foldhash::HashMap;

use self::line::{FrameLine, Header, as_tracepoint};
use self::lines::Lines;
use self::source::PerfScript;
use crate::import::{
    Format, Imported, Importer, LoadError, Loader, Request, Row, Sorter, TraceFile, Writer, to_utf8,
};
use crate::support::interner::Interner;
use crate::support::text::{decode_file, printable};
use crate::support::units::{self, counted};
use crate::trace::{Kind, KindKey, OsId, ProcessId, Role, WarningKind, WriterId};

pub(super) const FORMAT: Format = Format {
    name: "perf_script",
    description: "perf script text",
    endings: &[".perf", ".perf.txt"],
    how_to_record_stacks: "record with `perf record -g`, or with `--call-graph dwarf` for code that has no \
        frame pointers",
    sniff,
    loader: Loader::File(load),
};

/// perf may print warnings before the first sample.
const LINES_SNIFFED: usize = 8;
const TIME_COUNTERS: [&str; 4] = ["cycles", "cpu-cycles", "cpu-clock", "task-clock"];
const ROWS_PER_BATCH: usize = 32_768;

fn is_comment(line: &str) -> bool {
    line.is_empty() || line.starts_with('#')
}

fn sniff(head: &[u8]) -> bool {
    let text = decode_file(head);
    let lines: Vec<&str> =
        text.lines().map(str::trim).filter(|it| !is_comment(it)).take(LINES_SNIFFED).collect();
    let is_frame = |at: usize| lines.get(at).is_some_and(|line| FrameLine::parse(line).is_some());
    lines.iter().enumerate().any(|(at, line)| {
        // Where lines end in CR alone, all of them would be read as one event.
        Header::parse(line).filter(|_| !line.contains('\r')).is_some_and(|header| {
            let is_counted = header.period.is_some() && !header.event.is_empty();
            is_counted || as_tracepoint(header.event).is_some() || is_frame(at + 1)
        })
    })
}

fn load(file: TraceFile, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    let input = to_utf8(file.input, request.progress)?;
    request.progress.start("reading", input.len());
    let (mut lines, mut tables, mut sorter) = (Lines::new(&input), IdTables::default(), Sorter::default());
    let (mut rows, mut reported, mut number) = (Vec::new(), 0, 0);
    while let (locator, Some(line)) = (lines.at, lines.next()?) {
        number += 1;
        if line.starts_with('\t') || is_comment(&line) {
            continue;
        }
        if let Some(header) = Header::parse(&line) {
            rows.push(Row {
                time: header.time,
                kind: tables.kind(&header),
                writer: tables.writer(&header),
                locator,
            });
        } else if !line.starts_with(' ') || FrameLine::parse(&line).is_none() {
            tables.importer.diagnostics.report(WarningKind::NotAnEvent, 1, number, move |lines| {
                let (lines, first) = (counted(lines, "line"), units::count(number));
                format!("neither a sample nor a frame in {lines} (first line {first}), left out")
            });
        }
        if rows.len() == ROWS_PER_BATCH {
            sorter.append(&mut rows)?;
            rows.clear();
            request.progress.advance(locator - std::mem::replace(&mut reported, locator))?;
        }
    }
    sorter.append(&mut rows)?;
    if !matches!(input.read_vec(input.len().saturating_sub(1), 1)?[..], [b'\n' | b')']) {
        tables.importer.diagnostics.report(WarningKind::CutShort, 1, 0, |_| {
            "the last line is cut short; later samples, and the last one's outer frames, may be missing"
                .to_owned()
        });
    }
    tables.keep_one_counter();
    let tables = tables.importer.finish(sorter.finish(), tables.writers.values());
    Ok(vec![Imported::new(tables, PerfScript(input))])
}

#[derive(Default)]
struct IdTables {
    importer: Importer,
    kinds: HashMap<Box<str>, KindKey>,
    writers: Interner<Writer>,
    /// The latest command of each pid and tid.
    known: HashMap<(Option<i64>, i64), (Box<str>, WriterId)>,
    /// Without pids, the threads of one command count as one process.
    by_command: HashMap<Box<str>, ProcessId>,
}

/// `cycles` for `cycles:ppp`, and for `cpu_core/cycles/P` and `cpu_atom/cycles/P` of a hybrid CPU.
fn counter_name(event: &str) -> &str {
    event.split('/').nth(1).unwrap_or(event).split([':', ',']).next().unwrap_or_default()
}

impl IdTables {
    /// Samples of cycles and of page faults do not add up, so only one counter's are CPU samples.
    fn keep_one_counter(&mut self) {
        let catalog = &mut self.importer.catalog;
        let sampled = catalog.kinds().filter(|(_, kind)| kind.role == Role::Sample);
        let counters: Vec<_> = sampled.map(|(id, kind)| (id, counter_name(kind.name()).to_owned())).collect();
        let of_time = counters.iter().find(|(_, name)| TIME_COUNTERS.contains(&&**name));
        let Some((_, kept)) = of_time.or(counters.first()) else { return };
        for (id, name) in counters.iter().filter(|(_, name)| name != kept) {
            catalog[*id].role = Role::Instant;
            let (name, kept) = (printable(name).into_owned(), printable(kept).into_owned());
            self.importer.diagnostics.report(WarningKind::SeveralCounters, 1, id.index() as u64, move |count| {
                let others = counted(count, "other counter");
                format!("only {kept} counts as CPU samples, and not {others}; for those, try `stacks -q {name}`")
            });
        }
    }

    fn kind(&mut self, header: &Header<'_>) -> KindKey {
        self.kinds.get(header.event).copied().unwrap_or_else(|| {
            let (key, catalog) = (KindKey::new(self.kinds.len()), &mut self.importer.catalog);
            let kind = match as_tracepoint(header.event) {
                Some((subsystem, name)) => Kind::new(catalog.provider(subsystem, None), name),
                None => Kind::sample(catalog, if header.event.is_empty() { "sample" } else { header.event }),
            };
            self.importer.add_kind(key, kind);
            self.kinds.insert(header.event.into(), key);
            key
        })
    }

    fn writer(&mut self, &Header { command, pid, tid, time, .. }: &Header<'_>) -> WriterId {
        if let Some((_, writer)) = self.known.get(&(pid, tid)).filter(|(known, _)| **known == *command) {
            return *writer;
        }
        let tasks = &mut self.importer.tasks;
        let process = match pid {
            Some(pid) => tasks.process_at(&OsId::number(pid), time),
            None => {
                *self.by_command.entry(command.into()).or_insert_with(|| tasks.add_process(OsId::Unknown))
            }
        };
        let thread = tasks.thread_in(process, &OsId::number(tid), time);
        if !command.is_empty() {
            tasks[thread].name = Some(command.to_owned());
            if pid == Some(tid) || tasks[process].name.is_none() {
                tasks[process].name = Some(command.to_owned());
            }
        }
        let writer = WriterId::new(self.writers.intern(Writer::Thread(thread)));
        self.known.insert((pid, tid), (command.into(), writer));
        writer
    }
}
