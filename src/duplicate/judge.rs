//! Weighing the signals, and putting the result in words that a person can check.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::differences::is_named_for;
use super::profile::{Profile, Word};
use super::signals::{Signal, Signals};
use super::weights;
use crate::words::{expected, rounded};

/// A weaker signal is not worth a sentence.
const WORTH_SAYING: f32 = 0.25;
/// Descriptions this alike in meaning are related even if they share no word. Siblings come as close,
/// so meaning alone never makes a duplicate.
const SAME_SUBJECT: f32 = 0.7;

/// Any of these, at this value, makes two skills siblings however alike their texts are.
const SIBLING_SIGNALS: [Signal; 3] = [Signal::Language, Signal::Product, Signal::Step];
const SIBLINGS_FROM: f32 = 0.5;
/// In log-odds: how far siblings stay below the cut-off for duplicates.
const SIBLING_MARGIN: f32 = 1.0;

/// A duplicate is certain if it passes the cut-off by this much, in log-odds,
const CERTAIN_MARGIN: f32 = 1.5;
/// or if this much of what one's description is about matters in the other.
const CERTAINLY_COVERED: f32 = 0.85;

/// How alike two skills are.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
#[non_exhaustive]
pub enum Level {
    /// They do the same job.
    Duplicate,
    /// They overlap, or are siblings.
    Related,
    /// Neither.
    Distinct,
}

#[derive(Debug, Clone, Serialize)]
pub struct Judgement {
    pub level: Level,
    /// From 0 to 1.
    pub score: f64,
    pub reasons: Vec<String>,
    pub signals: BTreeMap<Signal, f64>,
}

impl Judgement {
    /// Whether one text was made from the other with few changes.
    pub fn is_near_copy(&self) -> bool {
        self.signals.get(&Signal::Copied).is_some_and(|copied| *copied >= 0.5)
    }

    pub fn one_names_the_other(&self) -> bool {
        self.signals.get(&Signal::Mention).is_some_and(|mention| *mention > 0.0)
    }
}

pub fn judge(a: &Profile, b: &Profile) -> Judgement {
    Weighing::of(a, b).explained()
}

/// A judgement before it is put in words, which most are never worth.
pub struct Weighing<'a> {
    pub level: Level,
    pub odds: f32,
    /// Whether they are duplicates beyond doubt. Only such a pair blocks a draft.
    pub is_certain: bool,
    skills: [&'a Profile; 2],
    signals: Signals<'a>,
}

impl<'a> Weighing<'a> {
    pub fn of(a: &'a Profile, b: &'a Profile) -> Self {
        let signals = Signals::between(a, b);
        let model = match (a.is_brief || b.is_brief, a.vector.is_some() && b.vector.is_some()) {
            (false, false) => weights::FULL,
            (true, false) => weights::BRIEF,
            (false, true) => weights::FULL_WITH_MEANING,
            (true, true) => weights::BRIEF_WITH_MEANING,
        };
        let parts = || model.weights.iter().map(|(signal, weight)| weight * signals.value(*signal));
        let ceiling = if are_siblings(&signals) { model.duplicate_from - SIBLING_MARGIN } else { f32::MAX };
        let odds = (model.bias + parts().sum::<f32>()).min(ceiling);
        let in_favour = model.bias + parts().filter(|part| *part > 0.0).sum::<f32>();
        let level = if odds >= model.duplicate_from {
            Level::Duplicate
        } else if in_favour >= model.related_from || signals.value(Signal::Meaning) >= SAME_SUBJECT {
            Level::Related
        } else {
            Level::Distinct
        };
        let is_well_founded = odds >= model.duplicate_from + CERTAIN_MARGIN
            || signals.value(Signal::Covered) >= CERTAINLY_COVERED
            || a.name == b.name;
        Self {
            level,
            odds,
            is_certain: level == Level::Duplicate && is_well_founded,
            skills: [a, b],
            signals,
        }
    }

    /// From 0 to 1: how many of their rare words the whole texts share.
    pub fn likeness(&self) -> f32 {
        self.signals.rare_cosine
    }

    /// Whether their names give different languages, steps or products. A product that only a description names
    /// may be just a word that the other skill does without.
    pub fn are_named_as_siblings(&self) -> bool {
        let holds = |signal| self.signals.value(signal) >= SIBLINGS_FROM;
        let is_in_name = |(skill, product): (&Profile, Option<&Word>)| {
            product.is_some_and(|product| is_named_for(skill, product))
        };
        let are_named_for_products = self.skills.into_iter().zip(self.signals.products).all(is_in_name);
        holds(Signal::Language) || holds(Signal::Step) || holds(Signal::Product) && are_named_for_products
    }

    /// Whether they are siblings, or one was written with the other in mind.
    pub fn are_apart_on_purpose(&self) -> bool {
        are_siblings(&self.signals) || self.signals.value(Signal::Mention) > 0.0
    }

    pub fn explained(&self) -> Judgement {
        let is_worth_saying =
            |(signal, value): &&(Signal, f32)| *signal == Signal::Text || *value >= WORTH_SAYING;
        let values = &self.signals.values;
        Judgement {
            level: self.level,
            score: rounded(1.0 / (1.0 + (-self.odds).exp())),
            reasons: values
                .iter()
                .filter(is_worth_saying)
                .filter_map(|(signal, _)| self.reason(*signal))
                .collect(),
            signals: values.iter().map(|(signal, value)| (*signal, rounded(*value))).collect(),
        }
    }

    fn reason(&self, signal: Signal) -> Option<String> {
        let ([a, b], signals) = (self.skills, &self.signals);
        let percent = |share: f32| format!("{:.0}%", share * 100.0);
        Some(match signal {
            Signal::Text => format!("their wording is {} alike", percent(signals.cosine)),
            Signal::Heading => format!("both are about {}", self.shared_words()?),
            Signal::Copied => {
                format!("{} of the shorter one's phrases are in the other", percent(signals.shared_phrases))
            }
            Signal::Meaning => {
                format!("their descriptions are {} alike in meaning", percent(signals.value(signal)))
            }
            Signal::Translated => "one looks like a translation of the other".to_owned(),
            Signal::Contained if a.name == b.name => "they have the same name".to_owned(),
            Signal::Contained => "the words of one name are all in the other".to_owned(),
            Signal::Family if signals.value(Signal::Series) >= WORTH_SAYING => return None,
            Signal::Family | Signal::Series => "but they are named as members of one family".to_owned(),
            Signal::Language => "but they are for different programming languages".to_owned(),
            Signal::OwnOne if !are_siblings(signals) => {
                let own = self.skills.iter().zip(signals.own);
                let own = own
                    .filter_map(|(skill, word)| Some(format!("{} stresses \"{}\"", skill.name, word?.text)));
                format!("but only {}", own.collect::<Vec<_>>().join(", and only "))
            }
            Signal::Mention => {
                let (naming, named) = if a.names(b) { (a, b) } else { (b, a) };
                format!("but {} refers to {} by name", naming.name, named.name)
            }
            Signal::Author => "but both name the same author".to_owned(),
            Signal::Product if signals.value(signal) >= SIBLINGS_FROM => {
                let [ours, theirs] = signals.products;
                format!("but {} works on \"{}\", and {} on \"{}\"", a.name, ours?.text, b.name, theirs?.text)
            }
            Signal::Step => {
                let [ours, theirs] = signals.steps?;
                format!("but they are different steps, \"{ours}\" and \"{theirs}\"")
            }
            _ => return None,
        })
    }

    fn shared_words(&self) -> Option<String> {
        let [a, b] = self.skills;
        let mut shared: Vec<_> =
            a.heading.iter().filter(|word| b.heading.iter().any(|other| other.id == word.id)).collect();
        let weight = |id| a.centrality(id) * b.centrality(id);
        shared.sort_by(|one, other| weight(other.id).total_cmp(&weight(one.id)));
        let words: Vec<_> = shared.iter().take(5).map(|word| &*word.text).collect();
        (!words.is_empty()).then(|| words.join(", "))
    }
}

fn are_siblings(signals: &Signals) -> bool {
    SIBLING_SIGNALS.iter().any(|signal| signals.value(*signal) >= SIBLINGS_FROM)
}
