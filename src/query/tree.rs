//! The tree of a query. It is kept in one normal form, so that equal text gives equal trees.

use std::fmt;
use std::sync::Arc;

use super::condition::Condition;
use super::vocabulary::{EVERYTHING, Joiner, NOT};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expr {
    Condition(Arc<Condition>),
    /// Never of another `Not`.
    Not(Box<Expr>),
    /// Two or more parts, none with the same joiner; or `And` of none, which is everything.
    Join(Joiner, Vec<Expr>),
}

impl Default for Expr {
    fn default() -> Self {
        Self::Join(Joiner::And, Vec::new())
    }
}

impl From<Condition> for Expr {
    fn from(condition: Condition) -> Self {
        Self::Condition(Arc::new(condition))
    }
}

impl Expr {
    /// With no parts, everything.
    pub(super) fn join(joiner: Joiner, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Self::Join(inner, parts) if inner == joiner => flat.extend(parts),
                part => flat.push(part),
            }
        }
        if flat.len() > 1 { Self::Join(joiner, flat) } else { flat.pop().unwrap_or_default() }
    }

    pub(super) fn negated(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }

    pub(super) fn is_everything(&self) -> bool {
        matches!(self, Self::Join(_, parts) if parts.is_empty())
    }

    pub(super) fn is_compound(&self) -> bool {
        matches!(self, Self::Join(_, parts) if !parts.is_empty())
    }

    /// From left to right.
    pub(super) fn conditions(&self) -> Vec<&Arc<Condition>> {
        match self {
            Self::Condition(condition) => vec![condition],
            Self::Not(inner) => inner.conditions(),
            Self::Join(_, parts) => parts.iter().flat_map(Self::conditions).collect(),
        }
    }

    /// Those that are under no `Not`.
    pub(super) fn wanted_conditions(&self) -> Vec<&Condition> {
        match self {
            Self::Condition(condition) => vec![condition],
            Self::Not(_) => Vec::new(),
            Self::Join(_, parts) => parts.iter().flat_map(Self::wanted_conditions).collect(),
        }
    }

    fn write_operand(&self, needs_parentheses: bool, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if needs_parentheses && self.is_compound() { write!(f, "({self})") } else { write!(f, "{self}") }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Condition(condition) => condition.fmt(f),
            Self::Not(inner) => {
                write!(f, "{NOT} ")?;
                inner.write_operand(true, f)
            }
            Self::Join(_, parts) if parts.is_empty() => f.write_str(EVERYTHING),
            Self::Join(joiner, parts) => parts.iter().enumerate().try_for_each(|(index, part)| {
                if index > 0 {
                    write!(f, " {} ", joiner.name())?;
                }
                part.write_operand(*joiner == Joiner::And, f)
            }),
        }
    }
}
