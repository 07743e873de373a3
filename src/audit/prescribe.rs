//! Drafting a better description. Every claim in a draft is the author's own, or a rival's about itself.

use std::collections::HashSet;

use serde::Serialize;

use super::excerpts::Excerpts;
use super::language::Language;
use super::siblings;
use super::wording::{names_an_occasion, rules_out, vague_in};
use crate::catalog::CatalogHit;
use crate::duplicate::is_topical;
use crate::search::{fold, terms};
use crate::skill::{Document, LONGEST_DESCRIPTION, ParsedDescription, Traits};

/// A description shorter than this has room for a sentence of the body.
const TERSE: usize = 80;
/// Marks of a template's filler, or of a piece that means nothing away from the body.
const FILLER: [&str; 25] = [
    "above",
    "below",
    "the following",
    "the overview",
    "this description",
    "this domain",
    "this scope",
    "this section",
    "unrelated to",
    "related topics",
    "more specific tool",
    "tasks or workflows",
    "or checklists for",
    "matches the user request",
    "source:",
    "@",
    "://",
    ".md",
    "→",
    "[",
    "以下",
    "如下",
    "以上",
    "上述",
    "见下",
];
/// The label of a list says these already.
const LEAD_INS: [&str; 6] =
    ["user mentions or implies: ", "use this skill when ", "use this when ", "use when ", "when ", "if "];

#[derive(Debug, Clone, Serialize)]
pub struct Prescription {
    /// A draft, if the skill's text has something to add.
    pub description: Option<String>,
    /// What only the author can supply.
    pub author_must_add: Vec<String>,
}

impl Prescription {
    /// With no draft. `None` if the description lacks nothing.
    pub fn advice(description: &str, traits: &Traits, shortest: usize) -> Option<Self> {
        let author_must_add = missing(description, traits, shortest, Language::of(description));
        (!author_must_add.is_empty()).then_some(Self { description: None, author_must_add })
    }
}

pub fn prescribe(name: &str, document: &Document, rivals: &[CatalogHit], shortest: usize) -> Prescription {
    let (before, traits) = (document.description(), Traits::from(document));
    let language = Language::of(if before.is_empty() { document.body() } else { &before });
    let description = language.and_then(|language| {
        let mut draft = Draft { text: String::new(), language, body: document.body() };
        let excerpts = Excerpts::of(document.body());
        draft.push(&before);
        let kept = draft.text.len();
        draft.add_purpose(name, &traits, &excerpts);
        draft.add_occasions(&traits, &excerpts);
        if !draft.text.is_empty() {
            draft.add_labels(&traits);
            if !rules_out(&ParsedDescription::of(&draft.text), &traits) {
                draft.add_exclusions(&excerpts, || siblings::subjects(name, document, rivals));
            }
        }
        (draft.text.len() > kept).then_some(draft.text)
    });
    let author_must_add = missing(description.as_ref().unwrap_or(&before), &traits, shortest, language);
    Prescription { description, author_must_add }
}

fn missing(description: &str, traits: &Traits, shortest: usize, language: Option<&Language>) -> Vec<String> {
    let shortest = shortest / language.map_or(1, |known| known.density);
    let pitch = ParsedDescription::of(description);
    let vague = vague_in(&pitch.offer);
    let needs = [
        (pitch.offer.chars().count() < shortest, "what it does, in a sentence".to_owned()),
        (!names_an_occasion(&pitch.offer), "when to use it, in the words of a request".to_owned()),
        (!rules_out(&pitch, traits), "what it is not for".to_owned()),
        (!vague.is_empty(), format!("something specific in place of: {}", vague.join(", "))),
    ];
    needs.into_iter().filter_map(|(is_needed, what)| is_needed.then_some(what)).collect()
}

struct Draft<'d> {
    body: &'d str,
    text: String,
    language: &'static Language,
}

impl Draft<'_> {
    fn add_purpose(&mut self, name: &str, traits: &Traits, excerpts: &Excerpts) {
        if self.text.chars().count() * self.language.density >= TERSE {
            return;
        }
        let subject = terms(&format!("{name} {}", self.text));
        let is_on_subject = |sentence: &str| {
            self.text.is_empty() || terms(sentence).iter().any(|term| subject.contains(term))
        };
        let mut openings =
            traits.purpose.iter().chain(excerpts.openings.first()).map(|paragraph| first_sentence(paragraph));
        if let Some(opening) = openings.find(|sentence| {
            is_statement(sentence) && is_on_subject(sentence) && self.gains_from(sentence, 3)
        }) {
            self.push(opening);
        }
    }

    fn add_occasions(&mut self, traits: &Traits, excerpts: &Excerpts) {
        if names_an_occasion(&ParsedDescription::of(&self.text).offer) {
            return;
        }
        let occasions =
            traits.when_to_use.iter().chain(&excerpts.occasions).map(|paragraph| first_sentence(paragraph));
        let occasions: Vec<_> =
            occasions.filter(|occasion| self.gains_from(without_lead_in(occasion), 1)).collect();
        match occasions[..] {
            [only] if only.ends_with(['.', '。']) && names_an_occasion(only) => self.push(only),
            [first, ..] if first.starts_with("Use ") && names_an_occasion(first) && first.ends_with('.') => {
                self.push(first)
            }
            _ => {
                let items: Vec<_> =
                    occasions.iter().map(|occasion| self.uncapitalised(without_lead_in(occasion))).collect();
                self.list(self.language.occasions, &items, 3, self.language.semicolon);
            }
        }
    }

    /// A tag is often a mere category, so it counts only if the body keeps coming back to it.
    fn add_labels(&mut self, traits: &Traits) {
        let triggers: Vec<_> =
            traits.triggers.iter().filter(|trigger| self.adds_something(trigger, 1)).collect();
        if !triggers.is_empty() {
            return self.list(self.language.triggers, &triggers, 6, self.language.comma);
        }
        let body = if traits.tags.is_empty() { String::new() } else { fold(self.body) };
        let tags = traits.tags.iter().filter(|tag| body.matches(&fold(tag)).nth(2).is_some());
        let keywords: Vec<_> =
            traits.keywords.iter().chain(tags).filter(|keyword| self.adds_something(keyword, 1)).collect();
        if keywords.len() > 1 {
            self.list(self.language.keywords, &keywords, 6, self.language.comma);
        }
    }

    fn add_exclusions<'r>(&mut self, excerpts: &Excerpts, siblings: impl FnOnce() -> Vec<(String, &'r str)>) {
        let own = excerpts.exclusions.iter().filter_map(|exclusion| first_clause(without_lead_in(exclusion)));
        let own: Vec<_> = own
            .filter(|exclusion| self.gains_from(exclusion, 1))
            .map(|exclusion| self.uncapitalised(exclusion))
            .collect();
        if !own.is_empty() {
            return self.list(self.language.exclusions, &own, 2, self.language.or);
        }
        let [open, close] = self.language.instead;
        let theirs: Vec<_> =
            siblings().iter().map(|(subject, name)| format!("{subject}{open}{name}{close}")).collect();
        self.list(self.language.not_for, &theirs, 3, self.language.comma);
    }

    fn push(&mut self, sentence: &str) {
        let sentence = sentence.trim();
        let space = if self.text.is_empty() { "" } else { self.language.space };
        let is_ended = sentence.trim_end_matches(['"', '”']).ends_with(['.', '!', '?', '。', '！', '？']);
        let longer =
            format!("{}{space}{sentence}{}", self.text, if is_ended { "" } else { self.language.stop });
        if !sentence.is_empty() && (self.text.is_empty() || longer.chars().count() <= LONGEST_DESCRIPTION) {
            self.text = longer;
        }
    }

    fn list(&mut self, label: &str, items: &[impl AsRef<str>], most: usize, separator: &str) {
        let mut seen = HashSet::new();
        let items =
            items.iter().map(|item| item.as_ref().trim_end_matches(['.', '。', ';', '；', ',', '，']));
        let items: Vec<_> = items.filter(|item| seen.insert(fold(item))).take(most).collect();
        if !items.is_empty() {
            self.push(&format!("{label}{}", items.join(separator)));
        }
    }

    /// Leaves names alone: `PDF`, and words that the body capitalises inside a sentence.
    fn uncapitalised(&self, item: &str) -> String {
        let (word, rest) = item.split_at(item.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(item.len()));
        let is_plain = word == "A" || word.len() > 1 && word[1..].chars().all(char::is_lowercase);
        let is_name = || {
            let inside_sentence = |(at, _): (usize, &str)| self.body[..at].ends_with(char::is_lowercase);
            self.body.match_indices(&format!(" {word} ")).any(inside_sentence)
        };
        if is_plain && !is_name() { word.to_lowercase() + rest } else { item.to_owned() }
    }

    /// Whether a piece is in the draft's language, is short, stands by itself, and adds something.
    fn gains_from(&self, piece: &str, words: usize) -> bool {
        let stands = || {
            let folded = fold(piece);
            !FILLER.iter().any(|mark| folded.contains(mark))
                && ParsedDescription::of(piece).exclusions.is_empty()
        };
        piece.len() <= 240
            && Language::of(piece) == Some(self.language)
            && stands()
            && self.adds_something(piece, words)
    }

    /// Whether it has this many words that the draft lacks, and no vague ones.
    fn adds_something(&self, piece: &str, words: usize) -> bool {
        let known = terms(&self.text);
        let new = terms(piece).into_iter().filter(|term| is_topical(term) && !known.contains(term));
        new.count() >= words && vague_in(piece).is_empty()
    }
}

/// A whole sentence about the skill: not a label, and not spoken to or by the model.
fn is_statement(text: &str) -> bool {
    let is_personal =
        |word: &str| ["you", "your", "i", "act"].iter().any(|personal| word.eq_ignore_ascii_case(personal));
    text.ends_with(['.', '。'])
        && text.starts_with(char::is_alphabetic)
        && !text.contains([':', '：', '你', '我'])
        && !text.split([' ', '\'', '’']).any(is_personal)
}

fn without_lead_in(text: &str) -> &str {
    let opens = |lead: &&&str| text.get(..lead.len()).is_some_and(|start| start.eq_ignore_ascii_case(lead));
    LEAD_INS.iter().find(opens).map_or(text, |lead| &text[lead.len()..])
}

fn first_sentence(text: &str) -> &str {
    let is_end = |(at, mark): &(usize, &str)| {
        let (before, after) = (&text[..*at], &text[at + mark.len()..]);
        *mark == "。"
            || after.starts_with(' ')
                && !["e.g", "i.e", "vs"].iter().any(|abbreviation| before.ends_with(abbreviation))
    };
    text.match_indices(['.', '。']).find(is_end).map_or(text, |(at, mark)| &text[..at + mark.len()])
}

/// An exclusion without the advice after it. `None` if it is only advice, or would lose its sense.
fn first_clause(text: &str) -> Option<&str> {
    let sentence = first_sentence(text.trim());
    let marks =
        [";", "；", " - ", " -- ", "—", " – ", "→", "->", ": ", "：", " (use ", ", use ", "，请", "（请"];
    let end = marks.iter().filter_map(|mark| sentence.find(mark)).min().unwrap_or(sentence.len());
    let clause = sentence[..end].trim_end_matches(['.', '。', ' ', ',']);
    let folded = fold(clause);
    let is_advice = ["use ", "do not ", "don't ", "never ", "not ", "this ", "it ", "不", "请"]
        .iter()
        .any(|opening| folded.starts_with(opening));
    let is_balanced = clause.matches(['(', '（']).count() == clause.matches([')', '）']).count();
    (!is_advice && is_balanced && !clause.contains(['?', '!']) && terms(clause).len() > 1).then_some(clause)
}
