//! The evidence for and against two skills being the same. Each signal runs from 0 to 1.

use std::cmp::Ordering;

use serde::Serialize;

use super::profile::{Profile, Term, Word};
use crate::search::{is_cjk, meaning};

/// Each entry is one language, in its spellings.
const LANGUAGES: [&[&str]; 15] = [
    &["python", "py"],
    &["typescript", "ts", "javascript", "js"],
    &["dotnet", "csharp", "c#"],
    &["golang", "go"],
    &["cpp", "c++"],
    &["java"],
    &["rust"],
    &["ruby"],
    &["php"],
    &["swift"],
    &["kotlin"],
    &["perl"],
    &["scala"],
    &["dart"],
    &["elixir"],
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Signal {
    /// The cosine of the whole texts.
    Text,
    /// The cosine of the names and descriptions.
    Heading,
    /// How much of what one's description is about matters in the other.
    Covered,
    /// Most phrases of one are in the other, and not because both came from one template.
    Copied,
    /// The same name, in another script.
    Translated,
    /// The words of one name are all in the other.
    Contained,
    /// The names begin alike and end differently, and neither description covers the other.
    Family,
    /// The names give different programming languages.
    Language,
    /// Each name has a word that is central to its skill and rare in the other.
    OwnBoth,
    /// One name has.
    OwnOne,
    /// One names the other, so its author knew of it.
    Mention,
    /// Both name one author, who would have known of the other.
    Author,
    /// The cosine of the names and descriptions as a model reads them.
    Meaning,
}

pub struct Signals<'a> {
    pub values: [(Signal, f32); 13],
    pub cosine: f32,
    /// The part of the shorter skill's phrases that the other has.
    pub shared_phrases: f32,
    /// For each skill, the word that is most its own.
    pub own: [Option<&'a Word>; 2],
}

impl<'a> Signals<'a> {
    pub fn between(a: &'a Profile, b: &'a Profile) -> Self {
        let same_script = a.is_cjk == b.is_cjk;
        // Across scripts only the Latin words, such as commands and product names, can be compared.
        let comparable = |term: &Term| same_script || !term.is_cjk;
        let cosine = cosine(a, b, comparable);
        let shared = common(&a.phrases, &b.phrases, |phrase| *phrase).count();
        let shared_phrases = shared as f32 / a.phrases.len().min(b.phrases.len()).max(10) as f32;
        let templated = shared_phrases.sqrt();
        let own = [own_word(a, b, templated), own_word(b, a, templated)];
        let [own_a, own_b] = own.map(|own| own.map_or(0.0, |(_, strength)| strength));
        let contained = contains_name(a, b) || contains_name(b, a);
        let flag = |holds: bool| f32::from(u8::from(holds));
        let covered = covered(a, b, comparable).max(covered(b, a, comparable));
        let copied = (templated - 0.6).max(0.0) / 0.4 * (1.0 - own_a.min(own_b));
        let values = [
            (Signal::Text, (20.0 * cosine).ln_1p() / 21_f32.ln()),
            (Signal::Heading, heading_cosine(a, b).sqrt()),
            (Signal::Covered, covered),
            (Signal::Copied, copied),
            (Signal::Translated, flag(a.name == b.name && !same_script)),
            (Signal::Contained, flag(contained)),
            (Signal::Family, flag(!contained && a.is_family_of(b)) * (1.0 - covered)),
            (Signal::Language, flag(language(a).zip(language(b)).is_some_and(|(a, b)| a != b))),
            (Signal::OwnBoth, own_a.min(own_b)),
            (Signal::OwnOne, own_a.max(own_b)),
            (Signal::Mention, (flag(a.names(b)) + flag(b.names(a))) / 2.0),
            (
                Signal::Author,
                flag(a.author.is_some() && a.author == b.author && a.name != b.name) * (1.0 - copied),
            ),
            (
                Signal::Meaning,
                a.vector.as_ref().zip(b.vector.as_ref()).map_or(0.0, |(a, b)| meaning::cosine(a, b).max(0.0)),
            ),
        ];
        Self { values, cosine, shared_phrases, own: own.map(|own| Some(own?.0)) }
    }

    pub fn value(&self, signal: Signal) -> f32 {
        self.values[signal as usize].1
    }
}

impl Profile {
    pub fn is_family_of(&self, other: &Self) -> bool {
        !self.name.is_empty() && self.name.split('-').next() == other.name.split('-').next()
    }
}

fn cosine(a: &Profile, b: &Profile, comparable: impl Fn(&Term) -> bool + Copy) -> f32 {
    let shared = common(&a.terms, &b.terms, |term| term.id).filter(|(term, _)| comparable(term));
    let square = |it: &Profile| {
        it.terms.iter().filter(|term| comparable(term)).map(|term| term.value.powi(2)).sum::<f32>()
    };
    ratio(shared.map(|(a, b)| a.value * b.value).sum(), (square(a) * square(b)).sqrt())
}

fn heading_cosine(a: &Profile, b: &Profile) -> f32 {
    let comparable = |word: &&Word| a.is_cjk == b.is_cjk || !is_cjk(&word.text);
    let in_b = |word: &Word| b.heading.iter().find(|other| other.id == word.id).map_or(0.0, |it| it.count);
    let shared = a.heading.iter().filter(comparable).map(|word| (word.count * in_b(word)).sqrt());
    let square = |it: &Profile| it.heading.iter().filter(comparable).map(|word| word.count).sum::<f32>();
    ratio(shared.sum(), (square(a) * square(b)).sqrt())
}

fn covered(skill: &Profile, by: &Profile, comparable: impl Fn(&Term) -> bool) -> f32 {
    let terms = skill.heading.iter().map(|word| skill.term(word.id)).filter(comparable);
    let (part, whole) = terms.fold((0.0, 0.0), |(part, whole), term| {
        let weight = term.value.powi(2);
        (part + weight * (1.0 - lacks(skill, by, term.id)), whole + weight)
    });
    ratio(part, whole)
}

/// How much less central a word of `skill` is to `other`.
fn lacks(skill: &Profile, other: &Profile, word: u32) -> f32 {
    let own = skill.centrality(word);
    ratio(own - other.centrality(word), own).max(0.0).powi(2)
}

/// A word used once proves little, unless all else came from a template.
fn own_word<'a>(skill: &'a Profile, other: &Profile, templated: f32) -> Option<(&'a Word, f32)> {
    let unshared = skill.name_words.iter().filter(|word| other.name_words.iter().all(|it| it.id != word.id));
    let in_name = unshared.map(|word| {
        let uses = f32::from(skill.term(word.id).uses);
        (word, (uses / (uses + 8.0)).max(templated) * lacks(skill, other, word.id))
    });
    // Chinese skills have Latin names, so what sets one apart shows in its description.
    let in_description = skill.heading.iter().filter(|word| {
        let term = skill.term(word.id);
        let is_comparable = skill.is_cjk == other.is_cjk && skill.name != other.name;
        is_comparable && term.is_cjk && term.uses >= 2 && other.term(word.id).uses == 0
    });
    let candidates = in_description.take(1).map(|word| (word, templated)).chain(in_name);
    candidates.filter(|(_, strength)| *strength > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))
}

fn contains_name(outer: &Profile, inner: &Profile) -> bool {
    let is_in_outer = |word: &Word| outer.name_words.iter().any(|other| other.id == word.id);
    match inner.name_words[..] {
        [] => !inner.name.is_empty() && inner.name == outer.name,
        _ => inner.name_words.iter().all(is_in_outer),
    }
}

fn language(skill: &Profile) -> Option<usize> {
    LANGUAGES.iter().position(|spellings| skill.name.split('-').any(|word| spellings.contains(&word)))
}

fn ratio(part: f32, whole: f32) -> f32 {
    if part > 0.0 && whole > 0.0 { part / whole } else { 0.0 }
}

/// The items that two sorted lists both have.
fn common<'l, T>(
    mut a: &'l [T],
    mut b: &'l [T],
    id: impl Fn(&T) -> u32,
) -> impl Iterator<Item = (&'l T, &'l T)> {
    std::iter::from_fn(move || {
        loop {
            let (left, right) = (a.first()?, b.first()?);
            let order = id(left).cmp(&id(right));
            (a, b) = (&a[usize::from(order.is_le())..], &b[usize::from(order.is_ge())..]);
            if order == Ordering::Equal {
                return Some((left, right));
            }
        }
    })
}
