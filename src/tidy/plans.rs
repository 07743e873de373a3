//! Turning the owner's choices into one plan for each library.

use std::collections::HashSet;

use super::located::Located;
use super::suggestion::{Change, Suggestion};
use crate::error::{Error, Result};
use crate::model::{Action, Decision, Key, Plan, Record};
use crate::observe::Snapshot;
use crate::ops::{self, ArchivePlaces};
use crate::txn;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Choice {
    /// Keep its skills for good.
    Pin,
    Accept,
    /// Do not suggest it again while its skills stay as they are.
    Reject,
}

pub struct Plans<'s> {
    libraries: Vec<LibraryPlan<'s>>,
    leaving: HashSet<Located<'s>>,
    /// They take over from skills that leave, or have just been pinned.
    staying: HashSet<Located<'s>>,
    /// Why some changes were left out.
    pub refusals: Vec<Error>,
    /// The suggestions that have to wait, as an earlier one changes the same skill.
    pub postponed: Vec<Error>,
}

struct LibraryPlan<'s> {
    snapshot: &'s Snapshot<'s>,
    places: ArchivePlaces<'s>,
    plan: Plan,
    /// `undo` reverses one step for each skill.
    stepped: HashSet<Key>,
}

impl<'s> Plans<'s> {
    pub fn of(mut choices: Vec<(&Suggestion<'s>, Choice)>) -> Self {
        let mut plans = Self {
            libraries: Vec::new(),
            leaving: HashSet::new(),
            staying: HashSet::new(),
            refusals: Vec::new(),
            postponed: Vec::new(),
        };
        choices.sort_by_key(|(suggestion, choice)| (*choice, suggestion.kind));
        for (suggestion, choice) in choices {
            let result = match choice {
                Choice::Pin => suggestion.skills.iter().try_for_each(|skill| plans.pin(*skill)),
                Choice::Accept => plans.accept(suggestion),
                Choice::Reject => plans.reject(suggestion),
            };
            plans.refusals.extend(result.err());
        }
        plans
    }

    /// Each with the name of its library.
    pub fn finish(self) -> Vec<(String, Plan)> {
        self.libraries.into_iter().map(|it| (it.snapshot.library.name.clone(), it.plan)).collect()
    }

    fn pin(&mut self, located: Located<'s>) -> Result<()> {
        self.staying.insert(located);
        let Located { snapshot, skill } = located;
        let pins = ops::pin(snapshot, &[skill.path().to_owned()])?;
        self.library(snapshot).add(pins);
        Ok(())
    }

    fn accept(&mut self, suggestion: &Suggestion<'s>) -> Result<()> {
        let mut on_demand = Vec::new();
        for change in &suggestion.changes {
            let (removed, kept) = (change.removed(), change.kept());
            let is_overtaken =
                removed.iter().any(|it| self.leaving.contains(it) || self.staying.contains(it))
                    || kept.is_some_and(|it| self.leaving.contains(&it));
            let library = self.library(change.snapshot());
            let part = match change {
                _ if is_overtaken => continue,
                Change::OnDemand(skill) => {
                    on_demand.push(*skill);
                    continue;
                }
                Change::Archive { skill, kept } => library.archive(*skill, *kept, &suggestion.reason),
                Change::Link { copy, source } => library.checked(|snapshot, places| {
                    ops::replace_with_link(snapshot, copy.skill, (source.snapshot, source.skill), places)
                })?,
                Change::Accept(_, proposal) => {
                    library.checked(|snapshot, places| ops::accept_one(snapshot, proposal, places))?
                }
            };
            if library.add(part) {
                self.leaving.extend(removed);
                self.staying.extend(kept);
            } else {
                let message =
                    format!("{}: left for later, as another choice changes the same skill", suggestion.title);
                self.postponed
                    .push(Error::new(message).with_hint("tidy once more to see if it still applies"));
            }
        }
        let Some(&Located { snapshot, .. }) = on_demand.first() else { return Ok(()) };
        on_demand.retain(|it| !self.leaving.contains(it));
        let library = self.library(snapshot);
        on_demand.retain(|it| !library.stepped.contains(&it.skill.key));
        let part =
            library.checked(|_, _| ops::set_tiers(snapshot, on_demand.iter().map(|it| (it.skill, true))))?;
        library.add(part);
        Ok(())
    }

    fn reject(&mut self, suggestion: &Suggestion<'s>) -> Result<()> {
        if let [Change::Accept(snapshot, proposal)] = &suggestion.changes[..] {
            let part = ops::reject(snapshot, &[proposal], None)?;
            self.library(snapshot).add(part);
            return Ok(());
        }
        let contents = suggestion.skills.iter().map(|it| (it.skill.key.clone(), it.skill.content)).collect();
        let rejection =
            Decision::Reject { proposal: suggestion.id(), of: suggestion.kind.to_string(), contents };
        let reason = format!("rejected a suggestion of the kind {}", suggestion.kind);
        // Any one of its skills can hold the decision, but only a skill of a library has a record.
        for &Located { snapshot, skill } in suggestion.skills.iter().filter(|it| !it.skill.is_external()) {
            let step = skill.step(Action::Reject, &reason, skill.record_with(rejection.clone()));
            if self.library(snapshot).add(Plan::requested(vec![step], false)) {
                break;
            }
        }
        Ok(())
    }

    fn library(&mut self, snapshot: &'s Snapshot<'s>) -> &mut LibraryPlan<'s> {
        let known = self.libraries.iter().position(|it| it.snapshot.library.name == snapshot.library.name);
        let at = known.unwrap_or_else(|| {
            let (places, plan) = (ArchivePlaces::new(snapshot), Plan::requested(Vec::new(), false));
            self.libraries.push(LibraryPlan { snapshot, places, plan, stepped: HashSet::new() });
            self.libraries.len() - 1
        });
        &mut self.libraries[at]
    }
}

impl<'s> LibraryPlan<'s> {
    /// False, and nothing is added, if one of its skills has a step already.
    fn add(&mut self, part: Plan) -> bool {
        let is_free = part.steps.iter().all(|step| !self.stepped.contains(step.key()));
        if is_free {
            self.stepped.extend(part.steps.iter().map(|step| step.key().clone()));
            self.plan.join(part);
        }
        is_free
    }

    fn archive(&mut self, located: Located, kept: Option<Located>, reason: &str) -> Plan {
        let skill = located.skill;
        let reason = kept.map_or_else(|| reason.to_owned(), |kept| format!("{} does the same", kept.label()));
        // Within a library, its use then counts for the copy that stays.
        let keeper = kept.filter(|it| it.is_in(self.snapshot) && !it.skill.is_external());
        let record = Record {
            absorbed_into: keeper.map(|it| it.skill.key.clone()),
            ..self.places.archived(skill, &reason)
        };
        Plan::requested(vec![skill.step(Action::Archive, reason, record)], false)
    }

    /// A part that would be refused is left out, so that it does not stop the rest.
    fn checked(
        &mut self,
        decide: impl FnOnce(&Snapshot, &mut ArchivePlaces) -> Result<Plan>,
    ) -> Result<Plan> {
        let part = decide(self.snapshot, &mut self.places)?;
        let outcome = txn::validate(self.snapshot, self.snapshot.history(), part.clone())?;
        outcome.into_result().map(|_| part)
    }
}
