//! Hermes Agent: one library for each profile, with its sidecars beside the skills.

mod ownership;
mod references;
mod sidecar;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Detected, Host, Standing, View, generic};
use crate::config::{Dirs, HostKind};
use crate::error::{Error, Result};
use crate::library::Layout;
use crate::words::shell_word;
use crate::{files, skill};

/// Hermes goes by this list, not by a leading dot.
const SKIPPED: [&str; 14] = [
    ".git",
    ".github",
    ".hub",
    ".archive",
    ".venv",
    "venv",
    "node_modules",
    "site-packages",
    "__pycache__",
    ".tox",
    ".nox",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
];

pub struct Hermes {
    root: PathBuf,
    home: PathBuf,
    dirs: Dirs,
}

impl Hermes {
    pub fn new(root: &Path, dirs: &Dirs) -> Self {
        Self { root: root.to_owned(), home: root.parent().unwrap_or(root).to_owned(), dirs: dirs.clone() }
    }

    fn config(&self) -> Result<Value> {
        read_yaml(&self.home.join("config.yaml"))
    }

    /// `skills.external_dirs`, with those inside the library spelt as paths below its root.
    fn external_dirs(&self, config: &Value) -> Vec<PathBuf> {
        let real_root = self.root.canonicalize().unwrap_or_else(|_| self.root.clone());
        let resolve = |entry: &String| {
            let expanded = shellexpand::env_with_context_no_errors(entry, |name| std::env::var(name).ok());
            let real = self.home.join(self.dirs.expand_home(Path::new(&*expanded))).canonicalize().ok()?;
            Some(real.strip_prefix(&real_root).map_or_else(|_| real.clone(), |inside| self.root.join(inside)))
        };
        let entries = skill::leaves(&config["skills"]["external_dirs"]);
        let named = entries.iter().filter(|entry| !entry.is_empty());
        named.filter_map(resolve).filter(|dir| dir.is_dir() && *dir != self.root).collect()
    }
}

impl Host for Hermes {
    fn layout(&self) -> Layout {
        Layout {
            skips: |name| SKIPPED.contains(&name),
            skips_in_skill: generic::is_support_folder,
            external: self.external_dirs(&self.config().unwrap_or_default()),
        }
    }

    fn view(&self) -> View {
        let mut damage = Vec::new();
        let config = self.config().map_err(|error| damage.push(error)).unwrap_or_default();
        View {
            records: sidecar::read(&self.root).map_err(|error| damage.push(error)).unwrap_or_default(),
            owners: ownership::read(&self.root).map_err(|error| damage.push(error)).unwrap_or_default(),
            references: references::read(&self.home, &config)
                .map_err(|error| damage.push(error))
                .unwrap_or_default(),
            damage,
        }
    }

    fn lock(&self) -> Result<Option<File>> {
        sidecar::lock(&self.root).map(Some)
    }

    fn tell(&self, standings: &[Standing]) -> Result<()> {
        sidecar::update(&self.root, standings)?;
        ownership::update_suppressed(&self.root, standings)
    }

    fn warnings(&self) -> Vec<Error> {
        let enabled = skill::leaves(&self.config().unwrap_or_default()["curator"]["enabled"]);
        let state = read_json(&self.root.join(".curator_state")).unwrap_or_default();
        if enabled.first().is_some_and(|text| !skill::is_yes(text)) || state["paused"] == true {
            return Vec::new();
        }
        let home = shell_word(&self.home.to_string_lossy());
        let warning = Error::new("Hermes's own curator is also on, and archives skills by its own rules");
        vec![warning.with_hint(format!(
            "turn it off with `HERMES_HOME={home} hermes config set curator.enabled false`"
        ))]
    }

    fn environment(&self) -> Vec<(&'static str, PathBuf)> {
        self.dirs.variable("HERMES_HOME").map(|home| ("HERMES_HOME", home)).into_iter().collect()
    }
}

/// The default profile and every named one. `HERMES_HOME` may point at either kind.
pub fn detect(dirs: &Dirs) -> Vec<Detected> {
    let home = dirs.variable("HERMES_HOME").unwrap_or_else(|| dirs.home.join(".hermes"));
    let profiles = home.parent().filter(|parent| parent.ends_with("profiles"));
    let base = profiles.and_then(Path::parent).unwrap_or(&home);
    let mut homes = vec![("hermes".to_owned(), base.to_owned())];
    for profile in fs::read_dir(base.join("profiles")).into_iter().flatten().flatten() {
        homes.push((format!("hermes-{}", profile.file_name().to_string_lossy()), profile.path()));
    }
    homes.sort();
    let library = |(name, home): (String, PathBuf)| Detected {
        name,
        root: home.join("skills"),
        host: HostKind::Hermes,
    };
    homes.into_iter().map(library).filter(|library| library.root.is_dir()).collect()
}

pub fn recognises(root: &Path) -> bool {
    let any_in = |dir: &Path, names: &[&str]| names.iter().any(|name| dir.join(name).exists());
    let home = root.parent().filter(|_| root.ends_with("skills"));
    any_in(root, &[sidecar::FILE, ownership::MANIFEST, ownership::HUB_LOCK, ".curator_state"])
        || home.is_some_and(|home| {
            home.ends_with(".hermes") || any_in(home, &["cron/jobs.json", "skill-bundles"])
        })
}

/// `Null` if there is no such file.
fn read_json(file: &Path) -> Result<Value> {
    let Some(text) = files::read_text_if_present(file)? else { return Ok(Value::Null) };
    serde_json::from_str(&text).map_err(|cause| damaged(file, cause))
}

fn read_yaml(file: &Path) -> Result<Value> {
    let Some(text) = files::read_text_if_present(file)? else { return Ok(Value::Null) };
    skill::parse_yaml(&text).map_err(|cause| damaged(file, cause))
}

fn damaged(file: &Path, cause: impl std::fmt::Display) -> Error {
    Error::in_file(file, format!("cannot be read: {cause}"))
        .with_hint("mend it or restore it from a backup; no skill is moved until then")
}
