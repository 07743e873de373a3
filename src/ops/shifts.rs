//! What accepting a proposal does to the agents' lists of skills.

use super::merge::Target;
use crate::model::{Move, Proposal, Proposed, SkillId};
use crate::observe::{Machine, Skill};
use crate::skill::{Document, FILE_NAME};

/// What one move, or one proposal without moves, does to the agents' lists.
#[derive(Default)]
pub struct Shift {
    /// No agent lists them afterwards.
    pub removed: Vec<SkillId>,
    /// It has to stay, because it takes over.
    pub kept: Option<SkillId>,
    pub on_demand: Option<SkillId>,
}

/// One for each move, if it has any.
pub fn shifts(machine: &Machine, proposal: &Proposal) -> Vec<Shift> {
    let with_nested = |skills: &[&Skill]| -> Vec<SkillId> {
        skills.iter().flat_map(|skill| machine.with_nested(skill)).map(|skill| skill.id).collect()
    };
    let of_move = |step: &Move| match *step {
        Move::Archive { skill, kept } => {
            Shift { removed: with_nested(&[&machine[skill]]), kept, on_demand: None }
        }
        Move::Link { source: kept, .. }
        | Move::Combine { skill: kept, .. }
        | Move::TakeOver { skill: kept, .. } => Shift { kept: Some(kept), ..Shift::default() },
        Move::OnDemand(skill) => Shift { on_demand: Some(skill), ..Shift::default() },
    };
    if let Proposed::Moves { moves, .. } = &proposal.change {
        return moves.iter().map(of_move).collect();
    }
    let skills = machine.subjects(proposal);
    if let Proposed::UnusedPlugin { .. } = proposal.change {
        return vec![Shift { removed: with_nested(&skills), ..Shift::default() }];
    }
    let Some((target, sources)) = merge_of(machine, proposal) else {
        return vec![Shift { kept: skills.first().map(|first| first.id), ..Shift::default() }];
    };
    let kept = stand_in(&target, &sources).map(|skill| skill.id);
    let mut removed = with_nested(&sources);
    removed.retain(|skill| Some(*skill) != kept);
    vec![Shift { removed, kept, on_demand: None }]
}

/// The skill that a merge keeps in the agents' lists, with the name and description that it then has.
pub fn listed_afterwards(machine: &Machine, proposal: &Proposal) -> Option<Skill> {
    let (target, sources) = merge_of(machine, proposal)?;
    let mut skill = stand_in(&target, &sources)?.clone();
    skill.summary.description = if let Proposed::Family { draft: Some(draft), .. } = &proposal.change {
        Document::parse(draft.clone(), FILE_NAME.as_ref()).ok()?.description()
    } else {
        target.description(&sources)
    };
    if let Target::Umbrella(name) = target {
        skill.dir = skill.dir.map(|dir| dir.with_file_name(&name));
        skill.record.name = name;
    }
    Some(skill)
}

/// The target and the sources, if the proposal is for a merge.
fn merge_of<'m>(machine: &'m Machine, proposal: &Proposal) -> Option<(Target<'m>, Vec<&'m Skill>)> {
    let skills = machine.subjects(proposal);
    let target = if let Proposed::Family { name, .. } = &proposal.change {
        let keeper = skills.iter().copied().find(|skill| skill.name() == name);
        keeper.map_or_else(|| Target::Umbrella(name.clone()), Target::Keeper)
    } else if matches!(proposal.change, Proposed::Merge | Proposed::Rewrite { .. }) {
        Target::Keeper(skills.first()?)
    } else {
        return None;
    };
    let sources = target.sources(skills);
    Some((target, sources))
}

/// A new umbrella is counted in the place of the member that the most agents list.
fn stand_in<'m>(target: &Target<'m>, sources: &[&'m Skill]) -> Option<&'m Skill> {
    target.keeper().or_else(|| sources.iter().copied().rev().max_by_key(|source| source.listed.len()))
}
