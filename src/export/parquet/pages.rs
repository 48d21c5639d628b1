//! Writes the pages of one column of a row group, for the encodings that do not go through the library.

use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescPtr;

use crate::support::protobuf::put_varint;

/// A page is copied several times on its way, so it should stay in the cache.
pub(super) const PAGE_LEN: usize = 128 << 10;

pub(super) struct Pages<W> {
    writer: W,
    snappy: snap::raw::Encoder,
    rows: usize,
    bytes_written: u64,
    uncompressed: usize,
    dictionary_at: Option<i64>,
    data_at: Option<i64>,
}

impl<W: PageWriter> Pages<W> {
    pub(super) fn new(writer: W) -> Self {
        let (rows, bytes_written, uncompressed, dictionary_at, data_at) = Default::default();
        Self {
            writer,
            snappy: snap::raw::Encoder::new(),
            rows,
            bytes_written,
            uncompressed,
            dictionary_at,
            data_at,
        }
    }

    pub(super) fn add_dictionary(&mut self, bytes: &[u8], values: usize) -> Result<()> {
        let page = |buf| Page::DictionaryPage {
            buf,
            num_values: values as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        self.dictionary_at = Some(self.add(bytes, page)?);
        Ok(())
    }

    /// `bytes` has the length of the definition levels, those levels, and the values.
    pub(super) fn add_data(&mut self, bytes: &[u8], rows: usize) -> Result<()> {
        let encoding = if self.dictionary_at.is_some() { Encoding::RLE_DICTIONARY } else { Encoding::PLAIN };
        let at = self.add(bytes, |buf| Page::DataPage {
            buf,
            num_values: rows as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })?;
        self.data_at.get_or_insert(at);
        self.rows += rows;
        Ok(())
    }

    /// Text for every row, which `write` appends straight to the page. The library would take each as a
    /// counted reference, and copy it twice.
    pub(super) fn add_texts<R: Copy>(
        &mut self,
        rows: &[R],
        mut write: impl FnMut(R, &mut Vec<u8>),
    ) -> Result<()> {
        let (mut page, mut count) = (Vec::new(), 0);
        for (at, &row) in rows.iter().enumerate() {
            put_with_length(&mut page, |page| write(row, page));
            count += 1;
            if page.len() >= PAGE_LEN || at + 1 == rows.len() {
                let mut levels = Vec::new();
                put_with_length(&mut levels, |levels| put_run(1, count, 1, levels));
                page.splice(..0, levels);
                self.add_data(&page, std::mem::take(&mut count))?;
                page.clear();
            }
        }
        Ok(())
    }

    pub(super) fn close(
        mut self,
        descriptor: ColumnDescPtr,
        statistics: Option<Statistics>,
    ) -> Result<ColumnCloseResult> {
        self.writer.close()?;
        let Self { rows, bytes_written, uncompressed, dictionary_at, data_at, .. } = self;
        let mut encodings = vec![Encoding::PLAIN, Encoding::RLE];
        encodings.extend(dictionary_at.map(|_| Encoding::RLE_DICTIONARY));
        let mut metadata = ColumnChunkMetaData::builder(descriptor)
            .set_compression(Compression::SNAPPY)
            .set_encodings(encodings)
            .set_num_values(rows as i64)
            .set_total_compressed_size(bytes_written as i64)
            .set_total_uncompressed_size(uncompressed as i64)
            .set_dictionary_page_offset(dictionary_at)
            .set_data_page_offset(data_at.unwrap_or(0));
        if let Some(statistics) = statistics {
            metadata = metadata.set_statistics(statistics);
        }
        let (metadata, rows_written) = (metadata.build()?, rows as u64);
        let (bloom_filter, column_index, offset_index) = (None, None, None);
        Ok(ColumnCloseResult {
            bytes_written,
            rows_written,
            metadata,
            bloom_filter,
            column_index,
            offset_index,
        })
    }

    /// Returns the page's offset.
    fn add(&mut self, bytes: &[u8], page: impl FnOnce(bytes::Bytes) -> Page) -> Result<i64> {
        let packed =
            self.snappy.compress_vec(bytes).map_err(|error| ParquetError::General(error.to_string()))?;
        let written = self.writer.write_page(CompressedPage::new(page(packed.into()), bytes.len()))?;
        self.bytes_written += written.bytes_written;
        self.uncompressed += written.uncompressed_size;
        Ok(written.offset as i64)
    }
}

/// Puts four bytes of length before what `write` appends.
#[inline]
pub(super) fn put_with_length(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.extend([0; 4]);
    let start = out.len();
    write(out);
    let len = (out.len() - start) as u32;
    out[start - 4..start].copy_from_slice(&len.to_le_bytes());
}

/// One value of `width` bits, `count` times over.
pub(super) fn put_run(value: u32, count: usize, width: u32, out: &mut Vec<u8>) {
    put_varint((count as u64) << 1, out);
    out.extend(&value.to_le_bytes()[..width.div_ceil(8) as usize]);
}
