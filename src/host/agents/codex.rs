//! Codex, and the shared `~/.agents/skills` that it reads. It has no skill tool: a use is a read.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::generic;
use crate::config::Dirs;
use crate::host::agent::{Agent, Host};
use crate::host::hook_settings::HookSettings;
use crate::host::installer;
use crate::host::kind::HostKind;
use crate::host::listing::{Budget, Flaw, Listing, Switch};
use crate::host::logs::{Format, Log, Rows, texts};
use crate::host::plugin::Plugin;
use crate::host::recorder::Recorder;
use crate::host::settings::{entries, read_toml, some_entries};
use crate::library::Layout;

const KIND: HostKind = HostKind("codex");

pub const AGENT: Agent = Agent {
    roots: |dirs| {
        let shared = ("agents".to_owned(), dirs.home.join(installer::SHARED));
        vec![shared, ("codex".to_owned(), usual_home(dirs).join("skills"))]
    },
    project_folders: &[".agents", ".codex"],
    recognises: |root| root.join(".system/.codex-system-skills.marker").exists(),
    variables: &["CODEX_HOME", "XDG_STATE_HOME"],
    is_home: |folder| {
        let is_year = |entry: std::fs::DirEntry| {
            entry.file_name().to_str().is_some_and(|name| name.len() == 4 && name.starts_with("20"))
        };
        some_entries(&folder.join("sessions")).any(is_year)
    },
    title: "Codex",
    shared_folders: &[".agents"],
    home_variable: Some("CODEX_HOME"),
    user_files: &[
        CONFIG,
        "hooks.json",
        "AGENTS.md",
        "AGENTS.override.md",
        "prompts",
        "agents",
        "automations",
        "rules",
        "memories",
    ],
    project_files: &[
        "AGENTS.md",
        "AGENTS.override.md",
        ".codex/config.toml",
        ".codex/hooks.json",
        ".codex/agents",
    ],
    ..Agent::new(KIND, |root, dirs| Box::new(Codex::new(root, dirs)))
};

const CONFIG: &str = "config.toml";

const ROLLOUT: Rows = Rows {
    needle: r#"_call"|"item_completed"|"exec_command_|_call_(?:begin|end)"|"turn_context"|<skill>"#,
    types: &["session_meta", "turn_context", "response_item", "event_msg"],
    other_types: &["compacted"],
    other_loads,
    ..Rows::PLAIN
};

struct Codex {
    root: PathBuf,
    home: PathBuf,
    dirs: Dirs,
}

impl Codex {
    fn new(root: &Path, dirs: &Dirs) -> Self {
        let own = root.parent().filter(|parent| parent.join("sessions").is_dir());
        Self {
            root: root.to_owned(),
            home: own.map_or_else(|| usual_home(dirs), Path::to_owned),
            dirs: dirs.clone(),
        }
    }

    fn config(&self) -> Value {
        read_toml(&self.home.join(CONFIG)).unwrap_or_default()
    }
}

impl Host for Codex {
    fn home(&self) -> &Path {
        &self.home
    }

    fn layout(&self) -> Layout {
        Layout { skips_in_skill: |_| false, deepest: 6, ..generic::LAYOUT }
    }

    fn listing(&self) -> Listing {
        Listing {
            title: AGENT.title,
            longest_description: Some(0),
            budget: Some(Budget { characters: 8000, skills: usize::MAX, cuts_least_used: false }),
            refuses: &[Flaw::ByteOrderMark, Flaw::NoDescription, Flaw::LinkedFile],
            switch: Some(Switch::File {
                path: "agents/openai.yaml",
                table: "policy",
                key: "allow_implicit_invocation",
            }),
            ..Listing::default()
        }
    }

    /// They go with the first of the user's libraries that exists, so that they count once.
    fn plugins(&self) -> Vec<Plugin> {
        let roots = [self.dirs.home.join(installer::SHARED), self.home.join("skills")];
        if roots.iter().find(|root| root.is_dir()).unwrap_or(&roots[0]) != &self.root {
            return Vec::new();
        }
        let plugin = |(id, settings): (&String, &Value)| {
            if settings["enabled"] == false {
                return None;
            }
            let (name, market) = id.split_once('@')?;
            let versions = entries(&self.home.join("plugins/cache").join(market).join(name)).ok()?;
            let folder = versions
                .into_iter()
                .filter(|version| version.is_dir())
                .max_by_key(|version| version_order(version))?;
            let switch = (self.home.join(CONFIG), ["plugins", id, "enabled"].map(str::to_owned).into());
            Some(Plugin::at(KIND, id, &folder, ".codex-plugin/plugin.json", &Value::Null, switch))
        };
        self.config()["plugins"].as_object().into_iter().flatten().filter_map(plugin).collect()
    }

    fn projects(&self) -> Vec<PathBuf> {
        self.config()["projects"].as_object().into_iter().flatten().map(|(folder, _)| folder.into()).collect()
    }

    fn logs(&self) -> Vec<Log> {
        logs(&self.home)
    }

    fn signs_of_activity(&self) -> Vec<PathBuf> {
        vec![self.home.join("history.jsonl")]
    }

    fn hook_settings(&self) -> Option<HookSettings> {
        Some(HookSettings {
            events: &[("PreToolUse", "apply_patch|Bash"), ("PostToolUse", ""), ("SessionStart", "")],
            prompt_event: Some("UserPromptSubmit"),
            approval: Some(
                "Codex silently skips a hook until you trust it: start `codex` in a terminal and review the \
                 new hooks there.",
            ),
            ..HookSettings::new(KIND, self.home.join("hooks.json"))
        })
    }
}

pub fn logs(home: &Path) -> Vec<Log> {
    ["sessions", "archived_sessions"]
        .map(|folder| Log::new(home.join(folder), Format::Files(&ROLLOUT)))
        .into()
}

fn usual_home(dirs: &Dirs) -> PathBuf {
    dirs.variable("CODEX_HOME").unwrap_or_else(|| dirs.home.join(".codex"))
}

/// The version `local` wins, and then the highest.
fn version_order(folder: &Path) -> (bool, Vec<u64>) {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    (name == "local", name.split(['.', '-']).map(|part| part.parse().unwrap_or_default()).collect())
}

/// Every rollout also holds the list of skills with their paths, which is no use.
fn other_loads(row: &Value, recorder: &mut Recorder) {
    let payload = &row["payload"];
    if payload["role"] != "user" {
        return;
    }
    for text in texts(payload) {
        match text.strip_prefix("<skill>").and_then(|rest| rest.split_once("<path>")?.1.split_once("</path>"))
        {
            Some((path, _)) => recorder.by_path(path, "$ mention"),
            None if !text.starts_with(['<', '#']) => recorder.prompt(text),
            None => {}
        }
    }
}
