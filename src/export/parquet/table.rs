//! Writes rows as one Parquet file, with a row group on each core. It has only the types that every reader
//! takes: signed 64-bit integers and UTF-8 strings, both nullable.

use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::writer::{ColumnCloseResult, ColumnWriterImpl};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::ColumnDescPtr;

use super::dictionary::{self, Cell, Keyed};
use crate::export::payloads::Payloads;
use crate::support::parallel;
use crate::support::progress::Progress;
use crate::trace::Trace;

/// Bounds the memory of each worker, and is large enough for a scan to be fast.
const ROWS_PER_GROUP: usize = 100_000;
/// Few enough for their values to stay in the cache until they are encoded.
const ROWS_A_BATCH: usize = 1024;
/// A page is copied several times on its way, so it should stay in the cache too.
const PAGE_LEN: usize = 128 << 10;

/// A column's name, and how to get its value from a row.
pub(super) enum Column<'a, R> {
    Integer(&'static str, Box<dyn Fn(R) -> Option<i64> + Sync + 'a>),
    Text(&'static str, Box<TextOf<'a, R>>),
}

/// Appends the text, or gives `None` for null.
type TextOf<'a, R> = dyn Fn(R, &mut Payloads<'_>, &mut Vec<u8>) -> Option<()> + Sync + 'a;

impl<'a, R> Column<'a, R> {
    pub(super) fn integer(name: &'static str, get: impl Fn(R) -> Option<i64> + Sync + 'a) -> Self {
        Self::Integer(name, Box::new(get))
    }

    pub(super) fn text(name: &'static str, get: impl Fn(R) -> Option<&'a str> + Sync + 'a) -> Self {
        Self::written(name, move |row, _, out| get(row).map(|text| out.extend_from_slice(text.as_bytes())))
    }

    pub(super) fn written(
        name: &'static str,
        write: impl Fn(R, &mut Payloads<'_>, &mut Vec<u8>) -> Option<()> + Sync + 'a,
    ) -> Self {
        Self::Text(name, Box::new(write))
    }

    fn declaration(&self) -> String {
        match self {
            Self::Integer(name, _) => format!("OPTIONAL INT64 {name};"),
            Self::Text(name, _) => format!("OPTIONAL BYTE_ARRAY {name} (UTF8);"),
        }
    }
}

/// Columns that lie side by side.
pub(super) struct Section<'a, R> {
    key: Option<Box<dyn Fn(R) -> usize + Sync + 'a>>,
    columns: Vec<Column<'a, R>>,
}

impl<'a, R> Section<'a, R> {
    pub(super) fn by_row(columns: Vec<Column<'a, R>>) -> Self {
        Self { key: None, columns }
    }

    /// For columns that a dense id decides, such as a thread's. Only one row of each key is asked.
    pub(super) fn by_key(key: impl Fn(R) -> usize + Sync + 'a, columns: Vec<Column<'a, R>>) -> Self {
        Self { key: Some(Box::new(key)), columns }
    }
}

pub(super) fn write<R: Copy + Send>(
    trace: &Trace,
    sections: &[Section<'_, R>],
    mut rows: impl Iterator<Item = R> + Send,
    out: &mut (dyn Write + Send),
    progress: &Progress,
) -> io::Result<()> {
    let declarations: String = sections.iter().flat_map(|it| &it.columns).map(Column::declaration).collect();
    let schema = parse_message_type(&format!("message row {{ {declarations} }}")).map_err(plain)?;
    let properties = Arc::new(properties());
    let mut file =
        SerializedFileWriter::new(out, Arc::new(schema), Arc::clone(&properties)).map_err(plain)?;
    let descriptors = file.schema_descr().columns().to_vec();
    let next_group =
        || Some(rows.by_ref().take(ROWS_PER_GROUP).collect::<Vec<R>>()).filter(|it| !it.is_empty());
    parallel::in_order(
        std::iter::from_fn(next_group),
        || Encoder { payloads: Payloads::new(trace), properties: Arc::clone(&properties) },
        |encoder, rows| (rows.len(), encoder.group(sections, &descriptors, &rows)),
        |_, (count, chunks)| {
            progress.advance(count as u64).map_err(io::Error::other)?;
            chunks.and_then(|chunks| write_group(&mut file, chunks)).map_err(plain)
        },
    )?;
    file.close().map(drop).map_err(plain)
}

/// Times and payloads outgrow a dictionary, and nobody filters on a range of JSON.
fn properties() -> WriterProperties {
    WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_data_page_size_limit(PAGE_LEN)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_column_dictionary_enabled("time_ns".into(), false)
        .set_column_dictionary_enabled("start_ns".into(), false)
        .set_column_dictionary_enabled("fields".into(), false)
        .set_column_statistics_enabled("fields".into(), EnabledStatistics::None)
        .build()
}

/// One column of one row group, as it goes into the file.
type Chunk = (Bytes, ColumnCloseResult);

fn write_group<W: Write + Send>(file: &mut SerializedFileWriter<W>, chunks: Vec<Chunk>) -> Result<()> {
    let mut group = file.next_row_group()?;
    for (bytes, description) in chunks {
        group.append_column(&bytes, description)?;
    }
    group.close().map(drop)
}

struct Encoder<'a> {
    payloads: Payloads<'a>,
    properties: Arc<WriterProperties>,
}

impl Encoder<'_> {
    fn group<R: Copy>(
        &mut self,
        sections: &[Section<'_, R>],
        descriptors: &[ColumnDescPtr],
        rows: &[R],
    ) -> Result<Vec<Chunk>> {
        let mut chunks = Vec::new();
        for section in sections {
            let keyed = section.key.as_ref().map(|key| Keyed::new(rows, key));
            for column in &section.columns {
                let (descriptor, mut bytes) =
                    (Arc::clone(&descriptors[chunks.len()]), TrackedWrite::new(Vec::new()));
                let pages = SerializedPageWriter::new(&mut bytes);
                let description = match &keyed {
                    Some((examples, keyed)) => {
                        let cells: Vec<_> = examples.iter().map(|&row| self.cell(column, row)).collect();
                        dictionary::write(descriptor, &cells, keyed, pages)?
                    }
                    None => self.each_row(column, rows, descriptor, pages)?,
                };
                chunks.push((bytes.into_inner()?.into(), description));
            }
        }
        Ok(chunks)
    }

    fn cell<R>(&mut self, column: &Column<'_, R>, row: R) -> Option<Cell> {
        match column {
            Column::Integer(_, get) => get(row).map(Cell::Integer),
            Column::Text(_, write) => {
                let mut text = Vec::new();
                write(row, &mut self.payloads, &mut text).map(|()| Cell::Text(text))
            }
        }
    }

    fn each_row<R: Copy>(
        &mut self,
        column: &Column<'_, R>,
        rows: &[R],
        descriptor: ColumnDescPtr,
        pages: SerializedPageWriter<'_, Vec<u8>>,
    ) -> Result<ColumnCloseResult> {
        let (properties, pages) = (Arc::clone(&self.properties), Box::new(pages));
        match column {
            Column::Integer(_, get) => {
                let writer = ColumnWriterImpl::<Int64Type>::new(descriptor, properties, pages);
                in_batches(writer, rows, |rows| Values::new(rows.iter().map(|&row| get(row))))
            }
            Column::Text(_, write) => {
                let writer = ColumnWriterImpl::<ByteArrayType>::new(descriptor, properties, pages);
                let mut arena = Vec::new();
                in_batches(writer, rows, |rows| {
                    arena.clear();
                    let Values { present: ranges, levels } = Values::new(rows.iter().map(|&row| {
                        let start = arena.len();
                        write(row, &mut self.payloads, &mut arena).map(|()| start..arena.len())
                    }));
                    let shared = Bytes::copy_from_slice(&arena);
                    let present = ranges.into_iter().map(|at| ByteArray::from(shared.slice(at))).collect();
                    Values { present, levels }
                })
            }
        }
    }
}

fn in_batches<R, D: DataType>(
    mut writer: ColumnWriterImpl<'_, D>,
    rows: &[R],
    mut values: impl FnMut(&[R]) -> Values<D::T>,
) -> Result<ColumnCloseResult> {
    for batch in rows.chunks(ROWS_A_BATCH) {
        let Values { present, levels } = values(batch);
        writer.write_batch(&present, Some(&levels), None)?;
    }
    writer.close()
}

struct Values<T> {
    present: Vec<T>,
    /// For each row, 1 if it has a value and 0 if it is null.
    levels: Vec<i16>,
}

impl<T> Values<T> {
    fn new(rows: impl ExactSizeIterator<Item = Option<T>>) -> Self {
        let (mut present, mut levels) = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        for value in rows {
            levels.push(value.is_some().into());
            present.extend(value);
        }
        Self { present, levels }
    }
}

/// Unwraps a failure of the disk, so that it reads as it does for any other output.
fn plain(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    }
}

#[cfg(test)]
mod tests {
    use parquet::file::reader::{FileReader, SerializedFileReader};
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;
    use crate::trace::testing::TestTrace;

    /// The rows and the statistics that the library reads back.
    fn round_trip<'a>(section: Section<'a, usize>, keys: &[usize]) -> (Vec<String>, Vec<String>) {
        let (trace, mut file) = (TestTrace::default().build(), Vec::new());
        write(&trace, &[section], keys.iter().copied(), &mut file, &Progress::default()).unwrap();
        let reader = SerializedFileReader::new(Bytes::from(file)).unwrap();
        let chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
        let statistics = chunks.map(|chunk| {
            let it = chunk.statistics().unwrap();
            format!("{:?}", (it.min_bytes_opt(), it.max_bytes_opt(), it.null_count_opt()))
        });
        let statistics = statistics.collect();
        (reader.get_row_iter(None).unwrap().map(|row| row.unwrap().to_string()).collect(), statistics)
    }

    proptest! {
        #![proptest_config(seeded(48))]
        #[test]
        fn columns_by_key_read_back_as_the_librarys_own(
            runs in prop::collection::vec((0usize..700, prop_oneof![9 => 1usize..3, 1 => 1usize..40]), 0..400),
            modulus in 1usize..700,
        ) {
            let keys: Vec<usize> =
                runs.iter().flat_map(|&(key, count)| std::iter::repeat_n(key % modulus, count)).collect();
            let columns = || vec![
                Column::integer("own", |key| Some(key as i64 - 5)),
                Column::integer("same", |_| Some(7)),
                Column::integer("none", |_| None),
                Column::text("few", |key: usize| ["", "é", "b"].get(key % 4).copied()),
            ];
            let by_key = round_trip(Section::by_key(|key| key, columns()), &keys);
            prop_assert_eq!(by_key.0.len(), keys.len());
            prop_assert_eq!(by_key, round_trip(Section::by_row(columns()), &keys));
        }
    }
}
