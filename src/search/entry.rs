//! What the index holds about one skill.

use std::collections::HashMap;

use serde::Serialize;

use super::query::pair;
use super::text::{each_term, is_cjk, terms};
use crate::skill::{Document, ParsedDescription, Traits};

/// How many of its most frequent words stand for a body when likely duplicates are looked up.
const KEY_BODY_TERMS: usize = 25;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Field {
    /// All that the frontmatter says the skill is for.
    Core,
    /// The part of that which names it: name, triggers, tags and keywords.
    Head,
    Body,
    /// What it says it is not for.
    #[serde(rename = "exclusions")]
    #[strum(serialize = "exclusions")]
    Against,
    /// See [`key_terms`].
    Keys,
    /// Whole names, as hashes.
    Names,
}

pub(super) const FIELDS: [Field; 6] =
    [Field::Core, Field::Head, Field::Body, Field::Against, Field::Keys, Field::Names];

#[derive(Clone)]
pub struct Entry {
    /// For each of `FIELDS`, terms joined by spaces.
    pub(super) fields: [String; 6],
    /// Whatever the caller wants back with a hit.
    pub(super) card: Vec<u8>,
}

impl Entry {
    /// `names` are all that the skill can be looked up by, its own name first.
    pub fn new(names: &[&str], document: &Document, card: Vec<u8>) -> Self {
        let (name, description, traits) = (names[0], document.description(), Traits::from(document));
        let pitches = [Some(&description), traits.when_to_use.as_ref(), traits.purpose.as_ref()];
        let pitches: Vec<_> = pitches.into_iter().flatten().map(|text| ParsedDescription::of(text)).collect();
        let labels = traits.triggers.iter().chain(&traits.tags).chain(&traits.keywords).chain(&traits.domain);
        let head: Vec<&str> = [name].into_iter().chain(labels.map(String::as_str)).collect();
        let prose = pitches.iter().map(|pitch| &pitch.offer).chain(&traits.inputs).chain(&traits.outputs);
        let core = head.iter().copied().chain(prose.map(String::as_str));
        let against = pitches.iter().flat_map(|pitch| &pitch.exclusions).chain(&traits.exclusions);
        let mut body = String::new();
        each_term(document.body(), |term, _| body.extend([term, " "]));
        let keys = key_terms(&format!("{name} {description}"), body.split_terminator(' '));
        let fields = [
            core.flat_map(with_pairs_and_characters).collect(),
            head.into_iter().flat_map(terms).collect(),
            vec![body],
            against.flat_map(|phrase| terms(phrase)).collect(),
            keys,
            names.iter().map(|name| name_term(name)).collect(),
        ];
        Self { fields: fields.map(|terms: Vec<String>| terms.join(" ")), card }
    }
}

/// What a duplicate is likely to share: the terms of the name and description, and the body's commonest.
pub fn key_terms<'a>(heading: &str, body: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut counts: HashMap<&str, usize, fnv::FnvBuildHasher> = HashMap::default();
    body.for_each(|term| *counts.entry(term).or_default() += 1);
    let mut commonest: Vec<_> =
        counts.into_iter().map(|(term, count)| (std::cmp::Reverse(count), term)).collect();
    commonest.sort_unstable();
    let mut keys = terms(heading);
    keys.extend(commonest.into_iter().take(KEY_BODY_TERMS).map(|(_, term)| term.to_owned()));
    keys.sort();
    keys.dedup();
    keys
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
