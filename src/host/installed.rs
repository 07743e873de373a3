//! An agent that is on this machine: all that it loads, what it names, and where its use shows.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::agent::{Host, MakeEdit};
use super::agents::AGENTS;
use super::installer::SHARED;
use super::kind::HostKind;
use super::load::{Bookmarks, Load};
use super::logs::{Log, LogDelta};
use super::machine::projects_around;
use super::plugin::Plugin;
use super::recorder::Recorder;
use super::references::{Collector, References};
use super::settings::some_entries;
use crate::config::Dirs;
use crate::files::real;
use crate::progress::Progress;
use crate::time::Time;

/// One agent with one folder of settings. Each profile of an agent is one of these.
pub struct InstalledAgent {
    pub kind: HostKind,
    /// The name of its usual library, such as `hermes-work`.
    pub name: String,
    /// Its own folders of skills, the usual one first. They need not exist.
    pub roots: Vec<PathBuf>,
    /// As it sees the first of them.
    pub host: Box<dyn Host>,
    listed_projects: OnceLock<Vec<PathBuf>>,
}

impl InstalledAgent {
    pub fn all(dirs: &Dirs) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for agent in AGENTS {
            for (name, root) in (agent.roots)(dirs) {
                let name = if root.ends_with(SHARED) { agent.kind.to_string() } else { name };
                let found = Self { name, ..Self::at(agent.kind, &root, dirs) };
                match all.iter_mut().find(|other| other.is_same(&found)) {
                    Some(other) => other.roots.push(root),
                    None => all.push(found),
                }
            }
        }
        all.retain(|agent| agent.host.is_installed());
        all
    }

    /// The agent that a library belongs to, whether or not it is installed.
    pub fn at(kind: HostKind, root: &Path, dirs: &Dirs) -> Self {
        Self {
            kind,
            name: kind.to_string(),
            roots: vec![root.to_owned()],
            host: (kind.agent().open)(root, dirs),
            listed_projects: OnceLock::new(),
        }
    }

    pub fn with_roots(self, name: &str, roots: &[PathBuf]) -> Self {
        Self { name: name.to_owned(), roots: roots.to_vec(), ..self }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.kind == other.kind && real(self.host.home()) == real(other.host.home())
    }

    /// The folders whose skills it loads in every project, its plugins' among them.
    pub fn user_folders(&self, dirs: &Dirs) -> Vec<PathBuf> {
        let shared = self.kind.agent().shared_folders.iter();
        let shared = shared.map(|folder| dirs.home.join(folder).join("skills"));
        let plugins = self.host.plugins().into_iter().flat_map(|plugin| plugin.skill_folders);
        existing(self.roots.iter().cloned().chain(shared).chain(self.host.extra_folders()).chain(plugins))
    }

    /// The folders that it also loads while it works in this project.
    pub fn project_folders(&self, project: &Path) -> Vec<PathBuf> {
        let agent = self.kind.agent();
        let folders = agent.project_folders.iter().chain(agent.shared_project_folders);
        existing(folders.map(|folder| project.join(folder).join("skills")))
    }

    /// Those in its own list, and those around the current folder.
    pub fn projects(&self, dirs: &Dirs) -> Vec<PathBuf> {
        let listed = self.listed_projects.get_or_init(|| {
            existing(self.host.projects().into_iter().filter(|project| project.is_absolute()))
        });
        let mut seen = HashSet::new();
        let all = listed.iter().chain([&dirs.current]).flat_map(|folder| projects_around(folder, dirs));
        all.filter(|project| seen.insert(project.clone())).collect()
    }

    /// All that it loads, anywhere.
    pub fn folders(&self, dirs: &Dirs) -> Vec<PathBuf> {
        let in_projects = self.projects(dirs).into_iter().flat_map(|project| self.project_folders(&project));
        self.user_folders(dirs).into_iter().chain(in_projects).collect()
    }

    /// What its own files name, and its files in these projects.
    pub fn references(&self, projects: &[PathBuf], dirs: &Dirs) -> References {
        let agent = self.kind.agent();
        let home = self.host.home();
        let mut collector = Collector::new(dirs);
        collector.bases.push(home.to_owned());
        if let Some(name) = agent.home_variable {
            collector.set(name, home);
        }
        self.host.references(&mut collector);
        agent.user_files.iter().for_each(|file| collector.path(&home.join(file)));
        self.host.plugins().iter().flat_map(Plugin::other_parts).for_each(|part| collector.path(&part));
        // Instructions are read from every folder above a project too.
        let above = projects
            .iter()
            .flat_map(|project| project.ancestors().skip(1))
            .filter(|folder| folder.starts_with(&dirs.home));
        for project in
            existing(projects.iter().cloned().chain(above.chain([&*dirs.home]).map(Path::to_owned)))
        {
            let project = &project;
            collector.bases = vec![project.clone()];
            collector.project = Some(project.clone());
            if let Some(name) = agent.project_variable {
                collector.set(name, project);
            }
            agent.project_files.iter().for_each(|file| collector.path(&project.join(file)));
            if projects.contains(project) {
                nested_instructions(project, agent.project_files)
                    .iter()
                    .for_each(|file| collector.path(file));
            }
        }
        collector.finish()
    }

    /// Keeps the skills that are archived out of its listing, if moving them is not enough.
    pub fn hide_archived(&self, dirs: &Dirs, make: MakeEdit) -> crate::error::Result<()> {
        self.host.hide_archived(&|| self.folders(dirs), make)
    }

    pub fn read_log(&self, log: &Log, known: &Bookmarks, dirs: &Dirs, progress: &Progress) -> LogDelta {
        log.read(known, self.recorder("", Time::default(), dirs), progress)
    }

    pub fn recorder<'a>(&self, session: &str, time: Time, dirs: &'a Dirs) -> Recorder<'a> {
        let agent = self.kind.agent();
        let profile = if agent.has_profiles { self.roots.first().map(|root| real(root)) } else { None };
        let next = Load { path: profile.unwrap_or_default(), ..Load::blank(self.kind, session, time) };
        Recorder::new(next, agent.skill_tool, &dirs.home)
    }

    /// When it last ran, by the files that it writes besides its transcripts.
    pub fn last_active(&self) -> Option<Time> {
        let changed = |path: &PathBuf| Some(Time::from(path.metadata().ok()?.modified().ok()?));
        self.host.signs_of_activity().iter().filter_map(changed).max()
    }
}

/// An agent also reads the instructions in a project's subfolders when it works there. The nearest are searched.
fn nested_instructions(project: &Path, project_files: &[&str]) -> Vec<PathBuf> {
    const MOST_FOLDERS: usize = 400;
    const BUILT: [&str; 5] = ["node_modules", "target", "venv", "vendor", "dist"];
    let mut folders = vec![project.to_owned()];
    let mut found = Vec::new();
    for position in 0..MOST_FOLDERS {
        let Some(folder) = folders.get(position) else { break };
        for entry in some_entries(folder) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if name.ends_with(".md") && project_files.contains(&name.as_str()) {
                    found.push(entry.path());
                }
            } else if !name.starts_with('.') && name != "skills" && !BUILT.contains(&name.as_str()) {
                folders.push(entry.path());
            }
        }
    }
    found
}

fn existing(folders: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    folders.filter(|folder| seen.insert(folder.clone()) && folder.is_dir()).collect()
}
