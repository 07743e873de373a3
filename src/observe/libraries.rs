//! Which libraries there are, and which of them a command is about.

use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::{At, Error, Result};
use crate::files::real;
use crate::host::{self, Host, HostKind};
use crate::library::{Staging, archive};
use crate::store::Store;
use crate::words::{closest, shell_word};

#[derive(Debug, Clone)]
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
        let mut known = known(context);
        let mut chosen = match (&self.root, &self.library) {
            (Some(root), _) => vec![at_root(root, known)?],
            (None, Some(name)) => vec![by_name(context, name, &known)?],
            (None, None) => {
                known.retain(|library| self.host.is_none_or(|host| library.host == host));
                let only = known.len() == 1;
                known.iter_mut().filter(|_| only).for_each(|library| library.options.clear());
                known
            }
        };
        for library in &mut chosen {
            if let Some(host) = self.host.filter(|host| *host != library.host) {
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
    /// A command line for this library, safe to paste into a shell.
    pub fn command(&self, arguments: &[&str]) -> String {
        let words = arguments.iter().copied().chain(self.options.iter().map(String::as_str));
        format!("curator {}", words.map(shell_word).collect::<Vec<_>>().join(" "))
    }

    /// The root with every link resolved, which is what makes two libraries the same.
    pub fn real_root(&self) -> PathBuf {
        real(&self.root)
    }

    /// This library, and then the others that its host reads with it.
    pub fn with_companions(&self, context: &Context) -> Vec<Self> {
        let is_companion =
            |it: &Self| host::reads_both(self.host, it.host, &it.root) && it.real_root() != self.real_root();
        [self.clone()].into_iter().chain(known(context).into_iter().filter(is_companion)).collect()
    }

    pub fn open_host(&self, context: &Context) -> Box<dyn Host> {
        host::open(self.host, &self.root, &context.dirs)
    }

    /// The folder that skills are archived to, relative to the root.
    pub fn archive(&self) -> String {
        if host::may_load_archive(self.host) { archive::beside(&self.root) } else { archive::FOLDER.into() }
    }

    pub fn store(&self, context: &Context) -> Store {
        Store::find(context, &self.root)
    }

    pub fn staging(&self) -> Staging {
        Staging::new(&self.root.join(self.archive()))
    }

    fn new(name: String, root: PathBuf, host: HostKind, configured: bool) -> Self {
        Self {
            options: vec!["--library".to_owned(), name.clone()],
            name,
            root,
            host,
            configured,
            named: configured,
        }
    }
}

/// Those in the policy, then those found on this machine.
pub fn known(context: &Context) -> Vec<Library> {
    let detected = host::detect(&context.dirs);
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
    for found in detected {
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
