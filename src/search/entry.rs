//! What the index holds about one skill.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::background::{Background, term_id};
use super::query::pair;
use super::text::{each_term, is_cjk, terms};
use crate::skill::{Document, ParsedDescription, Traits};

/// How many of its most frequent words stand for a body when likely duplicates are looked up.
const KEY_BODY_TERMS: usize = 25;

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    /// For each of `FIELDS`, terms joined by spaces.
    pub(super) fields: [String; 6],
    /// The length of its vector of terms, each weighted by its rarity.
    pub(super) magnitude: f32,
    /// Whatever the caller wants back with a hit.
    pub(super) payload: String,
}

impl Entry {
    /// `names` are all that the skill can be looked up by, its own name first.
    pub fn new(names: &[&str], document: &Document, payload: String) -> Self {
        let (name, description, traits) = (names[0], document.description(), Traits::from(document));
        let pitches = [Some(&description), traits.when_to_use.as_ref(), traits.purpose.as_ref()];
        let pitches: Vec<_> = pitches.into_iter().flatten().map(|text| ParsedDescription::of(text)).collect();
        let labels = traits.triggers.iter().chain(&traits.tags).chain(&traits.keywords).chain(&traits.domain);
        let head: Vec<&str> = [name].into_iter().chain(labels.map(String::as_str)).collect();
        let prose = pitches.iter().map(|pitch| &pitch.offer).chain(&traits.inputs).chain(&traits.outputs);
        let core = head.iter().copied().chain(prose.map(String::as_str));
        let against = pitches.iter().flat_map(|pitch| &pitch.exclusions).chain(&traits.exclusions);
        let mut body = String::new();
        let mut counts = FxHashMap::<(u32, bool), usize>::default();
        each_term(document.body(), |term, _| {
            body.extend([term, " "]);
            *counts.entry((term_id(term), is_cjk(term))).or_default() += 1;
        });
        let keys =
            key_terms(&format!("{name} {description}"), counts.iter().map(|((id, _), count)| (*id, *count)));
        let core: Vec<_> = core.flat_map(with_pairs_and_characters).collect();
        for term in core.iter().filter(|term| !term.contains('_')) {
            *counts.entry((term_id(term), is_cjk(term))).or_default() += 3;
        }
        let part = |((id, is_cjk), count)| (count as f32).ln_1p() * Background::of_id(id, is_cjk).rarity;
        let magnitude = counts.into_iter().map(|counted| part(counted).powi(2)).sum::<f32>().sqrt();
        let fields = [
            core,
            head.into_iter().flat_map(terms).collect(),
            vec![body],
            against.flat_map(|phrase| terms(phrase)).collect(),
            keys.into_iter().map(key_term).collect(),
            names.iter().map(|name| name_term(name)).collect(),
        ];
        Self { fields: fields.map(|terms: Vec<String>| terms.join(" ")), magnitude, payload }
    }

    pub(super) fn bytes(&self) -> usize {
        self.fields.iter().map(String::len).sum::<usize>() + self.payload.len()
    }
}

/// What a duplicate is likely to share: the terms of the name and description, and the body's commonest.
/// `body` has the id and the count of each term.
pub fn key_terms(heading: &str, body: impl IntoIterator<Item = (u32, usize)>) -> Vec<u32> {
    let mut commonest: Vec<_> = body.into_iter().map(|(id, count)| (std::cmp::Reverse(count), id)).collect();
    if commonest.len() > KEY_BODY_TERMS {
        commonest.select_nth_unstable(KEY_BODY_TERMS);
    }
    let mut keys: Vec<_> = commonest.into_iter().take(KEY_BODY_TERMS).map(|(_, id)| id).collect();
    each_term(heading, |term, _| keys.push(term_id(term)));
    keys.sort_unstable();
    keys.dedup();
    keys
}

pub(super) fn key_term(id: u32) -> String {
    format!("{id:x}")
}

pub(super) fn name_term(name: &str) -> String {
    format!("{:x}", crate::files::stable_hash(crate::skill::plain_name(name)))
}

/// A phrase that is matched whole counts for more, and Chinese has words of one character.
fn with_pairs_and_characters(text: &str) -> Vec<String> {
    let mut all = terms(text);
    let pairs: Vec<_> = all.windows(2).filter_map(|words| pair(&words[0], &words[1])).collect();
    all.extend(pairs);
    all.extend(text.chars().map(String::from).filter(|character| is_cjk(character)));
    all
}
