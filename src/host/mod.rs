//! The agents whose libraries are curated. No other module knows a host's files.

mod claude;
mod codex;
mod generic;
mod hermes;
mod installer;
mod known;
mod listing;
mod logs;
mod openclaw;
mod settings;
pub mod shell;
mod wiring;
mod workbuddy;

use std::collections::HashMap;
use std::fs::File;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::history::State;
use crate::library::Layout;
use crate::time::Time;
use crate::usage::{Kind, Reading};
pub use known::{
    all_logs, detect, environment, may_load_archive, open, open_all, reads_both, recognise, usual_root,
};
pub use listing::{Flaw, Listing};
pub use logs::Log;
pub use wiring::Wiring;

pub trait Host: Sync {
    fn layout(&self) -> Layout;

    fn listing(&self) -> Listing {
        Listing::default()
    }

    /// Reads what the host has on record. Takes no lock and writes nothing.
    fn view(&self) -> View {
        View::default()
    }

    /// Keeps the host from recording a use or a pin for as long as the file is held.
    fn lock(&self) -> Result<Option<File>> {
        Ok(None)
    }

    /// Brings the host's records in line with ours.
    fn tell(&self, _standings: &[Standing]) -> Result<()> {
        Ok(())
    }

    /// Settings of the host that work against the curator.
    fn warnings(&self) -> Vec<Error> {
        Vec::new()
    }

    /// The transcripts and tables in which the host leaves a trace of each use.
    fn logs(&self) -> Vec<Log> {
        Vec::new()
    }

    /// `None` if the curator does not speak this host's hook protocol.
    fn wiring(&self) -> Option<Wiring> {
        None
    }
}

/// What a host has on record. Skills are given by name, folder or path.
#[derive(Debug, Default)]
pub struct View {
    pub records: HashMap<String, HostRecord>,
    pub owners: HashMap<String, Owner>,
    pub references: Vec<Reference>,
    /// Files that could not be read. While there is one, the view is incomplete and nothing may move.
    pub damage: Vec<Error>,
    /// Records of use that could not be read. While there is one, no run archives anything.
    pub blind_spots: Vec<Error>,
    /// Whether the host knows a skill by its folder first, and not by its name.
    pub goes_by_folder: bool,
}

impl View {
    /// What a file says, or nothing if it is damaged.
    fn noting<T: Default>(&mut self, read: Result<T>) -> T {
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
    pub readings: Vec<Reading>,
}

impl HostRecord {
    fn used(total: u64, time: Time) -> Self {
        let total = total.try_into().unwrap_or(u32::MAX);
        Self { readings: vec![Reading { kind: Kind::Use, total, time }], ..Self::default() }
    }
}

/// Who installed a skill, and expects to find it in place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Owner {
    Bundled,
    Hub,
    Installer,
    /// Bundled, and part of the host's own commands.
    Essential,
    External,
}

/// A job, or anything else of the host's that would break without a skill.
#[derive(Debug, Clone, PartialEq)]
pub struct Reference {
    pub skill: String,
    /// Such as `cron job "digest"`.
    pub by: String,
}

/// What the host should have on record for one name.
#[derive(Debug)]
pub struct Standing {
    pub name: String,
    pub state: State,
    /// `None` leaves the host's pin as it is.
    pub pinned: Option<bool>,
    /// The folder of a skill that has moved to or from the on-demand tier since the last telling.
    pub on_demand: Option<(String, bool)>,
    pub since: Time,
    pub retired_at: Option<Time>,
    pub restored_at: Option<Time>,
}
