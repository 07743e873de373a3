//! Where OpenClaw keeps its state, its settings and its workspaces.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::Dirs;
use crate::host::settings::{entries, read_json5};
use crate::skill::leaves;

pub const DATABASE: &str = "state/openclaw.sqlite";
const CONFIG: &str = "openclaw.json";
const DEEPEST_INCLUDE: usize = 4;

pub fn usual_state(dirs: &Dirs) -> PathBuf {
    let home = dirs.variable("OPENCLAW_HOME").unwrap_or_else(|| dirs.home.clone());
    dirs.variable("OPENCLAW_STATE_DIR").unwrap_or_else(|| home.join(".openclaw"))
}

pub fn config_file(state: &Path, dirs: &Dirs) -> PathBuf {
    match dirs.variable("OPENCLAW_CONFIG_PATH") {
        Some(file) if state == usual_state(dirs) => file,
        _ => state.join(CONFIG),
    }
}

pub fn config(state: &Path, dirs: &Dirs) -> Value {
    with_includes(&config_file(state, dirs), 0)
}

/// A file with each `$include` replaced by what it names. The object's own keys win.
fn with_includes(file: &Path, depth: usize) -> Value {
    fn resolve(value: &mut Value, file: &Path, depth: usize) {
        let included = if depth < DEEPEST_INCLUDE { leaves(&value["$include"]) } else { Vec::new() };
        let included: Vec<_> = included
            .into_iter()
            .map(|name| with_includes(&file.with_file_name("").join(name), depth + 1))
            .collect();
        match value {
            Value::Object(fields) => fields.values_mut().for_each(|field| resolve(field, file, depth)),
            Value::Array(items) => items.iter_mut().for_each(|item| resolve(item, file, depth)),
            _ => {}
        }
        for other in included {
            match (value.as_object_mut(), other) {
                (Some(own), Value::Object(other)) => {
                    other.into_iter().for_each(|(key, field)| _ = own.entry(key).or_insert(field))
                }
                (_, other) => *value = other,
            }
        }
    }
    let mut value = read_json5(file).unwrap_or_default();
    resolve(&mut value, file, depth);
    value
}

/// Each workspace, with a name for its library.
pub fn workspaces(state: &Path, dirs: &Dirs) -> Vec<(String, PathBuf)> {
    let agents = &config(state, dirs)["agents"];
    let named =
        agents["entries"].as_object().into_iter().flatten().map(|(name, agent)| (name.clone(), agent));
    let listed =
        agents["list"].as_array().into_iter().flatten().map(|agent| (leaves(&agent["id"]).concat(), agent));
    let all = [("defaults".to_owned(), &agents["defaults"])].into_iter().chain(named).chain(listed);
    let configured = all.filter_map(|(name, agent)| {
        Some((name, state.join(dirs.expand_home(agent["workspace"].as_str()?.as_ref()))))
    });
    let usual = entries(state).unwrap_or_default().into_iter().filter_map(|folder| {
        Some((folder.file_name()?.to_str()?.strip_prefix("workspace-")?.to_owned(), folder.clone()))
    });
    [("workspace".to_owned(), state.join("workspace"))].into_iter().chain(configured).chain(usual).collect()
}

pub fn roots(dirs: &Dirs) -> Vec<(String, PathBuf)> {
    let mut states = vec![("openclaw".to_owned(), usual_state(dirs))];
    for entry in fs::read_dir(&dirs.home).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(".openclaw-") {
            states.push((name[1..].to_owned(), entry.path()));
        }
    }
    let mut roots = Vec::new();
    for (name, state) in states {
        roots.push((name.clone(), state.join("skills")));
        roots.extend(
            workspaces(&state, dirs)
                .into_iter()
                .map(|(agent, workspace)| (format!("{name}-{agent}"), workspace.join("skills"))),
        );
    }
    roots
}

pub fn state_above(root: &Path) -> Option<&Path> {
    let is_state = |dir: &&Path| {
        let is_named = dir.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".openclaw"));
        is_named || dir.join(CONFIG).exists() || dir.join(DATABASE).exists()
    };
    root.ancestors().skip(1).take(2).find(is_state)
}
