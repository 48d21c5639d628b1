//! Gathers the schemas that a trace carries in records of their own, wherever in the file they lie.

use crate::trace::WarningKind;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use uuid::Uuid;

use super::embedded::{self, Maps};
use super::{Library, Purpose, manifest};
use crate::formats::etl::bytes::Cursor;
use crate::formats::etl::record_types::RecordType;
use crate::formats::etl::scan::MetadataRecord;
use crate::support::text::{decode_file, printable};
use crate::support::units::counted;
use crate::trace::Diagnostics;

/// The format byte of a manifest that is plain XML.
const XML_MANIFEST: u8 = 1;

/// The schemas that merging embedded, and those of the manifests that .NET EventSources sent.
pub(in crate::formats::etl) fn gather(
    notes: &[MetadataRecord],
    types: &[RecordType],
    diagnostics: &Diagnostics,
) -> [Library; 2] {
    let type_of = |note: &MetadataRecord| &types[note.kind.index()];
    let notes_for = |purpose| notes.iter().filter(move |note| type_of(note).purpose == purpose);
    let report = |note: &MetadataRecord, reason: String| {
        diagnostics.report(WarningKind::BadSchema, 1, note.locator, move |count| {
            format!(
                "{} in the trace could not be read, so some events lack names, fields or labels (first: {})",
                counted(count, "schema"),
                printable(&reason)
            )
        });
    };
    let (mut maps, mut merged) = (Maps::default(), Library::default());
    for note in notes_for(Purpose::ValueMap) {
        if embedded::add_map(&note.payload, &mut maps).is_none() {
            report(note, "a value map is damaged".to_owned());
        }
    }
    for note in notes_for(Purpose::EventSchema) {
        if embedded::add_event(&note.payload, &maps, &mut merged).is_none() {
            report(note, "an event's schema is damaged or has an unknown type".to_owned());
        }
    }
    let (mut chunks, mut sent) = (Chunks::default(), Library::default());
    for note in notes_for(Purpose::ManifestChunk) {
        let provider = Uuid::from_bytes_le(type_of(note).key.descriptor.guid);
        if let Some(xml) = chunks.add(provider, note)
            && let Err(error) = manifest::add_text(decode_file(&xml).trim_end_matches('\0'), &mut sent)
        {
            report(note, format!("the manifest of {provider}, {error}"));
        }
    }
    for (provider, note) in chunks.never_whole() {
        report(note, format!("parts of the manifest of {provider} are missing"));
    }
    [merged, sent]
}

type Parts<'a> = BTreeMap<u16, &'a [u8]>;

/// Joins the chunks of manifests.
#[derive(Default)]
struct Chunks<'a> {
    /// By provider, pid and number of chunks: the first chunk to come, and all so far by index.
    partial: HashMap<(Uuid, u32, u16), (&'a MetadataRecord, Parts<'a>)>,
    /// Every process sends its manifests, and again at the end of the recording.
    seen: HashSet<Vec<u8>>,
    whole: HashSet<Uuid>,
}

impl<'a> Chunks<'a> {
    /// Returns the manifest, if this chunk completes one that is new.
    fn add(&mut self, provider: Uuid, note: &'a MetadataRecord) -> Option<Vec<u8>> {
        let mut rest = Cursor(&note.payload);
        let ([format, _major, _minor, _magic], total, index) = (rest.array()?, rest.u16()?, rest.u16()?);
        let key = (provider, note.pid, total);
        let (_, parts) = self.partial.entry(key).or_insert_with(|| (note, BTreeMap::new()));
        if format == XML_MANIFEST && index < total {
            parts.insert(index, rest.0);
        }
        if parts.len() < total.into() {
            return None;
        }
        let xml = self.partial.remove(&key)?.1.into_values().collect::<Vec<_>>().concat();
        self.whole.insert(provider);
        self.seen.insert(xml.clone()).then_some(xml)
    }

    fn never_whole(&self) -> impl Iterator<Item = (Uuid, &'a MetadataRecord)> {
        let partial = self.partial.iter().map(|(&(provider, ..), &(note, _))| (provider, note));
        partial.filter(|(provider, _)| !self.whole.contains(provider))
    }
}
