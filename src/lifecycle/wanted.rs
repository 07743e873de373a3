//! Archived skills that an agent has asked for since.

use std::collections::HashSet;

use crate::time;
use crate::workspace::{Proposal, Proposed, Skill, Workspace};

pub fn restore_proposals(workspace: &Workspace) -> Vec<Proposal> {
    let live: HashSet<_> = workspace.live().map(Skill::name).collect();
    let proposal = |skill: &Skill| {
        let retired_at = skill.record.retired_at;
        let used = skill.activity.last_used.filter(|used| retired_at.is_some_and(|retired| *used > retired));
        let wanted = used.max(skill.activity.last_missed.filter(|missed| Some(*missed) >= retired_at))?;
        let mut evidence =
            vec![format!("an agent asked for it on {}, while it was {}", time::day(wanted), skill.state())];
        evidence.extend(skill.record.fate().map(|because| format!("it left because: {because}")));
        Some(Proposal::new(
            Proposed::Restore { retired_at },
            &[skill],
            format!("restore {}", skill.name()),
            evidence,
        ))
    };
    workspace.skills.iter().filter(|skill| !live.contains(skill.name())).filter_map(proposal).collect()
}
