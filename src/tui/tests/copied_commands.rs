//! After any keys, the command that `Y` copies prints the rows that the focused pane shows.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use super::*;
use crate::support::{fuzz, units};

/// Wide enough that no name is cut.
const SIZE: (u16, u16) = (250, 40);
const COMMAND: &str = "TRACEWALK_COPIED_COMMAND";
const OUTPUT_FOLLOWS: &str = "output follows\n";

const KEYS: &str = "enter enter enter enter esc esc j j j k G tab tab shift-tab u u t L L D b A c o H m m { } . l l h r space x X + - K K U U V I M Z";

/// Is run by `output_of` in a process of its own, since commands write to standard output.
#[test]
#[ignore = "a part of the other tests here"]
fn run_the_command() {
    let Ok(command) = std::env::var(COMMAND) else { return };
    print!("{OUTPUT_FOLLOWS}");
    let outcome = crate::cli::run_with(serde_json::from_str(&command).unwrap());
    std::process::exit(outcome.inspect_err(|error| eprintln!("{error:#}")).map_or(1, |()| 0));
}

fn output_of(explorer: &Explorer, words: &[String]) -> Result<String, String> {
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["copied_commands::run_the_command", "--ignored", "--nocapture"])
        .env(COMMAND, serde_json::to_string(words).unwrap())
        .env("TRACEWALK_HOME", explorer.path(".home"))
        .output()
        .unwrap();
    if !output.status.success() {
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    Ok(String::from_utf8(output.stdout).unwrap().split_once(OUTPUT_FOLLOWS).unwrap().1.to_owned())
}

/// What the screen shows inside the innermost focused frame.
struct Shown {
    title: String,
    lines: Vec<String>,
    /// From `12/340` in the bottom edge, if the rows do not all fit.
    position: Option<(usize, usize)>,
}

impl Shown {
    fn of(screen: &str) -> Self {
        let all: Vec<&str> = screen.lines().collect();
        let top = all
            .iter()
            .position(|line| line.contains("┏ CPU in"))
            .or(all.iter().position(|line| line.contains('┏')));
        let top = top.unwrap();
        let column_of = |corner| all[top].chars().position(|c| c == corner).unwrap();
        let (left, right) = (column_of('┏'), column_of('┓'));
        let inside = |line: &&str| line.chars().take(right).skip(left + 1).collect::<String>();
        let bottom = top + all[top..].iter().position(|line| line.chars().nth(left) == Some('┗')).unwrap();
        let note = inside(&all[bottom]).replace(',', "");
        let position = note.split_whitespace().last().and_then(|word| word.split_once('/'));
        let lines = all[top + 1..bottom].iter().map(inside);
        Self {
            title: inside(&all[top]),
            lines: lines.filter(|line| !line.trim().is_empty()).collect(),
            position: position.and_then(|(row, count)| Some((row.parse().ok()?, count.parse().ok()?))),
        }
    }

    /// Checks a table with one line of captions, which holds just the printed rows, in their order.
    fn is_table_of(&self, rows: &[Vec<String>]) -> bool {
        let lines = self.lines.get(1..).unwrap_or_default();
        let Some(cursor) = lines.iter().position(|line| line.starts_with('▸')) else {
            return rows.is_empty();
        };
        let (first, count) = self.position.map_or((0, lines.len()), |(row, count)| (row - 1 - cursor, count));
        count == rows.len() && lines.iter().zip(&rows[first..]).all(|(line, row)| has_all(line, row))
    }
}

fn has_all(line: &str, cells: &[String]) -> bool {
    cells.iter().all(|cell| line.contains(&*text::printable(cell)))
}

/// Whether each line is one of the rows, in their order.
fn are_among<'a>(mut lines: impl Iterator<Item = &'a String>, rows: &[Vec<String>]) -> bool {
    let mut rows = rows.iter();
    lines.all(|line| rows.any(|row| has_all(line, row)))
}

/// The cells that a printed row must have on screen.
fn cells(row: &Value, keys: &str) -> Vec<String> {
    let cell = |key: &str| match &row[key] {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) if key == "busy_ns" && row[key] == 0 => None,
        Value::Number(number) if matches!(key, "time_ns" | "start_ns") => number.as_i64().map(units::offset),
        Value::Number(number) if key.ends_with("_ns") => number.as_i64().map(units::duration),
        Value::Number(number) if key == "count" => number.as_u64().map(units::count),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    keys.split(' ').filter_map(cell).collect()
}

/// Each part on screen is a printed row, the largest among them, and each thread has the sum of its rows.
fn shows_path(shown: &Shown, output: &str) -> bool {
    let rows: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let is_part = |line: &str, row: &Value| {
        // A path is shown without its folders.
        let mut cells = cells(row, "activity duration_ns");
        cells[0] = cells[0].rsplit('\\').next().unwrap().to_owned();
        has_all(line, &cells)
    };
    let is_thread = |line: &str, row: &Value| {
        let own = rows.iter().filter(|it| (&it["pid"], &it["tid"]) == (&row["pid"], &row["tid"]));
        let sum = units::duration(own.filter_map(|it| it["duration_ns"].as_i64()).sum());
        has_all(line, &cells(row, "tid")) && line.contains(&sum)
    };
    let lines: Vec<&String> = shown.lines.iter().filter(|line| line.trim_end().ends_with('%')).collect();
    // A name can be longer than any label.
    let is_printed =
        |line: &str| line.contains('…') || rows.iter().any(|it| is_part(line, it) || is_thread(line, it));
    let has_largest = rows
        .first()
        .map_or(lines.is_empty(), |row| lines.iter().any(|line| is_part(line, row) || line.contains('…')));
    lines.iter().all(|line| is_printed(line)) && (has_largest || shown.position.is_some())
}

/// The table below the graph has the printed rows in their order, and all of them if it has room.
fn shows_functions(shown: &Shown, output: &str) -> bool {
    let row = |line: &str| {
        let row: Value = serde_json::from_str(line).unwrap();
        let amount = |key: &str| match row["unit"].as_str() {
            Some("ns") => units::duration(row[key].as_i64().unwrap()),
            _ => units::count(row[key].as_u64().unwrap()),
        };
        let mut cells = cells(&row, "relation function");
        cells.iter_mut().for_each(|cell| *cell = cell.trim().to_owned());
        cells.into_iter().chain(["self", "total"].map(|key| format!(" {} ", amount(key)))).collect()
    };
    let rows: Vec<Vec<String>> = output.lines().map(row).collect();
    let lines: Vec<&String> = shown.lines.iter().filter(|line| line.matches('%').count() == 2).collect();
    lines.len() >= rows.len().min(5) && are_among(lines.into_iter(), &rows)
}

/// Returns the kind of pane that was checked.
fn check(explorer: &mut Explorer, keys: &str) -> Option<&'static str> {
    // The first key takes away any notice, which would cover a pane's edge.
    let screen = explorer.press("f24").screen();
    let (shown, command) = (Shown::of(&screen), explorer.press("Y").copied());
    let mut words = shlex::split(&command).unwrap();
    let is_text = words.iter().any(|word| word == "--print");
    words.extend(["--format", if is_text { "table" } else { "jsonl" }].map(str::to_owned));
    let output = match output_of(explorer, &words) {
        Ok(output) => output,
        Err(error) if shown.title.contains("CPU in") && error.contains("the trace has no") => return None,
        // A region of the query that this trace's process does not have is refused by both.
        Err(_) if screen.contains("can't be run") => return None,
        Err(error) => panic!("after {keys}\n{command}\n{error}\n{screen}"),
    };
    let rows = |keys: &str| -> Vec<Vec<String>> {
        output.lines().map(|line| cells(&serde_json::from_str(line).unwrap(), keys)).collect()
    };
    let (title, lines) = (shown.title.trim(), shown.lines.iter());
    let has_duration = |line: &&String| line.trim_end().ends_with('%');
    let (kind, holds) = match words[1].as_str() {
        "overview" => ("overview", {
            let figure = |row: &Value| match row["unit"].as_str() {
                Some("ns") => units::duration(row["value"].as_i64().unwrap()),
                _ => units::count(row["value"].as_u64().unwrap()),
            };
            let rows = output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            let rows: Vec<_> = rows.map(|row| [cells(&row, "name"), vec![figure(&row)]].concat()).collect();
            are_among(
                lines.filter(|line| line.starts_with([' ', '▸']) && !line.contains("no event here")),
                &rows,
            )
        }),
        "events" if command.contains("--group-by") => ("groups", {
            let rows = output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            let name = |row: &Value| row["group"][0].as_str().unwrap_or_default().to_owned();
            shown.is_table_of(
                &rows.map(|row| [vec![name(&row)], cells(&row, "count")].concat()).collect::<Vec<_>>(),
            )
        }),
        "events" if title.starts_with("Events") => ("events", shown.is_table_of(&rows("time_ns"))),
        // The detail pane shows one row of the table beside it.
        "events" => {
            ("detail", screen.contains(&format!("Events {} of", units::count(output.lines().count() as u64))))
        }
        "slices" if title.starts_with("Slices") => {
            ("summary", shown.is_table_of(&rows("name count total_ns self_ns max_ns")))
        }
        "slices" if title.starts_with("Timeline") => {
            let names: Vec<String> = rows("name").concat();
            let is_printed = |label: &str| names.iter().any(|name| text::printable(name).starts_with(label));
            let mut blocks = lines.flat_map(|line| line.split('▏').skip(1));
            let label = |block: &str| block.chars().take_while(|c| c.is_alphanumeric()).collect::<String>();
            ("timeline", blocks.all(|block| is_printed(&label(block))))
        }
        "slices" => ("instances", shown.is_table_of(&rows("duration_ns start_ns tid"))),
        "providers" => {
            let keys = if command.contains(" --provider ") { "name busy_ns" } else { "provider busy_ns" };
            let mut rows = rows(keys);
            rows.iter_mut().flatten().for_each(|cell| *cell = cell.replace("(unexplained)", "(unexplained"));
            let is_whole = screen.contains("more below")
                || shown.position.map_or(shown.lines.len(), |it| it.1) == rows.len();
            ("providers", is_whole && are_among(lines.filter(|line| !line.contains("[ ]")), &rows))
        }
        "cpu" => ("cpu", {
            let threads: Vec<&String> = lines.skip(2).take_while(|line| !line.contains("sample")).collect();
            let rows = rows("running_ns ready_ns waiting_ns tid");
            threads.len() == rows.len() && are_among(threads.into_iter(), &rows)
        }),
        "why" => ("why", shows_path(&shown, &output)),
        "stacks" => ("stacks", shows_functions(&shown, &output)),
        "processes" => ("processes", {
            let pids = rows("pid");
            lines.into_iter().all(|line| pids.iter().any(|pid| has_all(line, pid)))
        }),
        "launch" if title.starts_with("Instances") => {
            ("region", shown.is_table_of(&rows("start_ns duration_ns")))
        }
        "launch" if command.contains("--summary") => {
            ("region", shown.is_table_of(&rows("group count total_ns max_ns")))
        }
        "launch" if title.starts_with("All") => {
            let processes: BTreeSet<Vec<String>> = rows("pid process").into_iter().collect();
            ("all launches", title.contains(&format!(": {} launch", processes.len())))
        }
        "launch" => {
            let phases = rows("name duration_ns");
            ("launch", lines.filter(has_duration).all(|line| phases.iter().any(|row| has_all(line, row))))
        }
        _ => {
            let ends = |line: &str| {
                let words: Vec<&str> =
                    line.split_whitespace().map(|it| it.trim_start_matches(['▸', '>'])).collect();
                let name = words.iter().find(|word| !word.is_empty()).unwrap();
                [name, words[words.len() - 3], words[words.len() - 2]].map(str::to_owned)
            };
            (
                "slices of a Gantt",
                lines.filter(has_duration).all(|line| output.lines().any(|it| has_all(it, &ends(line)))),
            )
        }
    };
    let start: Vec<&str> = output.lines().take(40).collect();
    assert!(holds, "after {keys}\n{command}\n{screen}\n{}", start.join("\n"));
    Some(kind)
}

/// Returns the kinds of pane that were checked.
fn walk(file: &str, seed: u64, processes: &[&str], queries: &[&str]) -> BTreeSet<&'static str> {
    let (mut rng, mut checked) = (Rng::with_seed(seed + 2 * fuzz::seed()), BTreeSet::new());
    let keys: Vec<&str> = KEYS.split(' ').collect();
    for _ in 0..6 {
        let (mut explorer, mut typed) = (Explorer::open(&[file], SIZE), String::new());
        for _ in 0..30 {
            let (opener, text) = match rng.u8(..20) {
                0 => ("p", *rng.choice(processes).unwrap()),
                1 => ("/ ctrl-u", *rng.choice(queries).unwrap()),
                _ => (*rng.choice(&keys).unwrap(), ""),
            };
            explorer.press(opener);
            if !text.is_empty() {
                explorer.write(text).press("enter");
            }
            if opener == "b" && explorer.app.overlay.is_some() {
                explorer.press("enter");
            }
            typed += &format!("{opener} {text} ");
            if rng.u8(..3) == 0 || opener == "c" {
                checked.extend(check(&mut explorer, &typed));
            }
            if explorer.app.overlay.is_some() {
                explorer.press("esc");
            }
        }
    }
    checked
}

#[test]
fn on_a_launch() {
    let queries = ["Duration > 1ms", "Region Equals XAML", "Not Opcode = 1", "xaml"];
    let checked = walk("fast.etl", 1, &["sketchpad", "dwm", "ledger"], &queries);
    assert!(checked.len() >= 6, "{checked:?}");
}

#[test]
fn on_a_trace_without_regions() {
    let queries = ["Duration > 60us", "Not Payload.lock = a", "wait", "ThreadId = 1"];
    let checked = walk("async.json", 2, &["browser", "renderer"], &queries);
    assert!(checked.len() >= 6, "{checked:?}");
}

#[test]
fn in_the_cases_that_once_went_wrong() {
    for keys in [
        "",
        "l l enter",
        "b enter",
        "b enter r",
        "L",
        "L enter",
        "L g j m j m u",
        "u l",
        "u l r",
        "u h h",
        "u enter",
        "u j j enter",
        "L enter enter enter",
        "L enter tab m j j m shift-tab",
        "t",
    ] {
        check(Explorer::open(&["async.json"], SIZE).press(keys), keys).unwrap();
    }
    for keys in ["c", "enter c", "g j enter j j j enter", "enter o", "enter o u", "enter enter space u"] {
        check(Explorer::open(&["fast.etl"], SIZE).press(keys), keys).unwrap();
    }
}

#[test]
fn in_the_views_that_explain() {
    let why = ["K", "K space", "t j K", "u j K", "m j m K", "K j m j j m", "K enter K", "K enter [ K"];
    let flame =
        ["U", "U Z", "U V l", "U V enter", "U V j I j enter", "U M", "U M M", "t U", "enter U", "K U"];
    for file in ["fast.etl", "chain.txt", "async.json", "app.cpuprofile"] {
        for keys in
            why.into_iter().chain(flame).filter(|keys| file != "app.cpuprofile" || !keys.contains('K'))
        {
            check(Explorer::open(&[file], SIZE).press(keys), &format!("{file} {keys}")).unwrap();
        }
    }
    for query in ["Stack Contains dll", "dll", "Duration > 1ms", "EventName = ParseXaml", "nowhere"] {
        assert_eq!(check(Explorer::open(&["fast.etl"], SIZE).query(query).press("U"), query), Some("stacks"));
    }
}
