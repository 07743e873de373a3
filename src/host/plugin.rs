//! A plugin that brings skills with it. They are read, and never moved.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::kind::HostKind;
use super::settings::{self, read_json};
use crate::error::Result;
use crate::files;
use crate::model::FileEdit;
use crate::skill::{FILE_NAME, leaves};

const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
/// The files and folders in which hosts look for what else a plugin brings.
const OTHER_PARTS: [&str; 12] = [
    "commands",
    "agents",
    "hooks",
    "bin",
    "output-styles",
    "monitors",
    "themes",
    "workflows",
    "settings.json",
    ".mcp.json",
    ".lsp.json",
    ".app.json",
];
/// The keys of a manifest or a marketplace's entry that bring nothing but skills. Any other may bring more.
const PLAIN_KEYS: &str = "$schema name displayName version description author homepage repository license \
                          keywords category tags interface metadata source strict skills";

#[derive(Debug, Clone)]
pub struct Plugin {
    pub host: HostKind,
    /// Such as `kit@market`.
    pub id: String,
    pub(super) folder: PathBuf,
    /// Each holds skills, or is one.
    pub skill_folders: Vec<PathBuf>,
    /// Whether it has nothing but skills, so that their use is all of its use.
    pub has_only_skills: bool,
    /// The settings file that turns it on, and the keys that lead to that `true`.
    pub switch: (PathBuf, Vec<String>),
}

impl Plugin {
    /// `manifest` is relative to the plugin's folder. `entry` is what its marketplace says of it, or null.
    pub(super) fn at(
        host: HostKind,
        id: &str,
        folder: &Path,
        manifest: &str,
        entry: &Value,
        switch: (PathBuf, Vec<String>),
    ) -> Self {
        let manifest = read_json(&folder.join(manifest));
        let is_readable = manifest.is_ok();
        let manifest = manifest.unwrap_or(Value::Null);
        let mut keys = [&manifest, entry].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
        let has_only_skills = is_readable
            && keys.all(|key| PLAIN_KEYS.split(' ').any(|plain| plain == key))
            && !OTHER_PARTS.iter().any(|part| folder.join(part).exists());
        Self {
            host,
            id: id.to_owned(),
            folder: folder.to_owned(),
            skill_folders: skill_folders(folder, &manifest, entry),
            has_only_skills,
            switch,
        }
    }

    /// What its skills' names start with, before a colon.
    pub fn name(&self) -> &str {
        self.id.split('@').next().unwrap_or_default()
    }

    pub fn turn_off(&self) -> Result<FileEdit> {
        let (file, keys) = &self.switch;
        let edit = settings::edit(file, |settings| {
            *settings::table_at(settings, keys)? = false.into();
            Some(())
        })?;
        let words = |state: &str| format!("turned the plugin {} {state} in {}", self.id, file.display());
        Ok(edit.described(words("off"), words("on")))
    }

    /// Its commands, programs, hooks and the like, which may need a skill of the user's.
    pub(super) fn other_parts(&self) -> impl Iterator<Item = PathBuf> {
        OTHER_PARTS.iter().map(|part| self.folder.join(part))
    }

    /// The same place in the version that is installed now, for a real path in any version.
    pub fn in_current_version(&self, path: &Path) -> Option<PathBuf> {
        let folder = files::real(&self.folder);
        let versions = folder.parent().filter(|parent| parent.ends_with(self.name()))?;
        Some(folder.join(path.strip_prefix(versions).ok()?.iter().skip(1).collect::<PathBuf>()))
    }

    pub fn contains(&self, skill_folder: &Path) -> bool {
        self.skill_folders.iter().any(|folder| skill_folder.starts_with(folder))
    }
}

/// What a marketplace, given by its folder, says of each of its plugins.
pub(super) fn marketplace_entries(marketplace: &Path) -> Vec<Value> {
    let mut file = read_json(&marketplace.join(MARKETPLACE)).unwrap_or(Value::Null);
    file.get_mut("plugins").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default()
}

/// Those that are listed are loaded beside `skills/`, unless the plugin is a part of its marketplace's folder.
pub(super) fn skill_folders(plugin: &Path, manifest: &Value, entry: &Value) -> Vec<PathBuf> {
    let listed = |list: &Value| -> Vec<PathBuf> {
        let folders = leaves(list).into_iter().map(|path| files::tidy(&plugin.join(path)));
        folders.filter(|folder| folder.starts_with(plugin) && folder.is_dir()).collect()
    };
    let mut folders = listed(&entry["skills"]);
    let shares_folder = matches!(entry["source"].as_str(), Some("." | "./"));
    if folders.is_empty() || !shares_folder {
        folders.extend(listed(&"skills".into()));
    }
    folders.extend(listed(&manifest["skills"]));
    if folders.is_empty() && plugin.join(FILE_NAME).exists() {
        folders.push(plugin.to_owned());
    }
    folders.sort();
    folders.dedup();
    folders
}
