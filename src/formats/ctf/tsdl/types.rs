//! Parses TSDL's types, and the declarations that give them names.

use std::sync::Arc;

use super::tokens::{Parsed, Token};
use super::{Parser, Settings};
use crate::formats::ctf::model::{
    Choice, Encoding, Length, Location, LocationRoot, MAX_TYPE_DEPTH, Name, Notation, Number, Scope, Shape,
    Special, Type, too_deep,
};

const ROOTS: [(&str, Scope); 6] = [
    ("trace.packet.header.", Scope::PacketHeader),
    ("stream.packet.context.", Scope::PacketContext),
    ("stream.event.header.", Scope::EventHeader),
    ("stream.event.context.", Scope::CommonContext),
    ("event.context.", Scope::SpecificContext),
    ("event.fields.", Scope::Payload),
];

type Members = Vec<(Name, Arc<Type>)>;

impl Parser<'_> {
    /// Reads a `typealias` or a `typedef`, if one comes next.
    pub(super) fn take_alias(&mut self) -> Parsed<bool> {
        if self.tokens.take("typealias") {
            let target = self.specifier(false)?;
            let target = self.dimensions(target)?;
            self.tokens.expect(":=")?;
            let name = self.type_name(false)?;
            self.define(name, &target);
        } else if self.tokens.take("typedef") {
            for (name, target) in self.declaration()? {
                self.define(name.to_string(), &target);
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// A type. If `names_follow`, its last word is left to be the name of a field.
    pub(super) fn specifier(&mut self, names_follow: bool) -> Parsed<Arc<Type>> {
        self.depth += 1;
        if self.depth > MAX_TYPE_DEPTH {
            return Err(too_deep());
        }
        self.tokens.take("const");
        let specified = if self.tokens.take("integer") {
            integer(&self.settings()?)
        } else if self.tokens.take("floating_point") {
            float(&self.settings()?)
        } else if self.tokens.take("string") {
            if self.tokens.current == Token::Mark("{") {
                self.settings()?;
            }
            text(None)
        } else if self.tokens.take("struct") {
            self.structure()
        } else if self.tokens.take("variant") {
            self.variant()
        } else if self.tokens.take("enum") {
            self.enumeration()
        } else {
            self.type_name(names_follow).and_then(|name| self.look_up(&name))
        };
        self.depth -= 1;
        specified
    }

    fn type_name(&mut self, names_follow: bool) -> Parsed<String> {
        let mut name = self.tokens.word()?.to_owned();
        while let Token::Word(word) | Token::Mark(word @ "*") = self.tokens.current
            && (!names_follow
                || word == "*"
                || matches!(self.tokens.following(), Token::Word(_) | Token::Mark("*")))
        {
            name.extend([" ", word]);
            self.tokens.advance();
        }
        Ok(name)
    }

    fn define(&mut self, name: String, target: &Arc<Type>) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name, Arc::clone(target));
        }
    }

    fn look_up(&self, name: &str) -> Parsed<Arc<Type>> {
        let found = self.scopes.iter().rev().find_map(|scope| scope.get(name));
        found.cloned().ok_or_else(|| format!("the type `{name:.60}` is not declared"))
    }

    /// Gives a new `struct`, `enum` or `variant` its name, if it has one.
    fn named(&mut self, keyword: &str, name: Option<&str>, new: Arc<Type>) -> Arc<Type> {
        if let Some(name) = name {
            self.define(format!("{keyword} {name}"), &new);
        }
        new
    }

    /// `T a, b[4]`, or only a type.
    fn declaration(&mut self) -> Parsed<Members> {
        let base = self.specifier(true)?;
        let mut declared = Vec::new();
        while self.tokens.current != Token::Mark(";") && (declared.is_empty() || self.tokens.take(",")) {
            declared.push((self.tokens.word()?.into(), self.dimensions(Arc::clone(&base))?));
        }
        Ok(declared)
    }

    fn dimensions(&mut self, item: Arc<Type>) -> Parsed<Arc<Type>> {
        let mut lengths = Vec::new();
        while self.tokens.take("[") {
            lengths.push(if matches!(self.tokens.current, Token::Word(_)) {
                let path = self.tokens.text()?;
                self.constants
                    .get(&path)
                    .map_or_else(|| Length::Field(location(&path)), |&n| Length::Fixed(n))
            } else {
                Length::Fixed(self.tokens.number()?.try_into().map_err(|_| "a length is negative")?)
            });
            self.tokens.expect("]")?;
        }
        lengths.into_iter().rev().try_fold(item, |item, length| match item.shape {
            Shape::Number(Number { bits: Some(8), notation: Notation::Character, .. })
                if item.alignment == 8 =>
            {
                text(Some(length))
            }
            _ => Type::new(Shape::Array(length, item), 1),
        })
    }

    fn members(&mut self) -> Parsed<Members> {
        let mut members = Vec::new();
        self.body(|parser| parser.declaration().map(|declared| members.extend(declared)))?;
        Ok(members)
    }

    fn structure(&mut self) -> Parsed<Arc<Type>> {
        let name = self.tokens.take_word();
        if let Some(name) = name.filter(|_| self.tokens.current != Token::Mark("{")) {
            return self.look_up(&format!("struct {name}"));
        }
        let members = self.members()?;
        let mut alignment = 1;
        if self.tokens.following() == Token::Mark("(") && self.tokens.take("align") {
            self.tokens.expect("(")?;
            alignment = self.tokens.number()?.try_into().map_err(|_| "an alignment is negative")?;
            self.tokens.expect(")")?;
        }
        Ok(self.named("struct", name, Type::new(Shape::Struct(members), alignment)?))
    }

    fn variant(&mut self) -> Parsed<Arc<Type>> {
        let name = self.tokens.take_word();
        let mut selector = None;
        if self.tokens.take("<") {
            selector = Some(location(&self.tokens.text()?));
            self.tokens.expect(">")?;
        }
        if let Some(name) = name.filter(|_| self.tokens.current != Token::Mark("{")) {
            let declared = self.look_up(&format!("variant {name}"))?;
            return match &declared.shape {
                Shape::Variant { choices, .. } if selector.is_some() => {
                    Ok(declared.with_selector(selector, choices))
                }
                _ => Ok(declared),
            };
        }
        let choice = |(name, content)| Choice { ranges: None, name: Some(name), content };
        let choices = self.members()?.into_iter().map(choice).collect();
        let new = Type::new(Shape::Variant { selector, choices, is_optional: false }, 1)?;
        Ok(self.named("variant", name, new))
    }

    fn enumeration(&mut self) -> Parsed<Arc<Type>> {
        let name = self.tokens.take_word();
        if let Some(name) = name.filter(|_| !matches!(self.tokens.current, Token::Mark("{" | ":"))) {
            return self.look_up(&format!("enum {name}"));
        }
        let base = if self.tokens.take(":") { self.specifier(false)? } else { self.look_up("int")? };
        let Shape::Number(number) = &base.shape else { return Err("an enum must be an integer".to_owned()) };
        self.tokens.expect("{")?;
        let (mut labels, mut next) = (Vec::new(), 0);
        while self.tokens.current != Token::Mark("}") {
            let label = self.tokens.text()?;
            let low = if self.tokens.take("=") { self.tokens.number()? } else { next };
            let high = if self.tokens.take("...") { self.tokens.number()? } else { low };
            labels.push((label.into(), vec![low..=high]));
            next = high + 1;
            if !self.tokens.take(",") {
                break;
            }
        }
        self.tokens.expect("}")?;
        let number = Number { labels: labels.into(), notation: Notation::Decimal, ..number.clone() };
        Ok(self.named("enum", name, Type::new(Shape::Number(number), base.alignment)?))
    }
}

fn location(path: &str) -> Location {
    let rooted =
        ROOTS.iter().find_map(|&(root, scope)| Some((LocationRoot::Root(scope), path.strip_prefix(root)?)));
    let (origin, path) = rooted.unwrap_or((LocationRoot::Nearest, path));
    Location { origin, path: path.split('.').map(|name| Some(name.into())).collect() }
}

fn text(length: Option<Length>) -> Parsed<Arc<Type>> {
    Type::new(Shape::Bytes { length, encoding: Encoding::Utf8, special: Special::None }, 8)
}

fn integer(settings: &Settings) -> Parsed<Arc<Type>> {
    let is_encoded = settings.text("encoding").is_some_and(|name| !name.eq_ignore_ascii_case("none"));
    let notation = match settings.text("base").as_deref() {
        _ if is_encoded => Notation::Character,
        Some("16" | "hexadecimal" | "hex" | "x" | "X" | "p") => Notation::Hex,
        _ => Notation::Decimal,
    };
    let clock = settings.text("map").and_then(|path| path.split('.').nth(1).map(Name::from));
    let number = Number { is_signed: settings.flag("signed")?, notation, clock, ..Number::default() };
    sized(number, settings.number("size")?.ok_or("an integer has no `size`")?, settings)
}

fn float(settings: &Settings) -> Parsed<Arc<Type>> {
    let digits = |key| settings.number::<u16>(key)?.ok_or(format!("a floating_point has no `{key}`"));
    let (exponent, mantissa) = (digits("exp_dig")?, digits("mant_dig")?);
    let is_usual = matches!((exponent, mantissa), (8, 24) | (11, 53));
    let number =
        Number { notation: if is_usual { Notation::Float } else { Notation::Hex }, ..Number::default() };
    sized(number, u64::from(exponent) + u64::from(mantissa), settings)
}

fn sized(number: Number, bits: u64, settings: &Settings) -> Parsed<Arc<Type>> {
    let alignment = settings.number("align")?.unwrap_or(if bits.is_multiple_of(8) { 8 } else { 1 });
    let number = Number { bits: Some(bits), is_big_endian: settings.is_big_endian()?, ..number };
    Type::new(Shape::Number(number), alignment)
}
