//! Reading a host's settings, and changing them while keeping the rest of the file and a backup.

mod json_text;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::{At, Error, Result};
use crate::{files, skill};

/// A change to one of a host's files, not yet made.
pub struct Edit {
    pub file: PathBuf,
    before: Option<String>,
    /// `None` deletes the file.
    after: Option<String>,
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
            false => json_text::parse(text).map_err(|cause| refusal(&cause))?,
        };
        let old = if old.is_null() { Value::Object(Default::default()) } else { old };
        let mut new = old.clone();
        (old.is_object().then_some(()).and_then(|()| change(&mut new)))
            .ok_or_else(|| refusal(&"its settings are not in the expected shape"))?;
        let patched = if is_yaml { skill::patched_file } else { json_text::patched };
        let after = if new == old { Some(text.to_owned()) } else { patched(text, &old, &new) };
        let after = after.ok_or_else(|| refusal(&"cannot be edited safely"))?;
        Ok(Self { file: file.to_owned(), before, after: Some(after) })
    }

    /// Replaces or deletes a file that is the curator's own.
    pub(super) fn whole(file: &Path, after: Option<String>) -> Result<Self> {
        Ok(Self { file: file.to_owned(), before: files::read_text_if_present(file)?, after })
    }

    pub fn changes_anything(&self) -> bool {
        self.before.as_deref().unwrap_or_default() != self.after.as_deref().unwrap_or_default()
    }

    /// Returns the backup, if there was a file to change. `label` tells it from earlier ones.
    pub fn save(&self, label: &str) -> Result<Option<PathBuf>> {
        if !self.changes_anything() {
            return Ok(None);
        }
        let Some(after) = &self.after else {
            return fs::remove_file(&self.file).at(&self.file).map(|()| None);
        };
        let backup = self.before.as_ref().map(|_| self.file.with_added_extension(format!("{label}.bak")));
        backup.iter().try_for_each(|backup| fs::copy(&self.file, backup).map(drop).at(backup))?;
        files::replace(&self.file, after.as_bytes()).map(|()| backup)
    }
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

pub fn read_toml(file: &Path) -> Result<Value> {
    read(file, |text| toml::from_str(text).map_err(|error| error.message().to_owned()))
}

/// As leniently as any host reads it: JSON may have comments, and an empty file has no settings.
pub fn read_by_extension(file: &Path) -> Result<Value> {
    match file.extension().unwrap_or_default().to_str() {
        _ if file.metadata().is_ok_and(|it| it.is_file() && it.len() == 0) => Ok(Value::Null),
        Some("toml") => read_toml(file),
        Some("yaml" | "yml") => read_yaml(file),
        _ => read(file, json_text::parse),
    }
}

/// In order of name. A folder that does not exist has none.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = match fs::read_dir(folder) {
        Err(_) if !folder.is_dir() => Vec::new(),
        listing => listing.map_err(|cause| damaged(folder, cause))?.flatten().map(|it| it.path()).collect(),
    };
    paths.sort();
    Ok(paths)
}

fn read<E: std::fmt::Display>(file: &Path, parse: impl Fn(&str) -> Result<Value, E>) -> Result<Value> {
    let Some(text) = files::read_text_if_present(file)? else { return Ok(Value::Null) };
    parse(&text).map_err(|cause| damaged(file, cause))
}

pub fn damaged(file: &Path, cause: impl std::fmt::Display) -> Error {
    Error::in_file(file, format!("cannot be read: {cause}"))
        .with_hint("fix it or restore it from a backup; no skill is archived until then")
}

/// With any byte-order mark, so that writing it back changes nothing else.
pub fn read_exactly(file: &Path) -> Result<String> {
    fs::read_to_string(file).at(file)
}

/// The text of a JSON or TOML file, with the value under `keys` set.
pub fn with_switch(file: &Path, keys: &[String], is_on: bool) -> Result<String> {
    if file.extension().is_some_and(|it| it == "toml") {
        let mut document: toml_edit::DocumentMut = read_exactly(file)?.parse().at(file)?;
        let item = keys.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key));
        let item = item.ok_or_else(|| Error::in_file(file, "its settings are not in the expected shape"))?;
        let comments = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
        *item = toml_edit::value(is_on);
        item.as_value_mut().into_iter().for_each(|new| *new.decor_mut() = comments.clone());
        return Ok(document.to_string());
    }
    let edit = Edit::of(file, |settings| {
        let entry = keys.iter().try_fold(settings, |it, key| {
            Some(it.as_object_mut()?.entry(key).or_insert(Value::Object(Default::default())))
        })?;
        *entry = is_on.into();
        Some(())
    });
    Ok(edit?.after.unwrap_or_default())
}
