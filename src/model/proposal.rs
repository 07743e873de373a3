//! Changes that need the owner's judgement. One type serves every kind.

use serde::{Deserialize, Serialize};

use super::key::Key;
use super::manifest::Id;
use super::newer::NewerEntry;
use crate::files;
use crate::time::Time;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// Follows from the change and the skills' content, so the same proposal always has the same id.
    pub id: String,
    pub change: Proposed,
    pub subjects: Vec<Subject>,
    pub summary: String,
    pub evidence: Vec<String>,
    /// Whether it raised a score in training, so that a mere draft may not replace it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_trained: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Proposed {
    /// Merge the other subjects into the first.
    Merge,
    /// Route to the second subject instead of the first, when a task has one of these words.
    Disambiguate { when: Vec<String> },
    /// Give the subject this description.
    Describe { description: String },
    /// Give the subject this SKILL.md.
    Improve { text: String },
    /// Like `Merge`, and then give the first subject this body.
    Rewrite { body: String },
    /// Where this machine and another changed the same lines, take theirs. `merged` is the result.
    Conflict { theirs: Id, merged: Id },
    /// Bring back a skill that has been asked for since it was retired.
    Restore { retired_at: Option<Time> },
    /// Turn off the plugin whose skills the subjects are.
    UnusedPlugin { plugin: String },
    #[serde(untagged)]
    Newer(NewerEntry),
}

/// A skill as it was when the proposal was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub key: Key,
    pub name: String,
    pub content: Id,
}

impl Proposed {
    pub fn is_renewed_by_runs(&self) -> bool {
        match self {
            Self::Merge | Self::Disambiguate { .. } => true,
            Self::Describe { .. }
            | Self::Improve { .. }
            | Self::Rewrite { .. }
            | Self::Conflict { .. }
            | Self::Restore { .. }
            | Self::UnusedPlugin { .. }
            | Self::Newer(_) => false,
        }
    }

    pub fn kind(&self) -> &str {
        match self {
            Self::Merge => "merge",
            Self::Disambiguate { .. } => "disambiguate",
            Self::Describe { .. } => "describe",
            Self::Improve { .. } => "improve",
            Self::Rewrite { .. } => "rewrite",
            Self::Conflict { .. } => "conflict",
            Self::Restore { .. } => "restore",
            Self::UnusedPlugin { .. } => "unused-plugin",
            Self::Newer(entry) => &entry.kind,
        }
    }
}

impl Proposal {
    pub fn new(
        change: Proposed,
        skills: &[impl Copy + Into<Subject>],
        summary: String,
        evidence: Vec<String>,
    ) -> Self {
        let subjects: Vec<Subject> = skills.iter().map(|skill| (*skill).into()).collect();
        let hash = files::stable_hash(serde_json::json!([change, subjects]).to_string());
        Self { id: format!("{:08x}", hash >> 32), change, subjects, summary, evidence, is_trained: false }
    }
}
