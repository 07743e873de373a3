//! Changing YAML text so that it has a new value, while every unchanged entry keeps its lines.

use serde_json::Value;

use crate::skill::parse_yaml;

/// `None` if the result would not read back as `new`, as with anchors that span entries.
pub fn patched(text: &str, old: &Value, new: &Value) -> Option<String> {
    let plain = text.replace("\r\n", "\n");
    let ending = if plain.is_empty() || plain.ends_with('\n') { "" } else { "\n" };
    let result = block(&format!("{plain}{ending}"), old, new, 0);
    let read = parse_yaml(&result).ok()?;
    let is_right = read == *new || read.is_null() && new.as_object()?.is_empty();
    is_right.then(|| if text.contains("\r\n") { result.replace('\n', "\r\n") } else { result })
}

/// `indent` is for a block that has no entries yet.
fn block(text: &str, old: &Value, new: &Value, indent: usize) -> String {
    let indent = text.lines().find(|line| is_content(line)).map_or(indent, indent_of);
    let mut result = String::new();
    for part in parts(text, indent, new.is_array()) {
        let value = parse_yaml(part).unwrap_or_default();
        let key = value.as_object().and_then(|entry| entry.keys().next());
        match (key, new.as_array()) {
            (Some(key), _) if old[key] != new[key] => {
                result += &entry(part, key, &old[key], &new[key], indent)
            }
            (_, Some(items)) if value.get(0).is_some_and(|item| !items.contains(item)) => {}
            _ => result += part,
        }
    }
    let is_new = |item: &&Value| !old.as_array().is_some_and(|items| items.contains(item));
    for item in new.as_array().into_iter().flatten().filter(is_new) {
        result += &format!("{:indent$}- {item}\n", "");
    }
    for (key, value) in new.as_object().into_iter().flatten().filter(|(key, _)| old.get(key).is_none()) {
        result += &entry("", key, &Value::Null, value, indent);
    }
    result
}

fn entry(text: &str, key: &str, old: &Value, new: &Value, indent: usize) -> String {
    let is_filled = new.as_object().is_some_and(|it| !it.is_empty()) || new.get(0).is_some();
    let (opening, rest) = text.split_once('\n').unwrap_or_default();
    let opens_block = opening.split(" #").next().is_some_and(|line| line.trim_end().ends_with(':'));
    match new {
        Value::Null => String::new(),
        _ if !is_filled => format!("{:indent$}{key}: {new}\n", ""),
        _ if opens_block => format!("{opening}\n{}", block(rest, old, new, indent + 2)),
        _ => format!("{:indent$}{key}:\n{}", "", block("", &Value::Null, new, indent + 2)),
    }
}

/// Each entry or item with the lines below it, and apart from them the comments in between.
fn parts(text: &str, indent: usize, is_list: bool) -> Vec<&str> {
    let (mut cuts, mut position, mut content_end) = (vec![0], 0, 0);
    for line in text.split_inclusive('\n') {
        if is_content(line) {
            // A list may stand at the same depth as its key.
            if indent_of(line) <= indent && (is_list || !line.trim_start().starts_with('-')) {
                cuts.extend([content_end, position]);
            }
            content_end = position + line.len();
        }
        position += line.len();
    }
    cuts.extend([content_end, text.len()]);
    cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).collect()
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
            let with_item = patched(text, &old, &new).unwrap();
            assert_eq!(patched(&with_item, &new, &old).unwrap(), text);
        }
    }
}
