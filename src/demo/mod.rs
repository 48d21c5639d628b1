//! A small ETL writer and a synthetic WinUI launch, for `--demo`, tests and benchmarks.

pub(crate) mod etl;
