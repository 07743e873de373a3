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
        let quoted = items.iter().map(|item| Value::from(item.as_str()).to_string());
        let whole = || self.with_field(key, &[self.list(key), items.to_vec()].concat().into());
        let Some(entry) = self.entry(key) else { return whole() };
        let (written, end) = (&self.text[entry.clone()], entry.end);
        let last_line = written.rsplit('\n').next().unwrap_or_default();
        if last_line.trim_start().starts_with("- ") {
            let indent = &last_line[..last_line.len() - last_line.trim_start().len()];
            let lines: String = quoted.map(|item| format!("{}{indent}- {item}", self.line_end())).collect();
            return self.spliced(end..end, &lines);
        }
        match written.strip_suffix(']').map(str::trim_end).filter(|open| !open.ends_with(['[', ','])) {
            Some(open) => {
                let at = entry.start + open.len();
                self.spliced(at..at, &quoted.map(|item| format!(", {item}")).collect::<String>())
            }
            None => whole(),
        }
    }

    /// The text with a field set to this value, written as JSON, which is also YAML.
    pub fn with_field(&self, key: &str, value: &Value) -> String {
        let (line_end, end) = (self.line_end(), self.parts.head.end);
        match self.entry(key) {
            Some(entry) => {
                let colon = self.text[entry.clone()].find([':', '：']).unwrap_or_default();
                self.spliced(entry.start + colon..entry.end, &format!(": {value}"))
            }
            None if self.parts.body > 0 => self.spliced(end..end, &format!("{key}: {value}{line_end}")),
            None => {
                let start = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
                self.spliced(start..start, &["---", &format!("{key}: {value}"), "---", ""].join(line_end))
            }
        }
    }

    /// The text with another body, in the file's own line ends.
    pub fn with_body(&self, body: &str) -> String {
        self.spliced(
            self.parts.body..self.text.len(),
            &body.replace("\r\n", "\n").replace('\n', self.line_end()),
        )
    }

    pub fn without_field(&self, key: &str) -> String {
        let Some(entry) = self.entry(key) else { return self.text.clone() };
        let line_end = self.text[entry.end..].find('\n').map_or(0, |at| at + 1);
        self.spliced(entry.start..entry.end + line_end, "")
    }

    /// Where a field is written, at the top level or under `metadata`, less the comments after it.
    fn entry(&self, key: &str) -> Option<Range<usize>> {
        let find = |within: Range<usize>, key: &str| {
            let entries = frontmatter::entries(&self.text[within.clone()]).into_iter();
            entries.map(|entry| within.start + entry.start..within.start + entry.end).find(|entry| {
                let written = self.text[entry.clone()].split([':', '：']).next().unwrap_or_default();
                frontmatter::same_key(written.trim().trim_matches(['"', '\'']), key)
            })
        };
        let under_metadata = || {
            let metadata = find(self.parts.head.clone(), "metadata")?;
            let (opening, _) = self.text[metadata.clone()].split_once('\n')?;
            let block = metadata.start + opening.len() + 1..metadata.end;
            find(block.clone(), key).filter(|_| !self.text[metadata.start..block.end].contains('{'))
        };
        let entry = find(self.parts.head.clone(), key).or_else(under_metadata)?;
        let mut written = self.text[entry.clone()].trim_end();
        while let Some((kept, _)) = written.rsplit_once('\n').filter(|(_, last)| last.starts_with('#')) {
            written = kept.trim_end();
        }
        Some(entry.start..entry.start + written.len())
    }

    fn spliced(&self, range: Range<usize>, replacement: &str) -> String {
        [&self.text[..range.start], replacement, &self.text[range.end..]].concat()
    }
}
