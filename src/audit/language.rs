//! The languages that a draft can be written in, and the words that join its parts.

use crate::search::{fold, is_cjk};

/// A dozen words of English have one of these.
const ENGLISH_WORDS: [&str; 14] =
    ["the", "and", "for", "with", "to", "of", "when", "use", "in", "or", "from", "on", "an", "is"];

#[derive(PartialEq)]
pub struct Language {
    pub occasions: &'static str,
    pub triggers: &'static str,
    pub keywords: &'static str,
    /// Suits a task and a condition alike.
    pub exclusions: &'static str,
    pub not_for: &'static str,
    pub instead: [&'static str; 2],
    pub comma: &'static str,
    pub semicolon: &'static str,
    /// Ends no clause, so that all of an exclusion reads as one.
    pub or: &'static str,
    pub stop: &'static str,
    pub space: &'static str,
    /// About how many letters of English one of its characters is worth.
    pub density: usize,
}

static ENGLISH: Language = Language {
    occasions: "When to use: ",
    triggers: "Triggers: ",
    keywords: "Keywords: ",
    exclusions: "When not to use: ",
    not_for: "Not for ",
    instead: [" (use ", ")"],
    comma: ", ",
    semicolon: "; ",
    or: ", or ",
    stop: ".",
    space: " ",
    density: 1,
};
static CHINESE: Language = Language {
    occasions: "适用场景：",
    triggers: "触发词：",
    keywords: "关键词：",
    exclusions: "不适用于：",
    not_for: "不适用于 ",
    instead: ["（请用 ", "）"],
    comma: "、",
    semicolon: "；",
    or: "，或",
    stop: "。",
    space: "",
    density: 2,
};

impl Language {
    /// `None` for what is plainly neither English nor Chinese.
    pub fn of(text: &str) -> Option<&'static Self> {
        let text = &text[..text.floor_char_boundary(4000)];
        let share = |test: fn(char) -> bool| {
            let letters = || text.chars().filter(|c| c.is_alphabetic());
            letters().filter(|c| test(*c)).count() * 100 / letters().count().max(1)
        };
        let is_kana_or_hangul = |c| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{ac00}'..='\u{d7af}');
        if share(|c| is_cjk(c.encode_utf8(&mut [0; 4]))) > 16 {
            return (share(is_kana_or_hangul) < 5).then_some(&CHINESE);
        }
        let folded = fold(text);
        let words: Vec<_> = folded.split_whitespace().collect();
        let is_english = words.len() < 12 || words.iter().any(|word| ENGLISH_WORDS.contains(word));
        (is_english && share(|c| !c.is_ascii()) <= 16).then_some(&ENGLISH)
    }
}
