//! The evidence that a skill is the one for a task, and that the task needs a skill at all.

use rustc_hash::FxHashSet;

use super::passages::Passages;
use super::rank::{Matches, Place, Ranking};
use crate::error::Result;
use crate::search::{Background, Doc, Field, Index, is_cjk, ratio, terms};

/// The logarithm of about 150 skills.
const USUAL_LIBRARY: f32 = 5.0;
/// Added to the length of every skill's vector, so that a very short skill does not match by one word.
const LEAST_MAGNITUDE: f32 = 40.0;
/// In terms. Bodies shorter than this count as about equally long.
const SHORT_BODY: f32 = 100.0;
/// How many of the leading skills decide whether a word tells them apart.
const LEADERS: usize = 10;
/// In different words of a task: about two sentences.
const STRETCH: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Signal {
    /// Its first-stage score, as a share of the best.
    Words,
    /// How well it matches the task's words, weighted by rarity among skills at large.
    Rare,
    /// The same, weighted by how much each says about a subject.
    Subject,
    /// The same, with the task's first words counting most.
    Opening,
    /// The same, for the words that the other leading skills lack.
    Distinctive,
    /// How much of the subject is in its name, description and triggers.
    Description,
    /// How many of the task's words are.
    Described,
    /// How much of the task is in its body.
    Body,
    /// The share of the task's rare words that it has anywhere.
    Coverage,
    /// The cosine of the task and its whole text.
    Cosine,
    /// The words of its name that the task lacks.
    NameMissed,
    /// Words that are side by side in both the task and its description.
    Pairs,
    /// The same for its body.
    Phrases,
    /// How much of the task is in the best 40 words of its body.
    Passage,
    /// The same for 120 words.
    Section,
    /// How much of the subject is in the first 120 words of its body.
    Introduction,
    /// The length of its name, description and triggers, since a long one matches more by chance.
    DescriptionLength,
    /// The same for its body.
    BodyLength,
    /// How much of the match is by CJK characters, which also match by chance.
    Characters,
    /// How well it matches the words that are rarest in this library, as a share of the best.
    Focus,
    /// The same, as a share of the task.
    FocusCosine,
    /// Its score by plain BM25, as a share of the best.
    Plain,
    /// Like `Subject`, with every repeat of a word counting in full.
    Repeated,
    /// Like `Subject`, for the stretch of the task that it matches best.
    Stretch,
    /// How much of the subject is in its name and triggers.
    Named,
    /// The cosine of the task and its description as a model reads them.
    Meaning,
    /// The task's length. This and the rest are the same for every skill.
    TaskLength,
    /// How rare its words are.
    TaskRarity,
    /// How much they are words that skills are about.
    TaskTopicality,
    /// How much they are words that skills are named by.
    TaskNaming,
    /// Whether it has CJK characters.
    TaskCjk,
    /// The share of its subject that no skill here has.
    TaskUnknown,
    /// How far the library is above 150 skills. The larger it is, the likelier that one fits.
    LargeLibrary,
    /// How far it is below. The smaller it is, the less likely a match is by chance.
    SmallLibrary,
}

/// In the order of [`Signal`].
#[derive(Debug, Clone, Default)]
pub struct Signals(pub Vec<(Signal, f32)>);

/// A skill on the shortlist.
pub struct Shortlisted<'s> {
    pub doc: Doc,
    pub name: &'s str,
    pub meaning: f32,
}

/// A weight for each word of the task.
struct Weights {
    each: Vec<f32>,
    length: f32,
}

impl Signals {
    /// `skills` are in order of their first-stage scores.
    pub fn of_each(index: &Index, ranking: &Ranking, skills: &[Shortlisted]) -> Result<Vec<Self>> {
        let words: Vec<_> = ranking.words().collect();
        let matches: Vec<Vec<f32>> =
            skills.iter().map(|skill| words.iter().map(|word| word.strength(skill.doc)).collect()).collect();
        let rare = Weights::new(words.iter().map(|word| word.stress * word.background.rarity));
        let subject = Weights::new(words.iter().map(|word| word.stress * word.background.weight()));
        let opening =
            Weights::new(words.iter().zip(&subject.each).map(|(word, weight)| weight * word.earliness));
        let shared =
            |at: usize| matches.iter().take(LEADERS).map(|row| row[at]).sum::<f32>() / LEADERS as f32;
        let distinctive: Vec<_> = (0..words.len()).map(|at| (1.0 - shared(at)).powi(2)).collect();
        let docs: Vec<_> = skills.iter().map(|skill| skill.doc).collect();
        let passages = Passages::of_each(index, ranking, &rare.each, &docs)?;
        let (best, of_task) =
            (docs.first().map_or(0.0, |doc| ranking.score(*doc)), of_task(index, &words, &subject));
        let in_task: FxHashSet<_> = words.iter().map(|word| word.term.text.as_str()).collect();

        let focus = Weights::new(words.iter().map(|word| word.focus()));
        let best_focus = matches.iter().map(|row| focus.sum(|at| row[at])).fold(0.0, f32::max);
        let repeated = Weights::new(words.iter().map(|word| word.repeats() * word.background.weight()));
        let plain = |doc: Doc| words.iter().map(|word| word.plain_score(doc, index.len())).sum::<f32>();
        let best_plain = docs.iter().map(|doc| plain(*doc)).fold(0.0, f32::max);

        let one = |((skill, matches), passages): ((&Shortlisted, &Vec<f32>), Passages)| {
            let doc = skill.doc;
            let hits: Vec<_> = words.iter().map(|word| (word.core.get(doc), word.body.get(doc))).collect();
            let in_core = |at: usize| hits[at].0.map_or(0.0, |hit| hit.saturated(Field::Core));
            let in_body = |at: usize| hits[at].1.map_or(0.0, |hit| hit.saturated(Field::Body));
            let count = |at: usize| {
                hits[at].0.map_or(0.0, |hit| 3.0 * hit.count) + hits[at].1.map_or(0.0, |hit| hit.count)
            };
            let described = words
                .iter()
                .zip(&hits)
                .filter(|(_, found)| found.0.is_some())
                .map(|(word, _)| word.stress.min(1.0));
            let missed = terms(skill.name).into_iter().filter(|term| !in_task.contains(term.as_str()));
            let pairs =
                ranking.terms.iter().filter(|pair| !pair.term.is_word() && pair.core.get(doc).is_some());
            let own = [
                (Signal::Words, ratio(ranking.score(doc), best)),
                (Signal::Rare, rare.cosine(|at| matches[at])),
                (Signal::Subject, subject.cosine(|at| matches[at])),
                (Signal::Opening, opening.cosine(|at| matches[at])),
                (Signal::Distinctive, subject.cosine(|at| matches[at] * distinctive[at])),
                (Signal::Description, subject.sum(in_core).ln_1p()),
                (Signal::Described, described.sum::<f32>().ln_1p()),
                (Signal::Body, rare.cosine(in_body)),
                (Signal::Coverage, ratio(rare.sum(|at| count(at).min(1.0)), rare.sum(|_| 1.0) + 3.0)),
                (
                    Signal::Cosine,
                    ratio(
                        rare.cosine(|at| count(at).ln_1p() * words[at].background.rarity),
                        index.magnitude(doc).hypot(LEAST_MAGNITUDE),
                    )
                    .sqrt(),
                ),
                (Signal::NameMissed, missed.map(|term| Background::of(&term).weight()).sum::<f32>().ln_1p()),
                (Signal::Pairs, (pairs.count() as f32).ln_1p()),
                (Signal::Phrases, passages.phrases.ln_1p()),
                (Signal::Passage, ratio(passages.short, rare.length)),
                (Signal::Section, ratio(passages.long, rare.length)),
                (Signal::Introduction, subject.cosine(|at| passages.introduced.contains(&at).into())),
                (Signal::DescriptionLength, index.length(Field::Core, doc).ln_1p()),
                (Signal::BodyLength, (index.length(Field::Body, doc) + SHORT_BODY).ln()),
                (
                    Signal::Characters,
                    subject.cosine(|at| if is_cjk(&words[at].term.text) { matches[at] } else { 0.0 }),
                ),
                (Signal::Focus, ratio(focus.sum(|at| matches[at]), best_focus)),
                (Signal::FocusCosine, focus.cosine(|at| matches[at])),
                (Signal::Plain, ratio(plain(doc), best_plain)),
                (Signal::Repeated, repeated.cosine(|at| matches[at])),
                (Signal::Stretch, subject.best_stretch(matches)),
                (Signal::Named, subject.cosine(|at| f32::from(words[at].place(doc) == Place::Head))),
                (Signal::Meaning, skill.meaning),
            ];
            Self(own.into_iter().chain(of_task).collect())
        };
        Ok(skills.iter().zip(&matches).zip(passages).map(one).collect())
    }

    pub fn value(&self, signal: Signal) -> f32 {
        self.0.get(signal as usize).map_or(0.0, |(_, value)| *value)
    }
}

fn of_task(index: &Index, words: &[&Matches], subject: &Weights) -> [(Signal, f32); 8] {
    let stress = Weights::new(words.iter().map(|word| word.stress));
    let mean = |value: fn(Background) -> f32| {
        ratio(stress.sum(|at| value(words[at].background)), stress.sum(|_| 1.0))
    };
    let typed: f32 = words.iter().filter(|word| word.term.is_typed()).map(|word| word.stress.min(1.0)).sum();
    let naming = stress.sum(|at| words[at].background.naming.powi(2) * words[at].background.rarity);
    let size = (index.len() as f32).ln_1p() - USUAL_LIBRARY;
    let unknown = subject.sum(|at| f32::from(words[at].core.len() + words[at].body.len() == 0));
    [
        (Signal::TaskLength, typed.ln_1p()),
        (Signal::TaskRarity, mean(|background| background.rarity)),
        (Signal::TaskTopicality, mean(|background| background.topicality)),
        (Signal::TaskNaming, (10.0 * naming).ln_1p()),
        (Signal::TaskCjk, f32::from(words.iter().any(|word| is_cjk(&word.term.text)))),
        (Signal::TaskUnknown, ratio(unknown, subject.sum(|_| 1.0))),
        (Signal::LargeLibrary, size.max(0.0)),
        (Signal::SmallLibrary, (-size).max(0.0)),
    ]
}

impl Weights {
    fn new(each: impl Iterator<Item = f32>) -> Self {
        let each: Vec<_> = each.collect();
        Self { length: each.iter().map(|weight| weight * weight).sum::<f32>().sqrt(), each }
    }

    fn sum(&self, value: impl Fn(usize) -> f32) -> f32 {
        self.each.iter().enumerate().map(|(at, weight)| weight * value(at)).sum()
    }

    fn best_stretch(&self, values: &[f32]) -> f32 {
        let parts: Vec<f32> = self.each.iter().zip(values).map(|(weight, value)| weight * value).collect();
        let sums = parts.windows(parts.len().clamp(1, STRETCH)).map(|stretch| stretch.iter().sum());
        ratio(sums.fold(0.0, f32::max), self.length)
    }

    fn cosine(&self, value: impl Fn(usize) -> f32) -> f32 {
        ratio(self.sum(value), self.length)
    }
}
