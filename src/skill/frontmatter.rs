//! Finding the frontmatter, and reading it as forgivingly as the hosts do.

use std::ops::Range;

use serde_json::{Map, Value};

/// Byte positions in a SKILL.md.
#[derive(Debug, Clone, Default)]
pub struct Parts {
    /// Between the two `---` lines; empty if there is no frontmatter.
    pub head: Range<usize>,
    pub body: usize,
}

pub fn split(text: &str) -> Parts {
    let mut position = 0;
    let mut opened = None;
    for line in text.split_inclusive(['\n', '\r']) {
        let start = position;
        position += line.len();
        let after_line = position + usize::from(line.ends_with('\r') && text[position..].starts_with('\n'));
        match (opened, line.trim_start_matches('\u{feff}').trim_end()) {
            (None, "") => {}
            (None, "---") => opened = Some(after_line),
            (None, _) => break,
            (Some(head), "---") => return Parts { head: head..start, body: after_line },
            (Some(_), _) => {}
        }
    }
    Parts::default()
}

pub fn fields(head: &str) -> Map<String, Value> {
    mapping(&head.replace("\r\n", "\n").replace('\r', "\n"), 0)
}

/// Hosts accept `description: Use when: x`, which is not YAML. So when the whole does not parse,
/// each entry is tried alone, and only the broken one is taken as plain text.
fn mapping(text: &str, depth: usize) -> Map<String, Value> {
    if let Ok(Value::Object(fields)) = parse_yaml(text) {
        return fields;
    }
    let mut fields = Map::new();
    for entry in entries(text).into_iter().map(|range| &text[range]) {
        if let Ok(Value::Object(field)) = parse_yaml(entry) {
            fields.extend(field);
        } else if let Some((key, rest)) = entry.split_once([':', '：']) {
            fields.insert(key.trim().to_owned(), broken_value(key.trim(), rest, depth));
        }
    }
    fields
}

fn broken_value(key: &str, rest: &str, depth: usize) -> Value {
    let (first, below) = rest.split_once('\n').unwrap_or((rest, ""));
    let opens_block = first.trim().is_empty();
    if opens_block && below.trim_start().starts_with("- ") {
        return below.lines().filter_map(|line| line.trim().strip_prefix("- ")).map(unquoted).collect();
    }
    if opens_block && depth < 2 && !same_key(key, "description") {
        return Value::Object(mapping(below, depth + 1));
    }
    let is_block_marker = matches!(first.trim(), "|" | "|-" | ">" | ">-");
    let text = if is_block_marker { below } else { rest };
    unquoted(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into()
}

fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// A one-line value exactly as it was typed.
pub fn as_written<'a>(head: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = head.split(['\n', '\r']).filter_map(|line| line.split_once(':'));
    let (_, value) = pairs.find(|(written, _)| same_key(written.trim(), key))?;
    value.split_whitespace().next()
}

/// `When-To-Use` is `when_to_use`.
pub fn same_key(written: &str, key: &str) -> bool {
    let fold = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    written.bytes().map(fold).eq(key.bytes().map(fold))
}

use super::yaml::{entries, parse_yaml};
