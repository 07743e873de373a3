//! The agents whose libraries are curated. No other module knows a host's files.

mod generic;
mod hermes;

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use crate::config::{Dirs, HostKind};
use crate::error::{Error, Result};
use crate::history::State;
use crate::library::Layout;
use crate::time::Time;
use crate::usage::Reading;
use crate::words::named_enum;

pub trait Host: Sync {
    fn layout(&self) -> Layout;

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

    /// The variables that a timer needs in order to find the host as this shell does.
    fn environment(&self) -> Vec<(&'static str, PathBuf)> {
        Vec::new()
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

named_enum! {
    /// Who installed a skill, and expects to find it in place.
    pub enum Owner {
        Bundled = "bundled",
        Hub = "hub",
        /// Bundled, and part of the host's own commands.
        Essential = "essential",
        External = "external",
    }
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
    pub since: Time,
    pub retired_at: Option<Time>,
    pub restored_at: Option<Time>,
}

/// A library that was found on this machine.
pub struct Detected {
    pub name: String,
    pub root: PathBuf,
    pub host: HostKind,
}

pub fn open(kind: HostKind, root: &Path, dirs: &Dirs) -> Box<dyn Host> {
    match kind {
        HostKind::Hermes => Box::new(hermes::Hermes::new(root, dirs)),
        HostKind::Generic => Box::new(generic::Generic),
    }
}

pub fn detect(dirs: &Dirs) -> Vec<Detected> {
    hermes::detect(dirs)
}

/// The host of a folder that is in none of the usual places.
pub fn recognise(root: &Path) -> HostKind {
    if hermes::recognises(root) { HostKind::Hermes } else { HostKind::Generic }
}
