//! Hand-written text in each shape that the kernel and its tools print.

mod damage;
mod wrappers;

use crate::formats::{LoadOptions, open_bytes};
use crate::trace::{EventId, Fields, OsId, ThreadState, Trace, Track, Waker};

const PLAYER: &str = "\
# tracer: nop
#
# entries-in-buffer/entries-written: 9/9   #P:2
      ui [1]-2-11  (   10) [000] .....  5.000000: tracing_mark_write: B|10|draw|a
      ui [1]-2-11  (   10) [000] .....  5.000001: tracing_mark_write: S|10|load|7|gfx
      ui [1]-2-11  (   10) [000] d..2.  5.000002: sched_waking: comm=io pid=1 pid=12 prio=120 target_cpu=001
        <idle>-0   (-----) [001] d..2.  5.000003: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 \
prev_state=R ==> next_comm=disk next_pid=12 next_prio=120
         <...>-12  (-----) [001] .....  5.000004: tracing_mark_write: F|10|load|7|gfx
         <...>-12  (-----) [001] d..2.  5.000005: sched_switch: prev_comm=disk prev_pid=12 prev_prio=120 \
prev_state=D ==> next_comm=swapper/1 next_pid=0 next_prio=120
      ui [1]-2-11  (   10) [000] d.h2.  5.000006: sched_waking: comm=disk pid=12 prio=120 target_cpu=001
      ui [1]-2-11  (   10) [000] .....  5.000007: tracing_mark_write: C|10|queue|3
      ui [1]-2-11  (   10) [000] .....  5.000008: tracing_mark_write: E
";

fn open(file: impl AsRef<[u8]>) -> Trace {
    open_bytes(file.as_ref().to_vec(), &LoadOptions::default()).unwrap()
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    open_bytes(file.as_ref().to_vec(), &LoadOptions::default()).err().expect("a refusal").to_string()
}

/// Each as `time name pid/tid fields`.
fn events(trace: &Trace) -> Vec<String> {
    let describe = |event| {
        let (mut fields, thread) = (Fields::default(), &trace[trace.thread_of(event)]);
        trace.decoder().fields(event, &mut fields);
        let (name, pid) = (trace[trace.kind_of(event)].name(), &trace[thread.process].pid);
        format!("{} {name} {pid}/{} {}", trace.time(event), thread.tid, fields.to_text())
            .trim_end()
            .to_owned()
    };
    (0..trace.len()).map(EventId::new).map(describe).collect()
}

fn slices(trace: &Trace) -> Vec<String> {
    let timeline = trace.timeline();
    let describe = |slice| {
        let track = match &timeline.tracks()[timeline.track_of(slice).index()] {
            Track::Thread(thread) => trace[*thread].label(),
            Track::Named(_, name) => name.to_string(),
        };
        format!("{} {}+{} on {track}", timeline[slice.name].text, slice.span.start, slice.span.duration())
    };
    timeline.slices().iter().map(describe).collect()
}

/// Each as `process/thread`, sorted.
fn threads(trace: &Trace) -> Vec<String> {
    let threads =
        trace.catalog().threads().map(|(_, it)| format!("{}/{}", trace[it.process].label(), it.label()));
    let mut threads: Vec<String> = threads.collect();
    threads.sort();
    threads
}

fn states(trace: &Trace, tid: u32) -> String {
    let (thread, _) = trace.catalog().threads().find(|(_, it)| it.tid == OsId::number(tid)).unwrap();
    let describe = |state| match state {
        ThreadState::Running(cpu) => Some(format!("on {}", cpu?)),
        ThreadState::Ready(Some(Waker::Thread(waker))) => Some(format!("woken by {}", trace[waker].tid)),
        ThreadState::Waiting(reason) => Some(trace.schedule()[reason].to_owned()),
        ThreadState::Unknown => None,
        other => Some(format!("{other:?}")),
    };
    let runs = trace.schedule().runs(thread, trace.span());
    runs.filter_map(|run| Some(format!("{} {}", run.span.start, describe(run.state)?)))
        .collect::<Vec<_>>()
        .join(", ")
}

fn warnings(trace: &Trace) -> Vec<&'static str> {
    trace.diagnostics().warnings().iter().map(|warning| warning.kind).collect()
}

#[test]
fn markers_make_slices_and_counters() {
    let trace = open(PLAYER);
    assert_eq!(slices(&trace), ["draw|a 0+8000 on ui [1]-2 (11)", "load 1000+3000 on load"]);
    assert_eq!(events(&trace)[7..], ["7000 queue 10/11 value=3", "8000 draw|a/end 10/11"]);
    assert_eq!((trace.timeline().counters()[0].samples[0].1, warnings(&trace)), (3.0, vec![]));
}

#[test]
fn a_waker_is_the_lines_thread_unless_an_interrupt_wrote_it() {
    let expected = "2000 woken by 11, 3000 on 1, 5000 uninterruptible sleep, 6000 Ready(Some(Interrupt))";
    assert_eq!(states(&open(PLAYER), 12), expected);
}

#[test]
fn every_layout_of_columns_is_read() {
    let trace = open(
        "a-1 [000] 9000000.000000001: 0: hello\n\
         a-1 [000] ...1 9000000.000000002: softirq_entry: vec=9 [action=RCU]\n\
         b-2 [000] (    1) d...2.. 9000000.000000003: disk: 8,0 dev=sda, at=0x1f len=-2 ptr=00001234 comm=7\n\
         b-2 [000] 9000000.000000004: sys_read(fd: 3)\n\
         b-2 [000] 9000000.000000005: schedule <-worker_thread\n\
         dummy-0000 [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\n",
    );
    let expected = [
        "0 print 1/1 buf=hello",
        "1 softirq_entry 1/1 vec=9, action=RCU",
        "2 disk 1/2 text=8,0, dev=sda, at=0x1f, len=-2, ptr=00001234, comm=7",
        "3 sys_read 1/2 text=(fd: 3)",
        "4 schedule 1/2 text=<-worker_thread",
    ];
    assert_eq!(events(&trace), expected);
}

#[test]
fn trace_cmds_short_forms_have_the_kernels_fields() {
    let trace = open(
        "version = 6\nCPU 1 is empty\ncpus=2\n\
         app-5 [000] 1.000000: sched_wakeup:         kworker/0:1:9 [120] success=1 CPU:000\n\
         app-5 [000] 1.000001: print:                tracing_mark_write: B|5|work\n\
         app-5 [000] 1.000002: sched_switch:         app:5 [120] S ==> kworker/0:1:9 [-1]\n\
         kworker/0:1-9 [000] 1.000003: sched_switch: prev_comm=k prev_pid=9 prev_prio=1 prev_state=0x0 \
         next_comm=app next_pid=5 next_prio=120\n\
         app-5 [000] 1.000004: print:                0xffffffc0001e3a5cs: E|5\n",
    );
    let switch = "prev_comm=app, prev_pid=5, prev_prio=120, prev_state=S, next_comm=kworker/0:1, next_pid=9";
    assert_eq!(events(&trace)[0], "0 sched_wakeup 5/5 comm=kworker/0:1, pid=9, prio=120, target_cpu=0");
    assert_eq!(events(&trace)[2], format!("2000 sched_switch 5/5 {switch}, next_prio=-1"));
    assert_eq!(states(&trace, 9), "0 woken by 5, 2000 on 0, 3000 Ready(None)");
    assert_eq!((slices(&trace), warnings(&trace)), (vec!["work 1000+3000 on app (5)".to_owned()], vec![]));
}

#[test]
fn a_process_is_the_tgid_else_a_markers_pid_else_the_creators_else_the_tid() {
    let trace = open(
        "sh-1 [000] 1.000000: task_newtask: pid=5 comm=sh clone_flags=1200000 oom_score_adj=0\n\
         sh-1 [000] 1.000001: sched_process_fork: comm=sh pid=1 child_comm=sh child_pid=5\n\
         stale-5 [000] 1.000002: task_rename: pid=5 oldcomm=sh newcomm=app oom_score_adj=0\n\
         stale-5 [000] 1.000003: task_newtask: pid=6 comm=app clone_flags=3d0f00 oom_score_adj=0\n\
         marks-7 [000] 1.000004: tracing_mark_write: B|5|x\n\
         boxed-8 (1) [000] 1.000005: tracing_mark_write: B|5|x\n\
         stale-5 [000] 1.000006: sched_process_exit: comm=app pid=5 prio=120\n\
         sh-1 [000] 1.000007: task_newtask: pid=5 comm=next clone_flags=0 oom_score_adj=0\n",
    );
    let expected = [
        "app (5)/app (5)",
        "app (5)/app (6)",
        "app (5)/marks (7)",
        "next (5)/next (5)",
        "sh (1)/boxed (8)",
        "sh (1)/sh (1)",
    ];
    assert_eq!(threads(&trace), expected);
    let app = &trace[trace.process_of(EventId::new(2))];
    assert_eq!((app.start, app.end, &app.parent), (Some(0), Some(6000), &OsId::number(1)));
}

#[test]
fn a_stack_belongs_to_the_event_before_it() {
    let trace = open(
        "a-1 [000] 1.000000: kmalloc: size=8\nb-2 [001] 1.000001: kfree: size=8\n\
         a-1 [000] 1.000002: <stack trace>\n => inner+0x1/0x20\n => outer\n",
    );
    let stacks = trace.stacks();
    let frames: Vec<_> =
        stacks.walk(stacks.of_event(EventId::new(0))).map(|it| stacks.location(it)).collect();
    assert_eq!((frames.join(" "), warnings(&trace)), ("kernel!inner kernel!outer".to_owned(), vec![]));
}
