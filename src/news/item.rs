//! One piece of news.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::lifecycle::{Change, Upcoming};
use crate::model::{Key, Proposal};
use crate::observe::{Library, Snapshot};
use crate::time::Time;
use crate::words::one_line;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub kind: Kind,
    /// The same for as long as it is the same news, among those of its kind and library.
    pub id: String,
    /// Both are empty if it is about no library in particular.
    pub library: String,
    pub root: PathBuf,
    pub skill: Option<Key>,
    /// When it happened or began, or will happen.
    pub time: Time,
    /// A skill's name, a proposal's title, or a message.
    pub text: String,
    /// The command that answers it.
    pub command: String,
    pub told: BTreeSet<Channel>,
}

/// The most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Upcoming,
    /// The timer has stopped calling.
    Silence,
    /// Of the last scheduled call.
    Failure,
    /// Something is wrong now. It is never stored.
    Problem,
    Archived,
    /// Runs leave idle skills in place, until the owner fixes something.
    Held,
    Proposal,
    Stale,
    Reactivated,
}

/// A way in which news reaches the owner. Each tells an item once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Channel {
    Output,
    Notifier,
    Session,
    /// The owner has come to look.
    Status,
}

impl Channel {
    /// Those that come to the owner.
    pub const UNASKED: [Self; 3] = [Self::Output, Self::Notifier, Self::Session];
}

impl Kind {
    pub fn of(change: Change) -> Self {
        match change {
            Change::Archive => Self::Archived,
            Change::MarkStale => Self::Stale,
            Change::Reactivate => Self::Reactivated,
        }
    }

    /// What a run did, if it is about that.
    pub fn change(self) -> Option<Change> {
        [Change::Archive, Change::MarkStale, Change::Reactivate]
            .into_iter()
            .find(|change| Self::of(*change) == self)
    }

    pub fn is_problem(self) -> bool {
        matches!(self, Self::Silence | Self::Failure | Self::Problem | Self::Held)
    }
}

impl Item {
    pub fn new(kind: Kind, time: Time, text: &str, command: String) -> Self {
        let text = one_line(text);
        Self {
            kind,
            // A message that differs only in a count, a date or an id is the same one.
            id: text
                .split(' ')
                .filter(|word| !word.contains(|c: char| c.is_ascii_digit()) || word.contains('/'))
                .collect(),
            library: String::new(),
            root: PathBuf::new(),
            skill: None,
            time,
            text,
            command,
            told: BTreeSet::new(),
        }
    }

    pub fn upcoming(library: &Library, skill: &Upcoming) -> Self {
        Self {
            id: format!("{} {}", skill.key, skill.announced_at),
            skill: Some(skill.key.clone()),
            ..Self::new(Kind::Upcoming, skill.on, &skill.name, skill.pin.clone()).in_library(library)
        }
    }

    /// It stays the same news when its skills are edited, although the proposal's id does not.
    pub fn proposal(proposal: &Proposal, time: Time, command: String) -> Self {
        let item = Self::new(Kind::Proposal, time, &proposal.title(), command);
        Self { id: format!("{} {}", proposal.change.kind(), item.text), ..item }
    }

    pub fn in_library(self, library: &Library) -> Self {
        Self { library: library.name.clone(), root: library.root.clone(), ..self }
    }

    pub fn identity(&self) -> (Kind, PathBuf, String) {
        (self.kind, self.root.clone(), self.id.clone())
    }

    /// Whether it tells of a change to a skill that has changed state again.
    pub fn is_overtaken(&self, snapshot: &Snapshot) -> bool {
        let Some(state) = self.kind.change().map(Change::new_state) else { return false };
        self.skill.as_ref().and_then(|key| snapshot.skill(key)).is_some_and(|skill| skill.state() != state)
    }
}
