//! The one tokenizer: folded case and width, English stems, and pairs of CJK characters.

use std::cell::RefCell;
use std::sync::LazyLock;

use fnv::{FnvHashMap, FnvHashSet};
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

/// Longer runs are hashes and encoded data.
const LONGEST_WORD: usize = 40;
/// In characters, of a Chinese entry in a list of words.
const LONGEST_ENTRY: usize = 5;
const STEMS_REMEMBERED: usize = 50_000;

static STOP_WORDS: Vocabulary =
    Vocabulary::new(|| include_str!("words/stop.txt").split_whitespace().collect());

/// A list of words that is read when it is first needed.
pub type Vocabulary = LazyLock<FnvHashSet<&'static str>>;

/// Lower case, with full-width and other compatibility forms made plain.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.is_ascii() {
            let start = folded.len();
            folded += line;
            folded[start..].make_ascii_lowercase();
        } else if is_nfkc_quick(line.chars()) == IsNormalized::Yes {
            folded += &line.to_lowercase();
        } else {
            folded.extend(line.nfkc().flat_map(char::to_lowercase));
        }
    }
    folded
}

pub fn is_cjk(text: &str) -> bool {
    text.starts_with(
        |c| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'),
    )
}

pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    each_term(text, |term, _| terms.push(term.to_owned()));
    terms
}

/// Calls `visit` with each term, and the word that it stands for.
pub fn each_term(text: &str, mut visit: impl FnMut(&str, &str)) {
    for run in runs(&fold(text)) {
        if is_cjk(run) {
            bigrams(run).for_each(|bigram| visit(bigram, bigram));
        } else {
            with_stem(run, |stem| visit(stem, run));
        }
    }
}

/// The words of folded text, and its stretches of CJK characters.
pub(super) fn runs(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = &text[text.find(char::is_alphanumeric)?..];
        let cjk = is_cjk(text);
        let ends = |(at, c): &(usize, char)| match c.is_ascii() {
            true => cjk || !c.is_ascii_alphanumeric(),
            false => !(c.is_alphanumeric() || is_combining_mark(*c)) || is_cjk(&text[*at..]) != cjk,
        };
        let end = text.char_indices().find(ends).map_or(text.len(), |(at, _)| at);
        let language = ["c++", "c#", "f#"].into_iter().find(|name| end == 1 && text.starts_with(name));
        let run;
        (run, text) = text.split_at(language.map_or(end, str::len));
        Some(run)
    })
}

/// A character that stands alone is a term by itself.
pub(super) fn bigrams(run: &str) -> impl Iterator<Item = &str> {
    let ends = run.char_indices().skip(2).map(|(at, _)| at).chain([run.len()]);
    run.char_indices().zip(ends).map(|((start, _), end)| &run[start..end])
}

/// A stretch of Chinese in pieces: the listed words, longest first, and what lies between them.
pub(super) fn cut_at(run: &str, is_listed: impl Fn(&str) -> bool) -> Vec<&str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in run.char_indices() {
        let ends = run[at..].char_indices().take(LONGEST_ENTRY).map(|(offset, c)| at + offset + c.len_utf8());
        if let Some(end) = ends.filter(|end| at >= start && is_listed(&run[at..*end])).last() {
            pieces.extend([&run[start..at], &run[at..end]]);
            start = end;
        }
    }
    pieces.push(&run[start..]);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// Does nothing for a stop word. Stemming is most of the cost of indexing, so stems are remembered.
pub(super) fn with_stem(word: &str, visit: impl FnOnce(&str)) {
    thread_local!(static STEMS: RefCell<FnvHashMap<Box<str>, std::rc::Rc<str>>> = RefCell::default());
    let stem = STEMS.with_borrow_mut(|stems| {
        if stems.len() > STEMS_REMEMBERED {
            stems.clear();
        }
        stems
            .get(word)
            .cloned()
            .unwrap_or_else(|| stems.entry(word.into()).or_insert(stem(word).into()).clone())
    });
    if !stem.is_empty() {
        visit(&stem);
    }
}

fn stem(word: &str) -> String {
    // The stemmer wants a vowel, and so misses `pdfs`. Shorter words, such as `dns`, are seldom plurals.
    let is_acronym = word.len() > 3 && !word.contains(['a', 'e', 'i', 'o', 'u']) && !word.ends_with("ss");
    match word.strip_suffix('s') {
        _ if word.len() > LONGEST_WORD || STOP_WORDS.contains(word) => String::new(),
        Some(singular) if is_acronym => singular.to_owned(),
        _ => frostem::Stemmer::new(frostem::Algorithm::English).stem(word).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn folds_stems_and_pairs() {
        assert_eq!(terms("Merging the ＰＤＦs in C++"), ["merg", "pdf", "c++"]);
        assert_eq!(terms("清理C盘空间，快"), ["清理", "c", "盘空", "空间", "快"]);
        assert_eq!(terms("हिन्दी लेख"), ["हिन्दी", "लेख"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_text_gives_terms_that_the_index_can_split_at_spaces(text in "(\\PC|[c+#・ー盘 \n]){0,40}") {
            prop_assert!(terms(&text).iter().all(|term| term.split_whitespace().eq([term])));
        }
    }
}
