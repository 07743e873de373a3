//! The first stage: BM25 over a skill's core and its body, less what it says it is not for.

use std::collections::BinaryHeap;

use serde::Serialize;

use crate::error::Result;
use crate::search::{Background, Doc, Field, Hits, Index, Query, Shape, Term, is_cjk};
use crate::words::rounded;

/// The library's own count of a term is taken together with this many typical skills.
const TYPICAL_SKILLS: f32 = 30.0;
/// A word this far into a task has half the earliness of its first.
const OPENING: f32 = 20.0;
/// A word of the core counts as this many of the body, and this many make half a full match.
const CORE_WORTH: f32 = 6.0;

/// What one term of the task added to a score, or took from it.
#[derive(Debug, Clone, Serialize)]
pub struct Contribution {
    pub term: String,
    pub field: Field,
    pub weight: f64,
}

/// Where a skill has a term, from the least telling place to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Nowhere,
    Body,
    Description,
    /// Its name, triggers, tags or keywords.
    Head,
}

pub struct Ranking<'q> {
    pub terms: Vec<Matches<'q>>,
    scores: Vec<f32>,
}

/// One term of the task, and the skills that have it.
pub struct Matches<'q> {
    pub term: &'q Term,
    pub background: Background,
    /// How much the task stresses it, by its shape and its repeats.
    pub stress: f32,
    /// In this library.
    pub rarity: f32,
    /// From 1 for the task's first word, down towards 0.
    pub earliness: f32,
    pub core: Hits,
    pub body: Hits,
    head: Hits,
    against: Hits,
    body_weight: f32,
}

impl<'q> Ranking<'q> {
    pub fn new(index: &Index, query: &'q Query, body_weight: f32) -> Result<Self> {
        let terms = query.terms.iter().map(|term| Matches::new(index, term, body_weight));
        let mut ranking = Self { terms: terms.collect::<Result<_>>()?, scores: vec![0.0; index.capacity()] };
        for matches in &ranking.terms {
            let weight = matches.weight();
            for (field, hits, factor) in matches.fields() {
                for hit in hits.iter() {
                    ranking.scores[hit.doc as usize] += weight * factor * hit.saturated(field);
                }
            }
        }
        Ok(ranking)
    }

    pub fn score(&self, doc: Doc) -> f32 {
        self.scores[doc as usize]
    }

    pub fn best_first(&self) -> impl Iterator<Item = (Doc, f32)> {
        best_first(&self.scores)
    }

    /// In a long task, the many words on files and formats can outweigh the few rare ones on its subject.
    pub fn best_by_rare_words(&self) -> impl Iterator<Item = (Doc, f32)> {
        let mut scores = vec![0.0; self.scores.len()];
        for word in self.words() {
            let only_in_body = word.body.iter().filter(|hit| word.core.get(hit.doc).is_none());
            let weight = word.focus();
            for hit in word.core.iter().chain(only_in_body) {
                scores[hit.doc as usize] += weight * word.strength(hit.doc);
            }
        }
        best_first(&scores)
    }

    pub fn words(&self) -> impl Iterator<Item = &Matches<'q>> {
        self.terms.iter().filter(|matches| matches.term.is_word())
    }

    /// The parts of a skill's final `score`, the weightiest term first.
    pub fn contributions(&self, doc: Doc, score: f32) -> Vec<Contribution> {
        let part =
            |term: &str, field, weight| Contribution { term: term.into(), field, weight: rounded(weight) };
        let mut found = Vec::new();
        for matches in &self.terms {
            for (field, hits, factor) in matches.fields() {
                let weight = hits.get(doc).map(|hit| matches.weight() * factor * hit.saturated(field));
                found.extend(weight.map(|weight| part(&matches.term.word, field, weight)));
            }
        }
        found.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
        found.push(part("other signals", Field::Core, score - self.score(doc)));
        found.retain(|contribution| contribution.weight != 0.0);
        found
    }
}

/// Every skill that scores at all. Few are ever asked for, so they are not all sorted.
fn best_first(scores: &[f32]) -> impl Iterator<Item = (Doc, f32)> + use<> {
    // Positive floats sort as their bits do.
    let scoring = scores.iter().zip(0..).filter(|(score, _)| **score > 0.0);
    let mut heap: BinaryHeap<(u32, Doc)> = scoring.map(|(score, doc)| (score.to_bits(), doc)).collect();
    std::iter::from_fn(move || heap.pop().map(|(bits, doc)| (doc, f32::from_bits(bits))))
}

impl<'q> Matches<'q> {
    fn new(index: &Index, term: &'q Term, body_weight: f32) -> Result<Self> {
        let hits =
            |field, wanted: bool| if wanted { index.hits(field, &term.text) } else { Ok(Hits::default()) };
        let (core, is_word) = (hits(Field::Core, true)?, term.is_word());
        let mut body = hits(Field::Body, is_word && body_weight > 0.0)?;
        // "Reads PDFs. Not for scanned PDFs" is still for PDFs.
        let against = hits(Field::Against, is_word)?.without(&core);
        body = body.without(&against);

        let background = Background::of(&term.text);
        let expected = TYPICAL_SKILLS * (-background.rarity).exp();
        let with_term = core.len().max(body.len()) as f32 + expected + 0.5;
        let count = term.count as f32;
        let share = match term.shape {
            Shape::Word => 1.0,
            Shape::Pair => 0.25,
            // Bigrams overlap, and many straddle two words.
            Shape::Bigram => 0.6,
            Shape::Character if is_cjk(&term.text) => 0.6,
            Shape::Character => 0.5,
            Shape::Translation(words) => (words as f32).sqrt().recip(),
        };
        Ok(Self {
            head: hits(Field::Head, is_word && core.len() > 0)?,
            stress: share * 3.0 * count / (count + 2.0),
            rarity: ((index.len() as f32 + TYPICAL_SKILLS + 1.0) / with_term).ln().max(0.0),
            earliness: OPENING / (OPENING + term.position as f32),
            background,
            core,
            body,
            against,
            term,
            body_weight,
        })
    }

    pub fn place(&self, doc: Doc) -> Place {
        let places = [(&self.head, Place::Head), (&self.core, Place::Description), (&self.body, Place::Body)];
        places
            .into_iter()
            .find(|(hits, _)| hits.get(doc).is_some())
            .map_or(Place::Nowhere, |(_, place)| place)
    }

    /// How much of a task this term is: nothing, unless some skill is about it.
    pub fn importance(&self) -> f32 {
        if self.core.len() == 0 { 0.0 } else { self.rarity * self.stress }
    }

    /// From 0 to 1: how much a skill is about this term.
    pub fn strength(&self, doc: Doc) -> f32 {
        let core = self.core.get(doc).map_or(0.0, |hit| hit.adjusted(Field::Core));
        let count = CORE_WORTH * core + self.body.get(doc).map_or(0.0, |hit| hit.adjusted(Field::Body));
        count / (count + CORE_WORTH)
    }

    /// A weight that favours rare terms, wherever they stand in the task.
    pub fn focus(&self) -> f32 {
        self.stress * self.rarity.powi(2) * self.background.topicality.sqrt()
    }

    /// Its stress, if repeats never stopped adding to that.
    pub fn repeats(&self) -> f32 {
        self.stress * (self.term.count as f32 + 2.0) / 3.0
    }

    /// Its part of a BM25 score that knows nothing but this library, which has this many skills.
    pub fn plain_score(&self, doc: Doc, skills: usize) -> f32 {
        let part = |field, hits: &Hits| {
            let rarity = ((skills as f32 + 1.0) / (hits.len() as f32 + 0.5)).ln();
            hits.get(doc).map_or(0.0, |hit| rarity * hit.saturated(field))
        };
        self.repeats() * (part(Field::Core, &self.core) + part(Field::Body, &self.body))
    }

    fn weight(&self) -> f32 {
        2.0 * self.stress * self.rarity * self.background.topicality.sqrt() * self.earliness.powf(0.3)
    }

    fn fields(&self) -> [(Field, &Hits, f32); 3] {
        [
            (Field::Core, &self.core, 1.0),
            (Field::Body, &self.body, self.body_weight),
            (Field::Against, &self.against, -1.0),
        ]
    }
}
