//! Claude Code: skills one level deep, known by their folder, with a counter and transcripts.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::generic;
use crate::config::Dirs;
use crate::error::Result;
use crate::host::agent::{Agent, Host};
use crate::host::hook_settings::{HookSettings, Style};
use crate::host::installer;
use crate::host::kind::HostKind;
use crate::host::listing::{Budget, Listing, Switch};
use crate::host::load::Load;
use crate::host::logs::{Format, Log, Row, Rows};
use crate::host::settings::{Edit, damaged, read_json};
use crate::host::update::HostUpdate;
use crate::host::view::{HostRecord, Reference, View};
use crate::library::Layout;
use crate::model::Kind;
use crate::skill::{Document, leaves};
use crate::time;

const KIND: HostKind = HostKind("claude");

pub const AGENT: Agent = Agent {
    roots: |dirs| vec![("claude".to_owned(), usual_home(dirs).join("skills"))],
    project_folders: &[".claude"],
    variables: &["CLAUDE_CONFIG_DIR"],
    ..Agent::new(KIND, |root, dirs| Box::new(Claude::new(root, dirs)))
};

const TRANSCRIPT: Rows = Rows {
    needle: r#""Skill"|SKILL\.md|Base directory for this skill|<command-name>|Unknown skill: |"commandName""#,
    types: &["user", "assistant", "attachment"],
    loads,
};

const NAME_ONLY: &str = "name-only";
/// A hundredth of a window of 200,000 tokens.
const USUAL_BUDGET: usize = 8000;

struct Claude {
    root: PathBuf,
    /// The user's folder, even for a project's library.
    home: PathBuf,
    dirs: Dirs,
}

impl Claude {
    fn new(root: &Path, dirs: &Dirs) -> Self {
        let own =
            root.parent().filter(|it| it.join("projects").is_dir() || it.with_extension("json").exists());
        Self {
            root: root.to_owned(),
            home: own.map_or_else(|| usual_home(dirs), Path::to_owned),
            dirs: dirs.clone(),
        }
    }

    /// A project's overrides are the user's own business, not the team's.
    fn overrides_file(&self) -> PathBuf {
        let is_projects = self.root.ends_with(".claude/skills") && !self.root.starts_with(&self.home);
        if is_projects {
            self.root.with_file_name("settings.local.json")
        } else {
            self.home.join("settings.json")
        }
    }

    fn counters(&self) -> Result<HashMap<String, HostRecord>> {
        let inside = self.home.join(".claude.json");
        let file = if inside.exists() { inside } else { self.home.with_file_name(".claude.json") };
        let record = |(name, entry): (&String, &Value)| {
            let time = time::from_json(&entry["lastUsedAt"])
                .ok_or_else(|| damaged(&file, format!("the use of \"{name}\" has no time")))?;
            Ok((name.clone(), HostRecord::used(entry["usageCount"].as_u64().unwrap_or(1), time)))
        };
        match &read_json(&file)?["skillUsage"] {
            Value::Null => Ok(HashMap::new()),
            Value::Object(entries) => entries.iter().map(record).collect(),
            _ => Err(damaged(&file, "skillUsage is not an object")),
        }
    }

    /// Subagents that preload a skill, and hooks or a status line that run a file of one.
    fn references(&self) -> Result<Vec<Reference>> {
        let mut references = Vec::new();
        for folder in std::collections::BTreeSet::from([self.home.clone(), self.root.with_file_name("")]) {
            for file in
                fs::read_dir(folder.join("agents")).into_iter().flatten().flatten().map(|it| it.path())
            {
                let by = format!("subagent {}", file.file_stem().unwrap_or_default().display());
                let skills = Document::read(&file).unwrap_or_default().list("skills");
                references.extend(skills.into_iter().map(|skill| Reference { skill, by: by.clone() }));
            }
            for name in ["settings.json", "settings.local.json"] {
                let settings = read_json(&folder.join(name))?;
                let commands = [&settings["hooks"], &settings["statusLine"]].into_iter().flat_map(leaves);
                let skills: Vec<_> = commands.flat_map(|command| skills_run_by(&command)).collect();
                let by = format!("a command in {name}");
                references.extend(skills.into_iter().map(|skill| Reference { skill, by: by.clone() }));
            }
        }
        Ok(references)
    }
}

impl Host for Claude {
    fn layout(&self) -> Layout {
        Layout {
            skips: |name| ["synced", ".trash", ".git"].contains(&name),
            skips_in_skill: |_| true,
            deepest: 1,
            ..generic::LAYOUT
        }
    }

    fn listing(&self) -> Listing {
        let settings = read_json(&self.overrides_file()).unwrap_or_default();
        let overrides =
            settings["skillOverrides"].as_object().into_iter().flatten().filter(|(_, it)| *it != "on");
        let (name_only, hidden): (Vec<_>, Vec<_>) = overrides.partition(|(_, it)| *it == NAME_ONLY);
        let [name_only, hidden] =
            [name_only, hidden].map(|it| it.into_iter().map(|(name, _)| name.clone()).collect());
        let set = std::env::var("SLASH_COMMAND_TOOL_CHAR_BUDGET").ok().and_then(|it| it.parse().ok());
        Listing {
            title: "Claude Code",
            longest_description: Some(1536),
            budget: Some(Budget {
                characters: set.unwrap_or(USUAL_BUDGET),
                skills: usize::MAX,
                cuts_least_used: true,
            }),
            switch: Some(Switch::Settings),
            hidden,
            name_only,
            ..Listing::default()
        }
    }

    fn update_host(&self, updates: &[HostUpdate]) -> Result<()> {
        let moved: Vec<_> = updates.iter().filter_map(|update| update.on_demand.as_ref()).collect();
        if moved.is_empty() {
            return Ok(());
        }
        let edit = Edit::of(&self.overrides_file(), |settings| {
            let settings = settings.as_object_mut()?;
            let overrides = settings.entry("skillOverrides").or_insert(json!({})).as_object_mut()?;
            for (folder, on_demand) in moved {
                if *on_demand {
                    overrides.entry(folder).or_insert(NAME_ONLY.into());
                } else if overrides.get(folder).is_some_and(|it| it == NAME_ONLY) {
                    overrides.shift_remove(folder);
                }
            }
            settings.retain(|key, value| key != "skillOverrides" || *value != json!({}));
            Some(())
        });
        edit?.save("curator").map(drop)
    }

    fn view(&self) -> View {
        let mut view = View { goes_by_folder: true, ..View::default() };
        view.records = self.counters().map_err(|error| view.blind_spots.push(error)).unwrap_or_default();
        view.owners = view.or_damaged(installer::owners(&self.root, &self.dirs));
        view.references = view.or_damaged(self.references());
        view
    }

    fn logs(&self) -> Vec<Log> {
        vec![Log { host: KIND, path: self.home.join("projects"), format: Format::Lines(&TRANSCRIPT) }]
    }

    fn hook_settings(&self) -> Option<HookSettings> {
        Some(HookSettings {
            host: KIND,
            file: self.home.join("settings.json"),
            style: Style::GroupedJson,
            events: &[
                ("PreToolUse", "Write|Bash"),
                ("PostToolUse", "Skill|Read"),
                ("UserPromptExpansion", ""),
            ],
            prompt_event: "UserPromptSubmit",
            off_key: Some("disableAllHooks"),
            approval: None,
        })
    }
}

fn usual_home(dirs: &Dirs) -> PathBuf {
    dirs.variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| dirs.home.join(".claude"))
}

fn skills_run_by(command: &str) -> Vec<String> {
    command.split("skills/").skip(1).filter_map(|rest| Some(rest.split_once('/')?.0.to_owned())).collect()
}

fn loads(row: &Row) -> Vec<Load> {
    let (value, blank) = (&row.value, &row.blank);
    let of_block = |block: &Value| match (block["type"].as_str(), block["name"].as_str()) {
        (Some("tool_use"), Some("Skill")) => blank.named(block["input"]["skill"].as_str()?, Kind::Use),
        (Some("tool_use"), Some("Read")) => {
            blank.of_file(&row.path(block["input"]["file_path"].as_str()?), Kind::View)
        }
        (Some("tool_result"), _) if block["is_error"] == true => {
            let error = leaves(&block["content"]).concat();
            let name = error.split_once("Unknown skill: ")?.1.split(['<', ' ', '\n']).next()?;
            blank.named(name.trim_end_matches('.'), Kind::Miss)
        }
        _ if value["type"] == "user" => in_text(row, block.as_str().or(block["text"].as_str())?),
        _ => None,
    };
    let mut loads: Vec<_> = Row::blocks(&value["message"]).iter().filter_map(of_block).collect();
    let launched = value["toolUseResult"]["commandName"].as_str();
    loads.extend(launched.and_then(|name| blank.named(name, Kind::Use)));
    if value["attachment"]["type"] == "unknown_command_fallback" {
        loads.extend(value["attachment"]["commandName"].as_str().and_then(|it| blank.named(it, Kind::Miss)));
    }
    loads
}

/// Only what the host itself puts at the start of a message counts, not what someone quotes.
fn in_text(row: &Row, text: &str) -> Option<Load> {
    if let Some(rest) = text.strip_prefix("Base directory for this skill: ") {
        return row.blank.of_file(&row.path(rest.lines().next()?).join(crate::skill::FILE_NAME), Kind::Use);
    }
    let (_, rest) = text.split_once("<command-name>").filter(|_| text.starts_with("<command-"))?;
    row.blank.named(rest.split_once('<')?.0, Kind::Use)
}
