//! Where Claude Code keeps its skills, plugins and settings.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::usage::{TRANSCRIPT, counters, state_file};
use crate::config::Dirs;
use crate::error::Result;
use crate::host::agent::{Agent, Host};
use crate::host::agents::generic;
use crate::host::hook_settings::HookSettings;
use crate::host::kind::HostKind;
use crate::host::listing::{Budget, Listing, Switch};
use crate::host::logs::{Format, Log};
use crate::host::plugin::{Plugin, marketplace_entries};
use crate::host::references::Collector;
use crate::host::settings::{self, read_json, some_entries};
use crate::host::view::View;
use crate::library::Layout;
use crate::model::FileEdit;

const KIND: HostKind = HostKind("claude");

pub const AGENT: Agent = Agent {
    roots: |dirs| vec![("claude".to_owned(), usual_home(dirs).join("skills"))],
    project_folders: &[".claude"],
    is_home,
    title: "Claude Code",
    variables: &["CLAUDE_CONFIG_DIR"],
    home_variable: Some("CLAUDE_CONFIG_DIR"),
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    user_files: &[
        "settings.json",
        "settings.local.json",
        "CLAUDE.md",
        "rules",
        "agents",
        "commands",
        "output-styles",
        "scheduled-tasks",
    ],
    project_files: &[
        "CLAUDE.md",
        "CLAUDE.local.md",
        ".mcp.json",
        ".claude/CLAUDE.md",
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".claude/rules",
        ".claude/agents",
        ".claude/commands",
        ".claude/scheduled_tasks.json",
    ],
    skill_tool: Some("Skill"),
    ..Agent::new(KIND, |root, dirs| Box::new(Claude::new(root, dirs)))
};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const NAME_ONLY: &str = "name-only";
/// A hundredth of a window of 200,000 tokens.
const USUAL_BUDGET: usize = 8000;

struct Claude {
    root: PathBuf,
    /// The user's folder, even for a project's library.
    home: PathBuf,
}

impl Claude {
    fn new(root: &Path, dirs: &Dirs) -> Self {
        let own = root.parent().filter(|home| {
            home.join("projects").is_dir()
                || home.with_extension("json").exists()
                || home.join(".claude.json").exists()
        });
        Self { root: root.to_owned(), home: own.map_or_else(|| usual_home(dirs), Path::to_owned) }
    }

    /// A project's overrides are the user's own business, not the team's.
    fn overrides_file(&self) -> PathBuf {
        if self.is_in_project() {
            self.root.with_file_name("settings.local.json")
        } else {
            self.home.join("settings.json")
        }
    }

    fn is_in_project(&self) -> bool {
        self.root.ends_with(".claude/skills") && !self.root.starts_with(&self.home)
    }
}

impl Host for Claude {
    fn home(&self) -> &Path {
        &self.home
    }

    fn is_installed(&self) -> bool {
        self.home.is_dir() || state_file(&self.home).exists()
    }

    fn layout(&self) -> Layout {
        Layout {
            skips: |name| ["synced", ".trash", ".git"].contains(&name),
            skips_in_skill: |_| true,
            deepest: 1,
            // A folder with a manifest is loaded as a plugin, with all that is in it.
            install_marks: &[MANIFEST],
            ..generic::LAYOUT
        }
    }

    fn listing(&self) -> Listing {
        let settings = read_json(&self.overrides_file()).unwrap_or_default();
        let overrides = settings["skillOverrides"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, setting)| *setting != "on");
        let (name_only, hidden): (Vec<_>, Vec<_>) = overrides.partition(|(_, setting)| *setting == NAME_ONLY);
        let [name_only, hidden] = [name_only, hidden]
            .map(|overrides| overrides.into_iter().map(|(name, _)| name.clone()).collect());
        let set = std::env::var("SLASH_COMMAND_TOOL_CHAR_BUDGET").ok().and_then(|budget| budget.parse().ok());
        Listing {
            title: AGENT.title,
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

    fn tier_edit(&self, moved: &[(&str, bool)]) -> Result<Option<FileEdit>> {
        let edit = settings::edit(&self.overrides_file(), |settings| {
            let settings = settings.as_object_mut()?;
            let overrides = settings.entry("skillOverrides").or_insert(json!({})).as_object_mut()?;
            for (folder, on_demand) in moved {
                if *on_demand {
                    overrides.entry(*folder).or_insert(NAME_ONLY.into());
                } else if overrides.get(*folder).is_some_and(|setting| setting == NAME_ONLY) {
                    overrides.shift_remove(*folder);
                }
            }
            settings.retain(|key, value| key != "skillOverrides" || *value != json!({}));
            Some(())
        });
        edit.map(Some)
    }

    fn view(&self) -> View {
        let file = state_file(&self.home);
        View { goes_by_folder: true, ..View::with_counter(file.clone(), counters(&file)) }
    }

    fn plugins(&self) -> Vec<Plugin> {
        let project = if self.is_in_project() { self.root.ancestors().nth(2) } else { None };
        let files = match project {
            Some(_) => {
                ["settings.local.json", "settings.json"].map(|file| self.root.with_file_name(file)).into()
            }
            None => vec![self.home.join("settings.json")],
        };
        let list = read_json(&self.home.join("plugins/installed_plugins.json")).unwrap_or_default();
        let settings: Vec<_> = files.iter().map(|file| (file, read_json(file).unwrap_or_default())).collect();
        let plugin = |(id, installs): (&String, &Value)| {
            let (file, is_on) = settings
                .iter()
                .find_map(|(file, values)| Some((*file, values["enabledPlugins"][id].as_bool()?)))?;
            let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
            let install =
                installs.iter().find(|install| install["projectPath"].as_str().map(Path::new) == project)?;
            let folder = install["installPath"].as_str()?;
            let switch = vec!["enabledPlugins".to_owned(), id.clone()];
            if !is_on {
                return None;
            }
            let folder = self.home.join(folder);
            let entry = marketplace_entry(&self.home, id, &folder).unwrap_or(Value::Null);
            Some(Plugin::at(KIND, id, &folder, MANIFEST, &entry, (file.clone(), switch)))
        };
        list["plugins"].as_object().into_iter().flatten().filter_map(plugin).collect()
    }

    fn projects(&self) -> Vec<PathBuf> {
        let state = read_json(&state_file(&self.home)).unwrap_or_default();
        state["projects"].as_object().into_iter().flatten().map(|(folder, _)| folder.into()).collect()
    }

    /// The rest of this file is history, which depends on nothing.
    fn references(&self, collector: &mut Collector) {
        some_entries(&self.home.join("projects"))
            .for_each(|project| collector.path(&project.path().join("memory")));
        let file = state_file(&self.home);
        let state = read_json(&file).unwrap_or_default();
        for holder in
            state["projects"].as_object().into_iter().flat_map(|projects| projects.values()).chain([&state])
        {
            for (name, server) in holder["mcpServers"].as_object().into_iter().flatten() {
                collector.value(server, &file, &format!("the MCP server {name}"));
            }
        }
    }

    fn logs(&self) -> Vec<Log> {
        vec![Log::new(self.home.join("projects"), Format::Files(&TRANSCRIPT))]
    }

    fn signs_of_activity(&self) -> Vec<PathBuf> {
        vec![self.home.join("history.jsonl")]
    }

    fn hook_settings(&self) -> Option<HookSettings> {
        Some(HookSettings {
            events: &[
                ("PreToolUse", "Write|Bash"),
                ("PostToolUse", ""),
                ("PostToolUseFailure", ""),
                ("UserPromptExpansion", ""),
                ("SessionStart", ""),
            ],
            prompt_event: Some("UserPromptSubmit"),
            off_key: Some("disableAllHooks"),
            ..HookSettings::new(KIND, self.home.join("settings.json"))
        })
    }
}

/// Other agents have a folder `projects` too, so a transcript has to be its own.
fn is_home(folder: &Path) -> bool {
    let projects = some_entries(&folder.join("projects"))
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"-"));
    let mut files = projects.flat_map(|project| some_entries(&project.path())).map(|entry| entry.path());
    let is_transcript = |file: PathBuf| {
        let mut opening = Vec::new();
        let read = File::open(file).and_then(|opened| opened.take(64 << 10).read_to_end(&mut opening));
        read.is_ok() && memchr::memmem::find(&opening, b"\"sessionId\"").is_some()
    };
    folder.join(".claude.json").is_file()
        || files.find(|file| file.extension().is_some_and(|end| end == "jsonl")).is_some_and(is_transcript)
}

pub fn usual_home(dirs: &Dirs) -> PathBuf {
    dirs.variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| dirs.home.join(".claude"))
}

/// A plugin that was copied with its whole marketplace has the entry of its own version.
fn marketplace_entry(home: &Path, id: &str, installed: &Path) -> Option<Value> {
    let (name, market) = id.split_once('@')?;
    let known = read_json(&home.join("plugins/known_marketplaces.json")).unwrap_or(Value::Null);
    let location = match known[market]["installLocation"].as_str() {
        Some(folder) => home.join(folder),
        None => home.join("plugins/marketplaces").join(market),
    };
    let mut entries = [installed, &location].into_iter().flat_map(marketplace_entries);
    entries.find(|entry| entry["name"] == name)
}
