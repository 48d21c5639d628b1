//! Imports go one way.

/// Each module with those that it may use. All may use `support`.
const ALLOWED: [(&str, &str); 13] = [
    ("support", ""),
    ("config", ""),
    ("demo", ""),
    ("trace", ""),
    ("formats", "trace"),
    ("query", "trace"),
    ("regions", "trace"),
    ("record", "formats regions"),
    ("analysis", "trace query regions"),
    ("export", "trace regions analysis"),
    ("api", "trace formats query regions analysis"),
    ("tui", "config demo trace formats query regions analysis export"),
    ("cli", "config demo trace formats query regions record analysis export tui"),
];

#[test]
fn no_module_imports_from_its_right() {
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let import = regex::Regex::new(r"crate::([a-z_]+)").unwrap();
    let mut checked = 0;
    for file in walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&source).unwrap().to_string_lossy().replace('\\', "/");
        // Tests may use any module to make their inputs.
        if !path.ends_with(".rs") || path.contains("test") || path == "lib.rs" || path == "main.rs" {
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
