//! Where OpenCode keeps its skills, settings and sessions.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{archive, permissions};
use crate::config::Dirs;
use crate::error::Result;
use crate::host::agent::{Agent, Host, MakeEdit};
use crate::host::agents::generic;
use crate::host::hook_settings::{HookSettings, Style};
use crate::host::kind::HostKind;
use crate::host::listing::Listing;
use crate::host::logs::{Format, Log, Rows, Table, open_database, select};
use crate::host::recorder::Recorder;
use crate::host::settings::{entries, read_json5};
use crate::library::Layout;
use crate::skill::leaves;

const KIND: HostKind = HostKind("opencode");

pub const AGENT: Agent = Agent {
    title: "OpenCode",
    roots: |dirs| {
        let root = |(name, folder): (&str, &str)| (name.to_owned(), usual_home(dirs).join(folder));
        [("opencode", "skills"), ("opencode-skill", "skill")].map(root).into()
    },
    project_folders: &[".opencode"],
    shared_folders: &[".agents", ".claude"],
    shared_project_folders: &[".agents", ".claude"],
    variables: &["OPENCODE_DB"],
    user_files: &[
        "opencode.json",
        "opencode.jsonc",
        "config.json",
        "AGENTS.md",
        "agent",
        "agents",
        "command",
        "commands",
        "plugin",
        "plugins",
        "tool",
        "tools",
    ],
    project_files: &[
        "AGENTS.md",
        "CLAUDE.md",
        "opencode.json",
        "opencode.jsonc",
        ".opencode/opencode.json",
        ".opencode/opencode.jsonc",
        ".opencode/agent",
        ".opencode/agents",
        ".opencode/command",
        ".opencode/commands",
        ".opencode/plugins",
        ".opencode/tools",
    ],
    skill_tool: Some("skill"),
    ..Agent::new(KIND, |_, dirs| {
        Box::new(OpenCode { home: usual_home(dirs), data: dirs.data.join("opencode"), dirs: dirs.clone() })
    })
};

const BASE_DIRECTORY: &str = "Base directory for this skill: ";
const FOLDERS: &str = "SELECT id, directory FROM session";

const PARTS: Rows = Rows {
    needle: r#""tool"|"file"|Base directory for this skill"#,
    types: &["tool", "text", "file", "user", "assistant", "time", "agent", "content", "metadata"],
    other_loads,
    ..Rows::PLAIN
};

const TABLES: [Table; 2] = [
    Table {
        name: "part",
        time: "time_updated",
        content: &["data"],
        folders: FOLDERS,
        is_required: true,
        rows: &PARTS,
    },
    Table {
        name: "session_message",
        time: "time_updated",
        content: &["data"],
        folders: FOLDERS,
        is_required: false,
        rows: &PARTS,
    },
];

struct OpenCode {
    home: PathBuf,
    data: PathBuf,
    dirs: Dirs,
}

impl OpenCode {
    /// Each release channel has one.
    fn databases(&self) -> Vec<PathBuf> {
        let mut files = entries(&self.data).unwrap_or_default();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "db"));
        files.extend(self.dirs.variable("OPENCODE_DB").filter(|file| file.exists()));
        files
    }
}

impl Host for OpenCode {
    fn home(&self) -> &Path {
        &self.home
    }

    fn is_installed(&self) -> bool {
        self.home.is_dir() || self.data.is_dir() || !self.databases().is_empty()
    }

    fn layout(&self) -> Layout {
        Layout { skips_in_skill: |_| false, ..generic::LAYOUT }
    }

    fn listing(&self) -> Listing {
        let hidden = archive::denied(&self.home).into_iter().collect();
        Listing { title: AGENT.title, shows_path: true, hidden, ..Listing::default() }
    }

    fn extra_folders(&self) -> Vec<PathBuf> {
        let paths = |file| leaves(&read_json5(&self.home.join(file)).unwrap_or_default()["skills"]["paths"]);
        permissions::FILES
            .into_iter()
            .flat_map(paths)
            .map(|folder| self.home.join(self.dirs.expand_home(folder.as_ref())))
            .collect()
    }

    fn projects(&self) -> Vec<PathBuf> {
        let query = "SELECT DISTINCT directory, '' FROM session";
        let rows =
            self.databases().into_iter().filter_map(|file| select(&open_database(&file).ok()?, query).ok());
        rows.flatten().map(|(folder, _)| folder.into()).collect()
    }

    fn logs(&self) -> Vec<Log> {
        self.databases().into_iter().map(|file| Log::new(file, Format::Tables(&TABLES))).collect()
    }

    /// Releases before the move to SQLite wrote a file for each message.
    fn signs_of_activity(&self) -> Vec<PathBuf> {
        entries(&self.data.join("storage/message")).unwrap_or_default()
    }

    fn hook_settings(&self) -> Option<HookSettings> {
        let settings = HookSettings::new(KIND, self.home.join("plugins/curator.js"));
        Some(HookSettings { style: Style::Plugin(include_str!("plugin.js")), ..settings })
    }

    fn loads_archive_of(&self, folder: &Path) -> bool {
        archive::is_entered(folder)
    }

    fn hide_archived(&self, folders: &dyn Fn() -> Vec<PathBuf>, make: MakeEdit) -> Result<()> {
        let is_connected = self.hook_settings().is_some_and(|settings| settings.file.exists());
        let [archived, live] = if is_connected { archive::names_in(&folders()) } else { Default::default() };
        archive::deny(&self.home, &archived - &live, make)
    }
}

fn usual_home(dirs: &Dirs) -> PathBuf {
    dirs.config.join("opencode")
}

/// A slash command calls no tool: the skill becomes the prompt.
fn other_loads(row: &Value, recorder: &mut Recorder) {
    let text = row["text"].as_str().unwrap_or_default();
    for folder in text.lines().filter_map(|line| line.strip_prefix(BASE_DIRECTORY)) {
        recorder.by_path(folder.trim().trim_start_matches("file://"), "slash command");
    }
    recorder.prompt(text);
    if let Some(path) = row["url"].as_str().and_then(|url| url.strip_prefix("file://")) {
        recorder.by_path(&crate::skill::markdown::link_path(path), "@ mention");
    }
}
