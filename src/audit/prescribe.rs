//! Drafting a better description. Every claim in a draft is the author's own, or a rival's about itself.

use std::collections::HashSet;

use serde::Serialize;

use super::excerpts::Excerpts;
use super::wording::{names_an_occasion, rules_out, vague_in};
use crate::duplicate::{Level, Profile, is_topical, judge};
use crate::search::{fold, is_cjk, terms};
use crate::skill::{Document, Pitch, Traits};
use crate::workspace::Listed;

/// The specification's limit.
const LONGEST: usize = 1024;
/// A description shorter than this has room for a sentence of the body.
const TERSE: usize = 80;
const MOST_ITEMS: usize = 3;

#[derive(Debug, Clone, Serialize)]
pub struct Prescription {
    /// `None` if the skill's text has nothing to add.
    pub description: Option<String>,
    /// What only the author can supply.
    pub author_must_add: Vec<String>,
}

/// The words that join a draft's parts.
struct Language {
    occasions: &'static str,
    triggers: &'static str,
    exclusions: &'static str,
    instead: [&'static str; 2],
    /// Ends no clause, so that all of an exclusion reads as one.
    comma: &'static str,
    stop: &'static str,
    space: &'static str,
}

const ENGLISH: Language = Language {
    occasions: "When to use: ",
    triggers: "Triggers: ",
    exclusions: "Not for: ",
    instead: [" (use ", ")"],
    comma: ", ",
    stop: ".",
    space: " ",
};
const CHINESE: Language = Language {
    occasions: "适用场景：",
    triggers: "触发词：",
    exclusions: "不适用于：",
    instead: ["（请用 ", "）"],
    comma: "、",
    stop: "。",
    space: "",
};

pub fn prescribe(name: &str, document: &Document, rivals: &[Listed], shortest: usize) -> Prescription {
    let (before, traits, excerpts) =
        (document.description(), Traits::from(document), Excerpts::of(document.body()));
    let is_chinese = is_chinese(if before.is_empty() { document.body() } else { &before });
    let mut draft =
        Draft { text: String::new(), language: if is_chinese { &CHINESE } else { &ENGLISH }, is_chinese };
    draft.push(&before);
    let (kept, pitch, mut missing) = (draft.text.clone(), Pitch::of(&before), Vec::new());

    if before.chars().count() * if is_chinese { 2 } else { 1 } < TERSE {
        let opening =
            traits.purpose.iter().chain(excerpts.openings.iter().take(2)).map(|it| first_sentence(it));
        opening
            .filter(|it| is_statement(it))
            .find(|it| draft.gains_from(it, 3))
            .into_iter()
            .for_each(|it| draft.push(it));
    }
    let says_what = draft.text.chars().count() >= shortest || !draft.text.is_empty() && is_chinese;
    if !names_an_occasion(&draft.text) {
        let occasions = traits.when_to_use.iter().chain(&excerpts.occasions).map(|it| first_sentence(it));
        let occasions: Vec<_> =
            occasions.filter(|it| draft.gains_from(it, 1) && Pitch::of(it).exclusions.is_empty()).collect();
        match occasions.first() {
            Some(sentence) if is_statement(sentence) && names_an_occasion(sentence) => draft.push(sentence),
            _ => draft.list(
                draft.language.occasions,
                occasions,
                MOST_ITEMS,
                if is_chinese { "；" } else { "; " },
            ),
        }
    }
    let labels = traits.triggers.iter().chain(&traits.keywords).chain(&traits.tags);
    let labels: Vec<_> =
        labels.filter(|it| draft.is_news(it, 1) && !draft.text.is_empty()).map(String::as_str).collect();
    draft.list(draft.language.triggers, labels, 6, draft.language.comma);
    if !rules_out(&pitch, &traits) && !draft.text.is_empty() {
        let own = excerpts.exclusions.iter().map(|it| first_clause(it).to_owned());
        let mut clauses: Vec<_> =
            own.filter(|it| draft.gains_from(it, 1) && Pitch::of(it).exclusions.is_empty()).collect();
        if clauses.is_empty() {
            clauses.extend(rivals.iter().find_map(|rival| draft.left_to(*rival, name, document)));
        }
        draft.list(
            draft.language.exclusions,
            clauses.iter().map(String::as_str).collect(),
            2,
            draft.language.comma,
        );
    }

    let (after, vague) = (Pitch::of(&draft.text), vague_in(&pitch.offer));
    missing.extend((!says_what).then(|| "what it does, in a sentence".to_owned()));
    missing.extend(
        (!names_an_occasion(&after.offer)).then(|| "when to use it, in the words of a request".to_owned()),
    );
    missing.extend((!rules_out(&after, &traits)).then(|| "what it is not for".to_owned()));
    missing
        .extend((!vague.is_empty()).then(|| format!("something specific in place of: {}", vague.join(", "))));
    Prescription { description: (draft.text != kept).then_some(draft.text), author_must_add: missing }
}

struct Draft {
    text: String,
    language: &'static Language,
    is_chinese: bool,
}

impl Draft {
    fn push(&mut self, sentence: &str) {
        let sentence = sentence.trim();
        let space = if self.text.is_empty() { "" } else { self.language.space };
        let stop =
            if sentence.ends_with(['.', '!', '?', '。', '！', '？']) { "" } else { self.language.stop };
        let longer = format!("{}{space}{sentence}{stop}", self.text);
        if !sentence.is_empty() && (self.text.is_empty() || longer.chars().count() <= LONGEST) {
            self.text = longer;
        }
    }

    fn list(&mut self, label: &str, items: Vec<&str>, most: usize, separator: &str) {
        let mut seen = HashSet::new();
        let items = items.into_iter().filter(|item| seen.insert(fold(item))).take(most);
        let items: Vec<_> = items
            .map(|item| uncapitalised(item.trim_end_matches(['.', '。', ';', '；', ',', '，'])))
            .collect();
        if !items.is_empty() {
            self.push(&format!("{label}{}", items.join(separator)));
        }
    }

    /// Whether a piece is in the draft's language, short, and has this many words that the draft lacks.
    fn gains_from(&self, piece: &str, words: usize) -> bool {
        is_chinese(piece) == self.is_chinese && piece.len() <= 240 && self.is_news(piece, words)
    }

    fn is_news(&self, piece: &str, words: usize) -> bool {
        let known = terms(&self.text);
        let new = terms(piece).into_iter().filter(|term| is_topical(term) && !known.contains(term));
        new.count() >= words && vague_in(piece).is_empty() && !piece.contains("://")
    }

    /// What a sibling is for, if its name has a subject that this skill never touches.
    fn left_to(&self, rival: Listed, name: &str, document: &Document) -> Option<String> {
        let offer = Pitch::of(&rival.card.description).offer;
        let (clause, own) = (first_clause(&offer), terms(&format!("{name} {}", document.text())));
        let is_foreign = |text: &str| terms(text).iter().any(|term| is_topical(term) && !own.contains(term));
        let is_apt = is_foreign(rival.name())
            && is_foreign(clause)
            && clause.len() <= 90
            && self.gains_from(clause, 1);
        let level =
            |other: Document| judge(&Profile::new(name, document), &Profile::new(rival.name(), &other)).level;
        let [open, close] = self.language.instead;
        (is_apt && !names_an_occasion(clause) && level(rival.document().ok()?) == Level::Related)
            .then(|| format!("{clause}{open}{}{close}", rival.name()))
    }
}

fn is_chinese(text: &str) -> bool {
    let letters = || text.char_indices().filter(|(_, c)| c.is_alphabetic()).take(2000);
    letters().filter(|(at, _)| is_cjk(&text[*at..])).count() * 6 > letters().count()
}

/// A whole sentence about the skill, not a label or a role for the model to play.
fn is_statement(text: &str) -> bool {
    let is_role =
        ["You are", "You're", "I am", "I'm", "Act as", "你是", "作为"].iter().any(|it| text.starts_with(it));
    text.ends_with(['.', '。']) && text.starts_with(char::is_alphabetic) && !is_role
}

fn first_sentence(text: &str) -> &str {
    let is_end = |(at, mark): &(usize, &str)| {
        let (before, after) = (&text[..*at], &text[at + mark.len()..]);
        *mark == "。" || after.starts_with(' ') && !["e.g", "i.e", "vs"].iter().any(|it| before.ends_with(it))
    };
    text.match_indices(['.', '。']).find(is_end).map_or(text, |(at, mark)| &text[..at + mark.len()])
}

fn first_clause(text: &str) -> &str {
    let sentence = first_sentence(text.trim());
    let marks = [";", "；", " - ", "—", " – ", "→", "->", ": ", "：", " (", "（", "，", "\n", "!", "?"];
    let end = marks.iter().filter_map(|mark| sentence.find(mark)).min().unwrap_or(sentence.len());
    sentence[..end].trim_end_matches(['.', '。', ' ', ','])
}

/// Leaves names such as `PDF` and `GitHub` alone.
fn uncapitalised(text: &str) -> String {
    let is_plain = text
        .split(' ')
        .next()
        .is_some_and(|word| word.len() > 1 && word.chars().skip(1).all(char::is_lowercase));
    let is_title = text.split(' ').nth(1).is_some_and(|word| word.starts_with(char::is_uppercase));
    let mut letters = text.chars();
    match letters.next().filter(|_| is_plain && !is_title) {
        Some(first) => first.to_lowercase().chain(letters).collect(),
        None => text.to_owned(),
    }
}
