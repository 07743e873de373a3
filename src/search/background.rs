//! How terms are used in skills at large, since a small library says little about that.
//!
//! `benches/fit_background.py` writes the table: records in order of the term's hash, with no text.

use super::text::is_cjk;
use crate::files::stable_hash;

const TABLE: &[u8] = include_bytes!("words/background.bin");
/// Four bytes of hash, then a byte for each field of [`Background`].
const RECORD: usize = 8;
/// A byte counts in steps of one part in this many.
const STEPS: f32 = 32.0;

#[derive(Debug, Clone, Copy)]
pub struct Background {
    /// The logarithm of how many skills there are for each one that has the term.
    pub rarity: f32,
    /// Above 1 for a term that stands in descriptions and is repeated, as `pdf` is and `still` is not.
    pub topicality: f32,
    /// From 0 to 1: the root of the share of the skills with the term that have it in their name.
    pub naming: f32,
    /// From 0 to 1: how often it has a capital inside a sentence.
    pub capitals: f32,
}

impl Background {
    pub fn of(term: &str) -> Self {
        Self::of_id(term_id(term), is_cjk(term))
    }

    pub fn of_id(id: u32, is_cjk: bool) -> Self {
        // Fewer skills are Chinese, so less follows from none of them having a term.
        let (rarity, capitals) = if is_cjk { (5.8, 0.0) } else { (7.4, 0.6) };
        let unknown = Self { rarity, topicality: 1.0, naming: 0.15, capitals };
        record_of(id).map_or(unknown, |record| {
            let [.., rarity, topicality, naming, capitals] = record.map(|byte| f32::from(byte) / STEPS);
            Self { rarity, topicality, naming: naming / 8.0, capitals: capitals / 8.0 }
        })
    }

    /// Whether enough skills have the term for it to be in the table.
    pub fn knows(term: &str) -> bool {
        record_of(term_id(term)).is_some()
    }

    /// How much the term says about the subject of a text.
    pub fn weight(self) -> f32 {
        self.rarity * self.topicality
    }
}

/// Hashes are spread evenly, so a record's place can be estimated, which is much quicker than halving.
fn record_of(id: u32) -> Option<[u8; RECORD]> {
    let records = TABLE.as_chunks::<RECORD>().0;
    let id_of = |&[a, b, c, d, ..]: &[u8; RECORD]| u32::from_be_bytes([a, b, c, d]);
    let mut at = records.len() / 2;
    for _ in 0..3 {
        let distance = ((i64::from(id) - i64::from(id_of(&records[at]))) * records.len() as i64) >> 32;
        at = at.saturating_add_signed(distance as isize).min(records.len() - 1);
    }
    let start = records[..at].iter().rposition(|record| id_of(record) <= id).unwrap_or(0);
    records[start..].iter().find(|record| id_of(record) >= id).filter(|record| id_of(record) == id).copied()
}

pub fn term_id(term: &str) -> u32 {
    let hash = stable_hash(term);
    (hash ^ (hash >> 32)) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_record_is_found() {
        for record @ &[a, b, c, d, ..] in TABLE.as_chunks::<RECORD>().0 {
            assert_eq!(record_of(u32::from_be_bytes([a, b, c, d])), Some(*record));
        }
        assert_eq!([0, u32::MAX].map(record_of), [None, None]);
    }

    #[test]
    fn a_subject_outweighs_a_word_of_ordinary_prose() {
        for (subject, prose) in [("pdf", "still"), ("kubernet", "file"), ("视频", "如果")] {
            assert!(Background::of(subject).weight() > 3.0 * Background::of(prose).weight(), "{subject}");
        }
    }
}
