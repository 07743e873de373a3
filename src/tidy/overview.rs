//! What proposals would save, and their order by that.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;

use crate::cost::{AgentCost, Prompts, Relisting};
use crate::model::Proposal;
use crate::observe::Machine;
use crate::ops;

pub struct Overview<'m> {
    pub machine: &'m Machine,
    pub prompts: Prompts,
    /// Those of one group lie together. The groups, and the proposals of each, are in order of gain.
    pub proposals: Vec<Proposal>,
    /// By the id of each merge, how its target is listed afterwards.
    relistings: HashMap<String, Relisting>,
}

impl<'m> Overview<'m> {
    pub fn of(machine: &'m Machine, mut proposals: Vec<Proposal>) -> Self {
        let prompts = Prompts::of(machine);
        let relisting = |proposal: &Proposal| {
            let skill = ops::listed_afterwards(machine, proposal)?;
            Some((proposal.id.clone(), prompts.relisting(machine, &skill)))
        };
        let relistings: HashMap<_, _> = proposals.par_iter().filter_map(relisting).collect();
        let mut gains = HashMap::new();
        proposals.sort_by_key(|proposal| (proposal.group(), !proposal.is_routine()));
        // Each group is counted from today, so its figure is what taking just that group saves.
        for group in proposals.chunk_by_mut(|a, b| a.group() == b.group()) {
            let mut after = prompts.clone();
            for proposal in group.iter_mut() {
                let before = after.total();
                take(machine, &mut after, proposal, &relistings);
                proposal.tokens_saved = before.saturating_sub(after.total());
            }
            gains.insert(group[0].group(), prompts.total().saturating_sub(after.total()));
        }
        proposals.sort_by_cached_key(|proposal| {
            (
                Reverse(gains[&proposal.group()]),
                proposal.group(),
                Reverse(proposal.tokens_saved),
                proposal.title(),
            )
        });
        Self { machine, prompts, proposals, relistings }
    }

    /// What each agent costs today, and would after these proposals.
    pub fn costs<'a>(&self, accepted: impl IntoIterator<Item = &'a Proposal>) -> Vec<AgentCost> {
        let mut accepted = Vec::from_iter(accepted);
        accepted.sort_by_key(|proposal| proposal.group());
        let mut after = self.prompts.clone();
        accepted.into_iter().for_each(|proposal| take(self.machine, &mut after, proposal, &self.relistings));
        self.prompts.agents(self.machine, &after)
    }

    /// The same, after every proposal that `tidy --apply` can take.
    pub fn best_costs(&self) -> Vec<AgentCost> {
        self.costs(self.proposals.iter().filter(|proposal| proposal.is_routine()))
    }

    pub fn groups(&self) -> impl Iterator<Item = &[Proposal]> {
        self.proposals.chunk_by(|a, b| a.group() == b.group())
    }
}

fn take(
    machine: &Machine,
    prompts: &mut Prompts,
    proposal: &Proposal,
    relistings: &HashMap<String, Relisting>,
) {
    for shift in ops::shifts(machine, proposal) {
        if !shift.kept.is_some_and(|kept| prompts.is_removed(kept)) {
            shift.removed.into_iter().for_each(|skill| prompts.remove(skill));
            if let Some(relisting) = relistings.get(&proposal.id) {
                prompts.relist(relisting);
            }
            if let Some(skill) = shift.on_demand {
                prompts.set_tier(skill, true);
            }
        }
    }
}
