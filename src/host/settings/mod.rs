//! Reading a host's settings.

mod edit;
mod json_text;

pub use edit::{edit, rebased, replacement, table_at};

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::{Error, Result};
use crate::{files, skill};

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
        _ if file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) => {
            Ok(Value::Null)
        }
        Some("toml") => read_toml(file),
        Some("yaml" | "yml") => read_yaml(file),
        _ => read(file, json_text::parse),
    }
}

/// In order of name. A folder that does not exist has none.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = match fs::read_dir(folder) {
        Err(_) if !folder.is_dir() => Vec::new(),
        listing => {
            listing.map_err(|cause| damaged(folder, cause))?.flatten().map(|entry| entry.path()).collect()
        }
    };
    paths.sort();
    Ok(paths)
}

/// For a search, which has to end soon in a folder of any size. One that cannot be listed has none.
pub fn some_entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().take(1000)
}

fn read<E: std::fmt::Display>(file: &Path, parse: impl Fn(&str) -> Result<Value, E>) -> Result<Value> {
    let Some(text) = files::read_text_if_present(file)? else { return Ok(Value::Null) };
    parse(&text).map_err(|cause| damaged(file, cause))
}

pub fn damaged(file: &Path, cause: impl std::fmt::Display) -> Error {
    Error::in_file(file, format!("cannot be read: {cause}"))
        .with_hint("fix it or restore it from a backup; no skill is archived until then")
}
