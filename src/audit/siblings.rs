//! What a skill can truthfully be said not to be for: the product or language that a sibling is named after.

use std::collections::HashSet;

use crate::catalog::CatalogHit;
use crate::search::{fold, is_cjk, terms};
use crate::skill::{Document, ParsedDescription, plain_name};

/// In a larger family, naming a few members would be arbitrary.
const LARGEST_FAMILY: usize = 5;
/// The share of their words that two descriptions have in common when they offer the same for two subjects.
const PARALLEL: f32 = 0.3;

/// Each sibling's subject, such as `Python`, and its name. This skill never mentions that subject, and has
/// one of its own, so it is not the general case.
pub fn subjects<'r>(name: &str, document: &Document, rivals: &[CatalogHit<'r>]) -> Vec<(String, &'r str)> {
    let description = document.description();
    let family: Vec<_> =
        rivals.iter().filter(|rival| are_parallel(&description, &rival.indexed.description)).collect();
    let siblings: Vec<_> = family.iter().copied().filter(|rival| are_siblings(name, rival.name())).collect();
    if siblings.is_empty() || family.len() > LARGEST_FAMILY {
        return Vec::new();
    }
    let own_text = fold(&format!("{name} {}", document.text()));
    let of_sibling = |sibling: &CatalogHit<'r>| {
        let theirs = &sibling.indexed.description;
        subject(name, &description, &fold(&format!("{} {theirs}", sibling.name())))?;
        Some((subject(sibling.name(), theirs, &own_text)?, sibling.name()))
    };
    let mut found: Vec<_> = siblings.into_iter().filter_map(of_sibling).collect();
    found.sort();
    found.dedup_by(|a, b| a.0 == b.0);
    found
}

fn are_parallel(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| terms(text).into_iter().collect::<HashSet<_>>());
    a.intersection(&b).count() as f32 >= PARALLEL * a.union(&b).count() as f32
}

/// Their names share at least half of their words.
fn are_siblings(a: &str, b: &str) -> bool {
    let names = [a, b].map(plain_name);
    let [a, b] = [&names[0], &names[1]].map(|name| name.split('-').collect::<Vec<_>>());
    a != b && a.iter().filter(|word| b.contains(word)).count() * 2 >= a.len().max(b.len())
}

/// A proper name that is in both a skill's name and its description, and that `other` lacks.
fn subject(name: &str, description: &str, other: &str) -> Option<String> {
    let (name, offer) = (plain_name(name), ParsedDescription::of(description).offer);
    let is_break =
        |c: char| c.is_whitespace() || "，。、；：（）/".contains(c) || is_cjk(c.encode_utf8(&mut [0; 4]));
    let mut words: Vec<_> = offer.split(is_break).filter(|word| !word.is_empty()).collect();
    // Any word is capitalised at the start of an English sentence.
    let is_english = !offer.char_indices().any(|(at, _)| is_cjk(&offer[at..]));
    words.truncate(words.iter().position(|word| word.ends_with('.')).map_or(usize::MAX, |last| last + 1));
    let skipped =
        words.first().is_some_and(|first| is_english && !first.chars().skip(1).any(char::is_uppercase));
    words.dedup();
    let words: Vec<_> = words[usize::from(skipped)..]
        .iter()
        .map(|word| word.trim_matches(['.', ',', ':', ';', '(', ')']))
        .collect();
    let is_named = |word: &str| {
        let folded = fold(word);
        word.starts_with(char::is_uppercase)
            && name.split('-').any(|part| part.len() > 1 && folded.starts_with(part))
    };
    let mut phrases = words.split(|word| !is_named(word));
    phrases
        .find(|phrase| phrase.iter().any(|word| !other.contains(&fold(word))))
        .map(|phrase| phrase.join(" "))
}
