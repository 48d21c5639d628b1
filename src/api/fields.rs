//! A decoded payload.

use std::fmt;

use crate::trace as model;

/// The payload of an [`Event`](super::Event).
#[derive(Clone)]
pub struct Fields(pub(super) model::Fields);

impl Fields {
    /// The field of that name, in any letter case. `a.b` and `a.0` reach into structs and lists.
    pub fn get(&self, path: &str) -> Option<Value<'_>> {
        self.0.get(path).map(Value)
    }

    /// The names and values, in the payload's order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Value<'_>)> {
        self.0.iter().map(named)
    }
}

impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// The value of a field. It displays as people read it, but with any control characters that it has.
#[derive(Clone, Copy)]
pub struct Value<'a>(model::Value<'a>);

impl<'a> Value<'a> {
    /// For a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let model::Value::Bool(value) = self.0 { Some(value) } else { None }
    }

    /// For an integer of any width and sign, a pointer or an enum; a boolean is 0 or 1.
    pub fn as_integer(&self) -> Option<i128> {
        self.0.as_integer()
    }

    /// For any number. A large integer is rounded.
    pub fn as_float(&self) -> Option<f64> {
        self.0.as_float()
    }

    /// For text.
    pub fn as_str(&self) -> Option<&'a str> {
        self.0.as_text()
    }

    /// For binary data.
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        if let model::Value::Bytes(bytes) = self.0 { Some(bytes) } else { None }
    }

    /// For a struct, its fields. For a list, its items, whose names are empty.
    pub fn members(&self) -> Option<impl Iterator<Item = (&'a str, Value<'a>)> + use<'a>> {
        Some(self.0.members()?.map(named))
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Value").field(&self.to_string()).finish()
    }
}

fn named(field: model::Field<'_>) -> (&str, Value<'_>) {
    (field.name, Value(field.value))
}
