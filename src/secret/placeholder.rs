//! Telling a real value from a placeholder, or from an example in documentation.

use super::shapes::Form;

/// What authors write into a value to show that it is not real.
const TELLING_WORDS: [&str; 12] = [
    "example",
    "sample",
    "placeholder",
    "redacted",
    "dummy",
    "fake",
    "your",
    "changeme",
    "replace",
    "xxxxx",
    "123456",
    "abcdef",
];
/// A password made of these stands for a password.
const PASSWORD_WORDS: [&str; 8] = ["pass", "pwd", "secret", "token", "key", "test", "admin", "密码"];
/// The end of the token that jwt.io shows, which many tutorials copy.
const SAMPLE_SIGNATURE: &str = "_adQssw5c";

pub fn is_real(form: Form, value: &str) -> bool {
    let lower = value.to_lowercase();
    let is_marked = TELLING_WORDS.iter().any(|word| lower.contains(word));
    match form {
        Form::KeyBlock => value.len() >= 60 && variety(value) >= 16,
        Form::Token => {
            let is_word = |part: &str| part.len() < 8 || part.bytes().all(|byte| byte.is_ascii_lowercase());
            !is_marked
                && variety(value) >= 8
                && !value.split(['-', '_', '.']).all(is_word)
                && !value.ends_with(SAMPLE_SIGNATURE)
        }
        Form::Assigned => {
            let is_cut_short = value.ends_with("...");
            // An address on a blockchain is often assigned to `token`, and is public.
            !is_marked && !is_cut_short && is_random(value) && !value.starts_with("0x")
        }
        Form::Password => {
            let is_template = value.contains(['<', '{', '[', '(', '…'])
                || value.starts_with(['$', '%', '*'])
                || value.contains("...");
            let is_plain = |text: &str| {
                let mut letters = text.trim_end_matches(|c: char| c.is_ascii_digit()).chars();
                letters.all(|c| c.is_alphabetic() || "-_".contains(c))
            };
            let is_one_case = value == lower || value == value.to_uppercase();
            let names_itself = PASSWORD_WORDS.iter().any(|word| lower.contains(word));
            let is_words = is_one_case && value.len() < 16 && !value.contains(|c: char| c.is_ascii_digit());
            !is_marked
                && !is_template
                && value.len() >= 6
                && variety(value) >= 4
                && !(is_plain(value) && (names_itself || is_words))
                && !lower.contains("ssw0rd")
        }
    }
}

fn variety(value: &str) -> usize {
    std::collections::BTreeSet::from_iter(value.bytes()).len()
}

/// Names in code have few digits, and keep them together.
fn is_random(value: &str) -> bool {
    let changes = value.as_bytes().windows(2).filter(|pair| {
        pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    });
    changes.count() >= 5 && variety(value) >= 10
}
