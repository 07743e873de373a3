//! Settling a plan that was cut short, so that the library is as before it or as after it.

use super::effect::{Disk, Effect};
use crate::error::Result;
use crate::model::Step;
use crate::store::{History, PendingPlan, Store};
use crate::time::Time;

/// Commits the stored plan if all of it is in place. Finishes it if someone has already edited what it
/// wrote. Otherwise takes it back.
pub fn recover(disk: &Disk, store: &Store) -> Result<()> {
    let head = disk.history.head()?;
    if let Some(plan) = store.load::<PendingPlan>()?.filter(|plan| plan.base == head) {
        let effects = disk.effects(&plan);
        let kept = if effects.iter().all(Effect::is_done) || effects.iter().any(Effect::is_built_upon) {
            tracing::info!("finishing an operation that was cut short");
            finish(&effects)?
        } else {
            tracing::info!("taking back an operation that was cut short");
            roll_back(&effects.iter().collect::<Vec<_>>())?
        };
        commit_steps(disk.history, &kept, plan.time)?;
    }
    clean_up(disk, store)
}

/// Takes steps back, the last first, and returns those that have to stay. A step that cannot be taken
/// back keeps the ones before it, which it may depend on.
pub fn roll_back<'a>(effects: &[&Effect<'a>]) -> Result<Vec<&'a Step>> {
    let mut kept = effects.len();
    while kept > 0 && succeeded(effects[kept - 1].roll_back())? {
        kept -= 1;
    }
    let stays =
        |(position, it): &(usize, &&Effect)| (*position < kept || it.step.is_nested()) && it.is_done();
    Ok(effects.iter().enumerate().filter(stays).map(|(_, effect)| effect.step).collect())
}

pub fn commit_steps(history: &History, steps: &[&Step], time: Time) -> Result<()> {
    for note in steps.iter().map(|step| step.note()) {
        tracing::debug!(action = %note.action, skill = note.name, reason = note.reason);
    }
    if steps.is_empty() {
        return Ok(());
    }
    history.append(|batch| steps.iter().try_for_each(|step| batch.commit(step.note(), step.after(), time)))
}

/// The plan goes first, since the staging area is what shows how far it got.
pub fn clean_up(disk: &Disk, store: &Store) -> Result<()> {
    store.remove::<PendingPlan>().map(|()| disk.staging.clear())
}

fn finish<'a>(effects: &[Effect<'a>]) -> Result<Vec<&'a Step>> {
    let mut finished = 0;
    while finished < effects.len() && succeeded(effects[finished].finish())? {
        finished += 1;
    }
    effects.get(finished).map_or(Ok(true), |unfinished| succeeded(unfinished.roll_back()))?;
    let stays =
        |(position, it): &(usize, &Effect)| (*position < finished || !it.is_record_only()) && it.is_done();
    Ok(effects.iter().enumerate().filter(stays).map(|(_, effect)| effect.step).collect())
}

/// A failing disk leaves the plan for the next command. Any other obstacle would be there then too.
fn succeeded(result: Result<()>) -> Result<bool> {
    match result {
        Err(error) if !error.is_disk_failure() => {
            tracing::warn!("{error}");
            Ok(false)
        }
        other => other.map(|()| true),
    }
}
