//! Reading the index. Statistics count only the documents that are in it now, so the same skills
//! score the same however the index came to hold them.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use tantivy::columnar::Column;
use tantivy::postings::Postings;
use tantivy::schema::{IndexRecordOption, Value};
use tantivy::store::StoreReader;
use tantivy::{DocSet, SegmentReader, TantivyDocument};

use super::entry::{Entry, name_term};
use super::hits::{Hit, Hits};
use super::schema::{Doc, FIELDS, Field, MAGNITUDE};
use super::update::few_in_memory;
use crate::error::{Error, Result};

/// In a smaller library every term would look common.
const FEWEST_DOCS: usize = 30;
/// How many postings one search for look-alikes may read, which keeps a whole library's linear.
const NEIGHBOUR_BUDGET: usize = 1500;

/// One or more libraries' indexes, searched as one.
#[derive(Default)]
pub struct Index {
    segments: Vec<Segment>,
    sources: usize,
    /// Documents that count as deleted.
    left_out: FxHashSet<Doc>,
    /// Those of them that a later document stands for.
    replaced: Vec<Doc>,
    /// For each field, every document's length in terms.
    lengths: [OnceLock<Vec<f32>>; FIELDS.len()],
}

struct Segment {
    reader: SegmentReader,
    payloads: StoreReader,
    magnitudes: Column<f64>,
    first: Doc,
    source: usize,
}

impl Index {
    pub(super) fn of(index: &tantivy::Index) -> tantivy::Result<Self> {
        let mut opened = Self { sources: 1, ..Self::default() };
        for segment in index.searchable_segments()? {
            let reader = SegmentReader::open(&segment)?;
            let (payloads, magnitudes) = (reader.get_store_reader(0)?, reader.fast_fields().f64(MAGNITUDE)?);
            opened.push(Segment { payloads, magnitudes, reader, first: 0, source: 0 });
        }
        Ok(opened)
    }

    pub fn join(indexes: impl IntoIterator<Item = Self>) -> Self {
        let mut joined = Self::default();
        for index in indexes {
            let first = joined.capacity() as Doc;
            joined.replaced.extend(index.replaced.iter().map(|doc| first + doc));
            for segment in index.segments {
                joined.push(Segment { source: joined.sources, ..segment });
            }
            joined.sources += 1;
        }
        joined.leave_out(Vec::new());
        joined
    }

    /// The same index with new entries in place of some documents of one library, in memory only.
    pub fn with_replacements(mut self, entries: &[(Doc, Entry)]) -> Result<Self> {
        let Some((first, _)) = entries.first() else { return Ok(self) };
        let source = self.segment_of(*first).source;
        for segment in Self::of(&few_in_memory(entries.iter().map(|(_, entry)| entry))?)?.segments {
            self.push(Segment { source, ..segment });
        }
        self.replaced.extend(entries.iter().map(|(doc, _)| doc));
        self.left_out.extend(&self.replaced);
        Ok(Self { lengths: Default::default(), ..self })
    }

    /// Treats these documents as deleted, in place of those of an earlier call. In memory only.
    pub fn leave_out(&mut self, docs: Vec<Doc>) {
        self.left_out = docs.iter().chain(&self.replaced).copied().collect();
    }

    /// One more than the highest `Doc`.
    pub fn capacity(&self) -> usize {
        self.segments.last().map_or(0, |last| (last.first + last.reader.max_doc()) as usize)
    }

    pub fn docs(&self) -> impl Iterator<Item = Doc> {
        self.segments
            .iter()
            .flat_map(|segment| segment.reader.doc_ids_alive().map(|doc| segment.first + doc))
            .filter(|doc| !self.left_out.contains(doc))
    }

    /// Which of the joined indexes a document is from, and the payload that it was stored with.
    pub fn payload(&self, doc: Doc) -> Result<(usize, Vec<u8>)> {
        let segment = self.segment_of(doc);
        let stored: TantivyDocument = segment.payloads.get(doc - segment.first)?;
        let payload = stored.field_values().find_map(|(_, value)| value.as_bytes());
        Ok((segment.source, payload.unwrap_or_default().to_vec()))
    }

    /// The skills that go by this name, however it is spelt.
    pub fn named(&self, name: &str) -> Result<Vec<Doc>> {
        Ok(self
            .postings(Field::Names, &name_term(name), usize::MAX)?
            .into_iter()
            .map(|(doc, _)| doc)
            .collect())
    }

    pub fn hits(&self, field: Field, term: &str) -> Result<Hits> {
        let lengths = matches!(field, Field::Core | Field::Body).then(|| self.lengths(field));
        let hit = |(doc, count): (Doc, f32)| Hit {
            doc,
            count,
            length: lengths.map_or(0.0, |lengths| lengths[doc as usize]),
        };
        Ok(Hits(self.postings(field, term, usize::MAX)?.into_iter().map(hit).collect()))
    }

    /// Calls `visit` with the label of each of these documents whose body has the term, and where.
    pub fn body_positions(
        &self,
        term: &str,
        mut labelled: Vec<(Doc, usize)>,
        mut visit: impl FnMut(usize, &[u32]),
    ) -> Result<()> {
        let (term, mut positions) = (tantivy::Term::from_field_text(Field::Body.id(), term), Vec::new());
        labelled.sort_unstable();
        for docs in labelled.chunk_by(|a, b| self.segment_of(a.0).first == self.segment_of(b.0).first) {
            let Segment { reader, first, .. } = self.segment_of(docs[0].0);
            let inverted = reader.inverted_index(term.field())?;
            let postings = inverted.read_postings(&term, IndexRecordOption::WithFreqsAndPositions);
            let Some(mut postings) = postings.map_err(tantivy::TantivyError::from)? else { continue };
            for (doc, label) in docs {
                if postings.doc() <= doc - first && postings.seek(doc - first) == doc - first {
                    postings.positions(&mut positions);
                    visit(*label, &positions);
                }
            }
        }
        Ok(())
    }

    /// In terms.
    pub fn length(&self, field: Field, doc: Doc) -> f32 {
        self.lengths(field)[doc as usize]
    }

    /// The length of a document's vector of terms.
    pub fn magnitude(&self, doc: Doc) -> f32 {
        let segment = self.segment_of(doc);
        segment.magnitudes.first(doc - segment.first).unwrap_or_default() as f32
    }

    /// The skills that share the rarest of these key terms, most alike first.
    pub fn neighbours(&self, keys: &[u32]) -> Result<Vec<Doc>> {
        let mut by_rarity = Vec::new();
        for key in keys.iter().map(|id| super::entry::key_term(*id)) {
            let term = tantivy::Term::from_field_text(Field::Keys.id(), &key);
            let count = |segment: &Segment| {
                Ok(segment.reader.inverted_index(term.field())?.doc_freq(&term)? as usize)
            };
            by_rarity.push((self.segments.iter().map(count).sum::<tantivy::Result<usize>>()?, key));
        }
        by_rarity.sort_unstable();
        let (mut likeness, mut budget) = (FxHashMap::<Doc, f32>::default(), NEIGHBOUR_BUDGET);
        for (count, key) in by_rarity {
            let (postings, rarity) = (self.postings(Field::Keys, &key, budget)?, self.rarity(count));
            budget -= postings.len();
            postings.into_iter().for_each(|(doc, _)| *likeness.entry(doc).or_default() += rarity);
        }
        let lengths = self.lengths(Field::Keys);
        let mut ranked: Vec<_> =
            likeness.into_iter().map(|(doc, shared)| (doc, shared / lengths[doc as usize].sqrt())).collect();
        ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        Ok(ranked.into_iter().map(|(doc, _)| doc).collect())
    }

    fn push(&mut self, segment: Segment) {
        self.segments.push(Segment { first: self.capacity() as Doc, ..segment });
    }

    fn segment_of(&self, doc: Doc) -> &Segment {
        &self.segments[self.segments.partition_point(|segment| segment.first <= doc) - 1]
    }

    pub fn len(&self) -> usize {
        self.segments.iter().map(|segment| segment.reader.num_docs() as usize).sum::<usize>()
            - self.left_out.len()
    }

    fn rarity(&self, docs_with_term: usize) -> f32 {
        let (all, with_term) = (self.len().max(FEWEST_DOCS) as f32, docs_with_term as f32);
        ((all - with_term + 0.5).max(0.5) / (with_term + 0.5)).ln_1p()
    }

    /// The first `most` documents that have a term, each with how often.
    fn postings(&self, field: Field, term: &str, most: usize) -> tantivy::Result<Vec<(Doc, f32)>> {
        let (term, mut found) = (tantivy::Term::from_field_text(field.id(), term), Vec::new());
        for Segment { reader, first, .. } in self.segments.iter().filter(|_| most > 0) {
            let inverted = reader.inverted_index(term.field())?;
            let Some(mut block) = inverted.read_block_postings(&term, IndexRecordOption::WithFreqs)? else {
                continue;
            };
            while !block.docs().is_empty() && found.len() < most {
                let alive = block.docs().iter().zip(block.freqs()).filter(|(doc, _)| {
                    !reader.is_deleted(**doc) && !self.left_out.contains(&(first + **doc))
                });
                found.extend(alive.map(|(doc, count)| (first + doc, *count as f32)));
                block.advance();
            }
        }
        found.truncate(most);
        Ok(found)
    }

    fn lengths(&self, field: Field) -> &[f32] {
        self.lengths[field as usize].get_or_init(|| {
            let mut lengths = Vec::with_capacity(self.capacity());
            for Segment { reader, .. } in &self.segments {
                let norms = reader.get_fieldnorms_reader(field.id()).ok();
                let length = |doc| norms.as_ref().map_or(0, |norms| norms.fieldnorm(doc)) as f32;
                lengths.extend((0..reader.max_doc()).map(length));
            }
            lengths
        })
    }
}

impl From<tantivy::TantivyError> for Error {
    fn from(cause: tantivy::TantivyError) -> Self {
        Self::new(format!("the search index failed: {cause}"))
            .with_hint("delete the `curator` folder in your cache folder; it is built again")
    }
}
