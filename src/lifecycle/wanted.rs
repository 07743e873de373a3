//! Archived skills that an agent has asked for since.

use std::collections::HashSet;

use crate::model::{Proposal, Proposed};
use crate::observe::{Skill, Snapshot};
use crate::time;

pub fn restore_proposals(snapshot: &Snapshot) -> Vec<Proposal> {
    let live: HashSet<_> = snapshot.live().map(Skill::name).collect();
    let proposal = |skill: &Skill| {
        let retired_at = skill.record.retired_at;
        let used = skill.activity.last_used.filter(|used| retired_at.is_some_and(|retired| *used > retired));
        let wanted = used.max(skill.activity.last_missed.filter(|missed| Some(*missed) >= retired_at))?;
        let mut evidence =
            vec![format!("an agent asked for it on {}, while it was {}", time::day(wanted), skill.state())];
        evidence.extend(skill.record.why_retired().map(|because| format!("it left because: {because}")));
        Some(Proposal::new(
            Proposed::Restore { retired_at },
            &[skill],
            format!("restore {}", skill.name()),
            evidence,
        ))
    };
    snapshot.skills.iter().filter(|skill| !live.contains(skill.name())).filter_map(proposal).collect()
}
