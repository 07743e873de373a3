//! What a host knows about skills: their use and their owners.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::model::{Kind, Owner, Reading};
use crate::time::Time;

/// What a host has on record. Skills are given by name, folder or path.
#[derive(Debug, Default)]
pub struct View {
    pub records: HashMap<String, HostRecord>,
    pub owners: HashMap<String, Owner>,
    /// Files that could not be read. While there is one, the view is incomplete and nothing may move.
    pub damage: Vec<Error>,
    /// Records of use that could not be read. While there is one, no run archives what the host loads.
    pub blind_spots: Vec<Error>,
    /// The file that the records come from, if the host keeps one.
    pub counter: Option<PathBuf>,
    /// What the records are stored as, if they are not from the host's own counter.
    pub source: Option<&'static str>,
    /// Whether the host knows a skill by its folder first, and not by its name.
    pub goes_by_folder: bool,
}

impl View {
    /// With the records in this file, if it exists.
    pub(super) fn with_counter(file: PathBuf, read: Result<HashMap<String, HostRecord>>) -> Self {
        let (records, blind_spots) = match read {
            Ok(records) => (records, Vec::new()),
            Err(error) => (HashMap::new(), vec![error]),
        };
        Self { records, blind_spots, counter: file.exists().then_some(file), ..Self::default() }
    }

    /// What a file says, or nothing if it is damaged.
    pub fn or_damaged<T: Default>(&mut self, read: Result<T>) -> T {
        read.map_err(|error| self.damage.push(error)).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct HostRecord {
    pub created_at: Option<Time>,
    pub archived_at: Option<Time>,
    pub pinned: bool,
    pub stale: bool,
    pub agent_created: bool,
    /// The user taught it to the agent, and the host's own curator leaves it alone.
    pub is_taught: bool,
    pub readings: Vec<Reading>,
}

impl HostRecord {
    pub(super) fn used(total: u64, time: Time) -> Self {
        let total = total.try_into().unwrap_or(u32::MAX);
        Self { readings: vec![Reading { kind: Kind::Use, total, time }], ..Self::default() }
    }
}
