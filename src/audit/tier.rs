//! Making a large library cheap: a few skills stay in the host's listing, and the rest load on demand.

use std::cmp::Reverse;

use serde::Serialize;

use super::cost::{Tokens, on_demand_entry};
use crate::error::Result;
use crate::model::{Plan, Protection};
use crate::observe::{Skill, Snapshot};
use crate::ops;
use crate::words::count;

pub const MOST_RESIDENT: usize = 8;
/// So many stay even if fewer have been used.
const FEWEST_RESIDENT: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    Resident,
    OnDemand,
}

#[derive(Serialize)]
pub struct Placing<'w> {
    #[serde(skip)]
    pub skill: &'w Skill,
    pub name: &'w str,
    pub path: &'w str,
    pub tier: Tier,
    pub reason: String,
    /// What it adds to every prompt today, and what it would on its tier.
    pub tokens: usize,
    pub tokens_after: usize,
}

/// Every skill that is listed or that the curator took off the list, those that stay listed first.
pub fn recommend<'w>(snapshot: &'w Snapshot, most_resident: usize) -> Vec<Placing<'w>> {
    let (listing, tokens) = (snapshot.host().listing(), Tokens::open(snapshot));
    let (now, recently) = (snapshot.context.now, snapshot.context.policy.lifecycle.stale_after());
    let mut skills: Vec<_> = snapshot.skills.iter().zip(tokens.listed(snapshot)).collect();
    skills.retain(|(skill, tokens)| skill.is_live() && (*tokens > 0 || skill.record.on_demand));
    let claim = |skill: &'w Skill| {
        skill.protections.iter().find(|it| matches!(it, Protection::Pinned(_) | Protection::Referenced(_)))
    };
    skills.sort_by_key(|(skill, _)| {
        let (activity, is_recent) = (&skill.activity, |time: &&_| now - **time < recently);
        Reverse((
            claim(skill).is_some(),
            activity.use_times.iter().filter(is_recent).count(),
            activity.uses,
            activity.last_wanted(),
        ))
    });
    let place = |(rank, (skill, today)): (usize, (&'w Skill, usize))| {
        let is_fixed = skill.is_external()
            || listing.switch.and_then(|it| it.file()).is_some() && skill.require_editable(false).is_err();
        let uses = count(skill.activity.uses, "use");
        let (tier, reason) = match claim(skill) {
            Some(claim) => (Tier::Resident, claim.to_string()),
            None if rank < most_resident && (skill.activity.uses > 0 || rank < FEWEST_RESIDENT) => {
                (Tier::Resident, uses)
            }
            None if is_fixed => (Tier::Resident, "its files are not yours to change".to_owned()),
            None => (Tier::OnDemand, uses),
        };
        let dir = skill.dir.clone().unwrap_or_default();
        let tokens_after = match tier {
            Tier::Resident => tokens.count(&listing.entry(skill.name(), &skill.summary.description, &dir)),
            Tier::OnDemand => on_demand_entry(&listing, skill).map_or(0, |it| tokens.count(&it)),
        };
        Placing { skill, name: skill.name(), path: skill.path(), tier, reason, tokens: today, tokens_after }
    };
    let mut placings: Vec<_> = skills.into_iter().enumerate().map(place).collect();
    placings.sort_by_key(|placing| placing.tier);
    placings
}

pub fn plan(snapshot: &Snapshot, most_resident: usize) -> Result<Plan> {
    let placings = recommend(snapshot, most_resident).into_iter();
    ops::set_tiers(snapshot, placings.map(|it| (it.skill, it.tier == Tier::OnDemand)))
}

/// How many more skills `plan` would put on demand.
pub fn movable(snapshot: &Snapshot) -> usize {
    let placings = snapshot.host().listing().switch.map(|_| recommend(snapshot, MOST_RESIDENT));
    placings.iter().flatten().filter(|it| it.tier == Tier::OnDemand && !it.skill.record.on_demand).count()
}
