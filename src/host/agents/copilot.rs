//! GitHub Copilot CLI: a file of events for each session.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::generic;
use crate::config::Dirs;
use crate::host::agent::{Agent, Host};
use crate::host::hook_settings::{HookSettings, Style};
use crate::host::kind::HostKind;
use crate::host::listing::Listing;
use crate::host::logs::{Format, Log, Rows};
use crate::host::protocol::{self, HookCall, HookEvent, Protocol};
use crate::host::recorder::Recorder;
use crate::host::settings::{entries, read_json5};
use crate::library::Layout;
use crate::model::Kind;
use crate::skill::leaves;

const KIND: HostKind = HostKind("copilot");

pub const AGENT: Agent = Agent {
    title: "Copilot CLI",
    roots: |dirs| vec![("copilot".to_owned(), usual_home(dirs).join("skills"))],
    project_folders: &[".github"],
    shared_folders: &[".agents"],
    shared_project_folders: &[".agents", ".claude"],
    is_home: |folder| folder.join("session-state").is_dir(),
    variables: &["COPILOT_HOME"],
    home_variable: Some("COPILOT_HOME"),
    user_files: &[
        "settings.json",
        "mcp-config.json",
        "copilot-instructions.md",
        "instructions",
        "agents",
        "hooks",
    ],
    project_files: &[
        "AGENTS.md",
        "CLAUDE.md",
        "GEMINI.md",
        ".mcp.json",
        ".github/copilot-instructions.md",
        ".github/instructions",
        ".github/prompts",
        ".github/agents",
        ".github/hooks",
    ],
    skill_tool: Some("skill"),
    protocol: Protocol {
        parse: parse_hook,
        refusal: |reason| json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        context: |text| json!({"additionalContext": text}),
        to_user: Some(|message| serde_json::to_value(Progress { message }).unwrap_or_default()),
    },
    ..Agent::new(KIND, |root, dirs| {
        Box::new(Copilot {
            home: AGENT.home_above(root).unwrap_or_else(|| usual_home(dirs)),
            dirs: dirs.clone(),
        })
    })
};

/// A line in its timeline, which the model is not sent.
#[derive(serde::Serialize)]
#[serde(tag = "type", rename = "progress")]
struct Progress<'a> {
    message: &'a str,
}

const EVENTS: Rows = Rows {
    needle: r#""tool\.(?:execution_start|user_requested)"|"skill\.invoked|"session\.(?:resume|context_changed)"|"toolRequests": ?\[\{|"attachments"|"content": ?"/"#,
    types: &[
        "session.start",
        "session.resume",
        "session.context_changed",
        "user.message",
        "assistant.message",
        "tool.execution_start",
        "tool.user_requested",
        "skill.invoked",
        "skill.invoked_ref",
    ],
    other_types: &["tool.execution_complete", "session.shutdown"],
    skips: &["files", "checkpoints", "rewind-file-snapshots", "rewind-snapshots", "research", "session.db"],
    other_loads,
    ..Rows::PLAIN
};

struct Copilot {
    home: PathBuf,
    dirs: Dirs,
}

impl Copilot {
    /// Older releases keep the user's settings in `config.json`.
    fn setting(&self, key: &str) -> Vec<String> {
        let read = |file| leaves(&read_json5(&self.home.join(file)).unwrap_or_default()[key]);
        ["settings.json", "config.json"].into_iter().flat_map(read).collect()
    }
}

impl Host for Copilot {
    fn home(&self) -> &Path {
        &self.home
    }

    fn layout(&self) -> Layout {
        generic::LAYOUT
    }

    fn listing(&self) -> Listing {
        Listing {
            title: AGENT.title,
            hidden: self.setting("disabledSkills").into_iter().collect(),
            ..Listing::default()
        }
    }

    fn extra_folders(&self) -> Vec<PathBuf> {
        self.setting("skillDirectories")
            .iter()
            .map(|folder| self.home.join(self.dirs.expand_home(folder.as_ref())))
            .collect()
    }

    fn projects(&self) -> Vec<PathBuf> {
        let folder = |session: PathBuf| {
            let text = std::fs::read_to_string(session.join("workspace.yaml")).ok()?;
            Some(
                text.lines()
                    .find_map(|line| line.strip_prefix("cwd: "))?
                    .trim_matches(['"', '\''])
                    .to_owned(),
            )
        };
        let sessions = entries(&self.home.join("session-state")).unwrap_or_default();
        sessions
            .into_iter()
            .filter_map(folder)
            .chain(self.setting("trustedFolders"))
            .map(Into::into)
            .collect()
    }

    fn logs(&self) -> Vec<Log> {
        vec![Log::new(self.home.join("session-state"), Format::Files(&EVENTS))]
    }

    fn signs_of_activity(&self) -> Vec<PathBuf> {
        vec![self.home.join("command-history-state.json")]
    }

    fn hook_settings(&self) -> Option<HookSettings> {
        Some(HookSettings {
            // It refuses every tool call if a hook fails, as one does when its program has been removed.
            style: Style::Flat(
                |command| json!({"type": "command", "bash": format!("{command} || true"), "timeoutSec": 30}),
            ),
            has_version: true,
            events: &[("preToolUse", ""), ("postToolUse", ""), ("sessionStart", "")],
            prompt_event: Some("userPromptSubmitted"),
            ..HookSettings::new(KIND, self.home.join("hooks/curator.json"))
        })
    }
}

fn usual_home(dirs: &Dirs) -> PathBuf {
    dirs.variable("COPILOT_HOME").unwrap_or_else(|| dirs.home.join(".copilot"))
}

fn other_loads(row: &Value, recorder: &mut Recorder) {
    let data = &row["data"];
    if row["type"] == "user.message" {
        recorder.prompt(data["content"].as_str().unwrap_or_default());
        let attached = data["attachments"].as_array().into_iter().flatten();
        attached
            .filter_map(|attachment| attachment["path"].as_str())
            .for_each(|path| recorder.by_path(path, "attachment"));
    } else if row["type"].as_str().is_some_and(|kind| kind.starts_with("skill.")) {
        match data["path"].as_str().filter(|path| !path.is_empty()) {
            Some(path) => recorder.by_path(path, "skill"),
            None => recorder.by_name(data["name"].as_str().unwrap_or_default(), Kind::Use, "skill"),
        }
    }
}

/// Its own payloads do not name their event.
fn parse_hook(input: &str) -> serde_json::Result<HookCall> {
    let payload: Value = serde_json::from_str(input)?;
    if payload["hook_event_name"].is_string() {
        return (protocol::COMMON.parse)(input);
    }
    let text = |key: &str| payload[key].as_str().map(str::to_owned);
    let written = &payload["toolArgs"];
    let input =
        written.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| written.clone());
    let event = match text("toolName") {
        Some(tool) if !payload["toolResult"].is_null() => Some(HookEvent::Called { tool, input }),
        Some(_) => HookEvent::before_tool(&input),
        None if text("prompt").is_none() && text("source").is_some() => {
            Some(HookEvent::SessionStarted { is_watched: true })
        }
        None => text("prompt").map(HookEvent::Prompted),
    };
    Ok(HookCall {
        session: text("sessionId"),
        folder: text("cwd").map(Into::into),
        events: Vec::from_iter(event),
    })
}
