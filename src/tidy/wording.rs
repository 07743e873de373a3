//! Saying what proposals are, and what accepting them does.

use crate::model::{Group, Move, Proposal, Proposed};
use crate::observe::Machine;
use crate::words::{count, thousands};

pub fn title(group: Group) -> &'static str {
    match group {
        Group::NeverUsed => "Never used",
        Group::Idle => "Idle",
        Group::InstalledTwice => "Installed twice",
        Group::UnusedPlugin => "Unused plugins",
        Group::Drifted => "Copies that differ",
        Group::Duplicate => "Duplicates",
        Group::Family => "Families",
        Group::Broken => "Broken",
        Group::Proposal => "Other proposals",
        Group::OnDemand => "Load on demand",
    }
}

pub fn explanation(group: Group) -> &'static str {
    match group {
        Group::NeverUsed => "No record shows a use of these skills. Accepting archives them.",
        Group::Idle => "These skills have not been used for a long time. Accepting archives them.",
        Group::InstalledTwice => {
            "An agent loads the same files from two places. Accepting archives the spare copy."
        }
        Group::UnusedPlugin => {
            "These plugins have only skills, and none is in use. Accepting turns them off."
        }
        Group::Drifted => {
            "One skill has different files in different places. Accepting keeps one, with the edits of all \
             where history can tell them apart, and archives the others or replaces them with links."
        }
        Group::Duplicate => {
            "Skills with different names do one job. Accepting merges them, or archives one if they are in \
             different libraries."
        }
        Group::Family => {
            "These narrow skills are on one subject. Accepting makes them the parts of one skill, which the \
             agent reads as it needs them."
        }
        Group::Broken => "These do not work as skills. Fix them, or accept to archive them.",
        Group::Proposal => "Earlier commands and runs proposed these changes.",
        Group::OnDemand => {
            "The most used skills stay in every prompt, and the router offers the others when a task needs one. \
             Accepting also connects the router, with the curator's hooks or its MCP server."
        }
    }
}

/// Such as "Idle: 12, saving 1,300 tokens", for the proposals of one group.
pub fn heading<'a>(group: impl IntoIterator<Item = &'a Proposal>) -> String {
    let group = Vec::from_iter(group);
    let heading = format!("{}: {}", group.first().map_or("", |first| title(first.group())), group.len());
    match group.iter().map(|proposal| proposal.tokens_saved).sum() {
        0 => heading,
        saved => format!("{heading}, saving {} tokens", thousands(saved)),
    }
}

/// Its summary, and what stands in the way if something does.
pub fn reason(proposal: &Proposal) -> String {
    let obstacle = if proposal.is_advice() { proposal.evidence.first() } else { None };
    match proposal.caution.as_ref().or(obstacle) {
        Some(obstacle) => format!("{}; {obstacle}", proposal.summary),
        None => proposal.summary.clone(),
    }
}

/// All that there is to say besides the summary and the diff.
pub fn details(machine: &Machine, proposal: &Proposal) -> Vec<String> {
    let mut lines = Vec::from_iter(proposal.caution.iter().map(|caution| format!("take care: {caution}")));
    lines.extend(proposal.evidence.iter().cloned());
    let further_actions = actions(machine, proposal).into_iter().filter(|action| *action != proposal.summary);
    lines.extend(further_actions.map(|action| format!("to accept is to {action}")));
    if proposal.tokens_saved > 0 {
        lines.push(format!("that saves {} tokens on every prompt", thousands(proposal.tokens_saved)));
    }
    lines
}

/// What `accept` and `reject` are for.
pub fn answers(proposal: &Proposal) -> [&'static str; 2] {
    if let Proposed::Conflict { .. } = proposal.change {
        return ["To take the other machine's lines", "To keep this machine's lines"];
    }
    ["To accept", "To reject"]
}

/// What accepting it does.
pub fn actions(machine: &Machine, proposal: &Proposal) -> Vec<String> {
    let Proposed::Moves { moves, .. } = &proposal.change else { return vec![proposal.summary.clone()] };
    let label = |id| machine.label(&machine[id]);
    let mut actions = Vec::new();
    let mut on_demand = 0;
    for step in moves {
        match *step {
            Move::Archive { skill, .. } => actions.push(format!("archive {}", label(skill))),
            Move::Link { copy, source } => {
                actions.push(format!(
                    "archive {}, and put a link to {} in its place",
                    label(copy),
                    label(source)
                ));
            }
            Move::Combine { skill, .. } => actions.push(format!("give {} the edits of all", label(skill))),
            Move::TakeOver { .. } => {}
            Move::OnDemand(_) => on_demand += 1,
        }
    }
    if on_demand > 0 {
        actions.push(format!("load {} on demand", count(on_demand, "skill")));
    }
    actions
}
