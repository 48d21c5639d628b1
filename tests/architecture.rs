//! Imports go one way, between the layers and inside the explorer.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

/// Each module with those that it may use. All may use `support`.
const ALLOWED: [(&str, &str); 15] = [
    ("support", ""),
    ("config", ""),
    ("demo", ""),
    ("trace", ""),
    ("import", "trace"),
    ("formats", "trace import"),
    ("query", "trace"),
    ("regions", "trace"),
    ("symbols", "trace"),
    ("record", "formats regions"),
    ("analysis", "trace query regions"),
    ("export", "trace regions analysis"),
    ("api", "trace formats query regions analysis"),
    ("tui", "config demo trace formats query regions symbols analysis export"),
    ("cli", "config demo trace formats query regions symbols record analysis export tui"),
];

fn is_of_tests(path: &str) -> bool {
    path.split(['/', '.']).any(|part| part == "tests" || part == "testing")
}

#[test]
fn no_module_imports_from_its_right() {
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let import = regex::Regex::new(r"crate::([a-z_]+)").unwrap();
    let mut checked = 0;
    for file in walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&source).unwrap().to_string_lossy().replace('\\', "/");
        // Tests may use any module to make their inputs.
        if !path.ends_with(".rs") || is_of_tests(&path) || path == "lib.rs" || path == "main.rs" {
            continue;
        }
        let module = path.split(['/', '.']).next().unwrap();
        let (_, allowed) = ALLOWED.iter().find(|(name, _)| *name == module).expect(module);
        let text = std::fs::read_to_string(file.path()).unwrap();
        for used in import.captures_iter(text.split("#[cfg(test)]\nmod tests {").next().unwrap()) {
            let is_allowed = allowed.split(' ').chain([module, "support"]).any(|name| *name == used[1]);
            assert!(is_allowed, "{path} imports {}", &used[1]);
            checked += 1;
        }
    }
    assert!(checked > 100);
}

/// What a file in a format's folder takes from the rest of `formats`, but for the shared Trace Event rules.
fn imports_from_outside(file: &str, text: &str) -> Vec<String> {
    let (format, depth) =
        (file.split('/').next().unwrap(), file.trim_end_matches("/mod.rs").matches('/').count());
    let outside = format!(r"(?:crate::formats::|(?:^|[^:])(?:super::){{{}}})(\w+|\{{)", depth + 1);
    let names = regex::Regex::new(&outside).unwrap();
    let names = names.captures_iter(text).map(|found| found[1].to_owned());
    names.filter(|name| ![format, "trace_event"].contains(&name.as_str())).collect()
}

#[test]
fn a_format_knows_neither_the_registry_nor_another_format() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/formats");
    let mut checked = 0;
    for file in walkdir::WalkDir::new(&folder).min_depth(2).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&folder).unwrap().to_string_lossy().replace('\\', "/");
        if path.ends_with(".rs") && !is_of_tests(&path) {
            let text = std::fs::read_to_string(file.path()).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            assert_eq!(imports_from_outside(&path, code), [""; 0], "{path}");
            checked += 1;
        }
    }
    assert!(checked > 50);
    assert_eq!(imports_from_outside("etl/mod.rs", "use super::registry::x;"), ["registry"]);
    assert_eq!(imports_from_outside("etl/a.rs", "use super::b; use crate::formats::ctf;"), ["ctf"]);
}

/// The modules of the explorer that a file's text names, as paths below `tui`, such as `panes::gantt`.
fn explorer_imports(file: &str, text: &str) -> Vec<String> {
    let mut text = regex::Regex::new(r"//.*").unwrap().replace_all(text, "").into_owned();
    // Spells `a::{b, c}` as `a::b a::c`, the innermost braces first.
    let group = regex::Regex::new(r"([\w:]+::)\{([^{}]*)\}").unwrap();
    while group.is_match(&text) {
        let spell_out = |found: &regex::Captures<'_>| {
            let members = found[2].split([',', ' ', '\n']).filter(|member| !member.is_empty());
            members.map(|member| format!("{}{member} ", &found[1])).collect::<String>()
        };
        text = group.replace_all(&text, spell_out).into_owned();
    }
    let path = regex::Regex::new(r"\b(crate::tui|super)((::\w+)+)").unwrap();
    let resolve = |found: regex::Captures<'_>| {
        let mut module: Vec<&str> =
            file.trim_end_matches(".rs").split('/').filter(|it| *it != "mod").collect();
        module.truncate(if &found[1] == "super" { module.len().saturating_sub(1) } else { 0 });
        for name in found[2].split("::").skip(1) {
            match name {
                "super" => drop(module.pop()),
                name => module.push(name),
            }
        }
        module.join("::")
    };
    path.captures_iter(&text).map(resolve).collect()
}

/// What is wrong with the explorer's files, each given as its path below `src/tui` and its text.
fn explorer_faults(files: &[(String, String)]) -> Vec<String> {
    let segment = |path: &str, n: usize| {
        path.split(['/', '.', ':']).filter(|it| !it.is_empty()).nth(n).map(str::to_owned)
    };
    let mutable_state = regex::Regex::new(r"&\s*('\w+\s+)?mut\s+(\w+::)*(Tab|TabState|App)\b").unwrap();
    let (mut faults, mut edges) = (Vec::new(), std::collections::BTreeSet::new());
    for (file, text) in files {
        let module = segment(file, 0).unwrap_or_default();
        if ["panes", "overlays"].contains(&module.as_str()) && mutable_state.is_match(text) {
            faults.push(format!("{file} borrows shared state mutably"));
        }
        for import in explorer_imports(file, text) {
            let used = segment(&import, 0).unwrap_or_default();
            let is_pane = module == "panes" && file != "panes/mod.rs";
            if is_pane && used == "panes" && segment(&import, 1) != segment(file, 1) {
                faults.push(format!("{file} imports {import}"));
            } else if (module == "panes" && used == "tab") || (module == "overlays" && used == "app") {
                faults.push(format!("{file} imports its owner"));
            } else if used.starts_with(char::is_uppercase) {
                faults.push(format!("{file} imports {import} through the root, which hides its module"));
            } else if used != module {
                edges.insert((module.clone(), used));
            }
        }
    }
    // Drops imports that no circle passes through, until only circles are left.
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|it| it.0 == *to) && before.iter().any(|it| it.1 == *from)
        });
        if edges == before {
            faults.extend(edges.iter().map(|(from, to)| format!("{from} imports {to} in a circle")));
            return faults;
        }
    }
}

#[test]
fn panes_stand_alone_and_the_explorer_has_no_import_circle() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tui");
    let mut files = Vec::new();
    for file in walkdir::WalkDir::new(&folder).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&folder).unwrap().to_string_lossy().replace('\\', "/");
        if path.ends_with(".rs") && !path.starts_with("tests/") {
            files.push((path, std::fs::read_to_string(file.path()).unwrap()));
        }
    }
    assert!(files.iter().filter(|(path, _)| path.starts_with("panes/")).count() > 8);
    assert_eq!(explorer_faults(&files), [""; 0]);
}

#[test]
fn each_rule_of_the_explorer_can_be_broken() {
    for (file, text, fault) in [
        ("panes/a.rs", "use super::{a::X, b::{self, Y}};", "panes/a.rs imports panes::b::Y"),
        ("panes/a/draw.rs", "super::super::b::draw()", "panes/a/draw.rs imports panes::b::draw"),
        ("panes/a.rs", "fn act(state: &mut TabState)", "panes/a.rs borrows shared state mutably"),
        ("panes/a.rs", "use crate::tui::{canvas, tab::Tab};", "panes/a.rs imports its owner"),
        ("overlays/mod.rs", "use super::app::App;", "overlays/mod.rs imports its owner"),
        ("slot.rs", "use super::App;", "slot.rs imports App through the root, which hides its module"),
        ("state/mod.rs", "use super::pane::Pane;", "state imports pane in a circle"),
    ] {
        let files = [(file, text), ("pane.rs", "use super::state::TabState;")];
        let faults = explorer_faults(&files.map(|(file, text)| (file.to_owned(), text.to_owned())));
        assert!(faults.iter().any(|it| it == fault), "{faults:?}");
    }
}
