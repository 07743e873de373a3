//! Finding the agents' libraries on this machine.

use std::path::{Path, PathBuf};

use super::agent::{Agent, Host};
use super::agents::AGENTS;
use super::installer::SHARED;
use super::kind::HostKind;
use super::logs::Log;
use crate::config::Dirs;

/// A library that was found on this machine.
pub struct Detected {
    pub name: String,
    pub root: PathBuf,
    pub host: HostKind,
}

pub fn open(kind: HostKind, root: &Path, dirs: &Dirs) -> Box<dyn Host> {
    (kind.agent().open)(root, dirs)
}

/// Every agent's view of one folder.
pub fn open_all(root: &Path, dirs: &Dirs) -> Vec<Box<dyn Host>> {
    AGENTS.iter().map(|agent| (agent.open)(root, dirs)).collect()
}

/// Whether an agent that reads a library of its own also reads this other one.
pub fn reads_both(kind: HostKind, other: HostKind, other_root: &Path) -> bool {
    let agent = kind.agent();
    let reads_all_its_own = !agent.has_profiles && kind != HostKind::GENERIC;
    other == kind && reads_all_its_own || agent.loads_shared_folder && other_root.ends_with(SHARED)
}

/// The user's libraries, then those of the project around the current folder.
pub fn detect(dirs: &Dirs) -> Vec<Detected> {
    let mut found = Vec::new();
    for agent in AGENTS {
        let roots = (agent.roots)(dirs).into_iter();
        found.extend(roots.map(|(name, root)| Detected { name, root, host: agent.kind }));
    }
    found.sort_by(|a, b| a.name.cmp(&b.name));
    for project in dirs.current.ancestors().take_while(|dir| !dirs.home.starts_with(dir)) {
        let label = project.file_name().unwrap_or_default().to_string_lossy();
        for agent in AGENTS {
            found.extend(agent.project_folders.iter().map(|folder| Detected {
                name: format!("{label}-{}", folder.trim_start_matches('.')),
                root: project.join(folder).join("skills"),
                host: agent.kind,
            }));
        }
        if project.join(".git").exists() {
            break;
        }
    }
    found.retain(|library| library.root.is_dir());
    found
}

/// The host of a folder that is in none of the usual places.
pub fn recognise(root: &Path) -> HostKind {
    let is_in = |folder: &&str| root.ends_with(Path::new(folder).join("skills"));
    let fits = |agent: &&Agent| agent.project_folders.iter().any(is_in) || (agent.recognises)(root);
    AGENTS.iter().find(fits).map_or(HostKind::GENERIC, |agent| agent.kind)
}

/// Where a host that was started from this shell keeps its skills, whether or not it has any.
pub fn usual_root(kind: HostKind, dirs: &Dirs) -> Option<PathBuf> {
    (kind.agent().roots)(dirs).into_iter().next().map(|(_, root)| root)
}

/// Those of every host, since any of them may read a skill by its path.
pub fn all_logs(dirs: &Dirs) -> Vec<Log> {
    let of_agent = |agent: &Agent| {
        let roots = (agent.roots)(dirs);
        roots.iter().flat_map(|(_, root)| (agent.open)(root, dirs).logs()).collect::<Vec<_>>()
    };
    AGENTS.iter().flat_map(of_agent).collect()
}

/// The variables that a timer needs in order to find the hosts as this shell does.
pub fn environment(dirs: &Dirs) -> Vec<(&'static str, PathBuf)> {
    let names = AGENTS.iter().flat_map(|agent| agent.variables);
    names.filter_map(|name| Some((*name, dirs.variable(name)?))).collect()
}

pub fn may_load_archive(kind: HostKind) -> bool {
    kind.agent().may_load_archive
}
