//! Takes pieces in the order of the file, and makes the trace's columns, gaps and warnings of them.

use foldhash::HashMap;

use super::form::Form;
use super::line::Other;
use super::scan::{MAX_LINE_LEN, Note, Piece};
use super::source::{CACHE_BUDGET, FtraceSource};
use super::tasks::Tasks;
use super::wrappers::Text;
use crate::formats::trace_event::{self, Phase};
use crate::import::{Imported, Importer, LoadError, ProcessNaming, Request, Sorter, Stream, Writer};
use crate::support::interner::Interner;
use crate::support::parallel;
use crate::support::units::{self, counted};
use crate::trace::{KindKey, Nanos, OsId, WarningKind, WriterId};

pub(super) fn import(text: Text, piece_len: usize, request: &Request<'_>) -> Result<Imported, LoadError> {
    let Text { input, blocks, process_dump, embedded, diagnostics } = text;
    request.progress.start("reading", blocks.iter().map(|block| block.end - block.start).sum());
    let mut collector = Collector::default();
    collector.importer.diagnostics = diagnostics;
    let pieces = blocks.iter().flat_map(|block| {
        block
            .clone()
            .step_by(piece_len)
            .map(move |start| (block, start..block.end.min(start + piece_len as u64)))
    });
    parallel::in_order(
        pieces.collect::<Vec<_>>().into_iter(),
        Vec::new,
        |scratch, (block, range)| (Piece::read(&input, block, &range, scratch), range),
        |_, (piece, range)| -> Result<(), LoadError> {
            collector.take(piece?)?;
            Ok(request.progress.advance(range.end - range.start)?)
        },
    )?;
    if collector.events == 0 && collector.has_unknown_lines && embedded.is_empty() {
        return Err(LoadError::Unreadable(
            "no line of this ftrace text is an event; the output of function_graph and the latency format are \
             not read, so record with the tracer `nop` or `function`, and print without `-l`"
                .to_owned(),
        ));
    }
    collector.report_losses();
    let Collector { mut importer, sorter, tasks, tids, forms, whole_since, parent_clock, .. } = collector;
    tasks.describe(&process_dump, &mut importer.tasks);
    importer.process_naming = ProcessNaming::MainThread;
    // The counters of CPUs are no process's.
    if forms.iter().any(|form| matches!(form, Form::CpuState(_))) {
        importer.tasks.unknown_process();
    }
    let writer = |&tid: &i64| importer.tasks.kernel_writer(OsId::number(tid));
    let writers: Vec<Writer> = tids.values().iter().map(writer).collect();
    let mut tables = importer.finish(sorter.finish(), &writers);
    let phase = |&form: &Form| if let Form::Marker(phase) = form { phase } else { Phase::Instant };
    trace_event::survey(&mut tables, &forms.iter().map(phase).collect::<Vec<_>>());
    let source = FtraceSource { input, cache: request.chunk_cache(CACHE_BUDGET), forms, whole_since };
    Ok(Imported { embedded, clock_offset: parent_clock.unwrap_or(0), ..Imported::new(tables, source) })
}

#[derive(Default)]
struct Collector {
    importer: Importer,
    sorter: Sorter,
    tasks: Tasks,
    tids: Interner<i64>,
    keys: HashMap<(Form, Box<[u8]>), KindKey>,
    /// By key.
    forms: Vec<Form>,
    events: u64,
    /// By CPU.
    cpus: Vec<Stream>,
    /// The text is in time order, so a line that can't be read lay between its neighbours.
    lines: Stream,
    follows_print: bool,
    has_unknown_lines: bool,
    /// When the last CPU's events begin.
    last_cpu_start: Option<Nanos>,
    /// From the header: how many events follow, and how many were overwritten before them.
    promised: Option<u64>,
    overwritten: u64,
    unterminated_at: Option<u64>,
    whole_since: Option<Nanos>,
    parent_clock: Option<Nanos>,
}

impl Collector {
    fn take(&mut self, piece: Piece) -> Result<(), LoadError> {
        let Piece { mut rows, cpus, kinds, tids, tasks, notes, has_ticks } = piece;
        let kinds: Vec<KindKey> = kinds.into_iter().map(|kind| self.key(kind)).collect();
        let writers: Vec<WriterId> =
            tids.values().iter().map(|&tid| WriterId::new(self.tids.intern(tid))).collect();
        let mut notes = notes.into_iter().peekable();
        for (at, (row, cpu)) in rows.iter_mut().zip(cpus).enumerate() {
            while let Some((_, offset, note)) = notes.next_if(|note| note.0 == at) {
                self.note(offset, note);
            }
            (row.kind, row.writer) = (kinds[row.kind.index()], writers[row.writer.index()]);
            self.arrive(cpu, row.time);
            self.follows_print = self.forms[row.kind.index()] == Form::Print;
        }
        for (_, offset, note) in notes {
            self.note(offset, note);
        }
        if has_ticks {
            self.importer.diagnostics.report(WarningKind::ClockUnknown, rows.len() as u64, 0, |_| {
                "the trace_clock is a counter of unknown frequency, and each tick is shown as 1 ns".to_owned()
            });
        }
        self.tasks.append(tasks);
        Ok(self.sorter.append(&mut rows)?)
    }

    fn key(&mut self, kind: (Form, Box<[u8]>)) -> KindKey {
        *self.keys.entry(kind).or_insert_with_key(|(form, name)| {
            let key = KindKey::new(self.forms.len());
            let kind = form.kind(&String::from_utf8_lossy(name), &mut self.importer.catalog);
            self.importer.add_kind(key, kind);
            self.forms.push(*form);
            key
        })
    }

    #[inline]
    fn arrive(&mut self, cpu: u16, time: Nanos) {
        self.events += 1;
        let stream = stream_of(&mut self.cpus, cpu);
        if stream.latest().is_none() {
            self.last_cpu_start = self.last_cpu_start.max(Some(time));
        }
        self.importer.gaps.arrive(stream, time);
        self.importer.gaps.arrive(&mut self.lines, time);
    }

    fn note(&mut self, offset: u64, note: Note) {
        let Importer { diagnostics, lost_events, wall_clock, .. } = &mut self.importer;
        match note {
            Note::Other(Other::Ignored) => {}
            Note::Other(Other::Counts { kept, written }) => {
                self.promised = Some(self.promised.unwrap_or(0).saturating_add(kept));
                self.overwritten = self.overwritten.saturating_add(written.saturating_sub(kept));
            }
            Note::Other(Other::Lost { cpu, count }) => {
                *lost_events = lost_events.saturating_add(count);
                stream_of(&mut self.cpus, cpu).lose();
                diagnostics.report(WarningKind::FtraceEventsLost, 1, offset, move |count| {
                    format!(
                        "the kernel dropped events in {} (first at byte {}); a larger buffer_size_kb helps",
                        counted(count, "place"),
                        units::count(offset)
                    )
                });
            }
            Note::Other(Other::Unknown) => {
                self.has_unknown_lines = true;
                // What a program prints may run over several lines.
                if self.events > 0 && !self.follows_print {
                    self.lines.lose();
                }
                diagnostics.report(WarningKind::NotAnEvent, 1, offset, move |count| {
                    format!(
                        "left out {} with no event (first at byte {})",
                        counted(count, "line"),
                        units::count(offset)
                    )
                });
            }
            Note::TooLong => {
                self.lines.lose();
                diagnostics.report(WarningKind::EventTooLarge, 1, offset, move |count| {
                    let (limit, offset) = (units::count(MAX_LINE_LEN as u64), units::count(offset));
                    format!(
                        "left out {} over the limit of {limit} bytes (first at byte {offset})",
                        counted(count, "line")
                    )
                });
            }
            Note::Unterminated => self.unterminated_at = Some(offset),
            Note::ParentClock(offset) => _ = self.parent_clock.get_or_insert(offset),
            Note::WallClock(origin) => _ = wall_clock.get_or_insert(origin),
        }
    }

    fn report_losses(&mut self) {
        let (importer, events) = (&mut self.importer, self.events);
        for stream in &self.cpus {
            importer.gaps.close(stream);
        }
        if self.overwritten > 0 {
            self.whole_since = self.last_cpu_start;
            importer.lost_events = importer.lost_events.saturating_add(self.overwritten);
            importer.diagnostics.report(WarningKind::LostEvents, self.overwritten, 0, |count| {
                format!(
                    "the kernel overwrote its oldest {}, so some CPUs start later than others; a larger \
                     buffer_size_kb helps",
                    counted(count, "event")
                )
            });
        }
        let message = match (self.promised, self.unterminated_at) {
            (Some(promised), _) if events < promised => format!(
                "the header counts {}, but the text has {}, so it is cut short or filtered",
                counted(promised, "event"),
                units::count(events)
            ),
            (None, Some(offset)) => {
                format!(
                    "the last line (at byte {}) has no end, so the text may be cut short",
                    units::count(offset)
                )
            }
            _ => return,
        };
        importer.diagnostics.report(WarningKind::CutShort, 1, 1, move |_| message.clone());
    }
}

#[inline]
fn stream_of(cpus: &mut Vec<Stream>, cpu: u16) -> &mut Stream {
    cpus.resize_with(cpus.len().max(usize::from(cpu) + 1), Stream::default);
    &mut cpus[usize::from(cpu)]
}
