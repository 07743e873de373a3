//! Codex, and the shared `~/.agents/skills` that it reads. It has no skill tool: a use is a read.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{generic, openclaw};
use crate::config::Dirs;
use crate::host::agent::{Agent, Host};
use crate::host::hook_settings::{HookSettings, Style};
use crate::host::kind::HostKind;
use crate::host::listing::{Budget, Flaw, Listing, Switch};
use crate::host::load::Load;
use crate::host::logs::{Format, Log, Row, Rows};
use crate::host::view::View;
use crate::host::{installer, shell};
use crate::library::Layout;
use crate::model::Kind;
use crate::skill::markdown::link_path;

const KIND: HostKind = HostKind("codex");

pub const AGENT: Agent = Agent {
    roots: |dirs| {
        let shared = ("agents".to_owned(), dirs.home.join(installer::SHARED));
        vec![shared, ("codex".to_owned(), usual_home(dirs).join("skills"))]
    },
    project_folders: &[".agents", ".codex"],
    recognises: |root| root.join(".system/.codex-system-skills.marker").exists(),
    variables: &["CODEX_HOME", "XDG_STATE_HOME"],
    has_skill_tool: false,
    ..Agent::new(KIND, |root, dirs| Box::new(Codex::new(root, dirs)))
};

const ROLLOUT: Rows = Rows { needle: r"SKILL\.md", types: &["response_item", "event_msg"], loads };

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
}

impl Host for Codex {
    fn layout(&self) -> Layout {
        Layout { skips_in_skill: |_| false, deepest: 6, ..generic::LAYOUT }
    }

    fn listing(&self) -> Listing {
        Listing {
            title: "Codex",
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

    fn view(&self) -> View {
        let mut view = View::default();
        view.owners = view.or_damaged(installer::owners(&self.root, &self.dirs));
        if self.root.ends_with(installer::SHARED) {
            view.references = view.or_damaged(openclaw::allowlists(&openclaw::usual_state(&self.dirs)));
        }
        view
    }

    fn logs(&self) -> Vec<Log> {
        let log = |folder| Log { host: KIND, path: self.home.join(folder), format: Format::Lines(&ROLLOUT) };
        let mut logs = Vec::from(["sessions", "archived_sessions"].map(log));
        if self.root.ends_with(installer::SHARED) {
            logs.extend(openclaw::logs(&openclaw::usual_state(&self.dirs)));
        }
        logs
    }

    fn hook_settings(&self) -> Option<HookSettings> {
        Some(HookSettings {
            host: KIND,
            file: self.home.join("hooks.json"),
            style: Style::GroupedJson,
            events: &[("PreToolUse", "apply_patch|Bash"), ("PostToolUse", "Bash")],
            prompt_event: "UserPromptSubmit",
            off_key: None,
            approval: Some(
                "Codex silently skips a hook until you trust it: start `codex` in a terminal and review the \
                 new hooks there.",
            ),
        })
    }
}

fn usual_home(dirs: &Dirs) -> PathBuf {
    dirs.variable("CODEX_HOME").unwrap_or_else(|| dirs.home.join(".codex"))
}

/// Every rollout also holds the catalogue, with the path of each skill. That is no use.
fn loads(row: &Row) -> Vec<Load> {
    let payload = &row.value["payload"];
    let files = match payload["type"].as_str() {
        Some("message") if payload["role"] == "user" => {
            Row::blocks(payload).iter().filter_map(injected).collect()
        }
        Some("item_completed") => executed(&payload["item"], row.home),
        Some("exec_command_end") => executed(payload, row.home),
        Some("function_call") => {
            let arguments = payload["arguments"].as_str().and_then(|text| serde_json::from_str(text).ok());
            executed(&arguments.unwrap_or_default(), row.home)
        }
        _ => Vec::new(),
    };
    files.iter().filter_map(|file| row.blank.of_file(file, Kind::Use)).collect()
}

/// What `$name` in a prompt brings in.
fn injected(block: &Value) -> Option<PathBuf> {
    let (_, rest) = block["text"].as_str()?.strip_prefix("<skill>")?.split_once("<path>")?;
    Some(rest.split_once("</path>")?.0.into())
}

/// Codex's own `parsed_cmd` misses `~`, variables and all but one file, so the command is read too.
fn executed(call: &Value, home: &Path) -> Vec<PathBuf> {
    if call["exit_code"].as_i64().is_some_and(|code| code != 0) {
        return Vec::new();
    }
    let folder = call["cwd"].as_str().or(call["workdir"].as_str()).unwrap_or_default();
    let folder = PathBuf::from(folder.strip_prefix("file://").map_or_else(|| folder.to_owned(), link_path));
    let command = call.get("cmd").unwrap_or(&call["command"]);
    let script = match crate::skill::leaves(command).as_slice() {
        [script] => script.clone(),
        [_, flag, script] if flag.starts_with('-') && flag.ends_with('c') => script.clone(),
        words => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
    };
    let parsed = call["parsed_cmd"].as_array().into_iter().flatten().filter(|part| part["type"] == "read");
    let parsed = parsed.filter_map(|part| Some(shell::absolute(part["path"].as_str()?, &folder, home)));
    parsed.chain(shell::effects(&script, &folder, home).read).collect()
}
