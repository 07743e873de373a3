//! Changing one field of the frontmatter, and no other byte of the file.

use std::ops::Range;

use serde_json::Value;

use super::{Document, frontmatter};

impl Document {
    pub fn line_end(&self) -> &'static str {
        if self.text.split('\n').next().is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    /// The text with these items added to a list, in the style that the list has.
    pub fn with_items(&self, key: &str, items: &[String]) -> String {
        self.edited(key, |old| {
            let listed = old
                .as_array()
                .cloned()
                .unwrap_or_else(|| self.list(key).into_iter().map(Value::from).collect());
            listed.into_iter().chain(items.iter().cloned().map(Value::from)).collect()
        })
    }

    pub fn with_field(&self, key: &str, value: &Value) -> String {
        self.edited(key, |_| value.clone())
    }

    /// The text with this name, which has quotation marks only if YAML needs them.
    pub fn with_name(&self, name: &str) -> String {
        let quoted = self.with_field("name", &name.into());
        let is_plain = super::yaml::parse_yaml(name).is_ok_and(|value| value == name)
            && !["no", "off", "on", "yes"].contains(&name);
        if is_plain {
            quoted.replacen(&format!("name: \"{name}\""), &format!("name: {name}"), 1)
        } else {
            quoted
        }
    }

    pub fn without_field(&self, key: &str) -> String {
        self.edited(key, |_| Value::Null)
    }

    /// The text with another body, in the file's own line ends.
    pub fn with_body(&self, body: &str) -> String {
        self.spliced(
            self.parts.body..self.text.len(),
            &body.replace("\r\n", "\n").replace('\n', self.line_end()),
        )
    }

    /// Changes a field where it is written: at the top level, or else under `metadata`.
    fn edited(&self, key: &str, change: impl FnOnce(&Value) -> Value) -> String {
        let (old, line_end) = (Value::Object(self.fields.clone()), self.line_end());
        let spelling = |within: &Value, key| {
            within.as_object()?.keys().find(|written| frontmatter::same_key(written, key)).cloned()
        };
        let metadata = spelling(&old, "metadata")
            .filter(|name| spelling(&old, key).is_none() && spelling(&old[name], key).is_some());
        let mut new = old.clone();
        let within = match metadata {
            Some(metadata) => &mut new[metadata],
            None => &mut new,
        };
        let written = spelling(within, key).unwrap_or_else(|| key.to_owned());
        within[&written] = change(&within[&written]);
        let head = Editor { line_end }.block(self.head(), &old, &new, 0);
        if self.parts.body > 0 || head.is_empty() {
            return self.spliced(self.parts.head.clone(), &head);
        }
        let start = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        self.spliced(start..start, &format!("---{line_end}{head}---{line_end}"))
    }

    fn spliced(&self, range: Range<usize>, replacement: &str) -> String {
        [&self.text[..range.start], replacement, &self.text[range.end..]].concat()
    }
}

use super::yaml::Editor;
