//! BM25 over a skill's core and its body, less what it says it is not for.

use std::collections::BinaryHeap;

use serde::Serialize;

use crate::error::Result;
use crate::search::{Doc, Field, Hits, Index, Query, Shape, Term, is_cjk};
use crate::words::rounded;

/// With fewer words than this the body counts for less, or one word that a body repeats would decide.
const FULL_TASK: f32 = 6.0;
/// The share of the best score that the skill closest in meaning gains.
const NUDGE: f32 = 0.1;
/// Cosines: below the first a skill scores nothing by meaning, and from the second it needs no shared word.
const UNRELATED: f32 = 0.35;
const PARAPHRASE: f32 = 0.5;
/// Puts a paraphrase on a par with a word or two of a name.
const MEANING_SCALE: f32 = 30.0;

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
    /// The skills closest in meaning, each with its cosine and what that added to its score.
    meant: Vec<(Doc, f32, f32)>,
}

/// One term of the task, and the skills that have it.
pub struct Matches<'q> {
    pub term: &'q Term,
    core: Hits,
    head: Hits,
    body: Hits,
    against: Hits,
    core_weight: f32,
    body_weight: f32,
}

impl<'q> Ranking<'q> {
    pub fn new(index: &Index, query: &'q Query, body_weight: f32) -> Result<Self> {
        let words = query.terms.iter().filter(|term| term.is_word()).count();
        let body_weight = body_weight * (words as f32 / FULL_TASK).min(1.0);
        let terms = query.terms.iter().map(|term| Matches::new(index, term, body_weight));
        let mut ranking = Self {
            terms: terms.collect::<Result<_>>()?,
            scores: vec![0.0; index.capacity()],
            meant: Vec::new(),
        };
        for matches in &ranking.terms {
            matches.each_part(|doc, _, weight| ranking.scores[doc as usize] += weight);
        }
        Ok(ranking)
    }

    /// Where words match well, meaning only settles near ties. Where they do not, it is the score.
    pub fn add_meaning(&mut self, nearest: &[(Doc, f32)]) {
        let (Some((_, closest)), Some((_, farthest))) = (nearest.first(), nearest.last()) else { return };
        let best = self.scores.iter().copied().fold(0.0, f32::max);
        for (doc, cosine) in nearest {
            let nudge = NUDGE * best * (cosine - farthest) / (closest - farthest).max(f32::EPSILON);
            let added = nudge.max(MEANING_SCALE * (cosine - UNRELATED) - self.score(*doc));
            self.scores[*doc as usize] += added;
            self.meant.push((*doc, *cosine, added));
        }
    }

    pub fn score(&self, doc: Doc) -> f32 {
        self.scores[doc as usize]
    }

    /// Every skill that scores at all. Few are ever asked for, so they are not all sorted.
    pub fn best_first(&self) -> impl Iterator<Item = (Doc, f32)> {
        // Positive floats sort as their bits do.
        let scoring = self.scores.iter().zip(0..).filter(|(score, _)| **score > 0.0);
        let mut heap: BinaryHeap<(u32, Doc)> = scoring.map(|(score, doc)| (score.to_bits(), doc)).collect();
        std::iter::from_fn(move || heap.pop().map(|(bits, doc)| (doc, f32::from_bits(bits))))
    }

    pub fn words(&self) -> impl Iterator<Item = &Matches<'q>> {
        self.terms.iter().filter(|matches| matches.term.is_word())
    }

    /// Whether a skill matches by more than chance. Unlike a score, this does not depend on the
    /// size of the library: it takes a word of the name, two of the description or four of the body,
    /// and half of that if the task is tiny or the skill has all of it.
    pub fn is_grounded(&self, doc: Doc) -> bool {
        // One letter or character is in too many names to be enough by itself.
        let most =
            |it: &Matches| if it.term.shape == Shape::Character { Place::Description } else { Place::Head };
        let worth = |it: &Matches| match it.place(doc).min(most(it)) {
            Place::Nowhere => 0,
            // Bigrams overlap, so one chance word makes two or three.
            Place::Body if it.term.shape != Shape::Word => 1,
            Place::Body => 2,
            Place::Description => 4,
            Place::Head => 8,
        };
        let has_all = self.words().all(|it| it.place(doc) != Place::Nowhere);
        let enough = if self.words().count() <= 2 || has_all { 4 } else { 8 };
        self.words().map(worth).sum::<usize>() >= enough
            || self.meant.iter().any(|(it, cosine, _)| *it == doc && *cosine >= PARAPHRASE)
    }

    /// The weightiest first.
    pub fn contributions(&self, of: Doc) -> Vec<Contribution> {
        let mut found = Vec::new();
        for matches in &self.terms {
            matches.each_part(|doc, field, weight| {
                if doc == of {
                    found.push(Contribution {
                        term: matches.term.word.clone(),
                        field,
                        weight: rounded(weight),
                    });
                }
            });
        }
        let meant = self.meant.iter().filter(|(doc, _, added)| *doc == of && *added > 0.0);
        found.extend(meant.map(|(.., added)| Contribution {
            term: "its meaning".into(),
            field: Field::Core,
            weight: rounded(*added),
        }));
        found.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
        found
    }
}

impl<'q> Matches<'q> {
    fn new(index: &Index, term: &'q Term, body_weight: f32) -> Result<Self> {
        // Bigrams overlap, and many straddle two words, so a long Chinese body matches by chance.
        let (core_weight, in_body) = match term.shape {
            Shape::Word => (1.0, 1.0),
            Shape::Pair => (0.25, 0.0),
            Shape::Bigram => (1.0, 0.5),
            Shape::Character if is_cjk(&term.text) => (1.0, 0.5),
            Shape::Character => (0.5, 0.5),
        };
        let hits =
            |field, wanted: bool| if wanted { index.hits(field, &term.text) } else { Ok(Hits::default()) };
        let (core, is_word) = (hits(Field::Core, true)?, term.is_word());
        Ok(Self {
            head: hits(Field::Head, is_word && !core.scores.is_empty())?,
            body: hits(Field::Body, is_word && body_weight > 0.0)?,
            against: hits(Field::Against, is_word)?,
            core,
            term,
            core_weight,
            body_weight: in_body * body_weight,
        })
    }

    pub fn place(&self, doc: Doc) -> Place {
        if self.head.has(doc) {
            Place::Head
        } else if self.core.has(doc) {
            Place::Description
        } else if self.body.has(doc) && !self.against.has(doc) {
            Place::Body
        } else {
            Place::Nowhere
        }
    }

    /// How much of a task this term is: nothing, unless some skill is about it.
    pub fn importance(&self) -> f32 {
        if self.core.scores.is_empty() { 0.0 } else { self.core.rarity * self.core_weight }
    }

    fn each_part(&self, mut visit: impl FnMut(Doc, Field, f32)) {
        // "Reads PDFs. Not for scanned PDFs" is still for PDFs.
        let rules_out = |doc: Doc| self.against.has(doc) && !self.core.has(doc);
        for (doc, score) in &self.core.scores {
            visit(*doc, Field::Core, self.core_weight * score);
        }
        for (doc, score) in self.body.scores.iter().filter(|(doc, _)| !rules_out(*doc)) {
            visit(*doc, Field::Body, self.body_weight * score);
        }
        for (doc, _) in self.against.scores.iter().filter(|(doc, _)| rules_out(*doc)) {
            visit(*doc, Field::Against, -self.core_weight * self.core.rarity);
        }
    }
}
