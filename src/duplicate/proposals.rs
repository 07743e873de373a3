//! Which skill of some duplicates is to keep the others.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use crate::model::{Authority, Proposal, Proposed, Protection, SkillId};
use crate::observe::Skill;
use crate::skill::Health;
use crate::time::{self, Time};
use crate::words::count;

pub fn can_be_merged(a: &Skill, b: &Skill) -> bool {
    let is_whole = |skill: &Skill| {
        let place = &skill.place;
        !(skill.unreadable || skill.is_external() || place.inside.is_some() || place.behind_link.is_some())
    };
    a.id.library == b.id.library && !a.is_apart_from(b) && is_whole(a) && is_whole(b)
}

/// The best skill keeps all of its direct duplicates, then the best of the rest, and so on.
pub fn merge_proposals(duplicates: &[(&Skill, &Skill, &str)]) -> Vec<Proposal> {
    let mut partners: BTreeMap<SkillId, (&Skill, Vec<_>)> = BTreeMap::new();
    // An installer would only bring its own back.
    for &(a, b, reasons) in duplicates.iter().filter(|(a, b, _)| a.owner.is_none() || b.owner.is_none()) {
        partners.entry(a.id).or_insert((a, Vec::new())).1.push((b, reasons));
        partners.entry(b.id).or_insert((b, Vec::new())).1.push((a, reasons));
    }
    let mut ranked: Vec<_> = partners.into_values().collect();
    ranked.sort_by_key(|(skill, _)| (Reverse(Merit::of(skill)), skill.name().len(), skill.path()));
    let mut proposals = Vec::new();
    let mut taken = HashSet::new();
    for (keeper, mut sources) in ranked {
        if taken.insert(keeper.id) {
            sources.retain(|(source, _)| taken.insert(source.id));
            sources.sort_by_key(|(source, _)| source.path());
            let runner_up = sources.iter().map(|(source, _)| Merit::of(source)).max();
            proposals.extend(runner_up.map(|next| proposal(keeper, &Merit::of(keeper).over(next), &sources)));
        }
    }
    proposals
}

fn proposal(keeper: &Skill, why: &str, sources: &[(&Skill, &str)]) -> Proposal {
    let label = |skill: &Skill| {
        let is_namesake = sources.iter().any(|(source, _)| source.name() == keeper.name());
        if is_namesake { skill.path() } else { skill.name() }.to_owned()
    };
    let mut evidence = vec![format!("{} is kept, as {why}", label(keeper))];
    for (source, reasons) in sources {
        evidence.push(format!("{} is a duplicate: {reasons}", label(source)));
        let claims =
            source.protections.iter().filter(|protection| **protection != Protection::NotAgentCreated);
        evidence.extend(claims.map(|claim| format!("{} is {claim}", label(source))));
    }
    if sources.iter().flat_map(|(source, _)| &source.references).any(|reference| reference.file.is_file()) {
        evidence.push(format!("with `--repoint`, accepting makes those files name {}", label(keeper)));
    }
    let names: Vec<_> = sources.iter().map(|(source, _)| label(source)).collect();
    let skills: Vec<_> = [keeper].into_iter().chain(sources.iter().map(|(source, _)| *source)).collect();
    let summary = format!("merge {} into {}", crate::words::some_of(&names, 4), label(keeper));
    let mut protections = sources.iter().flat_map(|(source, _)| &source.protections);
    let is_stopped = protections.any(|protection| {
        protection.stops(Authority::Owner { force: false })
            && !matches!(protection, Protection::DependencyOf(_))
    }) || keeper.require_editable(false).is_err();
    let caution = is_stopped.then(|| "one of its skills is protected, so it may need `--force`".to_owned());
    Proposal { caution, ..Proposal::new(Proposed::Merge, &skills, summary, evidence) }
}

/// A skill's claim to be the keeper, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    is_writable: bool,
    pinned: bool,
    health: Health,
    successes: u32,
    uses: u32,
    last_wanted: Option<Time>,
    last_edited: Time,
}

impl Merit {
    fn of(skill: &Skill) -> Self {
        Self {
            is_writable: skill.record.link.is_none(),
            pinned: skill.is_pinned(),
            health: skill.summary.health,
            successes: skill.activity.successes.saturating_add(skill.summary.successes),
            uses: skill.activity.uses.saturating_add(skill.summary.uses),
            last_wanted: skill.activity.last_wanted(),
            last_edited: skill.record.edited_at.unwrap_or(skill.record.modified_at),
        }
    }

    fn over(self, next: Self) -> String {
        match self.last_wanted {
            _ if self.is_writable && !next.is_writable => "the other is only a link".to_owned(),
            _ if self.pinned && !next.pinned => "it is pinned".to_owned(),
            _ if self.health > next.health => "its health status is better".to_owned(),
            _ if self.successes > next.successes => {
                format!("it has more successes ({} to {})", self.successes, next.successes)
            }
            _ if self.uses > next.uses => format!("it has {} to {}", count(self.uses, "use"), next.uses),
            Some(last) if self.last_wanted > next.last_wanted => {
                format!("it was used last, on {}", time::day(last))
            }
            _ if self.last_edited > next.last_edited => "it was edited last".to_owned(),
            _ => "nothing else tells them apart and its name is the shortest".to_owned(),
        }
    }
}
