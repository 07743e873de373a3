//! What history says about a skill besides its files.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::key::Key;
use super::manifest::Id;
use crate::secret;
use crate::time::Time;
use crate::words::expected;

/// Where a skill is in its life.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
#[non_exhaustive]
pub enum State {
    /// In use, or not idle for long.
    #[default]
    Active,
    /// Idle, but still in place.
    Stale,
    /// Moved to `.archive/`.
    Archived,
    /// Gone from disk and kept in history.
    Removed,
}

impl State {
    /// Whether the host can load the skill.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Active | Self::Stale)
    }
}

/// What `Record::since` is the time of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The first run, which found the skill with no record of use.
    #[default]
    Found,
    /// The earliest record of a skill that is older than that record.
    Recorded,
    /// The skill's birth.
    Born,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    /// Where the skill lives when it is live.
    pub path: String,
    pub state: State,
    /// Where it is while archived, or was if it was removed from there.
    pub archive_path: Option<String>,
    /// The target, if the skill's folder is a link.
    pub link: Option<String>,
    /// Pinned with `curator pin`. Other pins are read from their sources.
    #[serde(default)]
    pub pinned: bool,
    /// Taken off the host's listing with `curator tier`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_demand: bool,
    pub origin: Origin,
    pub since: Time,
    /// The files' modification time at first sight.
    pub modified_at: Time,
    pub edited_at: Option<Time>,
    pub restored_at: Option<Time>,
    /// When the owner last undid its archiving or its marking as stale. That is no use, but runs then wait.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undone_at: Option<Time>,
    /// The last sign of life of a copy that was archived in its favour.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy_active_at: Option<Time>,
    /// When and why it stopped being live.
    pub retired_at: Option<Time>,
    pub retired_because: Option<String>,
    /// If a run archived it, the last sign of life that the run knew of.
    pub idle_since: Option<Time>,
    /// The skill that took over its work, for as long as it stays retired.
    pub absorbed_into: Option<Key>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub decisions: BTreeSet<Decision>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub permissions: Permissions,
}

/// The permission bits of the files and folders that are private or read-only, which git does not keep.
/// The skill's own folder is `.`.
pub type Permissions = BTreeMap<String, u32>;

/// Something that the owner has settled about a skill.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Decision {
    /// A skill of this name may stand beside it, however alike the two are.
    Allow { name: String, reason: String },
    /// A proposal of some kind was turned down while its skills had these contents.
    Reject { proposal: String, of: String, contents: BTreeMap<Key, Id> },
    /// It gives way to another skill when a task has one of these words, or always if there are none.
    Yield { to: String, when: Vec<String> },
    /// Its files have taken in all that the owner wants of this version from another machine.
    Settle { theirs: Id },
}

impl Record {
    /// Where the skill is on disk.
    pub fn location(&self) -> Option<&str> {
        match self.state {
            State::Active | State::Stale => Some(&self.path),
            State::Archived => self.archive_path.as_deref(),
            State::Removed => None,
        }
    }

    /// The skill's `path` as users see it: where it is, or else where it last was.
    pub fn shown_path(&self) -> &str {
        self.archive_path.as_deref().unwrap_or(&self.path)
    }

    pub fn allows(&self, other: &str) -> bool {
        let is_other = |name| crate::skill::plain_name(name) == crate::skill::plain_name(other);
        self.decisions
            .iter()
            .any(|decision| matches!(decision, Decision::Allow { name, .. } if is_other(name)))
    }

    pub fn archived(&self, archive_path: String, now: Time, reason: &str) -> Self {
        Self {
            state: State::Archived,
            archive_path: Some(archive_path),
            retired_at: Some(now),
            retired_because: Some(secret::hide(reason).into_owned()),
            ..self.clone()
        }
    }

    /// A skill that leaves from the archive keeps the time and the reason that put it there.
    pub fn removed(&self, now: Time, reason: &str) -> Self {
        let mut record = Self { state: State::Removed, ..self.clone() };
        if self.state.is_live() {
            record.retired_at = Some(now);
            record.retired_because = Some(secret::hide(reason).into_owned());
        }
        record
    }

    /// Why it is not live. The date that goes with it is `retired_at`.
    pub fn why_retired(&self) -> Option<String> {
        let is_purged = self.state == State::Removed && self.archive_path.is_some();
        let later = if is_purged { ", and later deleted from the archive" } else { "" };
        self.retired_because.as_ref().map(|because| format!("{because}{later}"))
    }

    /// Live again, with its clock as it was.
    pub fn revived(&self) -> Self {
        Self {
            state: State::Active,
            archive_path: None,
            retired_at: None,
            retired_because: None,
            idle_since: None,
            absorbed_into: None,
            ..self.clone()
        }
    }

    /// Live again because someone asked, which resets its clock.
    pub fn restored(&self, now: Time) -> Self {
        Self { restored_at: Some(now), ..self.revived() }
    }
}

/// A skill at one moment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub record: Record,
    pub content: Id,
}
