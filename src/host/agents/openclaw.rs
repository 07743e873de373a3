//! OpenClaw: a managed folder and one for each workspace, with use counted in its SQLite state.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use super::generic;
use crate::config::Dirs;
use crate::error::Result;
use crate::host::agent::{Agent, Host};
use crate::host::installer;
use crate::host::kind::HostKind;
use crate::host::listing::{Budget, Flaw, Listing, Switch};
use crate::host::load::Load;
use crate::host::logs::{Format, Log, Row, Rows};
use crate::host::settings::{damaged, read_json, read_json5};
use crate::host::view::{Reference, View};
use crate::library::Layout;
use crate::model::{Kind, Owner};
use crate::skill::leaves;
use crate::time;

const KIND: HostKind = HostKind("openclaw");

pub const AGENT: Agent = Agent {
    roots,
    recognises: |root| state_above(root).is_some() || root.with_file_name(".clawhub").is_dir(),
    variables: &["OPENCLAW_STATE_DIR"],
    has_skill_tool: false,
    loads_shared_folder: true,
    add_mcp_server: Some("openclaw mcp set curator"),
    ..Agent::new(KIND, |root, dirs| Box::new(OpenClaw::new(root, dirs)))
};

const CONFIG: &str = "openclaw.json";
const DATABASE: &str = "state/openclaw.sqlite";

/// Only the managed folder may have links.
const FLAWS: [Flaw; 4] =
    [Flaw::LinkedFolder, Flaw::NoDescription, Flaw::LinkedFile, Flaw::LargerThan(256_000)];

/// Releases before the move to SQLite wrote these.
const TRANSCRIPT: Rows = Rows { needle: r"SKILL\.md", types: &["message", "session"], loads };

struct OpenClaw {
    root: PathBuf,
    state: PathBuf,
    dirs: Dirs,
}

impl OpenClaw {
    fn new(root: &Path, dirs: &Dirs) -> Self {
        let state = state_above(root).map_or_else(|| usual_state(dirs), Path::to_owned);
        Self { root: root.to_owned(), state, dirs: dirs.clone() }
    }
}

impl Host for OpenClaw {
    fn layout(&self) -> Layout {
        let install_marks = &[".clawhub/origin.json", ".clawdhub/origin.json"];
        Layout { skips_in_skill: |_| true, deepest: 6, install_marks, ..generic::LAYOUT }
    }

    fn listing(&self) -> Listing {
        let skills = &read_json5(&self.state.join(CONFIG)).unwrap_or_default()["skills"];
        let limit = |key: &str, usual| skills["limits"][key].as_u64().map_or(usual, |it| it as usize);
        let disabled =
            skills["entries"].as_object().into_iter().flatten().filter(|(_, it)| it["enabled"] == false);
        let (characters, most) = (limit("maxSkillsPromptChars", 18_000), limit("maxSkillsInPrompt", 150));
        Listing {
            title: "OpenClaw",
            budget: Some(Budget { characters, skills: most, cuts_least_used: false }),
            refuses: &FLAWS[usize::from(self.root == self.state.join("skills"))..],
            switch: Some(Switch::Frontmatter),
            hidden: disabled.map(|(name, _)| name.clone()).collect(),
            ..Listing::default()
        }
    }

    fn view(&self) -> View {
        let mut view = View::default();
        view.owners = view.or_damaged(installer::owners(&self.root, &self.dirs));
        for folder in [".clawhub", ".clawdhub"] {
            let lock = view.or_damaged(read_json(&self.root.with_file_name(folder).join("lock.json")));
            let installed = lock["skills"].as_object().into_iter().flatten();
            view.owners.extend(installed.map(|(name, _)| (name.clone(), Owner::Hub)));
        }
        view.references = view.or_damaged(allowlists(&self.state));
        view
    }

    fn logs(&self) -> Vec<Log> {
        logs(&self.state)
    }
}

pub fn usual_state(dirs: &Dirs) -> PathBuf {
    dirs.variable("OPENCLAW_STATE_DIR").unwrap_or_else(|| dirs.home.join(".openclaw"))
}

pub fn logs(state: &Path) -> Vec<Log> {
    let log = |path, format| Log { host: KIND, path, format };
    let agents = fs::read_dir(state.join("agents")).into_iter().flatten().flatten();
    let transcripts = agents.map(|agent| log(agent.path().join("sessions"), Format::Lines(&TRANSCRIPT)));
    transcripts.chain([log(state.join(DATABASE), Format::Table(usage_table))]).collect()
}

/// An agent that is limited to some skills needs them.
pub fn allowlists(state: &Path) -> Result<Vec<Reference>> {
    let config = read_json5(&state.join(CONFIG))?;
    let named_by = |(name, agent): (String, &Value)| {
        let by = format!("OpenClaw's allowlist for {name}");
        leaves(&agent["skills"]).into_iter().map(move |skill| Reference { skill, by: by.clone() })
    };
    Ok(agents(&config).into_iter().flat_map(named_by).collect())
}

fn agents(config: &Value) -> Vec<(String, &Value)> {
    let agents = &config["agents"];
    let entries = agents["entries"].as_object().into_iter().flatten().map(|(name, it)| (name.clone(), it));
    let listed = agents["list"].as_array().into_iter().flatten().map(|it| (leaves(&it["id"]).concat(), it));
    [("defaults".to_owned(), &agents["defaults"])].into_iter().chain(entries).chain(listed).collect()
}

fn roots(dirs: &Dirs) -> Vec<(String, PathBuf)> {
    let mut states = vec![("openclaw".to_owned(), usual_state(dirs))];
    for entry in fs::read_dir(&dirs.home).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        states.extend(name.starts_with(".openclaw-").then(|| (name[1..].to_owned(), entry.path())));
    }
    let mut roots = Vec::new();
    for (name, state) in states {
        roots.push((name.clone(), state.join("skills")));
        roots.push((format!("{name}-workspace"), state.join("workspace/skills")));
        for (agent, settings) in agents(&read_json5(&state.join(CONFIG)).unwrap_or_default()) {
            let workspace =
                settings["workspace"].as_str().map(|it| state.join(dirs.expand_home(it.as_ref())));
            roots.extend(workspace.map(|workspace| (format!("{name}-{agent}"), workspace.join("skills"))));
        }
    }
    roots
}

fn state_above(root: &Path) -> Option<&Path> {
    let is_state = |dir: &&Path| {
        let is_named = dir.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".openclaw"));
        is_named || dir.join(CONFIG).exists() || dir.join(DATABASE).exists()
    };
    root.ancestors().skip(1).take(2).find(is_state)
}

fn usage_table(file: &Path) -> Result<Vec<Load>> {
    let read = || {
        let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let mut query =
            connection.prepare("SELECT skill_file, last_used_at_ms, use_count FROM skill_usage")?;
        let rows = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        rows.collect::<rusqlite::Result<Vec<(String, f64, u32)>>>()
    };
    let load = |(path, last, total): (String, f64, u32)| {
        // The total stands in for a session, so that each rise is news.
        let blank = Load::blank(KIND, &total.to_string(), time::from_epoch(last)?);
        Some(Load { total, ..blank.of_file(path.as_ref(), Kind::Use)? })
    };
    Ok(read().map_err(|cause| damaged(file, cause))?.into_iter().filter_map(load).collect())
}

fn loads(row: &Row) -> Vec<Load> {
    let reads = Row::blocks(&row.value["message"])
        .iter()
        .filter(|it| it["type"] == "toolCall" && it["name"] == "read");
    reads
        .filter_map(|call| row.blank.of_file(&row.path(call["arguments"]["path"].as_str()?), Kind::Use))
        .collect()
}
