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
use super::pages::{PAGE_LEN, Pages};
use super::payload_json::PayloadJson;
use crate::support::parallel;
use crate::support::progress::Progress;
use crate::trace::Trace;

/// Bounds the memory of each worker, and is large enough for a scan to be fast.
pub(super) const ROWS_PER_GROUP: usize = 100_000;
/// Few enough for their values to stay in the cache until they are encoded.
const ROWS_A_BATCH: usize = 1024;

/// A column's name, and how to get its value from a row.
pub(super) enum Column<'a, R> {
    Integer(&'static str, Box<dyn Fn(R) -> Option<i64> + Sync + 'a>),
    Text(&'static str, Box<TextOf<'a, R>>),
    /// Never null. Payloads outgrow a dictionary, and nobody filters on a range of JSON, so it has neither.
    Json(&'static str, fn(&mut PayloadJson<'_>, R, &mut Vec<u8>)),
}

/// Appends the text, or gives `None` for null.
type TextOf<'a, R> = dyn Fn(R, &mut Vec<u8>) -> Option<()> + Sync + 'a;

impl<'a, R> Column<'a, R> {
    pub(super) fn integer(name: &'static str, get: impl Fn(R) -> Option<i64> + Sync + 'a) -> Self {
        Self::Integer(name, Box::new(get))
    }

    pub(super) fn text(name: &'static str, get: impl Fn(R) -> Option<&'a str> + Sync + 'a) -> Self {
        Self::written(name, move |row, out| get(row).map(|text| out.extend_from_slice(text.as_bytes())))
    }

    pub(super) fn written(
        name: &'static str,
        write: impl Fn(R, &mut Vec<u8>) -> Option<()> + Sync + 'a,
    ) -> Self {
        Self::Text(name, Box::new(write))
    }

    fn cell(&self, row: R, json: &mut PayloadJson<'_>) -> Option<Cell> {
        let mut text = Vec::new();
        match self {
            Self::Integer(_, get) => return get(row).map(Cell::Integer),
            Self::Text(_, write) => write(row, &mut text)?,
            Self::Json(_, write) => write(json, row, &mut text),
        }
        Some(Cell::Text(text))
    }

    fn declaration(&self) -> String {
        match self {
            Self::Integer(name, _) => format!("OPTIONAL INT64 {name};"),
            Self::Text(name, _) | Self::Json(name, _) => format!("OPTIONAL BYTE_ARRAY {name} (UTF8);"),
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

/// Writes a table by itself.
pub(super) fn write<R: Copy + Send>(
    trace: &Trace,
    sections: &[Section<'_, R>],
    mut rows: impl Iterator<Item = R> + Send,
    out: &mut (dyn Write + Send),
    progress: &Progress,
) -> io::Result<()> {
    let (encoder, mut file) = create(sections, out)?;
    let next_group =
        || Some(rows.by_ref().take(ROWS_PER_GROUP).collect::<Vec<R>>()).filter(|it| !it.is_empty());
    parallel::in_order(
        std::iter::from_fn(next_group),
        || PayloadJson::new(trace),
        |json, rows| encoder.group(&rows, json),
        |_, group| file.append(group?, progress),
    )?;
    file.close()
}

/// Any thread may encode a row group. The file takes them one at a time.
pub(super) fn create<'s, 'a, R, W: Write + Send>(
    sections: &'s [Section<'a, R>],
    out: W,
) -> io::Result<(Encoder<'s, 'a, R>, TableFile<W>)> {
    let declarations: String = sections.iter().flat_map(|it| &it.columns).map(Column::declaration).collect();
    let schema = parse_message_type(&format!("message row {{ {declarations} }}")).map_err(plain)?;
    let properties = Arc::new(properties());
    let file = SerializedFileWriter::new(out, Arc::new(schema), Arc::clone(&properties)).map_err(plain)?;
    let descriptors = file.schema_descr().columns().to_vec();
    Ok((Encoder { sections, descriptors, properties }, TableFile(file)))
}

/// Times outgrow a dictionary.
fn properties() -> WriterProperties {
    WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_data_page_size_limit(PAGE_LEN)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_column_dictionary_enabled("time_ns".into(), false)
        .set_column_dictionary_enabled("start_ns".into(), false)
        .build()
}

pub(super) struct RowGroup {
    rows: usize,
    /// Each as it goes into the file.
    columns: Vec<(Bytes, ColumnCloseResult)>,
}

pub(super) struct TableFile<W: Write>(SerializedFileWriter<W>);

impl<W: Write + Send> TableFile<W> {
    pub(super) fn append(
        &mut self,
        RowGroup { rows, columns }: RowGroup,
        progress: &Progress,
    ) -> io::Result<()> {
        progress.advance(rows as u64).map_err(io::Error::other)?;
        if rows == 0 {
            return Ok(());
        }
        let mut group = self.0.next_row_group().map_err(plain)?;
        for (bytes, description) in columns {
            group.append_column(&bytes, description).map_err(plain)?;
        }
        group.close().map(drop).map_err(plain)
    }

    pub(super) fn close(self) -> io::Result<()> {
        self.0.close().map(drop).map_err(plain)
    }
}

pub(super) struct Encoder<'s, 'a, R> {
    sections: &'s [Section<'a, R>],
    descriptors: Vec<ColumnDescPtr>,
    properties: Arc<WriterProperties>,
}

impl<R: Copy> Encoder<'_, '_, R> {
    pub(super) fn group(&self, rows: &[R], json: &mut PayloadJson<'_>) -> io::Result<RowGroup> {
        let mut columns = Vec::new();
        for section in self.sections {
            let keyed = section.key.as_ref().map(|key| Keyed::new(rows, key));
            for column in &section.columns {
                let (descriptor, mut bytes) =
                    (Arc::clone(&self.descriptors[columns.len()]), TrackedWrite::new(Vec::new()));
                let pages = SerializedPageWriter::new(&mut bytes);
                let description = match &keyed {
                    Some((examples, keyed)) => {
                        let cells: Vec<_> = examples.iter().map(|&row| column.cell(row, json)).collect();
                        dictionary::write(descriptor, &cells, keyed, Pages::new(pages))
                    }
                    None => self.each_row(column, (rows, json), descriptor, pages),
                };
                columns.push((bytes.into_inner().map_err(plain)?.into(), description.map_err(plain)?));
            }
        }
        Ok(RowGroup { rows: rows.len(), columns })
    }

    fn each_row(
        &self,
        column: &Column<'_, R>,
        (rows, json): (&[R], &mut PayloadJson<'_>),
        descriptor: ColumnDescPtr,
        pages: SerializedPageWriter<'_, Vec<u8>>,
    ) -> Result<ColumnCloseResult> {
        let properties = Arc::clone(&self.properties);
        match column {
            Column::Integer(_, get) => {
                let writer = ColumnWriterImpl::<Int64Type>::new(descriptor, properties, Box::new(pages));
                in_batches(writer, rows, get)
            }
            Column::Text(_, write) => {
                let writer = ColumnWriterImpl::<ByteArrayType>::new(descriptor, properties, Box::new(pages));
                in_batches(writer, rows, |row| {
                    let mut text = Vec::new();
                    write(row, &mut text).map(|()| ByteArray::from(text))
                })
            }
            Column::Json(_, write) => {
                let mut pages = Pages::new(pages);
                pages.add_texts(rows, |row, page| write(json, row, page))?;
                pages.close(descriptor, None)
            }
        }
    }
}

fn in_batches<R: Copy, D: DataType>(
    mut writer: ColumnWriterImpl<'_, D>,
    rows: &[R],
    get: impl Fn(R) -> Option<D::T>,
) -> Result<ColumnCloseResult> {
    // A row's level is 1 if it has a value, and 0 if it is null.
    let (mut present, mut levels) = (Vec::new(), Vec::new());
    for batch in rows.chunks(ROWS_A_BATCH) {
        present.clear();
        levels.clear();
        for value in batch.iter().map(|&row| get(row)) {
            levels.push(value.is_some().into());
            present.extend(value);
        }
        writer.write_batch(&present, Some(&levels), None)?;
    }
    writer.close()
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
    use parquet::record::RowAccessor;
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

    #[test]
    fn json_of_many_pages_reads_back() {
        let column = Column::Json("fields", |_, len, out| out.extend(std::iter::repeat_n(b'7', len)));
        let (lens, trace, mut file) =
            ([0, PAGE_LEN, 3, PAGE_LEN / 2, PAGE_LEN / 2, 1], TestTrace::default().build(), Vec::new());
        write(&trace, &[Section::by_row(vec![column])], lens.into_iter(), &mut file, &Progress::default())
            .unwrap();
        let reader = SerializedFileReader::new(Bytes::from(file)).unwrap();
        let rows = reader.get_row_iter(None).unwrap();
        let texts: Vec<_> = rows.map(|row| row.unwrap().get_string(0).unwrap().clone()).collect();
        assert_eq!(texts, lens.map(|len| "7".repeat(len)));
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
