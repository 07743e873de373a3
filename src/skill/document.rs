//! A parsed SKILL.md.

use std::borrow::Cow;
use std::path::Path;

use serde_json::{Map, Value};

use super::frontmatter;
use crate::error::{Error, Result};
use crate::files::{self, MIB};
use crate::secret;

pub const FILE_NAME: &str = "SKILL.md";
pub const MAX_BYTES: u64 = 4 * MIB;
/// In characters, by the Agent Skills specification.
pub const LONGEST_DESCRIPTION: usize = 1024;
const LONGEST_NAME: usize = 64;
const MAX_FRONTMATTER_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Default)]
pub struct Document {
    pub(super) text: String,
    pub(super) parts: frontmatter::Parts,
    pub(super) fields: Map<String, Value>,
}

impl Document {
    pub fn read(file: &Path) -> Result<Self> {
        Self::parse(files::read_text(file, MAX_BYTES)?, file)
    }

    /// `source` is what errors call the text.
    pub fn parse(text: String, source: &Path) -> Result<Self> {
        let parts = frontmatter::split(&text);
        if parts.head.len() > MAX_FRONTMATTER_BYTES {
            return Err(Error::in_file(source, "the frontmatter is larger than the limit of 256 KiB")
                .with_hint("move the long parts below the closing `---`"));
        }
        let fields = frontmatter::fields(&text[parts.head.clone()]);
        Ok(Self { text, parts, fields })
    }

    /// For comparing, indexing and quoting; never for writing back.
    pub fn without_secrets(self) -> Self {
        match secret::hide(&self.text) {
            Cow::Borrowed(_) => self,
            Cow::Owned(text) => Self::parse(text, Path::new(FILE_NAME)).unwrap_or_default(),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The frontmatter, without its `---` lines.
    pub fn head(&self) -> &str {
        &self.text[self.parts.head.clone()]
    }

    /// Each field that starts a line of the frontmatter, with the number of that line in the file.
    pub fn field_lines(&self) -> Vec<(String, usize)> {
        let first = self.text[..self.parts.head.start].matches('\n').count() + 1;
        let lines = self.head().lines().zip(first..).filter(|(line, _)| !line.starts_with([' ', '\t']));
        lines.filter_map(|(line, number)| Some((line.split_once(':')?.0.to_owned(), number))).collect()
    }

    pub fn body(&self) -> &str {
        &self.text[self.parts.body..]
    }

    pub fn name(&self) -> Option<String> {
        self.text_of(find(&self.fields, "name").or_else(|| find(self.metadata()?, "name"))?, "name")
    }

    pub fn description(&self) -> String {
        self.scalar("description").unwrap_or_default()
    }

    /// A field as one piece of text.
    pub fn scalar(&self, key: &str) -> Option<String> {
        self.text_of(self.values(key).next()?, key)
    }

    /// A field written as a list or as a comma-separated string, from every place it is given.
    pub fn list(&self, key: &str) -> Vec<String> {
        let mut items: Vec<String> = Vec::new();
        for value in self.values(key) {
            match value {
                Value::String(text) => items.extend(
                    text.split([',', '，', '、', '\n'])
                        .map(|item| item.trim().trim_matches(['[', ']', '"', '\'', ' ']).to_owned()),
                ),
                other => items.extend(leaves(other)),
            }
        }
        let mut seen = std::collections::HashSet::new();
        items.retain(|item| !item.is_empty() && seen.insert(item.clone()));
        items
    }

    /// The items of a list as they are written, which may be tables.
    pub fn entries(&self, key: &str) -> Vec<Value> {
        find(&self.fields, key).and_then(Value::as_array).cloned().unwrap_or_default()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.scalar(key).is_some_and(|text| is_yes(&text))
    }

    fn metadata(&self) -> Option<&Map<String, Value>> {
        find(&self.fields, "metadata")?.as_object()
    }

    /// Looks at the top level, under `metadata`, and under `metadata.<host>`.
    fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Value> {
        let vendors = self.metadata().into_iter().flat_map(Map::values).filter_map(Value::as_object);
        let places = [&self.fields].into_iter().chain(self.metadata()).chain(vendors);
        places.filter_map(move |place| find(place, key))
    }

    fn text_of(&self, value: &Value, key: &str) -> Option<String> {
        let text = match value {
            // YAML would turn `1.10` into 1.1.
            Value::Number(number) => {
                frontmatter::as_written(self.head(), key).map_or_else(|| number.to_string(), str::to_owned)
            }
            other => leaves(other).join(", "),
        };
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }
}

/// A name without what people spell differently: `PDF_Tools` is `pdf-tools`.
pub fn plain_name(name: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    let folded = if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfkc().collect::<String>().to_lowercase()
    };
    folded.split(['-', '_', ' ']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// By the Agent Skills specification.
pub fn is_valid_name(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
    name == name.to_lowercase() && name.split('-').all(is_word) && name.chars().count() <= LONGEST_NAME
}

pub fn is_yes(text: &str) -> bool {
    ["true", "yes", "on", "1"].iter().any(|yes| text.trim().eq_ignore_ascii_case(yes))
}

fn find<'a>(fields: &'a Map<String, Value>, key: &str) -> Option<&'a Value> {
    let found = fields.iter().find(|(written, _)| frontmatter::same_key(written, key));
    found.map(|(_, value)| value).filter(|value| !value.is_null())
}

/// Every scalar inside a value, as text.
pub fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.trim().to_owned()],
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(entries) => entries.values().flat_map(leaves).collect(),
        other => vec![other.to_string()],
    }
}
