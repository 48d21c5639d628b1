//! The library's one error type.

use std::fmt;
use std::ops::Range;

use crate::formats::LoadError;
use crate::query::QueryError;

/// Why there is no answer. It displays as one line for people, whose wording may change.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    query_range: Option<Range<usize>>,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system could not open or read the trace.
    Io(std::io::ErrorKind),
    /// The input is not a trace, is damaged beyond reading, or is over a limit.
    Trace,
    /// The query cannot be understood.
    Query,
    /// A regions file cannot be read or understood.
    Regions,
    /// None of the above.
    Other,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// For [`ErrorKind::Query`], the bytes of the query that are at fault. The range is empty where
    /// something is missing.
    pub fn query_range(&self) -> Option<Range<usize>> {
        self.query_range.clone()
    }

    pub(super) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), query_range: None }
    }

    pub(super) fn other(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, cause)
    }

    pub(super) fn of_query(error: QueryError) -> Self {
        Self { kind: ErrorKind::Query, message: error.message, query_range: Some(error.at) }
    }

    pub(super) fn of_load(input: impl fmt::Display, error: LoadError) -> Self {
        let kind = match &error {
            LoadError::Io(error) => ErrorKind::Io(error.kind()),
            _ => ErrorKind::Trace,
        };
        Self::new(kind, format_args!("{input}: {error}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
