//! A task as someone typed it, reduced to the terms that say what it is about.

use std::collections::HashSet;

use super::text::{Vocabulary, bigrams, fold, is_cjk, runs, with_stem};

/// Polite and question words, in English, Hinglish and Chinese.
static FILLER: Vocabulary = Vocabulary::new(|| include_str!("words/filler.txt").split_whitespace().collect());
/// Words that can be part of a task, but do not make one.
static CHAT: Vocabulary = Vocabulary::new(|| include_str!("words/chat.txt").split_whitespace().collect());
/// Common imperatives, as `hinglish:english`.
const HINGLISH: &str = include_str!("words/hinglish.txt");
/// In characters, of a Chinese entry in those lists.
const LONGEST_PHRASE: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Word,
    /// Two words side by side.
    Pair,
    Bigram,
    /// One letter, digit or CJK character.
    Character,
}

#[derive(Debug, Clone)]
pub struct Term {
    pub text: String,
    /// As it was typed, in lower case.
    pub word: String,
    pub shape: Shape,
}

#[derive(Debug, Default)]
pub struct Query {
    /// Each once.
    pub terms: Vec<Term>,
    pub is_small_talk: bool,
}

impl Query {
    pub fn new(task: &str) -> Self {
        let mut query = Self { terms: Vec::new(), is_small_talk: true };
        let mut previous: Option<Term> = None;
        for run in runs(&fold(task)).filter(|run| !FILLER.contains(run)) {
            if is_cjk(run) {
                let lettered = previous.take().and_then(|first| pair(&first.text, run));
                query.terms.extend(lettered.map(|word| Term::new(&word, &word, Shape::Bigram)));
                query.add_cjk(run);
                continue;
            }
            let english =
                HINGLISH.split_whitespace().find_map(|entry| entry.strip_prefix(run)?.strip_prefix(':'));
            with_stem(english.unwrap_or(run), |stem| {
                let term = Term::new(stem, run, Shape::Word);
                query.is_small_talk &= CHAT.contains(run) || !run.contains(char::is_alphabetic);
                query.terms.push(term.clone());
                query.terms.extend(previous.replace(term).and_then(|first| {
                    Some(Term::new(&pair(&first.text, stem)?, &format!("{} {run}", first.word), Shape::Pair))
                }));
            });
        }
        let mut seen = HashSet::new();
        query.terms.retain(|term| seen.insert(term.text.clone()));
        query
    }

    /// Whether every term of a phrase is in the task.
    pub fn mentions(&self, phrase: &str) -> bool {
        let wanted = Self::new(phrase).terms;
        let mut wanted = wanted.iter().filter(|term| term.is_word()).peekable();
        wanted.peek().is_some() && wanted.all(|wanted| self.terms.iter().any(|term| term.text == wanted.text))
    }

    fn add_cjk(&mut self, run: &str) {
        let substance = without(run, &CHAT).into_iter().flat_map(|piece| without(piece, &FILLER));
        self.is_small_talk &= substance.into_iter().all(|piece| piece.chars().count() < 2);
        for piece in without(run, &FILLER) {
            self.terms.extend(bigrams(piece).map(|bigram| Term::new(bigram, bigram, Shape::Bigram)));
        }
    }
}

impl Term {
    fn new(text: &str, word: &str, shape: Shape) -> Self {
        let shape = if text.chars().count() == 1 { Shape::Character } else { shape };
        Self { text: text.to_owned(), word: word.to_owned(), shape }
    }

    /// Whether it stands for itself, which a pair does not.
    pub fn is_word(&self) -> bool {
        self.shape != Shape::Pair
    }
}

/// Two words side by side, or a letter and the character after it, as in C盘 or B站.
pub(super) fn pair(first: &str, second: &str) -> Option<String> {
    match (is_cjk(first), is_cjk(second)) {
        (false, false) => Some(format!("{first}_{second}")),
        (false, true) if matches!(first.as_bytes(), [b'a'..=b'z']) => {
            Some(first.chars().chain(second.chars().take(1)).collect())
        }
        _ => None,
    }
}

/// What is left of a stretch of Chinese when the listed phrases are cut out, longest first.
fn without<'a>(run: &'a str, phrases: &Vocabulary) -> Vec<&'a str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in run.char_indices() {
        let ends =
            run[at..].char_indices().take(LONGEST_PHRASE).map(|(offset, c)| at + offset + c.len_utf8());
        if let Some(end) = ends.filter(|end| at >= start && phrases.contains(&run[at..*end])).last() {
            pieces.push(&run[start..at]);
            start = end;
        }
    }
    pieces.push(&run[start..]);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}
