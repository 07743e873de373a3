//! A task as someone typed it, reduced to the terms that say what it is about.

use rustc_hash::FxHashMap;

use super::glossary::translations;
use super::text::{Vocabulary, bigrams, cut_at, fold, is_cjk, runs, stem};

/// Polite and question words, in English, Hinglish and Chinese.
static FILLER: Vocabulary = Vocabulary::new(|| include_str!("words/filler.txt").split_whitespace().collect());
/// Common imperatives, as `hinglish:english`.
const HINGLISH: &str = include_str!("words/hinglish.txt");

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Word,
    /// Two words side by side.
    Pair,
    Bigram,
    /// One letter or CJK character, or a number.
    Character,
    /// One of this many English words for a Chinese word of the task.
    Translation(usize),
}

#[derive(Debug, Clone)]
pub struct Term {
    pub text: String,
    /// As it was typed, in lower case.
    pub word: String,
    pub shape: Shape,
    pub count: usize,
    /// How many words come before its first use.
    pub position: usize,
}

#[derive(Debug, Default)]
pub struct Query {
    /// Each once.
    pub terms: Vec<Term>,
    positions: FxHashMap<String, usize>,
    words: usize,
}

impl Query {
    pub fn new(task: &str) -> Self {
        let mut query = Self::default();
        let mut previous: Option<(String, &str)> = None;
        let folded = fold(task);
        for run in runs(&folded).filter(|run| !FILLER.contains(run)) {
            if is_cjk(run) {
                if let Some(lettered) = previous.take().and_then(|(first, _)| pair(&first, run)) {
                    query.add(&lettered, &lettered, Shape::Bigram);
                }
                query.add_cjk(run);
                continue;
            }
            let english =
                HINGLISH.split_whitespace().find_map(|entry| entry.strip_prefix(run)?.strip_prefix(':'));
            let Some(stem) = stem(english.unwrap_or(run)) else { continue };
            query.add(&stem, run, Shape::Word);
            if let Some((first, word)) = previous.replace((stem.clone(), run))
                && let Some(both) = pair(&first, &stem)
            {
                query.add(&both, &format!("{word} {run}"), Shape::Pair);
            }
        }
        query
    }

    /// Whether every term of a phrase is in the task.
    pub fn mentions(&self, phrase: &str) -> bool {
        let wanted = Self::new(phrase).terms;
        let mut wanted = wanted.iter().filter(|term| term.is_typed()).peekable();
        wanted.peek().is_some() && wanted.all(|wanted| self.positions.contains_key(&wanted.text))
    }

    pub fn has_cjk(&self) -> bool {
        self.terms.iter().any(|term| is_cjk(&term.text))
    }

    fn add_cjk(&mut self, run: &str) {
        let pieces = cut_at(run, |word| FILLER.contains(word)).into_iter();
        for piece in pieces.filter(|piece| !FILLER.contains(piece)) {
            for (word, english) in translations(piece) {
                for one in &english {
                    if let Some(stem) = stem(one) {
                        self.add(&stem, &format!("{word} as {one}"), Shape::Translation(english.len()));
                    }
                }
            }
            bigrams(piece).for_each(|bigram| self.add(bigram, bigram, Shape::Bigram));
        }
    }

    fn add(&mut self, text: &str, word: &str, shape: Shape) {
        let is_slight = text.chars().count() == 1 || text.bytes().all(|byte| byte.is_ascii_digit());
        let shape = if is_slight { Shape::Character } else { shape };
        let term = Term { text: text.into(), word: word.into(), shape, count: 1, position: self.words };
        self.words += usize::from(term.is_typed());
        match self.positions.get(text).map(|at| &mut self.terms[*at]) {
            Some(known) if term.is_typed() && !known.is_typed() => *known = term,
            Some(known) => known.count += 1,
            None => {
                self.positions.insert(text.to_owned(), self.terms.len());
                self.terms.push(term);
            }
        }
    }
}

impl Term {
    /// Whether it stands for itself, which a pair does not.
    pub fn is_word(&self) -> bool {
        self.shape != Shape::Pair
    }

    /// Whether it is a word of the task itself.
    pub fn is_typed(&self) -> bool {
        !matches!(self.shape, Shape::Pair | Shape::Translation(_))
    }

    /// The two terms of a pair.
    pub fn parts(&self) -> Option<(&str, &str)> {
        self.text.split_once('_')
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
