//! Exports of traces and results, one module per output format.

pub(crate) mod bars;
pub(crate) mod chrome;
mod excerpt;
pub(crate) mod html;
pub(crate) mod overview;
pub(crate) mod parquet;
mod payloads;
pub(crate) mod perfetto;
mod perfetto_packet;
mod perfetto_schedule;
pub(crate) mod report;
mod rows;
mod sequence;
mod stacks;
mod synthetic_ids;
#[cfg(test)]
mod tests;

pub(crate) use self::excerpt::Excerpt;
