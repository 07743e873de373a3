//! Writing entries into an index.

use std::collections::HashSet;

use rayon::prelude::*;
use tantivy::directory::RamDirectory;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy};
use tantivy::schema::Schema;
use tantivy::{IndexWriter, SegmentReader, TantivyDocument, Term};

use super::entry::Entry;
use super::schema::{FIELDS, FINGERPRINT, MAGNITUDE, PAYLOAD, builder, schema};

/// Enough for a batch to become one segment. Each further segment slows every lookup.
const WRITER_BYTES: usize = 48 << 20;
/// Bounds how many entries wait in memory, since the writer queues thousands.
const BATCH: usize = 1000;
/// Segments of up to this many entries count as equally small, and only those of like size are merged.
const SMALL_SEGMENT: u32 = 4;
/// A segment is written again once this share of its entries is deleted.
const MOST_DELETED: f32 = 0.25;
/// Only sets the first size of a table.
const FEW_ENTRIES_BYTES: usize = 1 << 20;

/// Starts no worker and takes little memory, so it is quick enough for every command.
pub(super) fn few_in_memory<'e>(entries: impl Iterator<Item = &'e Entry>) -> tantivy::Result<tantivy::Index> {
    let schema = schema();
    let mut writer = builder().single_segment_index_writer(RamDirectory::create(), FEW_ENTRIES_BYTES)?;
    for entry in entries {
        writer.add_document(document(&schema, entry, 0)?)?;
    }
    writer.finalize()
}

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
    let schema = schema();
    let options = IndexWriterOptions::builder()
        .num_worker_threads(1)
        .memory_budget_per_thread(WRITER_BYTES)
        .num_merge_threads(1);
    let mut writer: IndexWriter = index.writer_with_options(options.build())?;
    // By default, one more entry can cause all the others to be written again.
    let mut merging = LogMergePolicy::default();
    merging.set_min_layer_size(SMALL_SEGMENT);
    merging.set_del_docs_ratio_before_merge(MOST_DELETED);
    writer.set_merge_policy(Box::new(merging));
    for old in outdated {
        writer.delete_term(Term::from_field_u64(schema.get_field(FINGERPRINT)?, old));
    }
    let add = |writer: &IndexWriter, at: &usize| {
        writer.add_document(document(&schema, &entry(*at), fingerprints[*at])?).map(drop)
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

fn document(schema: &Schema, entry: &Entry, fingerprint: u64) -> tantivy::Result<TantivyDocument> {
    let mut document = TantivyDocument::new();
    for (field, terms) in FIELDS.iter().zip(&entry.fields) {
        document.add_text(field.id(), terms);
    }
    document.add_u64(schema.get_field(FINGERPRINT)?, fingerprint);
    document.add_f64(schema.get_field(MAGNITUDE)?, entry.magnitude.into());
    document.add_bytes(schema.get_field(PAYLOAD)?, entry.payload.as_bytes());
    Ok(document)
}
