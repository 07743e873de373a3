//! Moving skills to the archive.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::files::folded;
use crate::model::{Action, Plan, Record};
use crate::observe::{Prefer, Skill, Snapshot};

pub fn archive(snapshot: &Snapshot, names: &[String], reason: &str, force: bool) -> Result<Plan> {
    let mut places = ArchivePlaces::new(snapshot);
    let mut steps = Vec::new();
    for skill in snapshot.resolve_all(names, Prefer::Live)? {
        if !skill.is_live() {
            let error = Error::new(format!("{} is already {}", skill.name(), skill.state()));
            return Err(error.with_hint(format!("`{}` brings it back", snapshot.restore_command(skill))));
        }
        steps.push(skill.step(Action::Archive, reason, places.archived(skill, reason)));
    }
    Ok(Plan::requested(steps, force))
}

/// Gives each skill of one plan a place of its own in the archive.
pub struct ArchivePlaces<'s> {
    snapshot: &'s Snapshot,
    folder: String,
    given: HashSet<String>,
}

impl<'s> ArchivePlaces<'s> {
    pub fn new(snapshot: &'s Snapshot) -> Self {
        Self { snapshot, folder: snapshot.library.archive(), given: HashSet::new() }
    }

    /// The skill's record once it is archived.
    pub fn archived(&mut self, skill: &Skill, reason: &str) -> Record {
        let now = self.snapshot.now;
        let is_taken = |path: &str| self.snapshot.is_taken(path) || self.given.contains(&folded(path));
        let place = crate::library::archive::free_path(&self.folder, &skill.record.path, now, is_taken);
        self.given.insert(folded(&place));
        skill.record.archived(place, now, reason)
    }
}
