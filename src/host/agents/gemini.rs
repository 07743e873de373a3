//! Gemini CLI. It keeps no counter and deletes old chats, so its use has to be read in time.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::generic;
use crate::config::Dirs;
use crate::host::agent::{Agent, Host};
use crate::host::hook_settings::{HookSettings, Style};
use crate::host::kind::HostKind;
use crate::host::listing::{Flaw, Listing};
use crate::host::logs::{Format, Log, Rows, texts};
use crate::host::protocol::{COMMON, Payload, Protocol};
use crate::host::references::Collector;
use crate::host::settings::{entries, read_json, read_json5};
use crate::library::Layout;
use crate::skill::leaves;

const KIND: HostKind = HostKind("gemini");

pub const AGENT: Agent = Agent {
    title: "Gemini CLI",
    roots: |dirs| vec![("gemini".to_owned(), usual_home(dirs).join("skills"))],
    project_folders: &[".gemini"],
    shared_folders: &[".agents"],
    shared_project_folders: &[".agents"],
    is_home: |folder| folder.ends_with(".gemini") && folder.join("tmp").is_dir(),
    variables: &["GEMINI_CLI_HOME"],
    project_variable: Some("GEMINI_PROJECT_DIR"),
    user_files: &["settings.json", "GEMINI.md", "commands", "agents"],
    project_files: &[".gemini/settings.json", "GEMINI.md", "AGENTS.md", ".gemini/commands", ".gemini/agents"],
    skill_tool: Some("activate_skill"),
    protocol: PROTOCOL,
    ..Agent::new(KIND, |root, dirs| {
        Box::new(Gemini { home: AGENT.home_above(root).unwrap_or_else(|| usual_home(dirs)) })
    })
};

/// Its payloads are the common ones, under other names.
const PROTOCOL: Protocol = Protocol {
    parse: |input| {
        let mut payload: Payload = serde_json::from_str(input)?;
        payload.hook_event_name = match payload.hook_event_name.as_str() {
            "BeforeTool" => "PreToolUse",
            "AfterTool" => "PostToolUse",
            "BeforeAgent" => "UserPromptSubmit",
            "SessionStart" => "SessionStart",
            _ => "",
        }
        .to_owned();
        Ok(payload.into_call())
    },
    refusal: |reason| json!({"decision": "deny", "reason": reason}),
    context: |text| json!({"hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": text}}),
    to_user: COMMON.to_user,
};

const CHAT: Rows = Rows {
    needle: r#""toolCalls"|"text": ?"/"#,
    types: &["user", "gemini", "sessionId", "$set", "$patch"],
    other_types: &["info", "error", "warning", "$rewindTo"],
    has_json_files: true,
    // The later parts of a prompt are the attached files themselves.
    other_loads: |row, recorder| {
        if row["type"] == "user"
            && let Some(text) = texts(row).next()
        {
            recorder.prompt(text);
        }
    },
    ..Rows::PLAIN
};

const EXTENSION_PARTS: [&str; 5] = ["gemini-extension.json", "GEMINI.md", "commands", "agents", "hooks"];

struct Gemini {
    home: PathBuf,
}

impl Gemini {
    fn settings(&self) -> Value {
        read_json5(&self.home.join("settings.json")).unwrap_or_default()
    }

    fn project_data(&self) -> Vec<PathBuf> {
        entries(&self.home.join("tmp")).unwrap_or_default()
    }

    /// Each project's folder, and the name of its folder under `tmp`.
    fn listed_projects(&self) -> Vec<(PathBuf, String)> {
        let list = read_json(&self.home.join("projects.json")).unwrap_or_default();
        let projects = list["projects"].as_object().into_iter().flatten();
        projects.map(|(folder, name)| (folder.into(), leaves(name).concat())).collect()
    }
}

impl Host for Gemini {
    fn home(&self) -> &Path {
        &self.home
    }

    fn layout(&self) -> Layout {
        Layout { skips_in_skill: |_| true, deepest: 1, ..generic::LAYOUT }
    }

    fn listing(&self) -> Listing {
        Listing {
            title: AGENT.title,
            shows_path: true,
            refuses: &[Flaw::NoDescription],
            hidden: leaves(&self.settings()["skills"]["disabled"]).into_iter().collect(),
            ..Listing::default()
        }
    }

    fn projects(&self) -> Vec<PathBuf> {
        self.listed_projects().into_iter().map(|(folder, _)| folder).collect()
    }

    fn references(&self, collector: &mut Collector) {
        for extension in entries(&self.home.join("extensions")).unwrap_or_default() {
            EXTENSION_PARTS.iter().for_each(|part| collector.path(&extension.join(part)));
        }
    }

    fn logs(&self) -> Vec<Log> {
        let projects = self.listed_projects();
        let log = |data: PathBuf| {
            let listed =
                projects.iter().find(|(_, name)| data.ends_with(name)).map(|(folder, _)| folder.clone());
            let noted = || Some(std::fs::read_to_string(data.join(".project_root")).ok()?.trim().into());
            Log {
                folder: listed.or_else(noted).unwrap_or_default(),
                ..Log::new(data.join("chats"), Format::Files(&CHAT))
            }
        };
        self.project_data().into_iter().map(log).collect()
    }

    fn signs_of_activity(&self) -> Vec<PathBuf> {
        self.project_data().iter().map(|data| data.join("logs.json")).collect()
    }

    fn hook_settings(&self) -> Option<HookSettings> {
        Some(HookSettings {
            style: Style::Grouped { timeout: 30_000 },
            events: &[
                ("BeforeTool", "write_file|run_shell_command"),
                ("AfterTool", ""),
                ("SessionStart", ""),
            ],
            prompt_event: Some("BeforeAgent"),
            ..HookSettings::new(KIND, self.home.join("settings.json"))
        })
    }
}

fn usual_home(dirs: &Dirs) -> PathBuf {
    dirs.variable("GEMINI_CLI_HOME").unwrap_or_else(|| dirs.home.clone()).join(".gemini")
}
