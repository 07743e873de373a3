//! One pass over a library: the verdicts, the plan that carries them out, and what became of them.

use std::collections::HashSet;

use super::clock;
use super::decide::decide;
use super::verdict::{Change, Hold, Verdict};
use crate::config::Lifecycle;
use crate::model::{Action, Applied, Authority, Plan, Record, State, Step};
use crate::observe::Snapshot;
use crate::ops::ArchivePlaces;

/// A verdict for every skill, in the order of `snapshot.skills`.
pub fn verdicts(snapshot: &Snapshot, policy: &Lifecycle, force: bool) -> Vec<Verdict> {
    decide(&snapshot.skills, policy, snapshot.now, force)
}

pub fn plan(snapshot: &Snapshot, policy: &Lifecycle, verdicts: &[Verdict]) -> Plan {
    let mut places = ArchivePlaces::new(snapshot);
    let step = |verdict: &Verdict| {
        let change = verdict.change?;
        let skill = snapshot.skill(&verdict.key)?;
        let reason = verdict.reason.to_string();
        let (action, record) = match change {
            Change::MarkStale => (Action::MarkStale, Record { state: State::Stale, ..skill.record.clone() }),
            Change::Reactivate => {
                (Action::Reactivate, Record { state: State::Active, ..skill.record.clone() })
            }
            Change::Archive => {
                let idle_since = Some(clock::idle_since(skill, policy));
                (Action::Archive, Record { idle_since, ..places.archived(skill, &reason) })
            }
        };
        Some(skill.step(action, reason, record))
    };
    Plan::independent(verdicts.iter().filter_map(step).collect(), Authority::Run)
}

/// What really happened, for the report: a change that was not made shows as held.
pub fn outcomes(verdicts: Vec<Verdict>, applied: &Applied) -> Vec<Verdict> {
    let [done, spared] =
        [&applied.done, &applied.spared].map(|steps| steps.iter().map(Step::key).collect::<HashSet<_>>());
    let outcome = |verdict: Verdict| match verdict.change {
        Some(_) if !done.contains(&verdict.key) => {
            let hold = if spared.contains(&verdict.key) { Hold::JustWanted } else { Hold::Failed };
            Verdict { change: None, hold: Some(hold), ..verdict }
        }
        _ => verdict,
    };
    verdicts.into_iter().map(outcome).collect()
}
