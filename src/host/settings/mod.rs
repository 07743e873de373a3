//! Reading a host's settings, and changing them while keeping the rest of the file and a backup.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::{At, Error, Result};
use crate::{files, skill};

/// A change to one of a host's files, not yet made.
pub struct Edit {
    pub file: PathBuf,
    before: Option<String>,
    after: String,
}

impl Edit {
    /// Changes a JSON file or, going by its name, a YAML one. A file that is missing starts empty.
    pub(super) fn of(file: &Path, change: impl FnOnce(&mut Value) -> Option<()>) -> Result<Self> {
        let is_yaml = file.extension().is_some_and(|extension| extension == "yaml");
        let refusal = |what: &dyn std::fmt::Display| {
            Error::in_file(file, what).with_hint("nothing was changed; fix the file, or edit it by hand")
        };
        let before = files::read_text_if_present(file)?;
        let text = before.as_deref().unwrap_or_default();
        let old = match is_yaml {
            _ if text.trim().is_empty() => Value::Null,
            true => skill::parse_yaml(text).map_err(|cause| refusal(&cause))?,
            false => serde_json::from_str(text).map_err(|cause| refusal(&cause))?,
        };
        let old = if old.is_null() { Value::Object(Default::default()) } else { old };
        let mut new = old.clone();
        (old.is_object().then_some(()).and_then(|()| change(&mut new)))
            .ok_or_else(|| refusal(&"its settings are not in the expected shape"))?;
        let after = match is_yaml {
            _ if new == old => text.to_owned(),
            true => {
                skill::patched_file(text, &old, &new).ok_or_else(|| refusal(&"cannot be edited safely"))?
            }
            false => json_like(text, &new),
        };
        Ok(Self { file: file.to_owned(), before, after })
    }

    pub fn changes_anything(&self) -> bool {
        self.before.as_deref().unwrap_or_default() != self.after
    }

    /// Returns the backup, if there was a file to change. `label` tells it from earlier ones.
    pub fn save(&self, label: &str) -> Result<Option<PathBuf>> {
        if !self.changes_anything() {
            return Ok(None);
        }
        let backup = self.before.as_ref().map(|_| self.file.with_added_extension(format!("{label}.bak")));
        backup.iter().try_for_each(|backup| fs::copy(&self.file, backup).map(drop).at(backup))?;
        files::replace(&self.file, self.after.as_bytes()).map(|()| backup)
    }
}

/// With the indent and the line ends that `text` has.
fn json_like(text: &str, value: &Value) -> String {
    let indent =
        text.lines().map(|line| &line[..line.len() - line.trim_start().len()]).find(|it| !it.is_empty());
    let line = |line: &str| {
        indent.unwrap_or("  ").repeat((line.len() - line.trim_start().len()) / 2) + line.trim_start()
    };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let ending = if text.trim().is_empty() { line_end } else { &text[text.trim_end().len()..] };
    format!("{value:#}").lines().map(line).collect::<Vec<_>>().join(line_end) + ending
}

/// `Null` if there is no such file.
pub fn read_json(file: &Path) -> Result<Value> {
    read(file, |text| serde_json::from_str(text))
}

pub fn read_json5(file: &Path) -> Result<Value> {
    read(file, |text| json5::from_str(text))
}

pub fn read_yaml(file: &Path) -> Result<Value> {
    read(file, skill::parse_yaml)
}

fn read<E: std::fmt::Display>(file: &Path, parse: impl Fn(&str) -> Result<Value, E>) -> Result<Value> {
    let Some(text) = files::read_text_if_present(file)? else { return Ok(Value::Null) };
    parse(&text).map_err(|cause| damaged(file, cause))
}

pub fn damaged(file: &Path, cause: impl std::fmt::Display) -> Error {
    Error::in_file(file, format!("cannot be read: {cause}"))
        .with_hint("fix it or restore it from a backup; no skill is archived until then")
}
