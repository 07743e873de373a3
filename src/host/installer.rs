//! `npx skills`, which keeps the real copy in `.agents/skills` and links to it from each host's folder.

use std::collections::HashMap;
use std::path::Path;

use super::settings::read_json;
use crate::config::Dirs;
use crate::error::Result;
use crate::model::Owner;

pub const SHARED: &str = ".agents/skills";

/// The folders of this library that are, or lead to, a skill in one of the installer's lock files.
pub fn owners(root: &Path, dirs: &Dirs) -> Result<HashMap<String, Owner>> {
    let project = root.ancestors().nth(2).unwrap_or(root);
    let in_state = dirs.variable("XDG_STATE_HOME").map(|state| state.join("skills/.skill-lock.json"));
    let locks = [
        (&*dirs.home, dirs.home.join(".agents/.skill-lock.json")),
        (project, project.join("skills-lock.json")),
    ];
    let mut owners = HashMap::new();
    for (base, lock) in locks.into_iter().chain(in_state.map(|lock| (&*dirs.home, lock))) {
        for name in read_json(&lock)?["skills"].as_object().into_iter().flat_map(|skills| skills.keys()) {
            let real = |folder: &Path| folder.join(name).canonicalize().ok();
            if real(root).is_some_and(|own| Some(own) == real(&base.join(SHARED))) {
                owners.insert(name.clone(), Owner::Installer);
            }
        }
    }
    Ok(owners)
}
