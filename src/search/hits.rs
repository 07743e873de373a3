//! Which skills have a term in one field, and how often.

use super::schema::{Doc, Field};

/// How soon repeats of a term stop adding to its score.
const SATURATION: f32 = 1.2;

/// In order of document.
#[derive(Debug, Default)]
pub struct Hits(pub(super) Vec<Hit>);

#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub doc: Doc,
    pub count: f32,
    /// The field's length in terms.
    pub(super) length: f32,
}

impl Hits {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Hit> {
        self.0.iter()
    }

    pub fn get(&self, doc: Doc) -> Option<Hit> {
        self.0.binary_search_by_key(&doc, |hit| hit.doc).ok().map(|at| self.0[at])
    }

    pub fn without(mut self, other: &Self) -> Self {
        self.0.retain(|hit| other.get(hit.doc).is_none());
        self
    }
}

impl Hit {
    /// The count that a field of typical length would have. Typical is among skills at large, so that
    /// a skill matches alike in any library.
    pub fn adjusted(&self, field: Field) -> f32 {
        let dilution = match field {
            Field::Body => 0.25 + 0.75 * self.length / 900.0,
            // A long description is thorough more often than it is diluted.
            Field::Core => 0.75 + 0.25 * self.length / 90.0,
            _ => 1.0,
        };
        self.count / dilution
    }

    /// From 0 to 1.
    pub fn saturated(&self, field: Field) -> f32 {
        let count = self.adjusted(field);
        count / (count + SATURATION)
    }
}
