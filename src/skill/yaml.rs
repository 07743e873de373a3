//! Reading YAML within limits, and changing it while every unchanged entry keeps its bytes.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::Value;

use crate::error::Result;

const MAX_NESTING: usize = 32;

pub fn parse_yaml(text: &str) -> Result<Value, serde_saphyr::Error> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_depth: MAX_NESTING, max_aliases: 200, max_nodes: 50_000 },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 10_000 },
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options)
}

/// The lines of each outermost `key: value`, with those that continue it.
pub fn entries(text: &str) -> Vec<Range<usize>> {
    let mut entries: Vec<Range<usize>> = Vec::new();
    let mut outermost = usize::MAX;
    let mut position = 0;
    for line in text.split_inclusive('\n') {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        let names_a_key = content.contains([':', '：']) && !content.starts_with(['#', '-', '}', ']']);
        let end = position + line.len();
        if names_a_key && indent <= outermost {
            outermost = indent;
            entries.push(position..end);
        } else if let Some(open) = entries.last_mut() {
            open.end = end;
        }
        position = end;
    }
    entries
}

/// The key of an entry, even of one that is not valid YAML.
fn written_key(entry: &str) -> &str {
    entry.split([':', '：']).next().unwrap_or_default().trim().trim_matches(['"', '\''])
}

/// A whole file's text with its value changed from `old` to `new`. `None` if the result would not read
/// back as `new`, as with anchors that span entries.
pub fn patched_file(text: &str, old: &Value, new: &Value) -> Option<String> {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let ending = if text.is_empty() || text.ends_with('\n') { "" } else { line_end };
    let result = Editor { line_end }.block(&format!("{text}{ending}"), old, new, 0);
    let read = parse_yaml(&result).ok()?;
    (read == *new || read.is_null() && new.as_object()?.is_empty()).then_some(result)
}

pub struct Editor {
    /// For the lines that it adds.
    pub line_end: &'static str,
}

impl Editor {
    /// Changes a mapping or a list. `indent` is for one that has no entries yet.
    pub fn block(&self, text: &str, old: &Value, new: &Value, indent: usize) -> String {
        let indent = text.lines().find(|line| is_content(line)).map_or(indent, indent_of);
        let mut result = String::new();
        if new.is_array() {
            let dropped: HashSet<_> = added_items(new, old).collect();
            let is_dropped = |item: &Value| dropped.contains(item);
            for part in list_items(text, indent) {
                let (item, after) = split_off_comments(part);
                result += if parse_yaml(item).is_ok_and(|list| list.get(0).is_some_and(is_dropped)) {
                    after
                } else {
                    part
                };
            }
            result
                .extend(added_items(old, new).map(|item| format!("{:indent$}- {item}{}", "", self.line_end)));
            return result;
        }
        let mut end = 0;
        for range in entries(text) {
            let (entry, key) =
                (split_off_comments(&text[range.clone()]).0, written_key(&text[range.clone()]));
            if old[key] != new[key] {
                result += &(text[end..range.start].to_owned()
                    + &self.entry(entry, key, &old[key], &new[key], indent));
                end = range.start + entry.len();
            }
        }
        result += &text[end..];
        let added = new.as_object().into_iter().flatten().filter(|(key, _)| old.get(key).is_none());
        result.extend(added.map(|(key, value)| self.entry("", key, &Value::Null, value, indent)));
        result
    }

    /// Scalars are written as JSON, which is also YAML.
    fn entry(&self, text: &str, key: &str, old: &Value, new: &Value, indent: usize) -> String {
        let is_filled = new.as_object().is_some_and(|fields| !fields.is_empty()) || new.get(0).is_some();
        let (opening, rest) = text.split_at(text.find('\n').map_or(0, |at| at + 1));
        let opens_block = opening.split(" #").next().is_some_and(|line| line.trim_end().ends_with(':'));
        let only_grows = old.as_array().zip(new.as_array()).is_some_and(|(old, new)| new.starts_with(old));
        let open_list =
            text.trim_end().strip_suffix(']').map(str::trim_end).filter(|start| !start.ends_with(['[', ',']));
        let line_end = self.line_end;
        match open_list.filter(|_| only_grows && !opens_block) {
            _ if new.is_null() => String::new(),
            Some(open) => {
                let items: String = added_items(old, new).map(|item| format!(", {item}")).collect();
                [open, &items, &text[open.len()..]].concat()
            }
            None if is_filled && opens_block && !rest.trim_start().starts_with(['[', '{']) => {
                opening.to_owned() + &self.block(rest, old, new, indent + 2)
            }
            None if is_filled => {
                format!("{:indent$}{key}:{line_end}{}", "", self.block("", &Value::Null, new, indent + 2))
            }
            None => format!("{:indent$}{key}: {new}{line_end}", ""),
        }
    }
}

fn added_items<'v>(old: &'v Value, new: &'v Value) -> impl Iterator<Item = &'v Value> {
    let known: HashSet<_> = old.as_array().into_iter().flatten().collect();
    new.as_array().into_iter().flatten().filter(move |item| !known.contains(item))
}

/// Each item with the lines below it.
fn list_items(text: &str, indent: usize) -> Vec<&str> {
    let (mut cuts, mut position) = (vec![0], 0);
    for line in text.split_inclusive('\n') {
        cuts.extend((is_content(line) && indent_of(line) <= indent).then_some(position));
        position += line.len();
    }
    cuts.push(text.len());
    cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).collect()
}

/// An entry, and the blank lines and comments after it, which are not part of it.
fn split_off_comments(text: &str) -> (&str, &str) {
    let is_after =
        |line: &&str| line.trim().is_empty() || !is_content(line) && indent_of(line) <= indent_of(text);
    text.split_at(
        text.len() - text.split_inclusive('\n').rev().take_while(is_after).map(str::len).sum::<usize>(),
    )
}

fn is_content(line: &str) -> bool {
    !matches!(line.trim().chars().next(), None | Some('#'))
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn adding_an_item_and_taking_it_out_again_keeps_every_other_line() {
        for text in [
            "# mine\nmodel: m  # why\n",
            "hooks:\n  # first\n  pre:\n  - command: a\n    timeout: 1\n\n# next\nmodel: m\n",
            "hooks:  # why\r\n    post:\r\n        - {command: a}\r\n",
        ] {
            let old = parse_yaml(text).unwrap();
            let mut new = old.clone();
            let others = old["hooks"]["pre"].as_array().cloned().unwrap_or_default();
            new["hooks"]["pre"] = [others, vec![json!({"command": "b: #c"})]].concat().into();
            let with_item = patched_file(text, &old, &new).unwrap();
            assert_eq!(patched_file(&with_item, &new, &old).unwrap(), text);
        }
    }
}
