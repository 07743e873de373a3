//! Claude Code's counter and transcripts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::error::Result;
use crate::host::logs::{Rows, blocks, texts};
use crate::host::recorder::Recorder;
use crate::host::settings::{damaged, read_json};
use crate::host::view::HostRecord;
use crate::model::Kind;
use crate::skill::{FILE_NAME, leaves};
use crate::time;

pub const TRANSCRIPT: Rows = Rows {
    needle: r#"tool_use"|Base directory for this skill|<command-name>|<bash-input>|Unknown skill: |"commandName"|"displayPath"|"filename""#,
    types: &["user", "assistant", "attachment", "progress"],
    other_types: &[
        "summary",
        "system",
        "queue-operation",
        "file-history-snapshot",
        "last-prompt",
        "custom-title",
        "call-started",
        "api-request-blob",
        "api-request-shape",
    ],
    skips: &["tool-results", "memory"],
    other_loads,
    ..Rows::PLAIN
};

pub fn state_file(home: &Path) -> PathBuf {
    let inside = home.join(".claude.json");
    if inside.exists() { inside } else { home.with_file_name(".claude.json") }
}

pub fn counters(file: &Path) -> Result<HashMap<String, HostRecord>> {
    let record = |(name, entry): (&String, &Value)| {
        let time = time::from_json(&entry["lastUsedAt"])
            .ok_or_else(|| damaged(file, format!("the use of \"{name}\" has no time")))?;
        Ok((name.clone(), HostRecord::used(entry["usageCount"].as_u64().unwrap_or(1), time)))
    };
    match &read_json(file)?["skillUsage"] {
        Value::Null => Ok(HashMap::new()),
        Value::Object(entries) => entries.iter().map(record).collect(),
        _ => Err(damaged(file, "skillUsage is not an object")),
    }
}

fn other_loads(row: &Value, recorder: &mut Recorder) {
    for result in blocks(&row["message"]).iter().filter(|block| block["is_error"] == true) {
        if let Some((_, rest)) = leaves(&result["content"]).concat().split_once("Unknown skill: ") {
            let name = rest.split(['<', ' ', '\n']).next().unwrap_or_default();
            recorder.by_name(name.trim_end_matches('.'), Kind::Miss, "Skill");
        }
    }
    if row["type"] == "user" {
        texts(&row["message"]).for_each(|text| in_text(text, row["isMeta"] == true, recorder));
    }
    let attachment = &row["attachment"];
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    match attachment["type"].as_str() {
        Some("unknown_command_fallback") => {
            recorder.by_name(&text(&attachment["commandName"]), Kind::Miss, "slash command")
        }
        Some("file" | "already_read_file") => {
            recorder.call("@ mention", &json!({"path": attachment["filename"]}))
        }
        _ => recorder.by_name(&text(&row["toolUseResult"]["commandName"]), Kind::Use, "Skill"),
    }
}

/// Only what the host itself puts at the start of a message counts, not what someone quotes.
fn in_text(text: &str, is_from_host: bool, recorder: &mut Recorder) {
    let between = |start: &str, end: &str| {
        text.split_once(start).and_then(|(_, rest)| rest.split(end).next()).unwrap_or_default()
    };
    if let Some(rest) = text.strip_prefix("Base directory for this skill: ") {
        recorder.by_path(&format!("{}/{FILE_NAME}", rest.lines().next().unwrap_or_default()), "Skill");
    } else if text.starts_with("<command-") {
        recorder.by_name(between("<command-name>", "<"), Kind::Use, "slash command");
    } else if text.starts_with("<bash-input>") {
        recorder.call("! command", &json!({"command": between("<bash-input>", "</bash-input>")}));
    } else if !is_from_host {
        recorder.prompt(text);
    }
}
