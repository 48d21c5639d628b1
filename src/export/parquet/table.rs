//! Writes rows as one Parquet file, a row group at a time. It has only the types that every reader
//! takes: signed 64-bit integers and UTF-8 strings, both nullable.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;

use crate::export::payloads::Payloads;
use crate::support::parallel;
use crate::support::progress::Progress;
use crate::trace::Trace;

/// Bounds the memory of each worker, and is large enough for a scan to be fast.
const ROWS_A_GROUP: usize = 100_000;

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

pub(super) fn write<R: Copy + Send>(
    trace: &Trace,
    columns: &[Column<'_, R>],
    mut rows: impl Iterator<Item = R> + Send,
    out: &mut (dyn Write + Send),
    progress: &Progress,
) -> io::Result<()> {
    let declarations: String = columns.iter().map(Column::declaration).collect();
    let schema = parse_message_type(&format!("message row {{ {declarations} }}")).map_err(plain)?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties)).map_err(plain)?;
    let next_group =
        || Some(rows.by_ref().take(ROWS_A_GROUP).collect::<Vec<R>>()).filter(|it| !it.is_empty());
    parallel::in_order(
        std::iter::from_fn(next_group),
        || Payloads::new(trace),
        |payloads, rows| {
            (rows.len(), columns.iter().map(|it| Chunk::of(it, &rows, payloads)).collect::<Vec<_>>())
        },
        |_, (count, chunks)| {
            progress.advance(count as u64).map_err(io::Error::other)?;
            write_group(&mut file, &chunks).map_err(plain)
        },
    )?;
    file.close().map(drop).map_err(plain)
}

fn write_group<W: Write + Send>(
    file: &mut SerializedFileWriter<W>,
    chunks: &[Chunk],
) -> Result<(), ParquetError> {
    let mut group = file.next_row_group()?;
    for chunk in chunks {
        let column =
            group.next_column()?.ok_or_else(|| ParquetError::General("too few columns".to_owned()))?;
        match chunk {
            Chunk::Integers(values) => values.write::<Int64Type>(column)?,
            Chunk::Texts(values) => values.write::<ByteArrayType>(column)?,
        }
    }
    group.close().map(drop)
}

/// One column of one row group.
enum Chunk {
    Integers(Values<i64>),
    Texts(Values<ByteArray>),
}

impl Chunk {
    fn of<R: Copy>(column: &Column<'_, R>, rows: &[R], payloads: &mut Payloads<'_>) -> Self {
        match column {
            Column::Integer(_, get) => Self::Integers(Values::new(rows.iter().map(|&row| get(row)))),
            Column::Text(_, write) => {
                let mut arena = Vec::new();
                let Values { present: ranges, levels } = Values::new(rows.iter().map(|&row| {
                    let start = arena.len();
                    write(row, payloads, &mut arena).map(|()| start..arena.len())
                }));
                let arena = ByteArray::from(arena);
                let present = ranges.into_iter().map(|at| arena.slice(at.start, at.len())).collect();
                Self::Texts(Values { present, levels })
            }
        }
    }
}

struct Values<T> {
    present: Vec<T>,
    /// For each row, 1 if it has a value and 0 if it is null.
    levels: Vec<i16>,
}

impl<T> Values<T> {
    fn new(rows: impl Iterator<Item = Option<T>>) -> Self {
        let mut levels = Vec::new();
        let present = rows.inspect(|value| levels.push(value.is_some().into())).flatten().collect();
        Self { present, levels }
    }

    fn write<D: DataType<T = T>>(&self, mut column: SerializedColumnWriter<'_>) -> Result<(), ParquetError> {
        column.typed::<D>().write_batch(&self.present, Some(&self.levels), None)?;
        column.close()
    }
}

/// Unwraps a failure of the disk, so that it reads as it does for any other output.
fn plain(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    }
}
