//! Pinning and unpinning.

use crate::error::Result;
use crate::model::{Action, Pin, Plan, Protection, Record};
use crate::observe::{Prefer, Skill, Snapshot};

pub fn pin(snapshot: &Snapshot, names: &[String]) -> Result<Plan> {
    // An external skill has no record to pin, and is never moved in any case.
    set_pins(snapshot, names, true, |skill| !skill.record.pinned && !skill.is_external())
}

/// Lifts the pins that are not written in a file of the owner's: ours and the host's.
pub fn unpin(snapshot: &Snapshot, names: &[String]) -> Result<Plan> {
    set_pins(snapshot, names, false, |skill| {
        skill.record.pinned || skill.protections.contains(&Protection::Pinned(Pin::Host))
    })
}

fn set_pins(
    snapshot: &Snapshot,
    names: &[String],
    pinned: bool,
    changes: impl Fn(&&Skill) -> bool,
) -> Result<Plan> {
    let (action, reason) =
        if pinned { (Action::Pin, "pinned on request") } else { (Action::Unpin, "unpinned on request") };
    let skills = snapshot.resolve_all(names, Prefer::Live)?.into_iter().filter(changes);
    let steps = skills.map(|skill| skill.step(action, reason, Record { pinned, ..skill.record.clone() }));
    Ok(Plan::requested(steps.collect(), false))
}
