//! Finding the agents' libraries on this machine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::agent::{Agent, Host};
use super::agents::AGENTS;
use super::collections::published_in;
use super::installer::installs_in;
use super::kind::HostKind;
use super::plugin::Plugin;
use crate::config::Dirs;
use crate::error::Result;
use crate::files::real;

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
    let is_in = |folder: &&str| other_root.ends_with(Path::new(folder).join("skills"));
    other == kind && reads_all_its_own || agent.shared_folders.iter().any(is_in)
}

/// The user's libraries, then those of the project around the current folder.
pub fn detect(dirs: &Dirs) -> Vec<Detected> {
    let mut found = Vec::new();
    for agent in AGENTS {
        let roots = (agent.roots)(dirs).into_iter();
        found.extend(roots.map(|(name, root)| Detected { name, root, host: agent.kind }));
    }
    found.sort_by(|a, b| a.name.cmp(&b.name));
    found.retain(|library| library.root.is_dir());
    let projects = projects_around(&dirs.current, dirs);
    found.extend(projects.iter().flat_map(|project| detect_in(project)));
    if let Some(repository) = projects.last().filter(|top| top.join(".git").exists())
        && let Some(root) = published_in(repository)
    {
        let name = repository.file_name().unwrap_or_default().to_string_lossy().into_owned();
        found.push(Detected { name, host: recognise(&root), root });
    }
    found
}

pub fn detect_in(project: &Path) -> Vec<Detected> {
    let label = project.file_name().unwrap_or_default().to_string_lossy();
    let folders =
        AGENTS.iter().flat_map(|agent| agent.project_folders.iter().map(|folder| (agent.kind, folder)));
    let library = |(host, folder): (HostKind, &&str)| Detected {
        name: format!("{label}-{}", folder.trim_start_matches('.')),
        root: project.join(folder).join("skills"),
        host,
    };
    folders.map(library).filter(|library| library.root.is_dir()).collect()
}

/// A folder and those above it, up to the top of its repository. The home folder is no project.
pub fn projects_around(folder: &Path, dirs: &Dirs) -> Vec<PathBuf> {
    let mut projects: Vec<PathBuf> = Vec::new();
    for project in folder.ancestors().take_while(|above| !dirs.home.starts_with(above)) {
        projects.push(project.to_owned());
        if project.join(".git").exists() {
            break;
        }
    }
    projects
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

/// The variables that a timer needs in order to find the hosts as this shell does.
pub fn environment(dirs: &Dirs) -> Vec<(&'static str, PathBuf)> {
    let names = AGENTS.iter().flat_map(|agent| agent.variables);
    names.filter_map(|name| Some((*name, dirs.variable(name)?))).collect()
}

/// The plugins that are loaded with a library: its host's, and those of an agent whose folder links to it.
pub fn plugins(kind: HostKind, root: &Path, dirs: &Dirs) -> Vec<Plugin> {
    let linked = owners(root, dirs).filter(|(other, _)| *other != kind);
    [(kind, root.to_owned())]
        .into_iter()
        .chain(linked)
        .flat_map(|(kind, root)| open(kind, &root, dirs).plugins())
        .collect()
}

/// The folders of a library that an installer made, each with the command that removes it.
pub fn installs(root: &Path, dirs: &Dirs) -> Result<HashMap<String, String>> {
    installs_in(root, owners(root, dirs).next().is_some(), dirs)
}

/// The agents that have this folder as one of their own, each with its spelling of the path.
fn owners(root: &Path, dirs: &Dirs) -> impl Iterator<Item = (HostKind, PathBuf)> {
    let root = real(root);
    let roots =
        AGENTS.iter().flat_map(|agent| (agent.roots)(dirs).into_iter().map(|(_, root)| (agent.kind, root)));
    roots.filter(move |(_, own)| own.exists() && real(own) == root)
}
