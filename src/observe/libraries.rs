//! Which libraries there are, and which of them a command is about.

use std::path::{Path, PathBuf};

use crate::config::Dirs;
use crate::context::Context;
use crate::error::{At, Error, Result};
use crate::files::real;
use crate::host::{self, Detected, Host, HostKind, InstalledAgent};
use crate::library::{Layout, archive};
use crate::store::Store;
use crate::words::{closest, shell_word};

#[derive(Debug, Clone, Default)]
pub struct Library {
    pub name: String,
    pub root: PathBuf,
    pub host: HostKind,
    /// Whether the policy names it.
    pub configured: bool,
    /// Whether anyone has asked for it to be curated, in the policy or on the command line.
    pub named: bool,
    /// The options that lead a later command back to this library.
    options: Vec<String>,
    program: String,
}

#[derive(Debug, Default, Clone)]
pub struct Selection {
    pub root: Option<PathBuf>,
    pub library: Option<String>,
    pub host: Option<HostKind>,
}

impl Selection {
    pub fn names_one(&self) -> bool {
        self.root.is_some() || self.library.is_some()
    }

    /// At least one library.
    pub fn libraries(&self, context: &Context) -> Result<Vec<Library>> {
        self.choose(context, known(context))
    }

    /// For a selection that names one.
    pub fn first_library(&self, context: &Context) -> Result<Library> {
        Ok(self.libraries(context)?.swap_remove(0))
    }

    /// Like `libraries`, with those of every project, whatever the current folder.
    pub fn libraries_everywhere(&self, context: &Context) -> Result<Vec<Library>> {
        self.choose(context, Library::all(context))
    }

    /// Like `libraries`. For one agent it is all that the agent loads here, other agents' folders included.
    pub fn loaded_libraries(&self, context: &Context) -> Result<Vec<Library>> {
        let mut libraries = self.libraries(context)?;
        if let Some(host) = self.host.filter(|_| !self.names_one()) {
            let all = Self::default().libraries(context)?.into_iter();
            let shared: Vec<_> = all
                .filter(|other| {
                    libraries.iter().all(|own| own.name != other.name) && other.is_loaded_by(host, context)
                })
                .collect();
            libraries.extend(shared);
        }
        Ok(libraries)
    }

    fn choose(&self, context: &Context, mut known: Vec<Library>) -> Result<Vec<Library>> {
        let mut chosen = match (&self.root, &self.library) {
            (Some(root), _) => vec![at_root(root, known)?],
            (None, Some(name)) if known.iter().any(|library| library.name == *name) => {
                vec![by_name(context, name, &known)?]
            }
            (None, Some(name)) => vec![by_name(context, name, &Library::all(context))?],
            // An agent with no folder of its own works on those that it shares.
            (None, None)
                if let Some(host) = self.host
                    && known.iter().all(|library| library.host != host) =>
            {
                known.retain(|library| library.is_loaded_by(host, context));
                known
            }
            (None, None) => {
                known.retain(|library| self.host.is_none_or(|host| library.host == host));
                let only = known.len() == 1;
                known.iter_mut().filter(|_| only).for_each(|library| library.options.clear());
                known
            }
        };
        for library in &mut chosen {
            library.program = context.program_name();
            if let Some(host) = self.host.filter(|host| *host != library.host && self.names_one()) {
                library.host = host;
                library.options.extend(["--host".to_owned(), host.to_string()]);
            }
            if context.policy_file != context.dirs.default_policy() {
                let file = context.policy_file.to_string_lossy().into_owned();
                library.options.splice(0..0, ["--config".to_owned(), file]);
            }
        }
        if chosen.is_empty() {
            return Err(
                Error::new("found no skill library").with_hint("name a folder of skills, as in `--root .`")
            );
        }
        Ok(chosen)
    }
}

impl Library {
    /// Those that `known` finds, and those of every project that an agent has worked in.
    pub fn all(context: &Context) -> Vec<Self> {
        known_everywhere(context, InstalledAgent::all(&context.dirs).iter())
    }

    /// Whether this agent loads it when it is started in the current folder.
    pub fn is_loaded_by(&self, host: HostKind, context: &Context) -> bool {
        let Some(root) = host::usual_root(host, &context.dirs) else { return false };
        let agent = InstalledAgent::at(host, &root, &context.dirs);
        let projects = host::projects_around(&context.dirs.current, &context.dirs);
        let folders = projects.iter().flat_map(|project| agent.project_folders(project));
        agent
            .user_folders(&context.dirs)
            .into_iter()
            .chain(folders)
            .any(|folder| real(&folder) == self.real_root())
    }

    /// Its host's rules, with the skills of plugins as external ones.
    pub fn layout(&self, context: &Context) -> Layout {
        let mut layout = self.open_host(context).layout();
        let plugins = host::plugins(self.host, &self.root, &context.dirs);
        layout.external.extend(plugins.into_iter().flat_map(|plugin| plugin.skill_folders));
        layout
    }

    /// The folder that it would be a project's library of.
    pub(super) fn project(&self, dirs: &Dirs) -> Option<&Path> {
        self.root.ancestors().nth(2).filter(|folder| !dirs.home.starts_with(folder))
    }

    /// A folder of skills that has no name but its path.
    pub(super) fn unnamed(root: &Path) -> Self {
        Self::new(root.display().to_string(), root.to_owned(), host::recognise(root), false)
    }

    /// A command line for this library, safe to paste into a shell.
    pub fn command(&self, arguments: &[&str]) -> String {
        let words = arguments.iter().copied().chain(self.options.iter().map(String::as_str));
        format!("{} {}", self.program, words.map(shell_word).collect::<Vec<_>>().join(" "))
    }

    /// The root with every link resolved, which is what makes two libraries the same.
    pub fn real_root(&self) -> PathBuf {
        real(&self.root)
    }

    /// This library, and then the others that its host reads with it.
    pub fn with_companions(&self, context: &Context) -> Vec<Self> {
        let is_companion = |other: &Self| {
            host::reads_both(self.host, other.host, &other.root) && other.real_root() != self.real_root()
        };
        [self.clone()].into_iter().chain(known(context).into_iter().filter(is_companion)).collect()
    }

    pub fn open_host(&self, context: &Context) -> Box<dyn Host> {
        host::open(self.host, &self.root, &context.dirs)
    }

    /// The folder that skills are archived to, relative to the root.
    pub fn archive(&self) -> String {
        if self.host.agent().may_load_archive { archive::beside(&self.root) } else { archive::FOLDER.into() }
    }

    pub fn store(&self, context: &Context) -> Store {
        Store::find(context, &self.root)
    }

    fn new(name: String, root: PathBuf, host: HostKind, configured: bool) -> Self {
        Self {
            options: vec!["--library".to_owned(), name.clone()],
            program: "curator".to_owned(),
            name,
            root,
            host,
            configured,
            named: configured,
        }
    }
}

/// Those in the policy, then the user's, then those of the project around the current folder.
pub fn known(context: &Context) -> Vec<Library> {
    with_configured(context, host::detect(&context.dirs))
}

pub(super) fn known_everywhere<'a>(
    context: &Context,
    agents: impl Iterator<Item = &'a InstalledAgent>,
) -> Vec<Library> {
    let projects: std::collections::BTreeSet<_> =
        agents.flat_map(|agent| agent.projects(&context.dirs)).collect();
    let mut detected = host::detect(&context.dirs);
    detected.extend(projects.iter().flat_map(|project| host::detect_in(project)));
    with_configured(context, detected)
}

fn with_configured(context: &Context, detected: Vec<Detected>) -> Vec<Library> {
    let mut libraries = Vec::new();
    for (name, entry) in &context.policy.libraries {
        let found = detected.iter().find(|found| real(&found.root) == real(&entry.root));
        let host = entry
            .host()
            .and_then(|name| name.parse().ok())
            .or(found.map(|found| found.host))
            .unwrap_or_else(|| host::recognise(&entry.root));
        libraries.push(Library::new(name.clone(), entry.root.clone(), host, true));
    }
    let mut roots: std::collections::HashSet<_> = libraries.iter().map(Library::real_root).collect();
    for found in detected.into_iter().filter(|found| roots.insert(real(&found.root))) {
        libraries.push(Library::new(free_name(&found.name, &libraries), found.root, found.host, false));
    }
    let mut roots = std::collections::HashSet::new();
    libraries.retain(|library| roots.insert(library.real_root()));
    libraries
}

fn at_root(given: &Path, known: Vec<Library>) -> Result<Library> {
    let root = anchored(given)?;
    let library =
        known.iter().find(|library| library.real_root() == real(&root)).cloned().unwrap_or_else(|| {
            let folder = root.file_name().map_or("library".into(), |name| name.to_string_lossy());
            Library::new(free_name(&folder, &known), root.clone(), host::recognise(&root), false)
        });
    Ok(Library {
        named: true,
        options: vec!["--root".to_owned(), root.to_string_lossy().into_owned()],
        ..library
    })
}

fn by_name(context: &Context, name: &str, known: &[Library]) -> Result<Library> {
    let found = known.iter().find(|library| library.name == name);
    found.map(|library| Library { named: true, ..library.clone() }).ok_or_else(|| {
        let usual = name.parse().ok().and_then(|kind| host::usual_root(kind, &context.dirs));
        let hint = match (usual, closest(name, known.iter().map(|library| library.name.as_str()))) {
            (Some(root), None) => {
                format!("that host has no skills yet; its folder is `--root {}`", root.display())
            }
            (_, Some(meant)) => format!("did you mean `{meant}`?"),
            (None, None) => "`curator status` lists the libraries; `--root DIR` takes any folder".to_owned(),
        };
        Error::new(format!("no library is called `{name}`")).with_hint(hint)
    })
}

fn free_name(wanted: &str, taken: &[Library]) -> String {
    let numbered = (2..).map(|number| format!("{wanted}-{number}"));
    let mut names = [wanted.to_owned()].into_iter().chain(numbered);
    names.find(|name| taken.iter().all(|library| library.name != *name)).unwrap_or_default()
}

/// Resolves all but the last part: a host's files are beside a linked root, not beside its target.
pub fn anchored(given: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(given).at(given)?;
    Ok(path
        .parent()
        .zip(path.file_name())
        .map_or_else(|| real(&path), |(parent, name)| real(parent).join(name)))
}
