//! English for the Chinese words of technical work, so that one language finds the other without a model.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::text::cut_at;

/// Entries are `chinese:english`, with `+` between English words.
static ENGLISH: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    include_str!("words/chinese.txt").split_whitespace().filter_map(|entry| entry.split_once(':')).collect()
});

/// The known words of a stretch of Chinese, each with its English words.
pub fn translations(run: &str) -> impl Iterator<Item = (&str, Vec<&'static str>)> {
    let known = cut_at(run, |word| ENGLISH.contains_key(word)).into_iter();
    known.filter_map(|piece| Some((piece, ENGLISH.get(piece)?.split('+').collect())))
}
