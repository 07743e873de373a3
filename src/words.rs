//! Small helpers for wording messages, and for keeping users' text mere text.

use strum::VariantNames;

/// "1 skill", "2 skills".
pub fn count<N: TryInto<i64> + std::fmt::Display + Copy>(number: N, noun: &str) -> String {
    let ending = if matches!(number.try_into(), Ok(1)) { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// "10,112".
pub fn thousands(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", thousands(number / 1000), number % 1000)
    }
}

/// "a, b and 3 more".
pub fn some_of(items: &[impl AsRef<str>], most: usize) -> String {
    let listed = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if items.len() > most { format!("{listed} and {} more", items.len() - most) } else { listed }
}

/// To three places, for output.
pub fn rounded(number: f32) -> f64 {
    (f64::from(number) * 1000.0).round() / 1000.0
}

/// The candidate that `typed` was most likely meant to be.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let floor = if candidate.contains(&typed) { 0.8 } else { 0.0 };
        strsim::jaro_winkler(&typed, &candidate).max(floor)
    };
    candidates
        .into_iter()
        .map(|candidate| (likeness(candidate), candidate))
        .filter(|(likeness, _)| *likeness >= 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Text that can neither start a new line nor drive a terminal.
pub fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Hides secrets. Replaces control characters, other than line ends and tabs, and those that reorder text.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let unsafe_to_print = |c: char| c.is_control() && !matches!(c, '\n' | '\t') || reorders(c);
    crate::secret::hide(text).replace("\r\n", "\n").replace(unsafe_to_print, "\u{fffd}")
}

/// One word of a shell command.
pub fn shell_word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./@:+,".contains(c)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// At most `most` characters on one line, ending in an ellipsis if some were cut.
pub fn shorten(text: &str, most: usize) -> String {
    let line = one_line(text);
    if line.chars().count() <= most {
        return line;
    }
    line.chars().take(most.saturating_sub(1)).chain(['…']).collect()
}

/// The error for a word that names no variant of `T`.
pub fn expected<T: VariantNames>(_word: &str) -> String {
    format!("expected one of {}", T::VARIANTS.join(", "))
}
