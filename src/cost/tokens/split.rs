//! Cutting a text into the pieces that no token spans: words, short numbers, symbols and spaces.

use unicode_normalization::char::is_combining_mark;

const CONTRACTIONS: [&str; 7] = ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d"];
const MOST_DIGITS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Upper,
    Lower,
    /// A letter of a script that has no cases, such as Chinese.
    Caseless,
    /// An accent or a vowel sign. It continues a word, or a run of symbols.
    Mark,
    Digit,
    LineEnd,
    Space,
    Symbol,
}

pub fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let rest = match kind(first) {
            Kind::Upper | Kind::Lower | Kind::Caseless | Kind::Mark => after_word(text),
            Kind::Digit => after_digits(text),
            Kind::LineEnd => after_spaces(text),
            Kind::Space | Kind::Symbol => after_space_or_symbol(first, text),
        };
        let piece = &text[..text.len() - rest.len()];
        text = rest;
        Some(piece)
    })
}

/// One of either belongs to the word after it, and a plain space also to the symbols after it.
fn after_space_or_symbol(first: char, text: &str) -> &str {
    let rest = &text[first.len_utf8()..];
    match rest.chars().next().map(kind) {
        Some(Kind::Upper | Kind::Lower | Kind::Caseless | Kind::Mark) => after_word(rest),
        Some(Kind::Symbol) if first == ' ' => after_symbols(rest),
        _ if kind(first) == Kind::Symbol => after_symbols(rest),
        _ => after_spaces(text),
    }
}

/// A word is its capitals and then its small letters, so `camelCase` is two.
fn after_word(text: &str) -> &str {
    let after_capitals = after(text, &[Kind::Upper, Kind::Caseless, Kind::Mark]);
    let mut rest = after(after_capitals, &[Kind::Lower, Kind::Caseless, Kind::Mark]);
    if rest.len() == after_capitals.len() {
        // Capitals that follow caseless letters are a word of their own.
        let caseless = text[..text.len() - rest.len()].trim_end_matches(|letter| kind(letter) == Kind::Upper);
        if !caseless.is_empty() {
            rest = &text[caseless.len()..];
        }
    }
    if !rest.starts_with('\'') {
        return rest;
    }
    let follows =
        |ending: &&str| rest.get(..ending.len()).is_some_and(|next| next.eq_ignore_ascii_case(ending));
    &rest[CONTRACTIONS.into_iter().find(follows).map_or(0, str::len)..]
}

fn after_digits(text: &str) -> &str {
    let digits = text.chars().take(MOST_DIGITS).take_while(|digit| kind(*digit) == Kind::Digit);
    &text[digits.map(char::len_utf8).sum()..]
}

fn after_symbols(text: &str) -> &str {
    after(text, &[Kind::Symbol, Kind::Mark]).trim_start_matches(['\r', '\n', '/'])
}

/// Up to the last line end among them. Without one, the last space is left for what follows.
fn after_spaces(text: &str) -> &str {
    let rest = text.trim_start();
    let spaces = &text[..text.len() - rest.len()];
    if let Some(line_end) = spaces.rfind(['\r', '\n']) {
        return &text[line_end + 1..];
    }
    match spaces.char_indices().next_back() {
        Some((last, _)) if last > 0 && !rest.is_empty() => &text[last..],
        _ => rest,
    }
}

fn after<'t>(text: &'t str, kinds: &[Kind]) -> &'t str {
    text.trim_start_matches(|character| kinds.contains(&kind(character)))
}

fn kind(character: char) -> Kind {
    match character {
        'a'..='z' => Kind::Lower,
        'A'..='Z' => Kind::Upper,
        '0'..='9' => Kind::Digit,
        '\r' | '\n' => Kind::LineEnd,
        _ if character.is_whitespace() => Kind::Space,
        _ if character.is_ascii() => Kind::Symbol,
        _ if is_combining_mark(character) => Kind::Mark,
        _ if character.is_numeric() => Kind::Digit,
        _ if character.is_uppercase() => Kind::Upper,
        _ if character.is_lowercase() => Kind::Lower,
        _ if character.is_alphabetic() => Kind::Caseless,
        _ => Kind::Symbol,
    }
}
