//! WorkBuddy and CodeBuddy. Their formats come from documents and reports; neither could be run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::generic;
use crate::config::Dirs;
use crate::error::Result;
use crate::host::agent::{Agent, Host};
use crate::host::installer;
use crate::host::kind::HostKind;
use crate::host::listing::{Listing, Switch};
use crate::host::load::Load;
use crate::host::logs::{Format, Log, Row, Rows};
use crate::host::settings::{damaged, read_json};
use crate::host::view::{HostRecord, View};
use crate::library::Layout;
use crate::model::Kind;
use crate::time;

const KIND: HostKind = HostKind("workbuddy");

pub const AGENT: Agent = Agent {
    roots,
    project_folders: &[".workbuddy", ".codebuddy"],
    recognises: |root| root.ends_with(".workbuddy-ai/skills"),
    variables: &["WORKBUDDY_CONFIG_DIR", "CODEBUDDY_CONFIG_DIR"],
    // Nobody has established that it skips dot folders.
    may_load_archive: true,
    ..Agent::new(KIND, |root, dirs| Box::new(WorkBuddy::new(root, dirs)))
};

const USAGE_LOG: &str = "usage-log.json";
const TRANSCRIPT: Rows = Rows { needle: r#""Skill"|SKILL\.md"#, types: &["function_call", "message"], loads };

struct WorkBuddy {
    root: PathBuf,
    home: PathBuf,
    dirs: Dirs,
}

impl WorkBuddy {
    fn new(root: &Path, dirs: &Dirs) -> Self {
        let own = root.with_file_name("");
        let is_home = own.join("projects").is_dir() || own.join(USAGE_LOG).exists();
        let product = if own.ends_with(".codebuddy") { "codebuddy" } else { "workbuddy" };
        let home = if is_home { own } else { usual_home(product, dirs) };
        Self { root: root.to_owned(), home, dirs: dirs.clone() }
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
    fn layout(&self) -> Layout {
        Layout { skips_in_skill: |_| false, install_marks: &["_meta.json"], ..generic::LAYOUT }
    }

    fn listing(&self) -> Listing {
        Listing { title: "WorkBuddy", switch: Some(Switch::Frontmatter), ..Listing::default() }
    }

    fn view(&self) -> View {
        let mut view = View::default();
        view.records = self.usage_log().map_err(|error| view.blind_spots.push(error)).unwrap_or_default();
        view.owners = view.or_damaged(installer::owners(&self.root, &self.dirs));
        view
    }

    fn logs(&self) -> Vec<Log> {
        vec![Log { host: KIND, path: self.home.join("projects"), format: Format::Lines(&TRANSCRIPT) }]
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

fn loads(row: &Row) -> Vec<Load> {
    let written = &row.value["arguments"];
    let arguments: Value =
        written.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(written.clone());
    let argument = |keys: [&str; 2]| keys.iter().find_map(|key| arguments[key].as_str());
    let load = match row.value["name"].as_str() {
        Some("Skill") => argument(["skill", "command"]).and_then(|name| row.blank.named(name, Kind::Use)),
        Some("Read") => {
            argument(["file_path", "path"]).and_then(|it| row.blank.of_file(&row.path(it), Kind::View))
        }
        _ => None,
    };
    load.into_iter().collect()
}
