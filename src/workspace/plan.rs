//! The steps of one operation. They are stored before the first is taken, and whichever have
//! landed on disk are committed: by the same command or, after a crash, by the next.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Skill, Store, Workspace, effects};
use crate::error::{At, Result};
use crate::history::{Action, Actor, Decision, History, Id, Note, Record, State, Version};
use crate::library::{self, archive};
use crate::time::Time;

const FILE: &str = "plan.json";

/// One skill going from one version to the next. What that takes on disk follows from the two.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub note: Note,
    pub before: Version,
    pub after: Version,
    /// The skill lies inside another, whose step does the work for both.
    pub carried: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    /// The commit that it builds on. Once history has moved on, the plan is spent.
    pub base: Option<Id>,
    pub time: Time,
    pub steps: Vec<Step>,
}

impl Step {
    pub fn touches_disk(&self) -> bool {
        self.before.record.location() != self.after.record.location()
            || self.before.content != self.after.content
    }

    pub fn archives(&self) -> bool {
        self.before.record.state.is_live() && self.after.record.state == State::Archived
    }
}

impl Plan {
    /// The plan of a command that is running now, or was killed.
    pub fn pending(store: &Store, history: &History) -> Result<Option<Self>> {
        let head = history.head()?;
        Ok(store.load::<Self>(FILE)?.filter(|plan| plan.base == head))
    }

    pub fn exists(store: &Store) -> bool {
        store.dir.join(FILE).exists()
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        store.save(FILE, self)
    }

    pub fn discard(store: &Store) -> Result<()> {
        let file = store.dir.join(FILE);
        if file.exists() { std::fs::remove_file(&file).at(&file) } else { Ok(()) }
    }

    pub fn landed(self, root: &Path, history: &History) -> Vec<Step> {
        self.steps.into_iter().filter(|step| effects::has_landed(step, root, history)).collect()
    }
}

impl Workspace<'_> {
    /// A step that gives a skill this record.
    pub fn step(&self, skill: &Skill, action: Action, reason: impl Into<String>, record: Record) -> Step {
        Step {
            note: Note {
                action,
                name: skill.name().to_owned(),
                key: skill.key.clone(),
                reason: reason.into(),
                actor: Actor::Curator,
                operation: self.context.operation.clone(),
                undoes: None,
                machine: None,
            },
            before: skill.version(),
            after: Version { record, content: skill.content },
            carried: false,
        }
    }

    /// A step that only puts one of the owner's decisions on record.
    pub fn decision_step(&self, skill: &Skill, action: Action, reason: String, decision: Decision) -> Step {
        let mut record = skill.record.clone();
        record.decisions.insert(decision);
        self.step(skill, action, reason, record)
    }

    /// A step to a place in the archive that neither a folder nor an `earlier` step has.
    pub fn archive_step(&self, skill: &Skill, reason: &str, earlier: &[Step]) -> Step {
        let is_taken = |path: &str| {
            crate::files::occupied(&self.library.root.join(path))
                || earlier.iter().any(|step| step.after.record.location() == Some(path))
        };
        let place =
            archive::free_path(&self.library.archive(), &skill.record.path, self.context.now, is_taken);
        self.step(skill, Action::Archive, reason, skill.record.archived(place, self.context.now, reason))
    }

    /// Gives each skill that lies inside a moving one a step of its own, in place of any it had.
    pub(super) fn with_passengers(&self, mut steps: Vec<Step>) -> Vec<Step> {
        let moving =
            steps.iter().filter(|step| step.before.record.location() != step.after.record.location());
        let carriers: HashMap<_, _> = moving
            .map(|step| ((step.before.record.shown_path(), step.before.record.location().is_some()), step))
            .collect();
        let mut passengers = Vec::new();
        for skill in &self.skills {
            let mut outer_folders = skill.path().match_indices('/').map(|(end, _)| &skill.path()[..end]);
            let on_disk = skill.record.location().is_some();
            passengers.extend(
                outer_folders
                    .find_map(|outer| carriers.get(&(outer, on_disk)))
                    .map(|carrier| self.ride(skill, carrier)),
            );
        }
        for mut passenger in passengers {
            if let Some(own) = steps.iter().position(|step| step.note.key == passenger.note.key) {
                passenger.note.undoes = steps.remove(own).note.undoes;
            }
            steps.push(passenger);
        }
        steps
    }

    fn ride(&self, skill: &Skill, carrier: &Step) -> Step {
        let (from, to) = (&carrier.before.record, &carrier.after.record);
        let inner = library::below(skill.path(), from.shown_path()).unwrap_or_default();
        let record = Record {
            path: format!("{}/{inner}", to.path),
            archive_path: to.archive_path.as_ref().map(|outer| format!("{outer}/{inner}")),
            state: to.state,
            retired_at: to.retired_at,
            retired_because: to.retired_because.clone(),
            restored_at: to.restored_at.max(skill.record.restored_at),
            ..skill.record.clone()
        };
        let reason = format!("went with {}, which it is part of", from.name);
        Step { carried: true, ..self.step(skill, carrier.note.action, reason, record) }
    }
}
