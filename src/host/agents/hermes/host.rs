//! Where Hermes keeps its profiles, and how it finds and lists skills.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{hooks, ownership, references, sidecar};
use crate::config::Dirs;
use crate::error::{Error, Result};
use crate::host::agent::{Agent, Host};
use crate::host::agents::generic;
use crate::host::hook_settings::{HookSettings, Style};
use crate::host::installer;
use crate::host::kind::HostKind;
use crate::host::listing::Listing;
use crate::host::settings::{read_json, read_yaml};
use crate::host::update::HostUpdate;
use crate::host::view::View;
use crate::library::Layout;
use crate::skill;
use crate::words::shell_word;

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

const KIND: HostKind = HostKind("hermes");

pub const AGENT: Agent = Agent {
    roots,
    recognises,
    variables: &["HERMES_HOME"],
    has_profiles: true,
    protocol: hooks::PROTOCOL,
    ..Agent::new(KIND, |root, dirs| Box::new(Hermes::new(root, dirs)))
};

struct Hermes {
    root: PathBuf,
    home: PathBuf,
    dirs: Dirs,
}

impl Hermes {
    fn new(root: &Path, dirs: &Dirs) -> Self {
        Self { root: root.to_owned(), home: root.parent().unwrap_or(root).to_owned(), dirs: dirs.clone() }
    }

    fn config(&self) -> Result<Value> {
        read_yaml(&self.home.join("config.yaml"))
    }

    /// `skills.external_dirs`, with those inside the library spelt as paths below its root.
    fn external_dirs(&self, config: &Value) -> Vec<PathBuf> {
        let real_root = crate::files::real(&self.root);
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
            external: self.external_dirs(&self.config().unwrap_or_default()),
            ..generic::LAYOUT
        }
    }

    /// `skills.disabled` also makes a skill unloadable, so it is no switch for a tier.
    fn listing(&self) -> Listing {
        Listing {
            title: "Hermes",
            longest_description: Some(60),
            repeats_links: true,
            hidden: skill::leaves(&self.config().unwrap_or_default()["skills"]["disabled"])
                .into_iter()
                .collect(),
            ..Listing::default()
        }
    }

    fn view(&self) -> View {
        let mut view = View::default();
        let config = view.or_damaged(self.config());
        view.records = view.or_damaged(sidecar::read(&self.root));
        view.owners = view.or_damaged(installer::owners(&self.root, &self.dirs));
        let own = view.or_damaged(ownership::read(&self.root));
        view.owners.extend(own);
        view.references = view.or_damaged(references::read(&self.home, &config));
        view
    }

    fn lock(&self) -> Result<Option<File>> {
        sidecar::lock(&self.root).map(Some)
    }

    fn update_host(&self, updates: &[HostUpdate]) -> Result<()> {
        sidecar::update(&self.root, updates)?;
        ownership::update_suppressed(&self.root, updates)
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

    fn hook_settings(&self) -> Option<HookSettings> {
        Some(HookSettings {
            host: KIND,
            file: self.home.join("config.yaml"),
            style: Style::FlatYaml,
            events: &[
                ("pre_tool_call", "skill_manage|write_file|terminal"),
                ("post_tool_call", "skill_view"),
            ],
            prompt_event: "pre_llm_call",
            off_key: None,
            approval: Some(
                "Hermes skips a hook until you approve it, in each profile: start `hermes` in a terminal and \
                 answer its question. `hermes hooks list` shows what is approved.",
            ),
        })
    }
}

/// The default profile and every named one, with the one that `HERMES_HOME` points at first.
fn roots(dirs: &Dirs) -> Vec<(String, PathBuf)> {
    let current = dirs.variable("HERMES_HOME").unwrap_or_else(|| dirs.home.join(".hermes"));
    let profiles = current.parent().filter(|parent| parent.ends_with("profiles"));
    let base = profiles.and_then(Path::parent).unwrap_or(&current);
    let mut homes = vec![("hermes".to_owned(), base.to_owned())];
    for profile in fs::read_dir(base.join("profiles")).into_iter().flatten().flatten() {
        homes.push((format!("hermes-{}", profile.file_name().to_string_lossy()), profile.path()));
    }
    homes.sort_by_key(|(_, home)| *home != current);
    homes.into_iter().map(|(name, home)| (name, home.join("skills"))).collect()
}

fn recognises(root: &Path) -> bool {
    let any_in = |dir: &Path, names: &[&str]| names.iter().any(|name| dir.join(name).exists());
    let home = root.parent().filter(|_| root.ends_with("skills"));
    any_in(root, &[sidecar::FILE, ownership::MANIFEST, ownership::HUB_LOCK, ".curator_state"])
        || home.is_some_and(|home| {
            home.ends_with(".hermes") || any_in(home, &["cron/jobs.json", "skill-bundles"])
        })
}
