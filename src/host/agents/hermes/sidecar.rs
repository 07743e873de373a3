//! `.usage.json`: Hermes's record of each skill's use, state and pin, keyed by frontmatter name.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::error::{At, Result};
use crate::host::settings::{damaged, read_json};
use crate::host::update::HostUpdate;
use crate::host::view::HostRecord;
use crate::model::{Kind, Reading, State};
use crate::time::{self, Time};
use crate::{files, skill};

pub const FILE: &str = ".usage.json";

const COUNTERS: [(Kind, &str, &str); 3] = [
    (Kind::Use, "use_count", "last_used_at"),
    (Kind::View, "view_count", "last_viewed_at"),
    (Kind::Patch, "patch_count", "last_patched_at"),
];
const TIMES: [&str; 5] = ["created_at", "last_used_at", "last_viewed_at", "last_patched_at", "archived_at"];

pub fn lock(root: &Path) -> Result<File> {
    let path = root.join(".usage.json.lock");
    let file = files::lock_file(&path)?;
    file.lock().at(&path)?;
    Ok(file)
}

pub fn read(root: &Path) -> Result<HashMap<String, HostRecord>> {
    let file = root.join(FILE);
    let entries = load(&file)?.into_iter().filter(|(_, entry)| entry.is_object());
    entries
        .map(|(name, entry)| match record(&entry) {
            Ok(record) => Ok((name, record)),
            Err(fault) => Err(damaged(&file, format!("in the record of \"{name}\", {fault}"))),
        })
        .collect()
}

/// Rewrites the file only if it has to change, and keeps every key that it does not know.
pub fn update(root: &Path, updates: &[HostUpdate]) -> Result<()> {
    let file = root.join(FILE);
    // If nothing changes, not even the lock file is made.
    if updated(&file, updates)?.is_none() {
        return Ok(());
    }
    let _lock = lock(root)?;
    match updated(&file, updates)? {
        Some(entries) if entries.is_empty() => files::remove(&file),
        Some(entries) => files::replace(&file, &serde_json::to_vec_pretty(&entries).at(&file)?),
        None => Ok(()),
    }
}

fn load(file: &Path) -> Result<Map<String, Value>> {
    match read_json(file)? {
        Value::Object(entries) => Ok(entries),
        Value::Null => Ok(Map::new()),
        _ => Err(damaged(file, "expected an object with one entry for each skill")),
    }
}

fn record(entry: &Value) -> Result<HostRecord, String> {
    let created_at = time_in(entry, "created_at")?;
    let mut readings = Vec::new();
    for (kind, total, last) in COUNTERS {
        let total = skill::leaves(&entry[total]).concat().parse::<f64>().unwrap_or_default() as u32;
        // A count with no time shows that it happened, some time after the record was made.
        let time = time_in(entry, last)?.or(if total > 0 { created_at } else { None });
        readings.extend(time.map(|time| Reading { kind, total, time }));
    }
    Ok(HostRecord {
        created_at,
        archived_at: time_in(entry, "archived_at")?,
        pinned: is_pinned(entry),
        stale: entry["state"] == "stale",
        agent_created: entry["created_by"] == "agent" || entry["agent_created"] == true,
        is_taught: entry["created_by"] == "learn",
        readings,
    })
}

fn is_pinned(entry: &Value) -> bool {
    skill::is_yes(&skill::leaves(&entry["pinned"]).concat())
}

fn time_in(entry: &Value, field: &str) -> Result<Option<Time>, String> {
    let text = skill::leaves(&entry[field]).concat();
    let time = match text.parse::<f64>() {
        Ok(0.0) => return Ok(None),
        Ok(number) => time::from_epoch(number),
        Err(_) if text.is_empty() => return Ok(None),
        Err(_) => time::parse(&text),
    };
    time.map(Some).ok_or_else(|| format!("{field} is \"{text}\", not a time like 2026-09-01T10:00:00Z"))
}

fn updated(file: &Path, updates: &[HostUpdate]) -> Result<Option<Map<String, Value>>> {
    let mut entries = load(file)?;
    // Hermes takes a file with a byte-order mark for an empty one, and would overwrite it.
    let mut has_changed = fs::read(file).is_ok_and(|bytes| encoding_rs::Encoding::for_bom(&bytes).is_some());
    for entry in entries.values_mut().filter(|entry| entry.is_object()) {
        for (field, time) in misspelt_times(entry) {
            entry[field] = time.to_rfc3339().into();
            has_changed = true;
        }
    }
    for update in updates {
        let has_news = update.state != State::Active || update.pinned == Some(true);
        if (has_news || update.restored_at.is_some()) && !entries.contains_key(&update.name) {
            entries.insert(update.name.clone(), blank(update.since));
            has_changed = true;
        }
        if let Some(entry) = entries.get_mut(&update.name).filter(|entry| entry.is_object()) {
            let outdated = outdated_fields(entry, update);
            if outdated.is_empty() {
                continue;
            }
            has_changed = true;
            for (field, value) in outdated {
                entry[field] = value;
            }
            // An entry that the curator made goes once it says nothing.
            if *entry == blank(update.since) {
                entries.shift_remove(&update.name);
            }
        }
    }
    Ok(has_changed.then_some(entries))
}

/// Hermes ignores a time that is not in ISO form.
fn misspelt_times(entry: &Value) -> Vec<(&'static str, Time)> {
    let is_iso = |text: &str| chrono::DateTime::parse_from_rfc3339(text).is_ok() || is_naive_iso(text);
    let others = TIMES.into_iter().filter(|field| !entry[field].as_str().is_some_and(is_iso));
    others.filter_map(|field| Some((field, time_in(entry, field).ok()??))).collect()
}

fn is_naive_iso(text: &str) -> bool {
    text.parse::<chrono::NaiveDateTime>().is_ok()
}

/// Each with its right value.
fn outdated_fields(entry: &Value, update: &HostUpdate) -> Vec<(&'static str, Value)> {
    let state = update.state.to_string();
    let mut fields = Vec::new();
    if entry["state"].as_str().unwrap_or("active") != state {
        fields.push(("state", state.into()));
        fields.push(("archived_at", update.retired_at.map(|time| time.to_rfc3339()).into()));
    }
    if let Some(pinned) = update.pinned
        && pinned != is_pinned(entry)
    {
        fields.push(("pinned", pinned.into()));
    }
    // Hermes has no field for a restore, and would archive the skill again; a view resets its clock.
    let latest = || COUNTERS.iter().filter_map(|(_, _, last)| time_in(entry, last).ok().flatten()).max();
    let restored = update.restored_at.filter(|restored| Some(*restored) > latest());
    fields.extend(restored.map(|time| ("last_viewed_at", time.to_rfc3339().into())));
    fields
}

fn blank(created_at: Time) -> Value {
    json!({
        "archived_at": null, "created_at": created_at.to_rfc3339(), "created_by": null,
        "last_patched_at": null, "last_used_at": null, "last_viewed_at": null,
        "patch_count": 0, "pinned": false, "state": "active", "use_count": 0, "view_count": 0,
    })
}
