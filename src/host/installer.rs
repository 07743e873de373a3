//! Installers. `npx skills` puts a copy in `.agents/skills` and links to it, or copies it into each agent's folder.
//! Any other is known by the list that it keeps in the library.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::settings::{read_by_extension, read_json};
use crate::config::Dirs;
use crate::error::{At, Result};
use crate::files::real;
use crate::words::shell_word;

pub const SHARED: &str = ".agents/skills";

/// The folders of a library that it installed, each with the command that removes it. Its lock files do
/// not say where it put a skill, so any folder of that name counts. `is_users` says that the library is
/// one that an agent loads in every project.
pub fn installs_in(root: &Path, is_users: bool, dirs: &Dirs) -> Result<HashMap<String, String>> {
    let in_state = dirs.variable("XDG_STATE_HOME").map(|state| state.join("skills/.skill-lock.json"));
    let global = [dirs.home.join(".agents/.skill-lock.json")].into_iter().chain(in_state);
    let projects =
        root.ancestors().skip(1).take(2).map(|project| (project.join("skills-lock.json"), Some(project)));
    let mut installs = HashMap::new();
    for (lock, project) in global.map(|lock| (lock, None)).chain(projects) {
        for name in read_json(&lock)?["skills"].as_object().into_iter().flat_map(|skills| skills.keys()) {
            let folder = folder_for(name);
            let word = shell_word(name);
            let is_linked = || real(&root.join(&folder)) == real(&dirs.home.join(SHARED).join(&folder));
            let command = match project.map(PathBuf::from) {
                Some(project) => {
                    format!("cd {} && npx skills remove {word}", shell_word(&project.to_string_lossy()))
                }
                None if is_users || is_linked() => format!("npx skills remove {word} -g"),
                None => continue,
            };
            installs.extend([(name.clone(), command.clone()), (folder, command)]);
        }
    }
    Ok(installs)
}

/// Each file at the top of a library that is called a manifest or a lock, with all the keys and texts in it.
pub fn manifests_in(root: &Path) -> Result<Vec<(String, HashSet<String>)>> {
    fn add_words(value: &Value, words: &mut HashSet<String>) {
        words.extend(value.as_str().map(|text| text.trim_matches(['.', '/']).to_owned()));
        for (key, inner) in value.as_object().into_iter().flatten() {
            words.insert(key.clone());
            add_words(inner, words);
        }
        value.as_array().into_iter().flatten().for_each(|item| add_words(item, words));
    }
    let mut manifests = Vec::new();
    for entry in std::fs::read_dir(root)
        .at(root)?
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
    {
        let name = entry.file_name().to_string_lossy().into_owned();
        let Some((stem, ending)) = name.rsplit_once('.') else { continue };
        if (stem.contains("manifest") || stem.contains("lock"))
            && ["json", "yaml", "yml", "toml"].contains(&ending)
        {
            let mut words = HashSet::new();
            add_words(&read_by_extension(&entry.path())?, &mut words);
            manifests.push((name, words));
        }
    }
    Ok(manifests)
}

/// The installer's own rule for making a folder's name.
fn folder_for(name: &str) -> String {
    let name = name.to_lowercase();
    let parts =
        name.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c)).filter(|part| !part.is_empty());
    let folder: String =
        parts.collect::<Vec<_>>().join("-").trim_matches(['.', '-']).chars().take(255).collect();
    if folder.is_empty() { "unnamed-skill".to_owned() } else { folder }
}
