//! WorkBuddy and CodeBuddy. Their formats come from documents and reports; neither could be run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::generic;
use crate::config::Dirs;
use crate::error::Result;
use crate::host::agent::{Agent, Host};
use crate::host::kind::HostKind;
use crate::host::listing::{Listing, Switch};
use crate::host::logs::{Format, Log, Rows};
use crate::host::settings::{damaged, read_json};
use crate::host::view::{HostRecord, View};
use crate::library::Layout;
use crate::time;

const KIND: HostKind = HostKind("workbuddy");

pub const AGENT: Agent = Agent {
    title: "WorkBuddy",
    roots,
    user_files: &["settings.json", "mcp.json", "CODEBUDDY.md", "rules", "agents", "commands", "automations"],
    project_files: &[
        "CODEBUDDY.md",
        "AGENTS.md",
        ".codebuddy/settings.json",
        ".codebuddy/agents",
        ".workbuddy/settings.json",
    ],
    skill_tool: Some("Skill"),
    project_folders: &[".workbuddy", ".codebuddy"],
    recognises: |root| root.ends_with(".workbuddy-ai/skills"),
    variables: &["WORKBUDDY_CONFIG_DIR", "CODEBUDDY_CONFIG_DIR"],
    // Nobody has established that it skips dot folders.
    may_load_archive: true,
    ..Agent::new(KIND, |root, dirs| Box::new(WorkBuddy::new(root, dirs)))
};

const USAGE_LOG: &str = "usage-log.json";
const TRANSCRIPT: Rows = Rows {
    needle: r#""function_call""#,
    types: &["function_call", "message"],
    skips: &["tool-results", "memory"],
    ..Rows::PLAIN
};

struct WorkBuddy {
    home: PathBuf,
}

impl WorkBuddy {
    fn new(root: &Path, dirs: &Dirs) -> Self {
        let own = root.with_file_name("");
        let is_home = own.join("projects").is_dir() || own.join(USAGE_LOG).exists();
        let product = if own.ends_with(".codebuddy") { "codebuddy" } else { "workbuddy" };
        let home = if is_home { own } else { usual_home(product, dirs) };
        Self { home }
    }

    /// It has dates only, and only recent ones.
    fn usage_log(&self) -> Result<HashMap<String, HostRecord>> {
        let file = self.home.join(USAGE_LOG);
        let record = |(name, entry): (&String, &Value)| {
            let time = time::from_json(&entry["lastUsedDate"]).ok_or_else(|| {
                damaged(&file, format!("the use of \"{name}\" has no date like 2026-09-01"))
            })?;
            Ok((
                name.clone(),
                HostRecord::used(entry["recentDates"].as_array().map_or(1, Vec::len) as u64, time),
            ))
        };
        let log = read_json(&file)?;
        match log["skills"].as_object() {
            Some(skills) => skills.iter().map(record).collect(),
            None if log.is_null() => Ok(HashMap::new()),
            None => Err(damaged(&file, "it has no table of skills")),
        }
    }
}

impl Host for WorkBuddy {
    fn home(&self) -> &Path {
        &self.home
    }

    fn layout(&self) -> Layout {
        Layout { skips_in_skill: |_| false, install_marks: &["_meta.json"], ..generic::LAYOUT }
    }

    fn listing(&self) -> Listing {
        Listing { title: AGENT.title, switch: Some(Switch::Frontmatter), ..Listing::default() }
    }

    fn view(&self) -> View {
        View::with_counter(self.home.join(USAGE_LOG), self.usage_log())
    }

    fn mcp_servers(&self) -> Option<(PathBuf, &'static [&'static str])> {
        Some((self.home.join("mcp.json"), &["mcpServers"]))
    }

    fn logs(&self) -> Vec<Log> {
        vec![Log::new(self.home.join("projects"), Format::Files(&TRANSCRIPT))]
    }
}

fn usual_home(product: &str, dirs: &Dirs) -> PathBuf {
    let moved = dirs.variable(&format!("{}_CONFIG_DIR", product.to_uppercase()));
    moved.unwrap_or_else(|| dirs.home.join(format!(".{product}")))
}

fn roots(dirs: &Dirs) -> Vec<(String, PathBuf)> {
    let root = |product: &str| (product.to_owned(), usual_home(product, dirs).join("skills"));
    ["workbuddy", "workbuddy-ai", "codebuddy"].map(root).into()
}
