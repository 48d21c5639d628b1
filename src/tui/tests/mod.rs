//! The explorer driven by keys, with no terminal.

mod behaviour;
mod copied_commands;
mod explaining;
mod first_screen;
mod grouping;
mod random_keys;
mod regressions;
mod reload;
mod scope;
mod screens;

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tempfile::TempDir;

use super::app::{App, Effect};
use super::jobs::Jobs;
use super::keymap::{Key, Keymap};
use super::{ColorDepth, Settings, Store, Theme, TraceInput};
use crate::config::{Config, ThemeChoice};
use crate::demo::Scenario;
use crate::export::bars::Charset;
use crate::query::Query;
use crate::regions::RegionSet;
use crate::support::text;

const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (160, 48);

static FAST: LazyLock<Vec<u8>> = LazyLock::new(|| Scenario { apps: 2, ..Scenario::default() }.to_bytes());
static SLOW: LazyLock<Vec<u8>> = LazyLock::new(|| Scenario { slow: true, ..Scenario::default() }.to_bytes());

/// Wide names, an escape sequence, a counter, async work, an object and a flow.
const JSON: &str = r#"[
{"ph":"M","name":"process_name","pid":1,"args":{"name":"サーバー"}},
{"ph":"M","name":"thread_name","pid":1,"tid":1,"args":{"name":"main"}},
{"ph":"X","name":"request","cat":"web","pid":1,"tid":1,"ts":0,"dur":900,"args":{"url":"/a\u001b[2J\u202e"}},
{"ph":"X","name":"描画🎨","cat":"web","pid":1,"tid":1,"ts":100,"dur":400},
{"ph":"s","name":"post","cat":"web","id":7,"pid":1,"tid":1,"ts":200},
{"ph":"X","name":"worker job","cat":"web","pid":1,"tid":2,"ts":550,"dur":300},
{"ph":"f","bp":"e","name":"post","cat":"web","id":7,"pid":1,"tid":2,"ts":560},
{"ph":"b","name":"fetch","cat":"net","id":1,"pid":1,"tid":1,"ts":50},
{"ph":"e","name":"fetch","cat":"net","id":1,"pid":1,"tid":2,"ts":700},
{"ph":"O","name":"Cache","cat":"web","id":"0x1","pid":1,"tid":1,"ts":880,"args":{"snapshot":{"entries":[{"key":"a"}]}}},
{"ph":"C","name":"heap","pid":1,"tid":1,"ts":0,"args":{"bytes":10}},
{"ph":"C","name":"heap","pid":1,"tid":1,"ts":300,"args":{"bytes":90}},
{"ph":"C","name":"heap","pid":1,"tid":1,"ts":600,"args":{"bytes":40}}
]"#;

/// Two processes with overlapping, nested and endless slices, unnamed ends, and names that are alike.
const ASYNC_JSON: &str = r#"[
{"ph":"M","name":"process_name","pid":1,"args":{"name":"browser"}},
{"ph":"M","name":"process_name","pid":2,"args":{"name":"renderer"}},
{"ph":"b","name":"zlib","cat":"io","id":1,"pid":1,"tid":1,"ts":0},
{"ph":"b","name":"zlib","cat":"io","id":2,"pid":1,"tid":1,"ts":100},
{"ph":"e","name":"zlib","cat":"io","id":1,"pid":1,"tid":1,"ts":600},
{"ph":"e","name":"zlib","cat":"io","id":2,"pid":1,"tid":2,"ts":700},
{"ph":"b","name":"tracker","cat":"cc","id":3,"pid":1,"tid":1,"ts":20},
{"ph":"B","name":"wait","cat":"app","pid":1,"tid":1,"ts":10,"args":{"lock":"a"}},
{"ph":"E","pid":1,"tid":1,"ts":150},
{"ph":"B","name":"wait","cat":"app","pid":1,"tid":1,"ts":230},
{"ph":"X","name":"Frame ","cat":"app","pid":1,"tid":1,"ts":240,"dur":30},
{"ph":"E","pid":1,"tid":1,"ts":410},
{"ph":"X","name":"Frame","cat":"app","pid":1,"tid":1,"ts":500,"dur":50},
{"ph":"X","name":"wait","cat":"io","pid":1,"tid":2,"ts":300,"dur":70,"args":{"lock":"b"}},
{"ph":"X","name":"monitor contention with owner Binder thread number one","cat":"app","pid":1,"tid":3,"ts":50,"dur":200},
{"ph":"X","name":"monitor contention with owner RenderThread","cat":"app","pid":1,"tid":3,"ts":300,"dur":210},
{"ph":"X","name":"measure","cat":"app","pid":2,"tid":9,"ts":5,"dur":990},
{"ph":"X","name":"wait","cat":"app","pid":2,"tid":9,"ts":320,"dur":40},
{"ph":"i","name":"done","cat":"app","pid":1,"tid":1,"ts":1000}
]"#;

struct Explorer {
    app: App,
    wakes: Receiver<()>,
    folder: TempDir,
    effects: Vec<Effect>,
}

impl Explorer {
    /// `files` are among `fast.etl`, `slow.etl`, `web.json` and `async.json`.
    fn open(files: &[&str], size: (u16, u16)) -> Self {
        Self::open_with(files, size, |_, _| {})
    }

    fn open_with(
        files: &[&str],
        (columns, rows): (u16, u16),
        change: impl FnOnce(&mut Settings, &TempDir),
    ) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in [
            ("fast.etl", &FAST[..]),
            ("slow.etl", &SLOW),
            ("web.json", JSON.as_bytes()),
            ("async.json", ASYNC_JSON.as_bytes()),
            ("chain.txt", explaining::CHAIN.as_bytes()),
            ("reads.txt", explaining::READS.as_bytes()),
            ("app.cpuprofile", explaining::PROFILE.as_bytes()),
        ] {
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        let home = Some(folder.path().join(".home"));
        let mut settings = Settings {
            theme: Theme::new(ColorDepth::Full, Charset::Unicode, ThemeChoice::Dark),
            keys: Keymap::new(&Config::default()).unwrap(),
            mouse: true,
            store: Store { config_folder: home.clone(), state_folder: home },
            load_options: Default::default(),
            symbols: crate::symbols::Symbols::for_tests(&[]),
            manifest_arguments: Vec::new(),
            region_sources: Default::default(),
            regions: Arc::new(RegionSet::built_in()),
            process: None,
            query: Query::default(),
            typed_query: None,
            follows: false,
        };
        change(&mut settings, &folder);
        let (waker, wakes) = mpsc::channel();
        let inputs = files.iter().map(|name| TraceInput::Files(vec![folder.path().join(name)])).collect();
        let app = App::new(settings, inputs, Jobs::new(move || waker.send(()).unwrap_or_default()));
        let mut explorer = Self { app, wakes, folder, effects: Vec::new() };
        explorer.send(Event::Resize(columns, rows));
        explorer
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Sends an event, and waits for every job that comes of it.
    fn send(&mut self, event: Event) {
        self.app.handle(event);
        self.finish();
    }

    fn finish(&mut self) {
        loop {
            self.app.update();
            let patience = if self.app.is_busy() { Duration::from_secs(120) } else { Duration::ZERO };
            if self.wakes.recv_timeout(patience).is_err() {
                break;
            }
            self.wakes.try_iter().for_each(drop);
        }
        assert!(!self.app.is_busy(), "a job never ended");
        self.effects.extend(self.app.take_effects());
    }

    /// Key names, separated by spaces.
    fn press(&mut self, keys: &str) -> &mut Self {
        keys.split_whitespace().for_each(|name| self.send(key(name)));
        self
    }

    fn write(&mut self, text: &str) -> &mut Self {
        text.chars().for_each(|c| self.app.handle(Event::Key(KeyCode::Char(c).into())));
        self.finish();
        self
    }

    fn query(&mut self, text: &str) -> &mut Self {
        self.press("/ ctrl-u").write(text).press("enter")
    }

    fn screen(&self) -> String {
        let cells = self.app.frame().cells;
        let line = |y| {
            let (mut line, mut x) = (String::new(), 0);
            while x < cells.area.width {
                line.push_str(cells[(x, y)].symbol());
                x += text::width(cells[(x, y)].symbol()).max(1) as u16;
            }
            line.trim_end().to_owned()
        };
        (0..cells.area.height).map(line).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "{text:?} is not in\n{screen}");
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "{text:?} is in\n{screen}");
        self
    }

    fn listed(&self) -> usize {
        self.app.state().unwrap().listed.events.len()
    }

    fn copied(&self) -> String {
        std::fs::read_to_string(self.path(".home/copied.txt")).unwrap()
    }
}

fn key(name: &str) -> Event {
    let Key { code, ctrl } = Key::parse(name).unwrap();
    Event::Key(KeyEvent::new(code, if ctrl { KeyModifiers::CONTROL } else { KeyModifiers::NONE }))
}
