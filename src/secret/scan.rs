//! Finding the credentials in a text. What is found says where a value is, and never holds it.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::placeholder::is_real;
use super::shapes::{Form, SHAPES};

/// Stands in for a value. It is plain text in YAML, and a placeholder to this module.
pub const HIDDEN: &str = "<secret>";
/// No token has a shorter run of letters, digits, `-` and `_`.
const SHORTEST_TOKEN: usize = 20;

#[derive(Debug, Clone, Serialize)]
pub struct Secret {
    /// Inside its skill.
    pub file: String,
    pub line: usize,
    pub kind: &'static str,
    /// The same for the same value, wherever it is. The policy allows a value by it.
    pub id: String,
    #[serde(skip)]
    span: Range<usize>,
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}:{} (id {})", self.kind, self.file, self.line, self.id)
    }
}

/// In order of position.
fn find(text: &str) -> Vec<Secret> {
    let has_long_word = has_long_word(text);
    let has_at_sign = text.contains('@');
    let mut matches = Vec::new();
    for shape in &SHAPES {
        let may_match = if shape.form == Form::Password { has_at_sign } else { has_long_word };
        let Some(pattern) = may_match.then(|| shape.pattern_for(text)).flatten() else { continue };
        let values = pattern.captures_iter(text).filter_map(|groups| groups.get(1));
        matches.extend(
            values
                .filter(|value| is_real(shape.form, value.as_str()))
                .map(|value| (value.range(), shape.kind)),
        );
    }
    matches.sort_by_key(|(span, _)| span.start);
    let mut found: Vec<Secret> = Vec::new();
    for (span, kind) in matches {
        let (counted, line) = found.last().map_or((0, 1), |last| (last.span.start, last.line));
        match found.last_mut().filter(|last| span.start < last.span.end) {
            Some(overlapped) => overlapped.span.end = overlapped.span.end.max(span.end),
            None => {
                let line = line + text[counted..span.start].matches('\n').count();
                found.push(Secret { file: String::new(), line, kind, id: id_of(&text[span.clone()]), span });
            }
        }
    }
    found
}

/// Reads UTF-16 if there is a byte-order mark, and whatever text a binary file has.
pub fn in_file(path: &Path, bytes: &[u8]) -> Vec<Secret> {
    let found = find(&encoding_rs::UTF_8.decode(bytes).0).into_iter();
    found.map(|secret| Secret { file: path.to_string_lossy().into_owned(), ..secret }).collect()
}

/// Leaves out those whose ids are `allowed`.
pub fn in_files<'f, P: AsRef<Path> + 'f, M: 'f>(
    files: impl IntoIterator<Item = (&'f P, &'f (M, Vec<u8>))>,
    allowed: &[String],
) -> Vec<Secret> {
    let found = files.into_iter().flat_map(|(path, (_, bytes))| in_file(path.as_ref(), bytes));
    found.filter(|secret| !secret.is_among(allowed)).collect()
}

pub fn hide(text: &str) -> Cow<'_, str> {
    hide_except(text, &[])
}

pub fn hide_except<'t>(text: &'t str, allowed: &[String]) -> Cow<'t, str> {
    let (mut hidden, mut copied) = (String::new(), 0);
    for Secret { span, .. } in find(text).into_iter().filter(|secret| !secret.is_among(allowed)) {
        hidden.extend([&text[copied..span.start], HIDDEN]);
        copied = span.end;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(hidden + &text[copied..]) }
}

pub fn hide_in_json(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(hidden) = hide(text) {
                *text = hidden;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(hide_in_json),
        Value::Object(fields) => fields.values_mut().for_each(hide_in_json),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

impl Secret {
    pub fn is_among<'i>(&self, ids: impl IntoIterator<Item = &'i String>) -> bool {
        ids.into_iter().any(|id| id.trim().eq_ignore_ascii_case(&self.id))
    }

    /// What to do about one that is in a skill's files today.
    pub fn advice(&self) -> String {
        format!("move it to a .env file, or add \"{}\" to `allow` under [secrets] in the policy", self.id)
    }
}

/// Line ends and indentation do not change a key.
fn id_of(value: &str) -> String {
    let digest = Sha256::digest(value.split_whitespace().collect::<String>());
    digest[..4].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// One that is not just lower-case words. Most texts have none, and need no further look.
fn has_long_word(text: &str) -> bool {
    let is_break =
        |byte: &u8| !byte.is_ascii_alphanumeric() && !matches!(byte, b'-' | b'_' | b'+' | b'/' | b'.');
    let mut rest = text.as_bytes();
    while rest.len() >= SHORTEST_TOKEN {
        // Looking backwards, a break is found within a few bytes, and no long word begins before it.
        if let Some(last_break) = rest[..SHORTEST_TOKEN].iter().rposition(is_break) {
            rest = &rest[last_break + 1..];
            continue;
        }
        let length = rest.iter().position(is_break).unwrap_or(rest.len());
        if rest[..length].iter().filter(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase()).count()
            >= 3
        {
            return true;
        }
        rest = &rest[length..];
    }
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MIXED: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

    fn random(length: usize, letters: usize) -> String {
        let mut random = fastrand::Rng::with_seed(length as u64);
        (0..length).map(|_| char::from(MIXED.as_bytes()[random.usize(..letters)])).collect()
    }

    /// A made-up value of every shape, in their order, as the text before it, itself and the text after it.
    fn samples() -> Vec<[String; 3]> {
        let mixed = |length| random(length, MIXED.len());
        let after = |prefix: &str, value: String| [prefix.to_owned(), value, String::new()];
        let plain = |prefix: &str, length| after(prefix, mixed(length));
        let fence = |word: &str| format!("-----{word} RSA PRIVATE KEY-----");
        vec![
            [
                fence("BEGIN") + "\r\n",
                [mixed(64), mixed(63), mixed(7)].join("\r\n"),
                format!("\r\n{}", fence("END")),
            ],
            after("AGE-SECRET-KEY-1", random(58, 36)),
            after("AKIA", random(16, 36)),
            plain("LTAI", 20),
            plain("AKID", 32),
            after("AccountKey=", mixed(86) + "=="),
            plain("AIza", 35),
            plain("GOCSPX-", 28),
            after("dop_v1_", random(64, 16).to_lowercase()),
            plain("ghp_", 36),
            plain("glpat-", 20),
            plain("npm_", 36),
            plain("pypi-AgE", 60),
            plain("dckr_pat_", 27),
            plain("hf_", 34),
            plain("sk-ant-api03-", 95),
            plain("sk-proj-", 48),
            plain("gsk_", 52),
            plain("xoxb-2847561930-", 24),
            plain("hooks.slack.com/services/T0/B0/", 24),
            plain("987654321:AA", 33),
            plain("sk_live_", 24),
            after("shpat_", random(32, 16)),
            after("SG.", format!("{}.{}", mixed(22), mixed(43))),
            plain("ntn_", 46),
            plain("lin_api_", 40),
            after("eyJ", format!("{}.eyJ{}.{}", mixed(17), mixed(30), mixed(43))),
            ["postgres://app:".into(), mixed(12), "@db.internal/shop".into()],
            after("APP_SECRET = \"", random(32, 16)),
        ]
    }

    #[test]
    fn every_shape_is_found_with_its_line_and_hidden() {
        assert_eq!(samples().len(), SHAPES.len());
        for ([before, value, after], shape) in samples().iter().zip(&SHAPES) {
            let text = format!("one\n密钥{before}{value}{after}。");
            let found: Vec<_> = find(&text).iter().map(|secret| (secret.kind, secret.line)).collect();
            assert_eq!(found, [(shape.kind, 2 + before.matches('\n').count())]);
            assert!(!hide(&text).contains(&value[value.len() - 7..]), "{}", shape.kind);
        }
    }

    #[test]
    fn placeholders_and_examples_are_not_findings() {
        let url = |password: &str| format!("postgres://user:{password}@localhost/db");
        let passwords =
            ["password", "${DB_PASSWORD}", "<token>", "YOUR_PASSWORD", "postgres", "myPassword123"];
        let tokens = [
            format!("ghp_{}", "x".repeat(36)),
            format!("AKIA{}EXAMPLE", random(9, 36)),
            format!("sk-{}", "learn-pipelines-for-tabular-data-2026"),
            format!("-----BEGIN PRIVATE KEY-----\n{}...", random(20, 62)),
            format!("token: {}...", random(32, 16)),
            "api_key = os.environ.get_the_key_for_the_S3_bucket".to_owned(),
            "https://example.com:8080/people/ann@example.com".to_owned(),
        ];
        for text in passwords.map(url).iter().chain(&tokens) {
            assert_eq!(hide(text), *text);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn hiding_leaves_nothing_to_find(parts in prop::collection::vec((0..SHAPES.len(), "[ \n\"é]{1,3}"), 0..5)) {
            let samples = samples();
            let text: String = parts.iter().map(|(at, gap)| samples[*at].concat() + gap).collect();
            prop_assert_eq!(find(&text).len(), parts.len());
            prop_assert!(find(&hide(&text)).is_empty());
        }
    }
}
