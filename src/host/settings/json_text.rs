//! Changing the text of a JSON file so that all else stays as it was written: spacing, order and comments.
//!
//! The editor in `jsonc-parser` does not do that: it breaks up a list or an object that is on one line.

use jsonc_parser::ast;
use jsonc_parser::common::{Range, Ranged};
use serde_json::Value;

/// `text` holds `old`. `None` if it cannot be made to hold `new` safely.
pub fn patched(text: &str, old: &Value, new: &Value) -> Option<String> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let root = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?.value?;
    let file = File {
        text,
        indent: text.lines().map(indent_of).find(|indent| !indent.is_empty()).unwrap_or("  "),
        line_end: if text.contains("\r\n") { "\r\n" } else { "\n" },
    };
    let result = [&text[..root.start()], &file.rewritten(&root, old, new)?, &text[root.end()..]].concat();
    (parse(&result).ok()? == *new).then_some(result)
}

/// Some hosts allow comments and trailing commas.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).or_else(|error| json5::from_str(text).map_err(|_| error))
}

struct File<'t> {
    text: &'t str,
    indent: &'t str,
    line_end: &'t str,
}

/// An entry of an object or an array, with its new text unless it is to go.
type Entry = (Range, Option<String>);

impl File<'_> {
    fn rewritten(&self, node: &ast::Value, old: &Value, new: &Value) -> Option<String> {
        let mut entries = Vec::new();
        let added: Vec<_> = match (node, old, new) {
            _ if old == new => return Some(self.text[node.start()..node.end()].to_owned()),
            (ast::Value::Object(node), Value::Object(old), Value::Object(new)) => {
                for field in &node.properties {
                    let name = field.name.as_str();
                    let key = &self.text[field.start()..field.value.start()];
                    let value =
                        new.get(name).and_then(|value| self.rewritten(&field.value, old.get(name)?, value));
                    entries.push((field.range, value.map(|value| format!("{key}{value}"))));
                }
                let added = new.iter().filter(|(name, _)| !old.contains_key(*name));
                added.map(|(name, value)| (format!("{}: ", Value::from(name.as_str())), value)).collect()
            }
            (ast::Value::Array(node), Value::Array(old), Value::Array(new)) => {
                let mut rest = new.iter().peekable();
                for (element, item) in node.elements.iter().zip(old) {
                    let successor = rest.next_if(|next| *next == item || !old.contains(next));
                    entries.push((
                        element.range(),
                        successor.and_then(|successor| self.rewritten(element, item, successor)),
                    ));
                }
                rest.map(|item| (String::new(), item)).collect()
            }
            _ => return Some(new.to_string()),
        };
        Some(self.container(node.range(), entries, added))
    }

    /// Each added value comes with its key, and is laid out like the entry before it.
    fn container(&self, whole: Range, entries: Vec<Entry>, added: Vec<(String, &Value)>) -> String {
        let mut result = String::new();
        let mut end = whole.start + 1;
        let mut space = None;
        let mut comments = String::new();
        let mut is_first = true;
        for (range, text) in entries {
            let before = &self.text[std::mem::replace(&mut end, range.end)..range.start];
            let before = before.trim_start().strip_prefix(',').unwrap_or(before);
            space = Some(before.rfind(self.line_end).map_or(" ", |at| &before[at..]));
            match text {
                Some(text) => {
                    result.extend([
                        if std::mem::take(&mut is_first) { "" } else { "," },
                        &comments,
                        before,
                        &text,
                    ]);
                    comments.clear();
                }
                None => comments += before.trim_end(),
            }
        }
        let outer = indent_of(self.text[..whole.start].rsplit('\n').next().unwrap_or_default());
        let mut tail = comments + &self.text[end..whole.end - 1];
        if space.is_none() && !added.is_empty() {
            tail = format!("{}{}{outer}", tail.trim_end(), self.line_end);
        }
        let space = space.map_or_else(|| [self.line_end, outer, self.indent].concat(), str::to_owned);
        for (key, value) in added {
            let text = if space.contains('\n') { self.laid_out(value, &space) } else { value.to_string() };
            result.extend([if std::mem::take(&mut is_first) { "" } else { "," }, &space, &key, &text]);
        }
        let tail = if is_first && tail.trim_start_matches(',').trim().is_empty() { "" } else { &tail };
        [&self.text[whole.start..=whole.start], &result, tail, &self.text[whole.end - 1..whole.end]].concat()
    }

    fn laid_out(&self, value: &Value, line_start: &str) -> String {
        let line = |line: &str| self.indent.repeat(indent_of(line).len() / 2) + line.trim_start();
        format!("{value:#}").lines().map(line).collect::<Vec<_>>().join(line_start)
    }
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn changed(text: &str, new: &Value) -> String {
        patched(text, &parse(text).unwrap(), new).unwrap()
    }

    #[test]
    fn adding_and_taking_out_again_leaves_every_byte() {
        for text in [
            "{}",
            "{\"a\":[1,2],\"n\":1.50,\"s\":\"\\u00e9\"}",
            "{\r\n\t\"a\" : [ 1, 2 ],\r\n\r\n\t\"b\": {\"c\": null}\r\n}\r\n",
            "// top\n{\n    // why\n    \"a\": [\n        1, // one\n    ],\n}",
        ] {
            let old = parse(text).unwrap();
            let mut new = old.clone();
            new["hooks"] = json!({"x": [{"y": 1}]});
            new.get_mut("a").and_then(Value::as_array_mut).into_iter().for_each(|a| a.push(json!({"z": 3})));
            assert_eq!(changed(&changed(text, &new), &old), text);
        }
    }

    #[test]
    fn a_new_entry_is_laid_out_like_the_others() {
        let text = changed("{\n\t\"a\": [1, 2]\n}\n", &json!({"a": [1, 2, 3], "b": {"c": 1}}));
        assert_eq!(text, "{\n\t\"a\": [1, 2, 3],\n\t\"b\": {\n\t\t\"c\": 1\n\t}\n}\n");
    }

    fn values() -> impl Strategy<Value = Value> {
        (0..3).prop_map(Value::from).prop_recursive(3, 16, 4, |inner| {
            let fields = prop::collection::vec(("[abé]", inner.clone()), 0..4).prop_map(Value::from_iter);
            prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), fields]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_value_can_become_any_other(old in values(), new in values()) {
            for text in [old.to_string(), format!("{old:#}")] {
                prop_assert_eq!(&parse(&changed(&text, &new)).unwrap(), &new);
            }
        }
    }
}
