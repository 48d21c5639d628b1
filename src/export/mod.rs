//! Traces and answers in forms that leave the program: one file a form.

pub(crate) mod bars;
pub(crate) mod chrome;
mod excerpt;
pub(crate) mod html;
pub(crate) mod parquet;
mod payloads;
pub(crate) mod perfetto;
pub(crate) mod report;
mod rows;
mod sequence;
mod stand_ins;
#[cfg(test)]
mod tests;

pub(crate) use self::excerpt::Excerpt;
