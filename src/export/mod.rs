//! Traces and answers in forms that leave the program: one file a form.

pub(crate) mod bars;
pub(crate) mod report;
