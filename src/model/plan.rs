//! What an operation has decided. Only a transaction can carry it out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::edit::FileEdit;
use super::protection::Authority;
use super::relocation::Relocation;
use super::step::Step;
use crate::error::{Error, Result};

#[derive(Debug, Clone)]
#[must_use]
pub struct Plan {
    /// In any libraries. Those of one library are taken in this order.
    pub steps: Vec<Step>,
    /// By the number of the library that keeps them on record.
    pub settings: BTreeMap<usize, Settings>,
    /// The jobs and settings that the edits make name another skill.
    pub repointed: Vec<String>,
    /// The homes of the skills that the steps make name another.
    pub repointed_skills: Vec<PathBuf>,
    /// The skills whose names and files will be found elsewhere.
    pub relocations: Vec<Relocation>,
    pub authority: Authority,
    /// Whether the other steps go ahead if one is refused.
    pub is_independent: bool,
    /// Whether its content comes from another machine, and so has to be checked.
    pub is_foreign: bool,
    /// Details for the person who asked, shown if all goes well.
    pub notes: Vec<String>,
    pub warnings: Vec<Error>,
}

/// What an operation changes outside its skills' files and records.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub edits: Vec<FileEdit>,
    /// The plugins that the owner wants to stay on. Their skills have no record to say so.
    pub kept_plugins: Vec<String>,
    /// The operation whose settings these reverse.
    pub undoes: Option<String>,
}

impl Settings {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// A line for each change.
    pub fn summaries(&self) -> Vec<String> {
        let edits = self.edits.iter().map(|edit| edit.summary.clone());
        edits.chain(self.kept_plugins.iter().map(|id| format!("the plugin {id} stays on"))).collect()
    }
}

impl Plan {
    /// Steps that the owner asked for, to be taken all or not at all.
    pub fn requested(steps: Vec<Step>, force: bool) -> Self {
        Self { is_independent: false, ..Self::independent(steps, Authority::Owner { force }) }
    }

    pub fn independent(steps: Vec<Step>, authority: Authority) -> Self {
        Self {
            steps,
            settings: BTreeMap::new(),
            repointed: Vec::new(),
            repointed_skills: Vec::new(),
            relocations: Vec::new(),
            warnings: Vec::new(),
            authority,
            is_independent: true,
            is_foreign: authority == Authority::Remote,
            notes: Vec::new(),
        }
    }

    /// Whether the owner passed `--force`.
    pub fn is_forced(&self) -> bool {
        self.authority == Authority::Owner { force: true }
    }

    pub fn settings_of(&mut self, library: usize) -> &mut Settings {
        self.settings.entry(library).or_default()
    }

    /// The numbers of the libraries that it writes to.
    pub fn libraries(&self) -> BTreeSet<usize> {
        self.steps.iter().map(Step::library).chain(self.settings.keys().copied()).collect()
    }

    pub fn join(&mut self, other: Self) {
        self.steps.extend(other.steps);
        for (library, settings) in other.settings {
            let own = self.settings_of(library);
            own.edits.extend(settings.edits);
            own.kept_plugins.extend(settings.kept_plugins);
            own.undoes = own.undoes.take().or(settings.undoes);
        }
        self.repointed.extend(other.repointed);
        self.repointed_skills.extend(other.repointed_skills);
        self.relocations.extend(other.relocations);
        self.notes.extend(other.notes);
        self.warnings.extend(other.warnings);
    }

    /// One plan from those of several libraries. It has the authority of the first.
    pub fn of_all(plans: impl IntoIterator<Item = Result<Self>>) -> Result<Self> {
        let mut plans = plans.into_iter();
        let mut whole = plans.next().unwrap_or_else(|| Ok(Self::requested(Vec::new(), false)))?;
        for plan in plans {
            whole.join(plan?);
        }
        Ok(whole)
    }

    pub fn with_notes(self, notes: Vec<String>) -> Self {
        Self { notes, ..self }
    }
}

/// What became of a plan.
#[derive(Debug, Default)]
pub struct Applied {
    pub done: Vec<Step>,
    pub settings: BTreeMap<usize, Settings>,
    /// Not taken, because the skill was used, pinned or edited at the last moment.
    pub spared: Vec<Step>,
    /// Independent steps that did not pass validation.
    pub refused: Vec<(Step, Error)>,
    /// What went wrong on the way.
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
    pub notes: Vec<String>,
}

impl Applied {
    pub fn has_changes(&self) -> bool {
        !self.done.is_empty() || !self.settings.is_empty()
    }

    /// The numbers of the libraries that it changes.
    pub fn libraries(&self) -> BTreeSet<usize> {
        self.done.iter().map(Step::library).chain(self.settings.keys().copied()).collect()
    }

    pub fn failures(&self) -> impl Iterator<Item = &Error> {
        self.refused.iter().map(|(_, why)| why).chain(&self.errors)
    }

    /// For a caller that can report only one failure.
    pub fn into_result(self) -> Result<Vec<Step>> {
        let failure = self.failures().next().cloned();
        failure.map_or(Ok(self.done), Err)
    }
}
