//! Taking validated steps in order, and committing them. New files are staged and the plan is stored
//! before any skill is touched. From then on there are only renames.

use std::collections::BTreeMap;

use super::effect::{Disk, Effect, leftover_of};
use super::recover::{clean_up, commit_steps, roll_back};
use crate::error::{Error, Result};
use crate::model::{Applied, Authority, Step};
use crate::observe::{PreArchiveCheck, Snapshot};
use crate::store::PendingPlan;

pub struct Execution<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub disk: Disk<'a>,
    pub authority: Authority,
    pub is_independent: bool,
}

impl Execution<'_> {
    /// Takes the steps in `applied.done`, and leaves there those that were committed. An error means that
    /// the plan could be neither finished nor taken back, and waits for the next command.
    pub fn run(&self, applied: &mut Applied) -> Result<()> {
        if applied.done.is_empty() {
            return Ok(());
        }
        let plan = self.store_content(std::mem::take(&mut applied.done))?;
        let (effects, history) = (self.disk.effects(&plan), self.disk.history);
        let mut begun = Vec::new();
        let attempt = self.take_all(&plan, &effects, &mut begun, applied).and_then(|()| {
            let steps: Vec<_> = begun.iter().map(|effect| effect.step).collect();
            commit_steps(history, &steps, plan.time).map(|()| steps)
        });
        let committed = match attempt {
            Ok(steps) => steps,
            Err(error) => {
                let kept = roll_back(&begun).map_err(|_| error.clone())?;
                commit_steps(history, &kept, plan.time)?;
                applied.errors.push(error);
                kept
            }
        };
        applied.done = committed.into_iter().cloned().collect();
        applied.errors.extend(clean_up(&self.disk, &self.snapshot.store).err());
        Ok(())
    }

    /// Puts into history all that taking the steps, or taking them back, may need.
    fn store_content(&self, steps: Vec<Step>) -> Result<PendingPlan> {
        let (Disk { root, history, .. }, mut leftovers) = (&self.disk, BTreeMap::new());
        history.append(|batch| {
            for step in &steps {
                step.new_files().map(|files| batch.store_files(files)).transpose()?;
                if let Some(leftover) = leftover_of(step, root, history) {
                    leftovers.insert(step.key().clone(), batch.store_manifest(&leftover)?);
                }
            }
            Ok(())
        })?;
        Ok(PendingPlan { base: history.head()?, time: self.snapshot.context.now, steps, leftovers })
    }

    /// `begun` gets the steps that are in place, and last the one that failed, if one did.
    fn take_all<'e>(
        &self,
        plan: &PendingPlan,
        effects: &'e [Effect<'e>],
        begun: &mut Vec<&'e Effect<'e>>,
        applied: &mut Applied,
    ) -> Result<()> {
        let mut prepared = Vec::new();
        for effect in effects {
            match effect.prepare() {
                Ok(()) => prepared.push(effect),
                Err(error) => applied.errors.push(self.survivable(error)?),
            }
        }
        if !effects.iter().all(Effect::is_record_only) {
            let steps = prepared.iter().map(|effect| effect.step.clone()).collect();
            self.snapshot.store.save(&PendingPlan { steps, leftovers: plan.leftovers.clone(), ..*plan })?;
        }
        let is_watched = self.authority == Authority::Run && plan.steps.iter().any(Step::retires);
        let check = is_watched.then(|| PreArchiveCheck::begin(self.snapshot)).transpose()?;
        for (position, effect) in prepared.iter().enumerate() {
            (self.snapshot.context.progress)("Applying changes", position + 1, prepared.len());
            let (step, check) = (effect.step, check.as_ref().filter(|_| effect.step.retires()));
            if step.is_nested() {
                begun.extend(effect.is_done().then_some(effect));
                continue;
            }
            if check.map_or(Ok(false), |check| check.is_wanted(step))? {
                applied.spared.push(step.clone());
                continue;
            }
            if let Err(error) = effect.require_undisturbed() {
                applied.errors.push(self.survivable(error)?);
                continue;
            }
            begun.push(effect);
            match effect.finish() {
                // `curator record` takes no lock, so a use can slip in between the check and the move.
                Ok(()) if check.map_or(Ok(false), |check| check.was_reported(step))? => {
                    applied.spared.push(step.clone())
                }
                Ok(()) => continue,
                Err(error) => applied.errors.push(self.survivable(error)?),
            }
            effect.roll_back()?;
            begun.pop();
        }
        Ok(())
    }

    /// Gives the error back as `Ok` if the other steps can go on.
    fn survivable(&self, error: Error) -> Result<Error> {
        if self.is_independent && !error.is_disk_failure() { Ok(error) } else { Err(error) }
    }
}
