//! The families that are worth a proposal.

use std::collections::{HashMap, HashSet};

use crate::duplicate::{Family, umbrella_proposal};
use crate::error::{Error, Result};
use crate::model::{Group, Proposal, Proposed, SkillId};
use crate::observe::{Machine, Skill};

/// `others` are the proposals so far, and `gone` the skills that go in any case.
pub fn proposals(
    machine: &Machine,
    families: &[Family],
    others: &[Proposal],
    gone: &HashSet<SkillId>,
) -> Vec<Proposal> {
    let skills_of = |group: Group| {
        let of_group = others.iter().filter(move |other| other.group() == group);
        of_group
            .map(|other| HashSet::<SkillId>::from_iter(machine.subjects(other).iter().map(|skill| skill.id)))
    };
    let merges: Vec<_> = skills_of(Group::Duplicate).collect();
    let merge_of: HashMap<_, _> =
        merges.iter().flat_map(|merge| merge.iter().map(move |skill| (*skill, merge))).collect();
    // Someone has written an umbrella for these.
    let drafted: HashSet<_> = skills_of(Group::Family).flatten().collect();
    let mut proposals = Vec::new();
    for family in families {
        let merge = merge_of.get(&family.members[0]);
        let is_one_merge =
            merge.is_some_and(|merge| family.members.iter().all(|member| merge.contains(member)));
        if !is_one_merge
            && !family.members.iter().any(|member| drafted.contains(member) || gone.contains(member))
        {
            let members: Vec<_> = family.members.iter().map(|member| &machine[*member]).collect();
            proposals.push(umbrella_proposal(&family.name, &members, None, family.reasons.clone()));
        }
    }
    proposals
}

/// The proposal for a family, less some of its members.
pub fn without(machine: &Machine, proposal: &Proposal, names: &[String]) -> Result<Proposal> {
    let Proposed::Family { .. } = proposal.change else {
        return Err(Error::new(format!("proposal {} is not for a family", proposal.id))
            .with_hint("leave out `--without`"));
    };
    let members = machine.subjects(proposal);
    let mut rest = proposal.clone();
    for name in names {
        let is_named = |member: &&&Skill| member.aliases().contains(&name.as_str()) || member.path() == name;
        let member = members.iter().find(is_named).ok_or_else(|| {
            let known: Vec<_> = members.iter().map(|member| member.name()).collect();
            Error::new(format!("`{name}` is not in this family"))
                .with_hint(format!("it has {}", known.join(", ")))
        })?;
        rest.subjects.retain(|subject| subject.key != member.key);
    }
    if rest.subjects.len() < 2 {
        return Err(
            Error::new("that leaves too few skills to merge").with_hint("keep two, or reject the proposal")
        );
    }
    Ok(rest)
}
