//! The JSON files of a library's store.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::versioning::Stored;
use crate::host::SkillMentions;
use crate::model::{Id, Key, Proposal, SettingChange, Step};
use crate::time::Time;

/// What has to be remembered about a library on this machine, and is no part of its history.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LocalState {
    /// With every link resolved.
    pub root: String,
    /// As it was last given, which may be a link to `root`.
    pub given_root: String,
    pub last_observed: Option<Time>,
    /// When the interval last started again.
    pub last_run: Option<Time>,
    /// When the timer last called, whether or not a run was due.
    pub last_scheduled: Option<Time>,
    /// Whether the first scheduled run, which only previews, has been.
    pub previewed: bool,
    pub paused: bool,
    /// The skills whose pin in the host's records is our copy, not the host's own.
    #[serde(rename = "pins_told")]
    pub pins_copied: BTreeSet<Key>,
    /// The skills that the host has on record as on demand.
    #[serde(rename = "tiers_told")]
    pub tiers_copied: BTreeSet<Key>,
    /// When the logs of all its readers were last read.
    pub logs_read: Option<Time>,
    /// For a reader that deleted chats before they were read, the time from which none is missing.
    pub lost_until: BTreeMap<String, Time>,
    /// When each enabled plugin was first seen.
    pub plugins_seen: BTreeMap<String, Time>,
    pub added_router: Option<AddedRouter>,
}

/// A router that the curator connected because skills went on demand, and takes out when none is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AddedRouter {
    pub file: std::path::PathBuf,
    /// Whether the curator's other hooks were there before.
    pub had_hooks: bool,
    pub program: Vec<String>,
}

impl Stored for LocalState {
    const FILE: &str = "state.json";
}

/// The stored proposals of a library.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProposalFile {
    pub proposals: Vec<Proposal>,
    /// The ids that the last run printed, so that a timer tells of each proposal once.
    pub announced: BTreeSet<String>,
    /// How each live skill was when it was last examined for duplicates.
    pub examined: BTreeMap<Key, u64>,
    /// The duplicates found so far, and why they are.
    pub duplicates: Vec<(Key, Key, String)>,
}

impl Stored for ProposalFile {
    const FILE: &str = "proposals.json";
    const MIGRATIONS: &[fn(&mut Value)] = &[mark_trained_proposals];
}

/// In format 1, only its summary tells a trained text from a draft of the audit.
fn mark_trained_proposals(file: &mut Value) {
    for proposal in file.get_mut("proposals").and_then(Value::as_array_mut).into_iter().flatten() {
        if proposal["summary"].as_str().is_some_and(|summary| summary.starts_with("improve ")) {
            proposal["is_trained"] = true.into();
        }
    }
}

/// The steps that a command is taking now, or was taking when it was killed.
#[derive(Debug, Serialize, Deserialize)]
pub struct PendingPlan {
    /// The commit that it builds on. Once history has moved on, the plan is finished.
    pub base: Option<Id>,
    pub time: Time,
    pub steps: Vec<Step>,
    /// For a skill that is restored into what a deletion left of its folder, the content that was left.
    #[serde(default)]
    pub leftovers: BTreeMap<Key, Id>,
}

impl Stored for PendingPlan {
    const FILE: &str = "plan.json";
}

/// What each skill's files name, by folder, with the stamp that the files had. It only saves time.
#[derive(Default, Serialize, Deserialize)]
pub struct MentionCache {
    pub folders: BTreeMap<String, (u64, SkillMentions)>,
}

impl Stored for MentionCache {
    const FILE: &str = "mentions.json";
}

/// The changes that were made to the agents' own files, oldest first.
#[derive(Default, Serialize, Deserialize)]
pub struct SettingsLog {
    pub entries: Vec<SettingsEntry>,
}

#[derive(Serialize, Deserialize)]
pub struct SettingsEntry {
    pub operation: String,
    pub undoes: Option<String>,
    pub changes: Vec<SettingChange>,
}

impl Stored for SettingsLog {
    const FILE: &str = "settings.json";
}

impl SettingsLog {
    /// The entries that have not been undone, newest first.
    pub fn in_force(self) -> impl Iterator<Item = SettingsEntry> {
        let mut undone = BTreeSet::new();
        self.entries.into_iter().rev().filter(move |entry| {
            let is_in_force = !undone.contains(&entry.operation);
            undone.extend(entry.undoes.clone().filter(|_| is_in_force));
            is_in_force
        })
    }
}
