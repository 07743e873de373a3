//! A skill reduced to what its subject is judged by.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::duplicate::profile::is_topical;
use crate::search::{Background, each_term, is_cjk, term_id};
use crate::skill::{Document, ParsedDescription};

/// A word of the name or of the description counts as this many of the body.
const NAME_WEIGHT: f32 = 15.0;
const DESCRIPTION_WEIGHT: f32 = 2.0;
/// A body gives its subject first, and then the details of one incident.
const BODY_TERMS: usize = 200;
const BODY_BYTES: usize = 8000;

/// It depends only on the skill's name and text, so it can be cached with them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outline {
    /// The id of each term, and how much the term says about the skill. In order of id.
    pub weights: Vec<(u32, f32)>,
    /// The terms of the name, the description and the tags. In order.
    pub heading: Vec<u32>,
    /// The terms of the name as they stand there, each with its word.
    pub name: Vec<(u32, String)>,
}

impl Outline {
    pub fn new(name: &str, document: &Document) -> Self {
        let mut counts = FxHashMap::<u32, (f32, bool)>::default();
        // Returns the id of each topical term, with the word that it stands for.
        let mut add = |text: &str, weight: f32, most: usize| {
            let mut found = Vec::new();
            each_term(text, |term, word| {
                if found.len() < most && is_topical(term) {
                    counts.entry(term_id(term)).or_insert((0.0, is_cjk(term))).0 += weight;
                    found.push((term_id(term), word.to_owned()));
                }
            });
            found
        };
        let name = add(name, NAME_WEIGHT, usize::MAX);
        // What it is not for is what its siblings are for.
        let offer = ParsedDescription::of(&document.description()).offer;
        let description =
            add(&format!("{offer} {}", document.list("tags").join(" ")), DESCRIPTION_WEIGHT, usize::MAX);
        let body = document.body();
        let mut room = BODY_TERMS;
        for line in body[..body.floor_char_boundary(BODY_BYTES)].lines() {
            room -= add(line, 1.0, room).len();
            if room == 0 {
                break;
            }
        }

        let weigh = |(id, (count, is_cjk)): (u32, (f32, bool))| {
            (id, count.ln_1p() * Background::of_id(id, is_cjk).rarity)
        };
        let mut weights: Vec<_> = counts.into_iter().map(weigh).collect();
        weights.sort_unstable_by_key(|(id, _)| *id);
        let mut heading: Vec<_> = name.iter().chain(&description).map(|(id, _)| *id).collect();
        heading.sort_unstable();
        heading.dedup();
        Self { weights, heading, name }
    }

    pub fn is_about(&self, term: u32) -> bool {
        self.heading.binary_search(&term).is_ok()
    }

    pub fn is_named_for(&self, term: u32) -> bool {
        self.name.iter().any(|(own, _)| *own == term)
    }
}
