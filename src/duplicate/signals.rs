//! The evidence for and against two skills being the same. Each signal runs from 0 to 1.

use std::cmp::Ordering;

use serde::Serialize;

use super::differences::{
    Own, different_steps, lacks, own_described_word, own_product, own_rare_word, own_word, unshared,
};
use super::profile::{Profile, Term, Word};
use crate::search::{is_cjk, meaning, ratio};

/// In terms. A tenth of this is as short as counts.
const LONG_BODY: f32 = 400.0;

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
    /// The cosine of the whole texts, with the words that are rare among skills at large counting most.
    RareText,
    /// One is much longer, which lowers the cosines without making them any less the same.
    Length,
    /// A name has a rare word that is central to its skill and not to the other.
    OwnRare,
    /// A name has a word that its description repeats, and the other's description lacks.
    OwnDescribed,
    /// Both names are long and begin with the same word, and neither skill is a copy.
    Series,
    /// Each works on a product, language, platform or place that the other does not.
    Product,
    /// They are named for one subject, and each for an action that the other does not take.
    Step,
    /// Both are short, as agents write them, and so share few words by chance.
    Short,
    /// The description of one names the other.
    Contrasted,
}

pub struct Signals<'a> {
    /// In the order of [`Signal`].
    pub values: [(Signal, f32); 22],
    pub cosine: f32,
    /// With the words that are rare among skills at large counting most.
    pub rare_cosine: f32,
    /// The part of the shorter skill's phrases that the other has.
    pub shared_phrases: f32,
    /// For each skill, the word that is most its own, and its own product and step.
    pub own: [Option<&'a Word>; 2],
    pub products: [Option<&'a Word>; 2],
    pub steps: Option<[&'a str; 2]>,
}

impl<'a> Signals<'a> {
    pub fn between(a: &'a Profile, b: &'a Profile) -> Self {
        let (same_script, same_name) = (a.is_cjk == b.is_cjk, a.name == b.name);
        // Across scripts only the Latin words, such as commands and product names, can be compared.
        let comparable = |term: &Term| same_script || !term.is_cjk;
        let [cosine, rare_cosine] = cosines(a, b, same_script);
        let shared = common(&a.phrases, &b.phrases, |phrase| *phrase).count();
        let shared_phrases = shared as f32 / a.phrases.len().min(b.phrases.len()).max(10) as f32;
        let templated = shared_phrases.sqrt();
        let own = [own_word(a, b, templated), own_word(b, a, templated)];
        let products = [own_product(a, b), own_product(b, a)];
        let steps = different_steps(a, b);
        let contained = contains_name(a, b) || contains_name(b, a);
        let covered = covered(a, b, comparable).max(covered(b, a, comparable));
        let copy = ((templated - 0.6) / 0.4).max(0.0);
        let copied = copy * (1.0 - weaker(own));
        let is_series =
            !same_name && a.is_family_of(b) && [a, b].iter().all(|skill| skill.name.split('-').count() > 2);
        let meaning =
            a.vector.as_ref().zip(b.vector.as_ref()).map_or(0.0, |(a, b)| meaning::cosine(a, b).max(0.0));
        let flag = |holds: bool| f32::from(holds);
        let values = [
            (Signal::Text, spread(cosine)),
            (Signal::Heading, heading_cosine(a, b).sqrt()),
            (Signal::Covered, covered),
            (Signal::Copied, copied),
            (Signal::Translated, flag(same_name && !same_script)),
            (Signal::Contained, flag(contained)),
            (Signal::Family, flag(!contained && a.is_family_of(b)) * (1.0 - covered)),
            (Signal::Language, flag(language(a).zip(language(b)).is_some_and(|(a, b)| a != b))),
            (Signal::OwnBoth, weaker(own)),
            (Signal::OwnOne, stronger(own)),
            (Signal::Mention, (flag(a.names(b)) + flag(b.names(a))) / 2.0),
            (Signal::Author, flag(a.author.is_some() && a.author == b.author && !same_name) * (1.0 - copied)),
            (Signal::Meaning, meaning),
            (Signal::RareText, spread(rare_cosine)),
            (Signal::Length, (((a.length + 30.0) / (b.length + 30.0)).ln().abs() / 3.0).min(1.0)),
            (Signal::OwnRare, stronger([own_rare_word(a, b), own_rare_word(b, a)])),
            (Signal::OwnDescribed, stronger([own_described_word(a, b), own_described_word(b, a)])),
            (Signal::Series, flag(is_series) * (1.0 - copy)),
            (Signal::Product, flag(!same_name) * weaker(products)),
            (Signal::Step, flag(steps.is_some())),
            (Signal::Short, (LONG_BODY / a.length.max(b.length).max(1.0)).log10().clamp(0.0, 1.0)),
            (Signal::Contrasted, flag(a.names_in_description(b) || b.names_in_description(a))),
        ];
        let [own, products] = [own, products].map(|two| two.map(|own| Some(own?.0)));
        Self { values, cosine, rare_cosine, shared_phrases, own, products, steps }
    }

    pub fn value(&self, signal: Signal) -> f32 {
        self.values[signal as usize].1
    }
}

fn strength(own: Own) -> f32 {
    own.map_or(0.0, |(_, strength)| strength)
}

fn weaker([a, b]: [Own; 2]) -> f32 {
    strength(a).min(strength(b))
}

fn stronger([a, b]: [Own; 2]) -> f32 {
    strength(a).max(strength(b))
}

/// Of the terms as they are, and weighted by their rarity.
fn cosines(a: &Profile, b: &Profile, with_cjk: bool) -> [f32; 2] {
    let shared = common(&a.terms, &b.terms, |term| term.id).filter(|(term, _)| with_cjk || !term.is_cjk);
    let dot =
        shared.map(|(a, b)| a.products(b)).fold([0.0; 2], |sum, part| [sum[0] + part[0], sum[1] + part[1]]);
    let square =
        |skill: &Profile, at: usize| skill.squares[0][at] + f32::from(with_cjk) * skill.squares[1][at];
    [0, 1].map(|at| ratio(dot[at], (square(a, at) * square(b, at)).sqrt()))
}

/// Low cosines differ more than high ones.
fn spread(cosine: f32) -> f32 {
    (20.0 * cosine).ln_1p() / 21_f32.ln()
}

fn heading_cosine(a: &Profile, b: &Profile) -> f32 {
    let comparable = |word: &&Word| a.is_cjk == b.is_cjk || !is_cjk(&word.text);
    let in_b =
        |word: &Word| b.heading.iter().find(|other| other.id == word.id).map_or(0.0, |other| other.count);
    let shared = a.heading.iter().filter(comparable).map(|word| (word.count * in_b(word)).sqrt());
    let square =
        |skill: &Profile| skill.heading.iter().filter(comparable).map(|word| word.count).sum::<f32>();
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

fn contains_name(outer: &Profile, inner: &Profile) -> bool {
    match inner.name_words[..] {
        [] => !inner.name.is_empty() && inner.name == outer.name,
        _ => unshared(inner, outer).next().is_none(),
    }
}

fn language(skill: &Profile) -> Option<usize> {
    LANGUAGES.iter().position(|spellings| skill.name.split('-').any(|word| spellings.contains(&word)))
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
