//! What the page says about all the libraries together: each agent's cost, and what `tidy` suggests.

use rayon::prelude::*;

use super::diff::{self, MOST_DIFFS};
use crate::model::{self, Proposal};
use crate::ops;
use crate::tidy::{Overview, wording};

pub struct Opening {
    pub title: &'static str,
    pub agents: Vec<[String; 5]>,
    pub groups: Vec<Group>,
    /// The command that reviews the proposals.
    pub review: String,
}

pub struct Group {
    pub heading: String,
    pub explanation: &'static str,
    /// The command that takes the whole group, if any can.
    pub apply: Option<String>,
    pub items: Vec<Item>,
}

pub struct Item {
    pub title: String,
    pub reason: String,
    pub details: Vec<String>,
    pub diff: Vec<diff::Line>,
}

impl Opening {
    /// `command` makes a command line for the libraries of the overview. A group shows at most `most` items.
    pub fn of(overview: &Overview, most: usize, command: &dyn Fn(&[&str]) -> String) -> Self {
        let machine = overview.machine;
        let item = |(position, proposal): (usize, &Proposal)| Item {
            title: proposal.title(),
            reason: proposal.summary.clone(),
            details: wording::details(machine, proposal),
            // The diff of a merge is shown with its library.
            diff: match position < MOST_DIFFS && !proposal.compared.is_empty() {
                true => diff::lines(&ops::proposal_diff(machine, proposal).unwrap_or_default()),
                false => Vec::new(),
            },
        };
        let group = |proposals: &[Proposal]| {
            let group = proposals[0].group();
            let has_routine = proposals.iter().any(Proposal::is_routine);
            Group {
                heading: wording::heading(proposals),
                explanation: wording::explanation(group),
                apply: has_routine.then(|| command(&["tidy", "--apply", &group.to_string()])),
                items: proposals.par_iter().take(most).enumerate().with_max_len(1).map(item).collect(),
            }
        };
        let is_one_library = matches!(&machine.snapshots[..], [only] if only.library.named);
        Self {
            title: if is_one_library { "Agents that load this library" } else { "This machine" },
            agents: overview.best_costs().iter().map(|cost| cost.cells()).collect(),
            groups: overview
                .groups()
                .filter(|all| all[0].group() != model::Group::Proposal)
                .map(group)
                .collect(),
            review: command(&["tidy"]),
        }
    }
}
