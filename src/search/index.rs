//! Reading the index. Statistics count only the documents that are in it now, so the same skills
//! score the same however the index came to hold them.

use std::sync::OnceLock;

use fnv::FnvHashMap;
use tantivy::schema::IndexRecordOption;
use tantivy::schema::Value;
use tantivy::store::StoreReader;
use tantivy::{SegmentReader, TantivyDocument};

use super::entry::{Entry, FIELDS, Field, name_term};
use crate::error::{Error, Result};

/// How soon repeats of a term stop adding to its score.
const SATURATION: f32 = 1.2;
/// In a smaller library every term would look common.
const FEWEST_DOCS: usize = 30;
/// How many postings one search for look-alikes may read, which keeps a whole library's linear.
const NEIGHBOUR_BUDGET: usize = 1500;

/// A skill's number in an index.
pub type Doc = u32;

/// One or more libraries' indexes, searched as one.
#[derive(Default)]
pub struct Index {
    segments: Vec<Segment>,
    sources: usize,
    /// Documents that count as deleted.
    left_out: Vec<Doc>,
    /// For each field, every document's length over the average.
    lengths: [OnceLock<Vec<f32>>; FIELDS.len()],
}

struct Segment {
    reader: SegmentReader,
    cards: StoreReader,
    first: Doc,
    source: usize,
}

/// Where a term occurs in one field.
#[derive(Debug, Default)]
pub struct Hits {
    pub rarity: f32,
    /// BM25 scores, in order of document.
    pub scores: Vec<(Doc, f32)>,
}

impl Hits {
    pub fn has(&self, doc: Doc) -> bool {
        self.scores.binary_search_by_key(&doc, |(doc, _)| *doc).is_ok()
    }
}

impl Index {
    pub(super) fn of(index: &tantivy::Index) -> tantivy::Result<Self> {
        let mut opened = Self { sources: 1, ..Self::default() };
        for segment in index.searchable_segments()? {
            let reader = SegmentReader::open(&segment)?;
            opened.push(Segment { cards: reader.get_store_reader(0)?, reader, first: 0, source: 0 });
        }
        Ok(opened)
    }

    pub fn join(indexes: impl IntoIterator<Item = Self>) -> Self {
        let mut joined = Self::default();
        for index in indexes {
            for segment in index.segments {
                joined.push(Segment { source: joined.sources, ..segment });
            }
            joined.sources += 1;
        }
        joined
    }

    /// The same index with a new entry in place of one document, in memory only.
    pub fn with_replacement(mut self, doc: Doc, entry: &Entry) -> Result<Self> {
        let source = self.card(doc)?.0;
        for segment in super::cache::in_memory(&[0], |_| entry.clone())?.segments {
            self.push(Segment { source, ..segment });
        }
        self.leave_out(vec![doc]);
        Ok(self)
    }

    /// In memory only.
    pub fn leave_out(&mut self, mut docs: Vec<Doc>) {
        docs.sort_unstable();
        (self.left_out, self.lengths) = (docs, Default::default());
    }

    /// One more than the highest `Doc`.
    pub fn capacity(&self) -> usize {
        self.segments.last().map_or(0, |last| (last.first + last.reader.max_doc()) as usize)
    }

    pub fn docs(&self) -> impl Iterator<Item = Doc> {
        self.segments
            .iter()
            .flat_map(|it| it.reader.doc_ids_alive().map(|doc| it.first + doc))
            .filter(|doc| self.left_out.binary_search(doc).is_err())
    }

    /// Which of the joined indexes a document is from, and the card that it was stored with.
    pub fn card(&self, doc: Doc) -> Result<(usize, Vec<u8>)> {
        let segment = &self.segments[self.segments.partition_point(|segment| segment.first <= doc) - 1];
        let stored: TantivyDocument = segment.cards.get(doc - segment.first)?;
        let card = stored.field_values().find_map(|(_, value)| value.as_bytes());
        Ok((segment.source, card.unwrap_or_default().to_vec()))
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
        let mut scores = self.postings(field, term, usize::MAX)?;
        let rarity = self.rarity(scores.len());
        // A long description is thorough more often than it is diluted.
        let length_matters = if field == Field::Body { 0.75 } else { 0.25 };
        let lengths = matches!(field, Field::Core | Field::Body).then(|| self.lengths(field));
        for (doc, count) in &mut scores {
            let dilution = 1.0 + length_matters * (lengths.map_or(1.0, |it| it[*doc as usize]) - 1.0);
            *count = rarity * *count * (SATURATION + 1.0) / (*count + SATURATION * dilution);
        }
        Ok(Hits { rarity, scores })
    }

    /// The skills that share the rarest of these key terms, most alike first.
    pub fn neighbours(&self, keys: &[String]) -> Result<Vec<Doc>> {
        let mut by_rarity = Vec::new();
        for key in keys {
            let term = tantivy::Term::from_field_text(Field::Keys.id(), key);
            let count = |it: &Segment| Ok(it.reader.inverted_index(term.field())?.doc_freq(&term)? as usize);
            by_rarity.push((self.segments.iter().map(count).sum::<tantivy::Result<usize>>()?, key));
        }
        by_rarity.sort_unstable();
        let (mut likeness, mut budget) = (FnvHashMap::<Doc, f32>::default(), NEIGHBOUR_BUDGET);
        for (count, key) in by_rarity {
            let (postings, rarity) = (self.postings(Field::Keys, key, budget)?, self.rarity(count));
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

    fn len(&self) -> usize {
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
                    !reader.is_deleted(**doc) && self.left_out.binary_search(&(first + **doc)).is_err()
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
            let (mut lengths, mut total) = (Vec::with_capacity(self.capacity()), 0_u64);
            for Segment { reader, first, .. } in &self.segments {
                let norms = reader.get_fieldnorms_reader(field.id()).ok();
                for doc in 0..reader.max_doc() {
                    let length = norms.as_ref().map_or(0, |norms| norms.fieldnorm(doc));
                    total += if reader.is_deleted(doc) || self.left_out.binary_search(&(first + doc)).is_ok()
                    {
                        0
                    } else {
                        u64::from(length)
                    };
                    lengths.push(length as f32);
                }
            }
            let average = total.max(1) as f32 / self.len().max(1) as f32;
            lengths.iter_mut().for_each(|length| *length /= average);
            lengths
        })
    }
}

impl Field {
    pub(super) fn id(self) -> tantivy::schema::Field {
        tantivy::schema::Field::from_field_id(self as u32)
    }
}

impl From<tantivy::TantivyError> for Error {
    fn from(cause: tantivy::TantivyError) -> Self {
        Self::new(format!("the search index failed: {cause}"))
            .with_hint("delete the `curator` folder in your cache folder; it is built again")
    }
}
