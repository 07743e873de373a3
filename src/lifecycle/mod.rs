//! When a skill goes stale, is archived or is active again: a pure decision, and the pass that applies it.

mod clock;
mod decide;
mod replay;
mod verdict;
mod wanted;

use crate::error::{Error, Result};
use crate::history::{Action, Record, State};
use crate::workspace::{Step, Workspace, Writer};
pub use replay::Past;
pub use verdict::{Change, Hold, Verdict};
pub use wanted::restore_proposals;

/// A verdict for every skill, in the order of `workspace.skills`.
pub fn plan(workspace: &Workspace, force: bool) -> Vec<Verdict> {
    let context = workspace.context;
    let mut verdicts = decide::decide(&workspace.skills, &context.policy.lifecycle, context.now, force);
    if !workspace.blind_spots().is_empty() {
        for verdict in verdicts.iter_mut().filter(|verdict| verdict.change == Some(Change::Archive)) {
            (verdict.change, verdict.hold) = (None, Some(Hold::Blind));
        }
    }
    verdicts
}

/// Applies the plan. Afterwards the verdicts say what really happened.
pub fn pass(writer: &mut Writer, force: bool) -> Result<(Vec<Verdict>, Vec<Error>)> {
    let mut verdicts = plan(writer, force);
    let mut steps: Vec<Step> = Vec::new();
    for (skill, verdict) in writer.skills.iter().zip(&verdicts) {
        let Some(change) = verdict.change else { continue };
        let reason = verdict.reason.to_string();
        let restate =
            |action, state| writer.step(skill, action, &reason, Record { state, ..skill.record.clone() });
        steps.push(match change {
            Change::MarkStale => restate(Action::MarkStale, State::Stale),
            Change::Reactivate => restate(Action::Reactivate, State::Active),
            Change::Archive => {
                let mut step = writer.archive_step(skill, &reason, &steps);
                step.after.record.idle_since =
                    Some(clock::clock(skill, &writer.context.policy.lifecycle).time);
                step
            }
        });
    }
    let applied = writer.apply_unattended(steps)?;
    let keys = |steps: &[Step]| {
        steps.iter().map(|step| step.note.key.clone()).collect::<std::collections::HashSet<_>>()
    };
    let (done, spared) = (keys(&applied.done), keys(&applied.spared));
    for verdict in
        verdicts.iter_mut().filter(|verdict| verdict.change.is_some() && !done.contains(&verdict.key))
    {
        verdict.change = None;
        verdict.hold = Some(if spared.contains(&verdict.key) { Hold::JustWanted } else { Hold::Failed });
    }
    Ok((verdicts, applied.failures))
}
