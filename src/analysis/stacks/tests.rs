//! Call trees of small traces, against counts by hand and by brute force.

use proptest::prelude::*;

use super::*;
use crate::support::progress::Progress;
use crate::support::testing::seeded;
use crate::trace::testing::TestTrace;
use crate::trace::{EventId, Span};

fn build(trace: &Trace, weight: Weight, extent: &Extent, matches: Option<&EventSet>) -> CallTree {
    CallTree::build(trace, StackRequest { weight, extent, matches, inlines: false }, &Progress::default())
        .unwrap()
}

fn of_samples(stacks: &[impl AsRef<str>]) -> CallTree {
    let mut test = TestTrace::default();
    for stack in stacks {
        test.sample(0, stack.as_ref());
    }
    build(&test.build(), Weight::Samples, &Extent::default(), None)
}

fn folded(tree: &CallTree) -> Vec<String> {
    let fold = |node: usize| {
        let names: Vec<&str> = tree.path(node).iter().map(|function| &*function.name).collect();
        format!("{} {}", names.join(";"), tree.nodes()[node].self_weight)
    };
    tree.folded().into_iter().map(fold).collect()
}

fn named<'a>(tree: &'a CallTree, rows: &[FunctionRow]) -> Vec<(&'a str, u64, u64)> {
    rows.iter().map(|row| (&*tree.functions()[row.function].name, row.self_weight, row.total)).collect()
}

#[test]
fn recursion_counts_once_for_functions_callers_and_callees() {
    let tree = of_samples(&["main;fib;fib;fib", "main;fib;fib;fib", "main;fib;add", "main", "other;fib", ""]);
    assert_eq!(
        named(&tree, &tree.function_table()),
        [("fib", 3, 4), ("main", 1, 4), ("add", 1, 1), ("other", 0, 1)]
    );
    let related = |relation| named(&tree, &tree.related(&tree.find("FIB").unwrap(), relation));
    assert_eq!(related(Relation::Caller), [("main", 0, 3), ("fib", 2, 2), ("other", 1, 1)]);
    assert_eq!(related(Relation::Callee), [("fib", 2, 2), ("add", 1, 1)]);
    assert_eq!((tree.root().self_weight, tree.root().total), (1, 6));
}

#[test]
fn a_function_is_found_by_module_or_by_a_part_that_is_not_ambiguous() {
    let tree = of_samples(&["a.dll!read;b.dll!read", "a.dll!read_all;a.dll!parse_markup"]);
    let counts = ["read", "B.dll!read", "markup"].map(|wanted| tree.find(wanted).unwrap().len());
    assert_eq!(counts, [2, 1, 1]);
    assert!(tree.find("rea").unwrap_err().to_string().contains("read"));
}

#[test]
fn the_idle_thread_counts_only_when_asked_for() {
    let mut test = TestTrace::default();
    test.process(0, "Idle", None);
    test.sample(0, "halt");
    test.process(8, "app.exe", None);
    test.sample(1, "work");
    let trace = test.build();
    let of =
        |process| folded(&build(&trace, Weight::Samples, &Extent::of(&trace, process, None).unwrap(), None));
    assert_eq!([of(None), of(Some("Idle"))], [["work 1"], ["halt 1"]]);
}

#[test]
fn slices_weigh_their_self_time_within_the_scope() {
    let mut test = TestTrace::default();
    test.complete(0, "frame", 100)
        .complete(10, "layout", 30)
        .complete(15, "text", 5)
        .complete(60, "paint", 25);
    test.begin(200, "open").complete(210, "inner", 2).instant(300, "last");
    let (trace, mut extent) = (test.build(), Extent::default());
    let whole = ["frame 45", "frame;layout 25", "frame;paint 25", "frame;layout;text 5", "open;inner 2"];
    assert_eq!(folded(&build(&trace, Weight::Slices, &extent, None)), whole);
    extent.narrow_to_span(Some(Span::new(18, 70)));
    let part = ["frame 20", "frame;layout 20", "frame;paint 10", "frame;layout;text 2"];
    assert_eq!(folded(&build(&trace, Weight::Slices, &extent, None)), part);
}

#[test]
fn a_query_of_other_events_than_samples_weighs_those_events() {
    let mut test = TestTrace::default();
    test.sample(0, "main")
        .instant(1, "read")
        .stack("main;load")
        .instant(2, "read")
        .instant(3, "write")
        .stack("save");
    let (trace, reads) = (test.build(), [1, 2].map(EventId::new).into_iter().collect::<EventSet>());
    assert_eq!(
        [Weight::best(&trace, None), Weight::best(&trace, Some(&reads))],
        [Weight::Samples, Weight::Events]
    );
    assert_eq!(
        folded(&build(&trace, Weight::Events, &Extent::default(), Some(&reads))),
        [" 1", "main;load 1"]
    );
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn totals_and_layout_agree_with_brute_force(stacks in prop::collection::vec("([abc];){0,6}", 1..20)) {
        let tree = of_samples(&stacks);
        for (name, self_weight, total) in named(&tree, &tree.function_table()) {
            prop_assert_eq!(total, stacks.iter().filter(|it| it.contains(name)).count() as u64);
            prop_assert_eq!(self_weight, stacks.iter().filter(|it| it.ends_with(&format!("{name};"))).count() as u64);
        }
        for (at, node) in tree.nodes().iter().enumerate() {
            let inside: u64 = tree.nodes()[node.children.clone()].iter().map(|child| child.total).sum();
            prop_assert_eq!(node.total, node.self_weight + inside);
            for offset in node.start..node.start + node.total {
                prop_assert_eq!(tree.node_from(node.depth, offset), Some(at));
            }
        }
    }
}
