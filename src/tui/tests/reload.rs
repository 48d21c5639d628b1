//! A trace whose file changes while it is open.

use std::io::Write;

use super::*;

const MORE: &str = r#"{"ph":"X","name":"wait","cat":"app","pid":2,"tid":9,"ts":2000,"dur":77},"#;

fn open(follows: bool) -> Explorer {
    Explorer::open_with(&["live.json"], SMALL, |settings, folder| {
        settings.follows = follows;
        let unfinished = format!("{},\n", ASYNC_JSON.trim_end_matches([']', '\n']));
        std::fs::write(folder.path().join("live.json"), unfinished).unwrap();
    })
}

/// Waits until the watcher has seen it.
fn change(explorer: &mut Explorer, write: impl FnOnce(PathBuf)) -> &mut Explorer {
    write(explorer.path("live.json"));
    explorer.wakes.recv_timeout(Duration::from_secs(120)).unwrap();
    explorer.finish();
    explorer
}

fn append(path: PathBuf) {
    std::fs::File::options().append(true).open(path).unwrap().write_all(MORE.as_bytes()).unwrap();
}

/// In one step, so that the watcher sees no empty file between.
fn replace_with(text: &str) -> impl FnOnce(PathBuf) {
    move |path| {
        std::fs::write(path.with_extension("new"), text).unwrap();
        std::fs::rename(path.with_extension("new"), path).unwrap();
    }
}

#[test]
fn a_change_is_announced_and_one_key_reads_it() {
    let mut explorer = open(false);
    change(&mut explorer, replace_with(JSON))
        .shows("live.json has changed since it was read; R reads it again");
    explorer.press("j").shows("R file changed").shows("measure");
    explorer.press("R").shows("read live.json again").shows("request").lacks("measure").lacks("file changed");
}

#[test]
fn following_keeps_the_view_the_query_and_the_selection() {
    let mut explorer = open(true);
    explorer.query("SliceName = wait").press("u enter j").shows("3 instances of wait");
    let selected = explorer.app.state().unwrap().selected_time();
    change(&mut explorer, append)
        .shows("4 instances of wait")
        .shows("/ SliceName Equals wait")
        .lacks("changed");
    assert_eq!((selected, explorer.app.state().unwrap().selected_time()), (Some(10_000), Some(10_000)));
    change(&mut explorer, append).shows("5 instances of wait");
}

#[test]
fn following_keeps_the_process_the_drill_path_and_the_zoom() {
    let mut explorer = open(true);
    explorer.press("L p").write("browser").press("enter enter enter w w");
    let window = explorer.shows("Events 5 of 17").app.state().unwrap().viewport.window();
    change(&mut explorer, append);
    assert_eq!(explorer.app.state().unwrap().viewport.window(), window);
    explorer.shows("browser (1) › zlib › io").shows("Events 5 of 18");
}

#[test]
fn a_file_that_is_no_longer_a_trace_leaves_the_old_one_on_screen() {
    let mut explorer = open(true);
    change(&mut explorer, replace_with("not a trace")).shows("still the trace as it was").shows("measure");
    change(&mut explorer, replace_with(JSON)).shows("request");
}

#[test]
fn a_named_process_that_comes_later_is_picked_then() {
    let mut explorer = Explorer::open_with(&["live.json"], SMALL, |settings, folder| {
        (settings.follows, settings.process) = (true, Some("renderer".to_owned()));
        std::fs::write(folder.path().join("live.json"), JSON).unwrap();
    });
    change(explorer.shows("no process is named"), replace_with(ASYNC_JSON))
        .shows("renderer (2)")
        .lacks("all processes");
}

#[test]
fn the_flame_graph_keeps_its_function() {
    const PERF: &str = "app 7 7.1: 1 cycles: 40 hot (/app)\napp 7 7.2: 1 cycles: 40 hot (/app)\napp 7 7.3: 1 cycles: 44 warm (/app)\n";
    let mut explorer = open(true);
    change(&mut explorer, replace_with(PERF)).press("U V j");
    change(&mut explorer, replace_with(&format!("{PERF}app 7 7.4: 1 cycles: 40 hot (/app)\n")))
        .shows("4 samples");
    let screen = explorer.screen();
    assert!(screen.lines().any(|line| line.starts_with("┃▸") && line.contains("warm")), "{screen}");
}

#[test]
fn the_critical_path_forgets_a_region_that_is_no_longer_defined() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    std::fs::write(explorer.path("node.xml"), include_str!("../../../regions/Node.regions.xml")).unwrap();
    explorer.press("K").shows("\"XAML\"");
    explorer.app.settings.region_sources.replacing = vec![explorer.path("node.xml")];
    explorer.press("R").lacks("\"XAML\"");
}
