//! Which skills of one library are on one subject, and what to call them together.

use std::collections::HashSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::cluster::{Item, clusters};
use super::outline::Outline;
use crate::search::is_cjk;

const FEWEST_MEMBERS: usize = 3;
/// More would not fit in one description.
const MOST_MEMBERS: usize = 8;
const LEAST_LIKENESS: f32 = 0.12;
/// In a smaller library every term would look common.
const FEWEST_SKILLS: usize = 30;
const MOST_WORDS_IN_NAME: usize = 4;

pub struct Candidate<'o> {
    pub outline: &'o Outline,
    /// How many skills it stands for: an umbrella stands for all of its parts.
    pub size: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Subject {
    /// Positions among the candidates, in order.
    pub members: Vec<usize>,
    /// The word that all of them are about.
    pub word: String,
    /// Names for their umbrella, the best first.
    pub names: Vec<String>,
}

pub fn subjects(candidates: &[Candidate]) -> Vec<Subject> {
    let in_text = Rarity::of(candidates, |outline| outline.weights.iter().map(|(term, _)| *term).collect());
    let in_heading = Rarity::of(candidates, |outline| outline.heading.clone());
    let item = |candidate: &Candidate| {
        let mut vector = candidate.outline.weights.clone();
        vector.iter_mut().for_each(|(term, weight)| *weight *= in_text.of_term(*term));
        let length = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        vector.iter_mut().for_each(|(_, weight)| *weight /= length.max(f32::MIN_POSITIVE));
        Item { vector, size: candidate.size }
    };
    let mut subjects = Vec::new();
    for mut members in clusters(candidates.iter().map(item).collect(), LEAST_LIKENESS, MOST_MEMBERS) {
        members.sort_unstable();
        let outlines = |members: &[usize]| Vec::from_iter(members.iter().map(|at| candidates[*at].outline));
        let words = name_words(&outlines(&members), &in_heading);
        // Skills can be alike in their wording and have no subject in common.
        let Some(subject) = words.into_iter().find(|word| word.in_headings >= FEWEST_MEMBERS) else {
            continue;
        };
        members.retain(|member| candidates[*member].outline.is_about(subject.term));
        let names = names(&outlines(&members), &subject, &in_heading);
        subjects.push(Subject { members, word: subject.text.to_owned(), names });
    }
    subjects.sort_by_key(|subject| subject.members[0]);
    subjects
}

/// How few of the library's skills have a term. One that all have, such as its project's name, joins none.
struct Rarity {
    holders: FxHashMap<u32, u32>,
    skills: f32,
}

impl Rarity {
    fn of(candidates: &[Candidate], terms: impl Fn(&Outline) -> Vec<u32>) -> Self {
        let mut holders = FxHashMap::default();
        for term in candidates.iter().flat_map(|candidate| terms(candidate.outline)) {
            *holders.entry(term).or_default() += 1;
        }
        Self { holders, skills: candidates.len().max(FEWEST_SKILLS) as f32 }
    }

    fn of_term(&self, term: u32) -> f32 {
        (self.skills / self.holders[&term] as f32).ln_1p()
    }
}

/// A word of some member's name, and how many of the members have it.
#[derive(Clone, Copy)]
struct Word<'o> {
    term: u32,
    text: &'o str,
    in_names: usize,
    in_headings: usize,
}

/// Those that say most about the members together come first.
fn name_words<'o>(members: &[&'o Outline], rarity: &Rarity) -> Vec<Word<'o>> {
    let mut seen = HashSet::new();
    let mut words = Vec::new();
    for (term, text) in members.iter().flat_map(|member| &member.name) {
        if seen.insert(term) {
            let in_names = members.iter().filter(|member| member.is_named_for(*term)).count();
            let in_headings = members.iter().filter(|member| member.is_about(*term)).count();
            words.push(Word { term: *term, text, in_names, in_headings });
        }
    }
    let merit = |word: &Word| (word.in_names + word.in_headings) as f32 * rarity.of_term(word.term).sqrt();
    words.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    words
}

/// The subject with the words that most members share, and then with one more word each time.
fn names(members: &[&Outline], subject: &Word, rarity: &Rarity) -> Vec<String> {
    let is_shared = |word: &Word| {
        let is_in_most_names = 2 * word.in_names > members.len();
        is_in_most_names && word.in_headings == members.len() || 4 * word.in_names >= 3 * members.len()
    };
    let mut others = name_words(members, rarity);
    others.retain(|word| word.term != subject.term);
    others.sort_by_key(|word| !is_shared(word));
    let mut shared = others.iter().take_while(|word| is_shared(word)).count();
    // One word is vague unless all are named for it.
    if subject.in_names < members.len()
        && others.first().is_some_and(|word| word.in_names > 1 && 2 * word.in_headings > members.len())
    {
        shared = shared.max(1);
    }
    let name = |count: usize| written(members, [&[*subject], &others[..count]].concat());
    (shared.min(MOST_WORDS_IN_NAME - 1)..=others.len().min(MOST_WORDS_IN_NAME)).map(name).collect()
}

/// The words in the order that they have in the name which has most of them.
fn written(members: &[&Outline], mut words: Vec<Word>) -> String {
    let has = |member: &&&Outline| words.iter().filter(|word| member.is_named_for(word.term)).count();
    let model = members.iter().max_by_key(has).map_or(&[][..], |member| &member.name);
    words.sort_by_key(|word| model.iter().position(|(term, _)| *term == word.term).unwrap_or(usize::MAX));
    let mut name = String::new();
    for Word { text, .. } in words {
        let first = text.ceil_char_boundary(1);
        // Chinese terms are pairs of characters that overlap.
        if is_cjk(text) && name.ends_with(&text[..first]) {
            name += &text[first..];
        } else {
            name += "-";
            name += &text.replace("++", "pp").replace('#', "sharp");
        }
    }
    name.trim_start_matches('-').to_owned()
}
