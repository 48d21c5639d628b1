//! Every view, on a small terminal and a large one.

use super::*;

fn snapshot(name: &str, files: &[&str], keys: &str) {
    for size in [SMALL, LARGE] {
        let mut explorer = Explorer::open(files, size);
        insta::assert_snapshot!(format!("{name}_{}x{}", size.0, size.1), explorer.press(keys).screen());
    }
}

macro_rules! screens {
    ($($name:ident: $files:expr, $keys:expr;)*) => {$(
        #[test]
        fn $name() {
            snapshot(stringify!($name), &$files, $keys);
        }
    )*};
}

screens! {
    launch: ["fast.etl"], "";
    providers: ["fast.etl"], "enter";
    event_names: ["fast.etl"], "enter enter j space";
    events: ["fast.etl"], "enter enter j enter";
    detail: ["fast.etl"], "/ p a r s e x a m l enter n enter";
    process_picker: ["fast.etl"], "p";
    all_launches: ["fast.etl"], "A space";
    timeline: ["fast.etl"], "t f s";
    timeline_with_counters_and_flows: ["web.json"], "t j";
    overview: ["async.json"], "";
    slices_in_place_of_regions: ["web.json"], "L";
    groups: ["async.json"], "b p r o v i d e r enter";
    summary: ["fast.etl"], "enter u";
    instances: ["fast.etl"], "enter u enter";
    why: ["chain.txt"], "K";
    why_in_the_timeline: ["chain.txt"], "K enter";
    why_without_switches: ["web.json"], "K";
    flame_graph: ["app.cpuprofile"], "U";
    flame_graph_of_slices: ["web.json"], "U";
    callers_and_callees: ["app.cpuprofile"], "U V enter";
    side_by_side: ["fast.etl", "slow.etl"], "v";
    explanation: ["fast.etl"], "e";
    cpu: ["fast.etl"], "c";
    mistake_in_the_query: ["fast.etl"], "/ L e v l space = space 4";
    filter_editor: ["fast.etl"], "/ x a m l enter F j j a d w m enter k space";
    palette: ["fast.etl"], ": z o o m";
    help: ["fast.etl"], "?";
    all_keys: ["fast.etl"], "? space";
}
