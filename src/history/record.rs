//! What history says about a skill besides its files.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::{Id, SKILLS};
use crate::files;
use crate::time::Time;
use crate::words::expected;

/// A skill's identity, which outlasts its name and its path: `deploy-3fa9c2d1`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(String);

impl Key {
    /// Follows from the path, so a use can be recorded before the skill's first commit.
    pub fn mint(path: &str, is_taken: impl Fn(&Self) -> bool) -> Self {
        let folder = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
        let words = folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut label = words.collect::<Vec<_>>().join("-");
        label.truncate(40);
        let label = if label.is_empty() { "skill" } else { label.trim_end_matches('-') };
        let mut attempt = 0_u32;
        loop {
            let hash = files::stable_hash(format!("{attempt} {path}"));
            let key = Self(format!("{label}-{:08x}", (hash ^ (hash >> 32)) as u32));
            if !is_taken(&key) {
                return key;
            }
            attempt += 1;
        }
    }

    /// Whether `mint` could have made it.
    pub fn is_well_formed(&self) -> bool {
        (9..=64).contains(&self.0.len())
            && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Sharded by the last two digits, because every commit rewrites the trees above it.
    pub(super) fn place(&self) -> String {
        let mut digits = self.0.chars().rev();
        let (inner, outer) = (digits.next().unwrap_or('0'), digits.next().unwrap_or('0'));
        format!("{SKILLS}/{outer}/{inner}/{self}")
    }
}

impl From<String> for Key {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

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
    /// When and why it stopped being live.
    pub retired_at: Option<Time>,
    pub retired_because: Option<String>,
    /// If a run archived it, the last sign of life that the run knew of.
    pub idle_since: Option<Time>,
    /// The skill that took over its work, for as long as it stays retired.
    pub absorbed_into: Option<Key>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub decisions: BTreeSet<Decision>,
}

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
            retired_because: Some(reason.to_owned()),
            ..self.clone()
        }
    }

    /// A skill that leaves from the archive keeps the time and the reason that put it there.
    pub fn removed(&self, now: Time, reason: &str) -> Self {
        let mut record = Self { state: State::Removed, ..self.clone() };
        if self.state.is_live() {
            (record.retired_at, record.retired_because) = (Some(now), Some(reason.to_owned()));
        }
        record
    }

    /// Why it is not live. The date that goes with it is `retired_at`.
    pub fn fate(&self) -> Option<String> {
        let is_purged = self.state == State::Removed && self.archive_path.is_some();
        let sequel = if is_purged { ", and later deleted from the archive" } else { "" };
        self.retired_because.as_ref().map(|because| format!("{because}{sequel}"))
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
