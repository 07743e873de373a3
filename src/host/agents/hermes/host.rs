//! Where Hermes keeps its profiles, and how it finds and lists skills.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{hooks, ownership, references, sidecar};
use crate::config::Dirs;
use crate::error::{Error, Result};
use crate::host::agent::{Agent, Host};
use crate::host::agents::generic;
use crate::host::hook_settings::{HookSettings, Style};
use crate::host::installer::SHARED;
use crate::host::kind::HostKind;
use crate::host::listing::Listing;
use crate::host::logs::{Format, Log, Rows, Table};
use crate::host::references::Collector;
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
    is_home: |folder| {
        folder.join("config.yaml").is_file() && folder.join("skills").join(sidecar::FILE).exists()
    },
    counter_sees_files: true,
    title: "Hermes",
    home_variable: Some("HERMES_HOME"),
    user_files: &["config.yaml", "SOUL.md", "AGENTS.md", "BOOT.md", "hooks", ".env", "memories", "MEMORY.md"],
    project_files: &[".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md"],
    skill_tool: Some("skill_view"),
    has_profiles: true,
    has_sandbox: true,
    protocol: hooks::PROTOCOL,
    ..Agent::new(KIND, |root, dirs| Box::new(Hermes::new(root, dirs)))
};

/// Its counter misses a skill's script that is run without the skill being loaded.
const MESSAGES: [Table; 1] = [Table {
    name: "messages",
    time: "timestamp",
    content: &["tool_calls"],
    folders: "SELECT id, cwd FROM sessions",
    is_required: false,
    rows: &Rows { needle: "arguments", ..Rows::PLAIN },
}];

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

    /// `skills.external_dirs` and `skills.create_dir`, with those inside the library spelt as paths below its root.
    fn external_dirs(&self, config: &Value) -> Vec<PathBuf> {
        let real_root = crate::files::real(&self.root);
        let resolve = |entry: &String| {
            let expanded = shellexpand::env_with_context_no_errors(entry, |name| std::env::var(name).ok());
            let real = self.home.join(self.dirs.expand_home(Path::new(&*expanded))).canonicalize().ok()?;
            Some(real.strip_prefix(&real_root).map_or_else(|_| real.clone(), |inside| self.root.join(inside)))
        };
        let mut folders: Vec<_> = further_folders(config).iter().filter_map(resolve).collect();
        folders.retain(|dir| dir.is_dir() && *dir != self.root);
        // New skills may be sent to a category of the library, which is still the user's own.
        let created_in = config["skills"]["create_dir"].as_str().and_then(|dir| resolve(&dir.to_owned()));
        folders.retain(|dir| !(dir.starts_with(&self.root) && Some(dir) == created_in.as_ref()));
        // It mirrors an organisation's skills.
        folders.extend([self.root.join("_org")].into_iter().filter(|dir| dir.is_dir()));
        folders
    }
}

impl Host for Hermes {
    fn home(&self) -> &Path {
        &self.home
    }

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
            title: AGENT.title,
            longest_description: Some(60),
            repeats_links: true,
            hidden: skill::leaves(&self.config().unwrap_or_default()["skills"]["disabled"])
                .into_iter()
                .collect(),
            ..Listing::default()
        }
    }

    fn view(&self) -> View {
        let mut view = View { counter: Some(self.root.join(sidecar::FILE)), ..View::default() };
        view.records = view.or_damaged(sidecar::read(&self.root));
        view.owners = view.or_damaged(ownership::read(&self.root));
        view
    }

    fn extra_folders(&self) -> Vec<PathBuf> {
        let trusted = skill::leaves(&self.config().unwrap_or_default()["skills"]["trusted_project_dirs"]);
        let projects = trusted.iter().map(|project| self.dirs.expand_home(project.as_ref()));
        let in_projects =
            projects.flat_map(|project| [".hermes/skills", SHARED].map(|folder| project.join(folder)));
        self.layout().external.into_iter().chain(in_projects).collect()
    }

    fn unknown_folders(&self) -> Vec<PathBuf> {
        let ending = |entry: String| {
            let expanded = shellexpand::env_with_context_no_errors(&entry, |name| std::env::var(name).ok());
            let after_variable = expanded.rsplit_once('$')?.1;
            Some(after_variable.split_once('/').map_or("", |(_, rest)| rest).into())
        };
        further_folders(&self.config().unwrap_or_default()).into_iter().filter_map(ending).collect()
    }

    fn projects(&self) -> Vec<PathBuf> {
        let jobs = references::cron_jobs(&self.home.join(references::JOBS)).unwrap_or_default();
        let config = self.config().unwrap_or_default();
        let folders = jobs.iter().map(|job| &job["workdir"]).chain([&config["terminal"]["cwd"]]);
        folders.filter_map(Value::as_str).map(|folder| self.dirs.expand_home(folder.as_ref())).collect()
    }

    fn references(&self, collector: &mut Collector) {
        references::collect(&self.home, collector);
    }

    fn logs(&self) -> Vec<Log> {
        vec![Log::new(self.home.join("state.db"), Format::Tables(&MESSAGES))]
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
            style: Style::Flat(|command| json!({"command": command, "timeout": 30})),
            events: &[("pre_tool_call", "skill_manage|write_file|terminal"), ("post_tool_call", "")],
            prompt_event: Some("pre_llm_call"),
            approval: Some(
                "Hermes skips a hook until you approve it, in each profile: start `hermes` in a terminal and \
                 answer its question. `hermes hooks list` shows what is approved.",
            ),
            ..HookSettings::new(KIND, self.home.join("config.yaml"))
        })
    }
}

fn further_folders(config: &Value) -> Vec<String> {
    let entries =
        ["external_dirs", "create_dir"].into_iter().flat_map(|key| skill::leaves(&config["skills"][key]));
    entries.filter(|entry| !entry.is_empty()).collect()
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
    let home = if root.ends_with("skills") { root.parent() } else { None };
    any_in(root, &[sidecar::FILE, ownership::MANIFEST, ownership::HUB_LOCK, ".curator_state"])
        || home.is_some_and(|home| {
            home.ends_with(".hermes") || any_in(home, &["cron/jobs.json", "skill-bundles"])
        })
}
