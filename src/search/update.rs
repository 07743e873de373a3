//! Writing entries into an index.

use std::collections::HashSet;

use rayon::prelude::*;
use tantivy::indexer::IndexWriterOptions;
use tantivy::{IndexWriter, SegmentReader, TantivyDocument, Term};

use super::entry::Entry;
use super::schema::{FIELDS, FINGERPRINT, MAGNITUDE, PAYLOAD, builder};

const THREAD_BYTES: usize = 16 << 20;
/// More entries than this get a second thread.
const MANY: usize = 256;
/// Bounds how many entries wait in memory, since the writer queues thousands.
const BATCH: usize = 1000;

pub(super) fn in_memory(
    fingerprints: &[u64],
    entry: impl Fn(usize) -> Entry + Sync,
) -> tantivy::Result<tantivy::Index> {
    let index = builder().create_in_ram()?;
    update(&index, fingerprints, &entry).map(|()| index)
}

/// Makes the index hold exactly the entries with these fingerprints.
pub(super) fn update(
    index: &tantivy::Index,
    fingerprints: &[u64],
    entry: &(impl Fn(usize) -> Entry + Sync),
) -> tantivy::Result<()> {
    let mut outdated = HashSet::new();
    for segment in index.searchable_segments()? {
        let reader = SegmentReader::open(&segment)?;
        let column = reader.fast_fields().u64(FINGERPRINT)?;
        outdated.extend(reader.doc_ids_alive().filter_map(|doc| column.first(doc)));
    }
    let missing: Vec<_> = (0..fingerprints.len()).filter(|at| !outdated.remove(&fingerprints[*at])).collect();
    if missing.is_empty() && outdated.is_empty() {
        return Ok(());
    }
    let (fingerprint, payload) = (index.schema().get_field(FINGERPRINT)?, index.schema().get_field(PAYLOAD)?);
    let magnitude = index.schema().get_field(MAGNITUDE)?;
    let options = IndexWriterOptions::builder()
        .num_worker_threads(if missing.len() > MANY { 2 } else { 1 })
        .memory_budget_per_thread(THREAD_BYTES)
        .num_merge_threads(1);
    let mut writer: IndexWriter = index.writer_with_options(options.build())?;
    for old in outdated {
        writer.delete_term(Term::from_field_u64(fingerprint, old));
    }
    let add = |writer: &IndexWriter, at: &usize| {
        let (entry, mut document) = (entry(*at), TantivyDocument::new());
        FIELDS.iter().zip(&entry.fields).for_each(|(field, terms)| document.add_text(field.id(), terms));
        document.add_u64(fingerprint, fingerprints[*at]);
        document.add_f64(magnitude, entry.magnitude.into());
        document.add_bytes(payload, &entry.payload);
        writer.add_document(document).map(drop)
    };
    for (number, batch) in missing.chunks(BATCH).enumerate() {
        if number > 0 {
            writer.commit()?;
        }
        batch.par_iter().try_for_each(|at| add(&writer, at))?;
    }
    writer.commit()?;
    writer.wait_merging_threads()
}
