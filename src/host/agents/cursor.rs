//! Cursor. Its formats come from documents and reports; it could not be run.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::generic;
use crate::config::Dirs;
use crate::host::agent::{Agent, Host};
use crate::host::hook_settings::{HookSettings, Style};
use crate::host::kind::HostKind;
use crate::host::listing::{Listing, Switch};
use crate::host::logs::{Format, Log, Rows, texts};
use crate::host::protocol::{HookCall, HookEvent, Protocol};
use crate::host::recorder::Recorder;
use crate::host::settings::entries;
use crate::library::Layout;

const KIND: HostKind = HostKind("cursor");

pub const AGENT: Agent = Agent {
    title: "Cursor",
    roots: |dirs| vec![("cursor".to_owned(), usual_home(dirs).join("skills"))],
    project_folders: &[".cursor"],
    shared_folders: &[".agents", ".claude", ".codex"],
    shared_project_folders: &[".agents", ".claude", ".codex"],
    project_variable: Some("CURSOR_PROJECT_DIR"),
    user_files: &["hooks.json", "mcp.json", "rules", "commands", "agents"],
    project_files: &[
        "AGENTS.md",
        "CLAUDE.md",
        ".cursorrules",
        ".cursor/hooks.json",
        ".cursor/mcp.json",
        ".cursor/rules",
        ".cursor/commands",
        ".cursor/agents",
    ],
    protocol: Protocol {
        parse: parse_hook,
        refusal: |reason| json!({"permission": "deny", "agent_message": reason}),
        context: |_| json!({}),
        to_user: None,
    },
    ..Agent::new(KIND, |_, dirs| Box::new(Cursor { home: usual_home(dirs) }))
};

/// Its rows have no time, so each gets that of the file's last change.
const TRANSCRIPT: Rows = Rows {
    needle: r#"tool_use"|<manually_attached_skills>"#,
    types: &["user", "assistant"],
    other_loads,
    ..Rows::PLAIN
};

struct Cursor {
    home: PathBuf,
}

impl Cursor {
    /// Its folder for each project, and the project if that can be found.
    fn project_data(&self) -> impl Iterator<Item = (PathBuf, Option<PathBuf>)> {
        entries(&self.home.join("projects")).unwrap_or_default().into_iter().map(|data| {
            let project = folder_named(
                Path::new("/"),
                &dashed(&data.file_name().unwrap_or_default().to_string_lossy()),
            );
            (data, project)
        })
    }
}

impl Host for Cursor {
    fn home(&self) -> &Path {
        &self.home
    }

    fn layout(&self) -> Layout {
        generic::LAYOUT
    }

    fn listing(&self) -> Listing {
        Listing {
            title: AGENT.title,
            shows_path: true,
            switch: Some(Switch::Frontmatter),
            ..Listing::default()
        }
    }

    fn projects(&self) -> Vec<PathBuf> {
        self.project_data().filter_map(|(_, project)| project).collect()
    }

    fn mcp_servers(&self) -> Option<(PathBuf, &'static [&'static str])> {
        Some((self.home.join("mcp.json"), &["mcpServers"]))
    }

    fn logs(&self) -> Vec<Log> {
        let log = |(data, project): (PathBuf, Option<PathBuf>)| Log {
            folder: project.unwrap_or_default(),
            ..Log::new(data.join("agent-transcripts"), Format::Files(&TRANSCRIPT))
        };
        self.project_data().map(log).collect()
    }

    /// Older releases keep chats in databases, or in plain text.
    fn signs_of_activity(&self) -> Vec<PathBuf> {
        let transcripts = self.project_data().map(|(data, _)| data.join("agent-transcripts"));
        transcripts
            .chain([self.home.join("chats")])
            .flat_map(|folder| entries(&folder).unwrap_or_default())
            .collect()
    }

    fn hook_settings(&self) -> Option<HookSettings> {
        Some(HookSettings {
            style: Style::Flat(|command| json!({"command": command})),
            has_version: true,
            events: &[("beforeReadFile", ""), ("beforeShellExecution", "")],
            ..HookSettings::new(KIND, self.home.join("hooks.json"))
        })
    }
}

fn usual_home(dirs: &Dirs) -> PathBuf {
    dirs.home.join(".cursor")
}

/// A path as Cursor names a project after it.
fn dashed(path: &str) -> String {
    path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// A dash may have been a slash or part of a name, so only the disk can tell.
fn folder_named(parent: &Path, rest: &str) -> Option<PathBuf> {
    parent.read_dir().ok()?.flatten().find_map(|entry| {
        let name = Some(dashed(&entry.file_name().to_string_lossy())).filter(|name| !name.is_empty())?;
        match rest.strip_prefix(&name)? {
            "" => Some(entry.path()),
            rest => folder_named(&entry.path(), rest.strip_prefix('-')?),
        }
    })
}

fn other_loads(row: &Value, recorder: &mut Recorder) {
    if row["role"] != "user" {
        return;
    }
    for text in texts(&row["message"]) {
        recorder.prompt(text);
        let attached = text.split_once("<manually_attached_skills>").map_or("", |(_, rest)| rest);
        let lines = attached.lines().take_while(|line| !line.contains("</manually_attached_skills>"));
        lines
            .filter_map(|line| line.strip_prefix("Path: "))
            .for_each(|path| recorder.by_path(path.trim(), "slash command"));
    }
}

fn parse_hook(input: &str) -> serde_json::Result<HookCall> {
    let payload: Value = serde_json::from_str(input)?;
    let called = |tool: &str, key: &str| {
        payload[key]
            .as_str()
            .map(|text| HookEvent::Called { tool: tool.to_owned(), input: json!({key: text}) })
    };
    let gate = HookEvent::before_tool(&json!({"command": payload["command"]}));
    let folder = payload["cwd"]
        .as_str()
        .filter(|folder| !folder.is_empty())
        .or(payload["workspace_roots"][0].as_str());
    Ok(HookCall {
        session: payload["conversation_id"].as_str().map(Into::into),
        folder: folder.map(Into::into),
        events: [gate, called("Shell", "command"), called("Read", "file_path")]
            .into_iter()
            .flatten()
            .collect(),
    })
}
