//! The one tokenizer: folded case and width, English stems, and pairs of CJK characters.

use std::cell::Cell;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::files::stable_hash;

/// Longer runs are hashes and encoded data.
const LONGEST_WORD: usize = 40;
/// In characters, of a Chinese entry in a list of words.
const LONGEST_ENTRY: usize = 5;
const STEMS_REMEMBERED: usize = 50_000;

static STOP_WORDS: Vocabulary =
    Vocabulary::new(|| include_str!("words/stop.txt").split_whitespace().collect());

/// A list of words that is read when it is first needed.
pub type Vocabulary = LazyLock<FxHashSet<&'static str>>;

/// Lower case, with full-width and other compatibility forms made plain.
pub fn fold(mut text: &str) -> String {
    // These have no other form, and never join the character before them.
    let is_plain = |character: char| character.is_ascii() || ('\u{4e00}'..='\u{9fff}').contains(&character);
    let mut folded = String::with_capacity(text.len());
    while let Some(first_other) = find_after_ascii(text, |character| !is_plain(character)) {
        // An accent joins the letter before it.
        let start = text.floor_char_boundary(first_other.saturating_sub(1));
        let end = text[first_other..].find(is_plain).map_or(text.len(), |length| first_other + length);
        folded += &text[..start];
        folded += &text[start..end].nfkc().collect::<String>().to_lowercase();
        text = &text[end..];
    }
    folded += text;
    folded.make_ascii_lowercase();
    folded
}

/// Most text is ASCII, which can be passed over many bytes at a time.
fn find_after_ascii(text: &str, is_wanted: impl Fn(char) -> bool) -> Option<usize> {
    let ascii = encoding_rs::Encoding::ascii_valid_up_to(text.as_bytes());
    Some(ascii + text[ascii..].find(is_wanted)?)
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
    // Stemming is most of the cost of indexing, so each thread remembers stems, by the hash of the word.
    thread_local!(static STEMS: Cell<FxHashMap<u64, Box<str>>> = Cell::default());
    let mut stems = STEMS.take();
    for run in runs(&fold(text)) {
        if is_cjk(run) {
            bigrams(run).for_each(|bigram| visit(bigram, bigram));
            continue;
        }
        if stems.len() > STEMS_REMEMBERED {
            stems.clear();
        }
        let stem = stems.entry(stable_hash(run)).or_insert_with(|| stem(run).unwrap_or_default().into());
        if !stem.is_empty() {
            visit(stem, run);
        }
    }
    STEMS.set(stems);
}

/// The words of folded text, and its stretches of CJK characters.
pub(super) fn runs(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = &text[text.find(char::is_alphanumeric)?..];
        let end = length_of_run(text);
        let language = ["c++", "c#", "f#"].into_iter().find(|name| end == 1 && text.starts_with(name));
        let run;
        (run, text) = text.split_at(language.map_or(end, str::len));
        Some(run)
    })
}

fn length_of_run(text: &str) -> usize {
    let ascii = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let rest = &text[ascii..];
    if rest.as_bytes().first().is_none_or(u8::is_ascii) {
        return ascii;
    }
    let is_cjk_run = is_cjk(text);
    let ends = |(at, character): &(usize, char)| {
        let is_in_word = character.is_alphanumeric() || is_combining_mark(*character);
        !is_in_word || is_cjk(&rest[*at..]) != is_cjk_run
    };
    ascii + rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)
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

/// `None` for a stop word.
pub(super) fn stem(word: &str) -> Option<String> {
    if word.len() > LONGEST_WORD || STOP_WORDS.contains(word) {
        return None;
    }
    // The stemmer wants a vowel, and so misses `pdfs`. Shorter words, such as `dns`, are seldom plurals.
    let is_acronym = word.len() > 3 && !word.contains(['a', 'e', 'i', 'o', 'u']) && !word.ends_with("ss");
    match word.strip_suffix('s') {
        Some(singular) if is_acronym => Some(singular.to_owned()),
        _ => Some(frostem::Stemmer::new(frostem::Algorithm::English).stem(word).into_owned()),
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
        fn folding_in_pieces_is_folding_the_whole(text in "[aAzZ 清理，Ａｶﾞéİ\u{301}\u{323}ﬁ한\u{11ab}]{0,20}") {
            prop_assert_eq!(fold(&text), text.nfkc().collect::<String>().to_lowercase());
        }

        #[test]
        fn any_text_gives_terms_that_the_index_can_split_at_spaces(text in "(\\PC|[c+#・ー盘 \n]){0,40}") {
            prop_assert!(terms(&text).iter().all(|term| term.split_whitespace().eq([term])));
        }
    }
}
