//! What an operation has decided. Only a transaction can carry it out.

use super::protection::Authority;
use super::setting::SettingChange;
use super::step::Step;
use crate::error::{Error, Result};

#[derive(Debug, Clone)]
#[must_use]
pub struct Plan {
    /// They are taken in this order.
    pub steps: Vec<Step>,
    /// They are made once every step has been taken.
    pub settings: Vec<SettingChange>,
    /// The operation whose settings those reverse.
    pub undoes: Option<String>,
    pub authority: Authority,
    /// Whether the other steps go ahead if one is refused.
    pub is_independent: bool,
    /// Whether its content comes from another machine, and so has to be checked.
    pub is_foreign: bool,
    /// Details for the person who asked, shown if all goes well.
    pub notes: Vec<String>,
}

impl Plan {
    /// Steps that the owner asked for, to be taken all or not at all.
    pub fn requested(steps: Vec<Step>, force: bool) -> Self {
        Self { is_independent: false, ..Self::independent(steps, Authority::Owner { force }) }
    }

    pub fn independent(steps: Vec<Step>, authority: Authority) -> Self {
        Self {
            steps,
            settings: Vec::new(),
            undoes: None,
            authority,
            is_independent: true,
            is_foreign: authority == Authority::Remote,
            notes: Vec::new(),
        }
    }

    pub fn join(&mut self, other: Self) {
        self.steps.extend(other.steps);
        self.settings.extend(other.settings);
        self.notes.extend(other.notes);
    }

    pub fn with_notes(self, notes: Vec<String>) -> Self {
        Self { notes, ..self }
    }
}

/// What became of a plan.
#[derive(Debug, Default)]
pub struct Applied {
    pub done: Vec<Step>,
    pub settings: Vec<SettingChange>,
    /// Not taken, because the skill was used, pinned or edited at the last moment.
    pub spared: Vec<Step>,
    /// Independent steps that did not pass validation.
    pub refused: Vec<(Step, Error)>,
    /// What went wrong on the way.
    pub errors: Vec<Error>,
    pub notes: Vec<String>,
}

impl Applied {
    pub fn has_changes(&self) -> bool {
        !self.done.is_empty() || !self.settings.is_empty()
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
