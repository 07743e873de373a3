//! What this machine remembers of its last sync.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Store, Workspace};
use crate::error::Result;
use crate::history::{Entry, Id, Key, Version};
use crate::time::Time;

const FILE: &str = "sync.json";
const FLIGHT: &str = "push.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Replica {
    pub remote: String,
    /// Random, so it says nothing about the machine.
    pub machine: String,
    pub synced_at: Option<Time>,
    /// The shared branch as it was then.
    pub tip: Option<Id>,
    /// By local key.
    pub links: BTreeMap<Key, Link>,
    /// The skills whose changes on the remote could not be taken.
    pub behind: Vec<String>,
    /// The skills that vanished all at once, and whose deletion is not sent.
    pub held: BTreeSet<Key>,
}

/// The last point at which a skill here and its counterpart on the remote agreed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub remote_key: Key,
    pub base: Version,
    /// The local skill then, if it differed: it may lie at another path, for one.
    pub local: Option<Version>,
    /// The local commit up to which its history has been sent.
    pub sent: Option<Id>,
}

/// The pushes of syncs that never finished. Each may or may not have arrived.
#[derive(Serialize, Deserialize)]
pub struct Flight {
    pub machine: String,
    /// The tip of the last sync that finished. Once that moves on, this is spent.
    pub after: Option<Id>,
    /// Oldest first, each with the links that hold if it arrived.
    pub pushes: Vec<(Id, BTreeMap<Key, Link>)>,
}

impl Link {
    pub fn local(&self) -> &Version {
        self.local.as_ref().unwrap_or(&self.base)
    }
}

impl Store {
    /// `None` for a library that has never synced.
    pub fn replica(&self) -> Result<Option<Replica>> {
        self.load(FILE)
    }

    pub fn save_replica(&self, replica: &Replica) -> Result<()> {
        self.save(FILE, replica)
    }

    pub fn has_replica(&self) -> bool {
        self.dir.join(FILE).exists()
    }

    pub fn flight(&self) -> Result<Option<Flight>> {
        self.load(FLIGHT)
    }

    pub fn save_flight(&self, flight: &Flight) -> Result<()> {
        self.save(FLIGHT, flight)
    }

    /// It is spent whether or not this works.
    pub fn forget_flight(&self) {
        drop(std::fs::remove_file(self.dir.join(FLIGHT)));
    }
}

impl Workspace<'_> {
    /// The changes that other machines made to some skills, each with the skill's local key.
    pub(super) fn foreign_entries(&self, keys: &[&Key]) -> Result<Vec<(Key, Entry)>> {
        let Some((replica, history)) = self.store.replica()?.zip(self.history()) else {
            return Ok(Vec::new());
        };
        let mut found = Vec::new();
        for entry in history.shared_entries(None) {
            let entry = entry?;
            let is_it =
                |key: &&&Key| replica.links.get(**key).is_some_and(|it| it.remote_key == entry.note.key);
            let key =
                keys.iter().find(is_it).filter(|_| entry.note.machine.as_ref() != Some(&replica.machine));
            found.extend(key.map(|key| ((*key).clone(), entry.clone())));
        }
        Ok(found)
    }
}
