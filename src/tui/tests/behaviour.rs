//! What keys do, beyond what one screen shows.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::style::{Color, Modifier};

use super::*;
use crate::regions::Mode;
use crate::trace::Span;
use crate::tui::painter::Painter;

fn window(explorer: &Explorer) -> Span {
    explorer.app.state().unwrap().viewport.window()
}

#[test]
fn each_step_narrows_the_events_and_esc_undoes_it() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    let mut counts = vec![explorer.listed()];
    counts.extend((0..3).map(|_| explorer.press("enter").listed()));
    assert!(counts.is_sorted_by(|a, b| a > b), "{counts:?}");
    explorer.shows("Sketchpad.exe (5204) › XAML › Microsoft-").press("enter esc");
    let back: Vec<usize> = (0..3).map(|_| explorer.press("esc").listed()).collect();
    assert_eq!(back, [counts[2], counts[1], counts[0]]);
}

#[test]
fn keys_typed_ahead_do_what_they_would_have_done() {
    let keys = "enter enter j enter j enter";
    let mut hasty = Explorer::open(&["fast.etl"], SMALL);
    keys.split(' ').for_each(|name| hasty.app.handle(key(name)));
    hasty.finish();
    assert_eq!(hasty.screen(), Explorer::open(&["fast.etl"], SMALL).press(keys).screen());
}

#[test]
fn o_switches_between_the_picked_process_and_all() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    let all = explorer.listed();
    assert!(explorer.shows("(5204) + others").press("o").lacks("+ others").listed() < all);
    assert_eq!(explorer.press("o").listed(), all);
}

#[test]
fn the_picker_is_fuzzy_and_a_process_without_phases_says_so() {
    Explorer::open(&["fast.etl"], SMALL)
        .press("p")
        .write("srchidx")
        .press("enter")
        .shows("SearchIndexer.exe (")
        .shows("longest top-level slices");
}

#[test]
fn the_bar_counts_while_typing_and_esc_gives_the_draft_up() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    let all = explorer.listed();
    let drafted = explorer.press("/").write("EventName Equals Frame").listed();
    explorer.shows(&format!("{drafted} matches")).write(" And Level Equals Inf");
    assert_eq!(explorer.listed(), drafted, "half a condition changes nothing");
    assert_eq!(explorer.press("enter").shows("unknown level").press("esc").listed(), all);
}

#[test]
fn tab_completes_fields_operators_and_values() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer
        .press("/")
        .write("procna")
        .press("tab")
        .write("equ")
        .press("tab")
        .write("sketc")
        .press("tab enter");
    assert_eq!(explorer.app.query.to_string(), "ProcessName Equals Sketchpad.exe");
}

#[test]
fn history_and_saved_queries_outlive_the_explorer() {
    let mut first = Explorer::open(&["fast.etl"], SMALL);
    first.query("Level = 3").press("S").write("warnings").press("enter").query("Duration > 2ms");
    let store = first.app.settings.store.clone();
    let mut second = Explorer::open_with(&["slow.etl"], SMALL, |settings, _| settings.store = store);
    second.press("/ up enter").shows("/ Duration > 2ms").press("Q enter").shows("/ Level");
    second.press("Q delete Q").shows("No query has been saved");
}

#[test]
fn the_filter_editor_and_the_query_stay_in_step() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    let both = explorer.query("ProviderName Contains XAML And Opcode Equals 1").listed();
    let one = explorer.press("F G space esc").lacks("Opcode").listed();
    assert!(one > both);
    assert_eq!(explorer.press("F").shows("[ ] Opcode Equals 1").press("G space esc").listed(), both);
    explorer.query("dwm").press("F").shows("[x] dwm").lacks("Opcode");
}

#[test]
fn a_value_of_the_detail_pane_joins_the_query_or_is_excluded() {
    let mut explorer = Explorer::open(&["fast.etl"], LARGE);
    let parses = explorer.query("EventName Equals ParseXaml").press("tab tab enter").listed();
    let only = explorer.press("+").shows("And Payload.URI Equals").listed();
    let others =
        explorer.query("EventName Equals ParseXaml").press("-").shows("And Not Payload.URI").listed();
    assert!(only > 0 && others > 0 && only + others == parses, "{only} and {others} of {parses}");
}

#[test]
fn an_event_leads_to_its_slice_and_back() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    let before = explorer.query("EventName Equals CreateGraphicsDevice").press("n").screen();
    explorer.press("t").shows("▸ ▾ Render thread").shows("CreateGraphicsDevice 3").shows("░");
    assert_eq!(explorer.press("t").screen(), before);
}

#[test]
fn a_marked_range_is_measured_and_scopes_the_other_panes() {
    let mut explorer = Explorer::open(&["fast.etl"], LARGE);
    let all = explorer.listed();
    let marked =
        explorer.press("g j m j j m").shows("range 135.7 ms").shows("Providers in the marked range").listed();
    explorer.press("u").shows("Slices that start in the marked range").lacks("ParseXaml");
    assert!(marked < all && explorer.press("m").listed() == all);
}

#[test]
fn the_summary_says_which_file_was_slow_to_parse() {
    let mut explorer = Explorer::open(&["slow.etl"], LARGE);
    explorer.query("EventName Equals ParseXaml").press("u b").write("uri").press("enter").shows("by URI");
    explorer.shows("▸ms-appx:///Views/GalleryPage.xaml").press("enter").shows("1 instance of ParseXaml");
}

#[test]
fn three_keys_lead_from_two_traces_to_the_slice_that_got_slower() {
    let mut explorer = Explorer::open(&["fast.etl", "slow.etl"], SMALL);
    explorer.press("v").shows("▸XAML").press("enter").shows("▸ParseXaml");
    explorer.press("enter").shows("› XAML › ParseXaml").shows("instances of ParseXaml, longest first");
    assert!(explorer.press("esc").shows("Why XAML changed").press("y").copied().starts_with("ParseXaml\t"));
}

#[test]
fn a_flow_is_marked_listed_and_followed_both_ways() {
    let mut explorer = Explorer::open(&["web.json"], LARGE);
    explorer.press("t j").shows("»worker job").shows("worker job on thread 2");
    explorer
        .press("]")
        .shows("worker job 300.0 us")
        .press("]")
        .shows("no flow leaves")
        .press("[")
        .shows("描画🎨 400.0 us");
}

#[test]
fn columns_hide_resize_and_take_payload_fields() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer
        .query("EventName Equals ParseXaml")
        .press("n C")
        .write("dura")
        .press("enter ctrl-u")
        .write("uri")
        .press("enter esc");
    explorer.lacks("duration").shows(" URI ").press("l l < < < <").shows(" Pa… ");
    explorer.press("T").shows(" +").press("T").shows("09:00:00.");
}

#[test]
fn go_to_time_takes_an_offset_or_a_time_of_day() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    for (typed, time) in [("500ms", 500_000_000), ("09:00:00.25", 250_000_000), ("120", 120_000_000)] {
        let selected =
            explorer.press("@").write(typed).press("enter").app.state().unwrap().selected_time().unwrap();
        assert!((time..time + 20_000_000).contains(&selected), "{typed}: {selected}");
    }
    explorer.press("@").write("1h").press("enter").shows("the trace runs from 0 to");
}

#[test]
fn the_file_picker_opens_a_tab_and_a_bad_file_fails_only_its_own() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    std::fs::write(explorer.path("notes.txt"), "hello").unwrap();
    explorer.press("O").write("slw").press("enter").shows("2 slow.etl");
    explorer.press("O").write("notes").press("enter").shows("3 notes.txt !").shows("plain text");
    explorer.press("W 1 W").shows("1 slow.etl").lacks("fast.etl");
    assert!(!explorer.effects.iter().any(|effect| matches!(effect, Effect::Fail(_))));
}

#[test]
fn esc_cancels_a_load() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer.app.open(explorer.path("slow.etl"));
    explorer.app.act(crate::tui::actions::Action::Back);
    explorer.finish();
    explorer.shows("stopped loading slow.etl").lacks("2 slow.etl");
}

#[test]
fn regions_reload_on_one_key_and_a_mistake_keeps_the_old_ones() {
    let file = include_str!("../../../regions/XamlAppLaunch.regions.xml");
    let mut explorer = Explorer::open_with(&["fast.etl"], SMALL, |settings, folder| {
        settings.region_sources.replacing = vec![folder.path().join("own.xml")];
        std::fs::write(&settings.region_sources.replacing[0], file).unwrap();
        settings.regions = Arc::new(settings.region_sources.load(Mode::PerInstance).unwrap());
    });
    std::fs::write(explorer.path("own.xml"), file.replace("Native Bring-up", "Loading DLLs")).unwrap();
    explorer.press("R").shows("Loading DLLs");
    std::fs::write(explorer.path("own.xml"), "\n<a>").unwrap();
    explorer.press("R").shows("line 2").shows("Loading DLLs");
}

#[test]
fn a_copy_goes_to_the_terminal_and_to_a_file() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer.press("enter enter Y");
    assert!(
        explorer
            .copied()
            .ends_with("--process Sketchpad.exe --region XAML --provider Microsoft-Windows-XAML")
    );
    assert!(
        explorer
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Send(text) if text.starts_with("\x1b]52;c;dHJhY2V3YWxr")))
    );
}

#[test]
fn a_report_has_the_providers_and_never_replaces_a_trace() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    let (report, trace) = (explorer.path("report.txt"), explorer.path("fast.etl"));
    explorer.press("E ctrl-u").write(report.to_str().unwrap()).press("enter").shows("wrote");
    assert!(std::fs::read_to_string(report).unwrap().contains("  Microsoft-Windows-CodeIntegrity"));
    explorer
        .press("E ctrl-u")
        .write(trace.to_str().unwrap())
        .press("enter")
        .shows("exists")
        .press("enter")
        .shows("error:");
    assert_eq!(std::fs::read(trace).unwrap(), *FAST);
}

#[test]
fn a_file_that_shrinks_is_reported() {
    let mut explorer = Explorer::open(&["web.json"], SMALL);
    let big = explorer.path("big.etl");
    std::fs::write(&big, Scenario { events: 40_000, ..Scenario::default() }.to_bytes()).unwrap();
    explorer.app.open(big.clone());
    explorer.finish();
    std::fs::write(big, "").unwrap();
    explorer.press("/ z esc").shows("1 warning").press("i").shows("shrunk");
}

#[test]
fn the_mouse_picks_zooms_and_pans() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    let mouse =
        |kind, column, row| Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE });
    let launch = window(&explorer);
    explorer.send(mouse(MouseEventKind::Down(MouseButton::Left), 45, 4));
    explorer.shows("▸Pre-Process").send(mouse(MouseEventKind::ScrollUp, 45, 4));
    let zoomed = window(&explorer);
    explorer.send(mouse(MouseEventKind::Drag(MouseButton::Left), 40, 4));
    assert!(zoomed.duration() == launch.duration() / 2 && window(&explorer).start > zoomed.start);
    assert_eq!(window(explorer.press("0")), launch);
}

#[test]
fn ascii_and_no_colour_hold_in_every_view() {
    let plain = |settings: &mut Settings, _: &TempDir| {
        settings.theme = Theme::new(ColorDepth::None, Charset::Ascii, ThemeChoice::Dark)
    };
    for size in [SMALL, LARGE] {
        let mut explorer = Explorer::open_with(&["fast.etl", "slow.etl"], size, plain);
        for name in "enter enter enter enter t m l m u enter A space v enter ? esc e esc c esc i esc p esc L / x enter t F".split(' ') {
            let (screen, cells) = (explorer.press(name).screen(), explorer.app.frame().cells);
            // The demo has a file called Résumé.
            assert!(screen.replace('é', "e").is_ascii(), "after {name}:\n{screen}");
            assert!(cells.content.iter().all(|cell| cell.fg == Color::Reset && cell.bg == Color::Reset));
        }
    }
}

#[test]
fn wide_text_keeps_the_frame_straight_and_escapes_are_spelled_out() {
    let mut explorer = Explorer::open(&["web.json"], LARGE);
    explorer.query("url").shows(r"/a\x1b[2J\u{202e}").press("X t");
    let screen = explorer.screen();
    assert!(screen.lines().skip(1).take(45).all(|line| text::width(line) == 160), "{screen}");
}

#[test]
fn moving_one_row_writes_under_a_kilobyte() {
    for (files, keys) in [
        (&["fast.etl"][..], ""),
        (&["fast.etl"], "enter"),
        (&["fast.etl"], "enter enter"),
        (&["fast.etl"], "t"),
        (&["fast.etl"], "u"),
        (&["fast.etl"], "tab tab"),
        (&["fast.etl"], "tab tab enter"),
        (&["fast.etl", "slow.etl"], "v g"),
    ] {
        let (mut explorer, mut painter) = (Explorer::open(files, (120, 24)), Painter::default());
        painter.paint(explorer.press(keys).app.frame(), &mut Vec::new()).unwrap();
        for name in ["j"; 40].into_iter().chain(["k"; 40]) {
            let mut bytes = Vec::new();
            painter.paint(explorer.press(name).app.frame(), &mut bytes).unwrap();
            assert!(bytes.len() < 1000, "{} bytes after {keys:?}:\n{}", bytes.len(), explorer.screen());
        }
    }
}

#[test]
fn a_job_whose_pane_has_gone_leaves_the_explorer_idle() {
    let mut explorer = Explorer::open(&["fast.etl", "slow.etl"], SMALL);
    ["A", "t", "2"].into_iter().for_each(|name| explorer.app.handle(key(name)));
    explorer.finish();
    assert!(!explorer.app.is_busy());
    explorer.press("1").shows("UI thread");
}

#[test]
fn a_terminal_that_follows_the_painter_shows_each_frame_exactly() {
    let (mut explorer, mut painter) = (Explorer::open(&["fast.etl", "web.json"], SMALL), Painter::default());
    let mut terminal = vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0);
    let color = |color| match color {
        Color::Rgb(r, g, b) => vt100::Color::Rgb(r, g, b),
        Color::Indexed(index) => vt100::Color::Idx(index),
        _ => vt100::Color::Default,
    };
    let keys = format!("enter enter t {0} w d t tab {0} k 2 t j w p esc ?", "j ".repeat(16));
    for name in keys.split_whitespace() {
        let (cells, mut bytes) = (explorer.press(name).app.frame().cells, Vec::new());
        painter.paint(explorer.app.frame(), &mut bytes).unwrap();
        terminal.process(&bytes);
        let shown: Vec<String> = terminal.screen().rows(0, 80).map(|row| row.trim_end().to_owned()).collect();
        assert_eq!(shown.join("\n"), explorer.screen(), "after {name}");
        for at in cells.area.positions().filter(|&at| cells[at].symbol() != " ") {
            let (want, got) = (&cells[at], terminal.screen().cell(at.y, at.x).unwrap());
            let wanted = (color(want.fg), color(want.bg), want.modifier.contains(Modifier::REVERSED));
            assert_eq!((got.fgcolor(), got.bgcolor(), got.inverse()), wanted, "{at} after {name}");
        }
    }
}
