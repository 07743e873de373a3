//! Deleting archived skills from the disk. History keeps their versioned files.

use crate::error::{Error, Result};
use crate::model::{Action, Authority, Plan};
use crate::observe::{Prefer, Skill, Snapshot};
use crate::time::Time;

/// The named archives, or else those that were archived before `cutoff`.
pub fn purge(snapshot: &Snapshot, names: &[String], cutoff: Time, force: bool) -> Result<Plan> {
    let mut skills = snapshot.resolve_all(names, Prefer::Archived)?;
    if let Some(skill) = skills.iter().find(|skill| !skill.is_archived()) {
        return Err(Error::new(format!("{} was not purged: it is {}", skill.path(), skill.state()))
            .with_hint("only archived skills are purged"));
    }
    let is_due = |skill: &&Skill| {
        let is_old = skill.record.retired_at.unwrap_or(skill.record.since) <= cutoff;
        names.is_empty()
            && is_old
            && skill.is_archived()
            && skill.place.inside.is_none()
            && !skill.is_pinned()
    };
    skills.extend(snapshot.skills.iter().filter(is_due));
    let step = |skill: &Skill| {
        let lost =
            skill.unversioned_list().map(|files| format!(", with files that history does not hold: {files}"));
        let reason = format!("purged on request{}", lost.unwrap_or_default());
        skill.step(Action::Purge, &reason, skill.record.removed(snapshot.now, &reason))
    };
    Ok(Plan::independent(skills.into_iter().map(step).collect(), Authority::Owner { force }))
}
