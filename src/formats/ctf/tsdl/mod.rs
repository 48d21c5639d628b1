//! Parses TSDL, the C-like metadata of CTF 1.8. This file reads the blocks; `types` reads the types.

mod tokens;
mod types;

use std::sync::Arc;

use foldhash::HashMap;
use uuid::Uuid;

use self::tokens::{Parsed, Token, Tokens};
use super::model::{Clock, EventClass, Metadata, NANOS_PER_SECOND, StreamClass, Type};

const BLOCKS: [&str; 6] = ["trace", "env", "clock", "stream", "event", "callsite"];

pub(super) fn parse(text: &str, into: &mut Metadata) -> Result<(), String> {
    let mut parser = Parser {
        tokens: Tokens::new(text),
        scopes: vec![HashMap::default()],
        constants: HashMap::default(),
        depth: 0,
    };
    parser.file(into).map_err(|fault| {
        let read = &text[..text.len() - parser.tokens.rest.len()];
        format!("line {}: {fault}", read.matches('\n').count() + 1)
    })
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    /// Types by the words that name them, such as `unsigned long` or `struct header`.
    scopes: Vec<HashMap<String, Arc<Type>>>,
    /// The numbers of `env`, which may serve as lengths.
    constants: HashMap<String, u64>,
    depth: usize,
}

enum Setting {
    Number(i128),
    Text(String),
    Type(Arc<Type>),
}

/// What stands between the braces of a block or of a simple type.
#[derive(Default)]
struct Settings(Vec<(String, Setting)>);

impl Settings {
    fn get(&self, key: &str) -> Option<&Setting> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, setting)| setting)
    }

    fn number<T: TryFrom<i128>>(&self, key: &str) -> Parsed<Option<T>> {
        let convert = |setting: &Setting| match setting {
            Setting::Number(number) => T::try_from(*number).map_err(|_| format!("`{key}` is out of range")),
            _ => Err(format!("`{key}` must be a number")),
        };
        self.get(key).map(convert).transpose()
    }

    fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.text()
    }

    fn flag(&self, key: &str) -> Parsed<bool> {
        match self.text(key).as_deref() {
            Some("true" | "TRUE" | "1") => Ok(true),
            Some("false" | "FALSE" | "0") | None => Ok(false),
            Some(_) => Err(format!("`{key}` must be true or false")),
        }
    }

    fn declared(&self, key: &str) -> Option<Arc<Type>> {
        let Setting::Type(declared) = self.get(key)? else { return None };
        Some(Arc::clone(declared))
    }

    fn is_big_endian(&self) -> Parsed<Option<bool>> {
        match self.text("byte_order").as_deref() {
            Some("be" | "network") => Ok(Some(true)),
            Some("le") => Ok(Some(false)),
            Some("native") | None => Ok(None),
            Some(_) => Err("`byte_order` must be le, be, network or native".to_owned()),
        }
    }
}

impl Setting {
    fn text(&self) -> Option<String> {
        match self {
            Self::Number(number) => Some(number.to_string()),
            Self::Text(text) => Some(text.clone()),
            Self::Type(_) => None,
        }
    }
}

impl Parser<'_> {
    fn file(&mut self, into: &mut Metadata) -> Parsed<()> {
        let mut has_byte_order = false;
        let mut statements = || {
            while self.tokens.current != Token::End {
                if let Some(block) = BLOCKS.into_iter().find(|block| self.tokens.take(block)) {
                    let settings = self.settings()?;
                    has_byte_order |= block == "trace" && settings.is_big_endian()?.is_some();
                    self.add_block(block, &settings, into)?;
                } else if !self.take_alias()? {
                    while self.specifier(false).map(|_| self.tokens.current != Token::Mark(";"))? {}
                }
                self.tokens.expect(";")?;
            }
            Ok(())
        };
        let outcome = statements();
        if has_byte_order {
            return outcome;
        }
        // Without it, every number would be a guess.
        into.events.clear();
        outcome.and(Err("no `trace` block gives the byte order".to_owned()))
    }

    fn add_block(&mut self, block: &str, settings: &Settings, into: &mut Metadata) -> Parsed<()> {
        match block {
            "trace" => {
                into.is_big_endian = settings.is_big_endian()?.unwrap_or_default();
                into.uuid = settings.text("uuid").and_then(|it| it.parse().ok()).map(Uuid::into_bytes);
                into.packet_header = settings.declared("packet.header");
            }
            "env" => {
                for (key, value) in settings.0.iter().filter_map(|(key, it)| Some((key, it.text()?))) {
                    self.constants.extend(value.parse().map(|number| (format!("env.{key}"), number)));
                    into.environment.push((key.clone(), value));
                }
            }
            "clock" => into.clocks.push((settings.text("name").unwrap_or_default().into(), clock(settings)?)),
            "stream" => into.streams.push(StreamClass {
                id: settings.number("id")?.unwrap_or(0),
                clock: None,
                packet_context: settings.declared("packet.context"),
                event_header: settings.declared("event.header"),
                common_context: settings.declared("event.context"),
            }),
            "event" => into.events.push(EventClass {
                id: settings.number("id")?.unwrap_or(0),
                stream: settings.number("stream_id")?,
                name: settings.text("name").unwrap_or_default(),
                namespace: None,
                log_level: settings.number("loglevel").ok().flatten(),
                context: settings.declared("context"),
                payload: settings.declared("fields"),
            }),
            _ => {}
        }
        Ok(())
    }

    fn settings(&mut self) -> Parsed<Settings> {
        let mut settings = Settings::default();
        self.body(|parser| {
            if matches!(parser.tokens.current, Token::Word("struct" | "variant" | "enum")) {
                return parser.specifier(false).map(drop);
            }
            let key = parser.tokens.text()?;
            let setting = if parser.tokens.take(":=") {
                Setting::Type(parser.specifier(false)?)
            } else {
                parser.tokens.expect("=")?;
                match parser.tokens.current {
                    Token::Word(_) | Token::Quoted(_) => Setting::Text(parser.tokens.text()?),
                    _ => Setting::Number(parser.tokens.number()?),
                }
            };
            settings.0.push((key, setting));
            Ok(())
        })?;
        Ok(settings)
    }

    /// Statements in braces, with a scope of their own. `statement` reads those that are no aliases.
    fn body(&mut self, mut statement: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.tokens.expect("{")?;
        self.scopes.push(HashMap::default());
        while !self.tokens.take("}") {
            if !self.take_alias()? {
                statement(self)?;
            }
            self.tokens.expect(";")?;
        }
        self.scopes.pop();
        Ok(())
    }
}

fn clock(settings: &Settings) -> Parsed<Clock> {
    let frequency = settings.number("freq")?.unwrap_or(NANOS_PER_SECOND);
    if frequency == 0 {
        return Err("a clock has the frequency 0".to_owned());
    }
    let offset_seconds = settings.number("offset_s")?.unwrap_or(0);
    let offset_cycles = settings.number("offset")?.unwrap_or(0);
    // Offsets count from 1970, but a clock that leaves them out mostly counts from boot.
    let is_unix_time = offset_seconds != 0 || offset_cycles != 0 || settings.flag("absolute")?;
    Ok(Clock { frequency, offset_seconds, offset_cycles, is_unix_time })
}
