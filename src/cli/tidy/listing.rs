//! The overview as text and as JSON.

use serde::Serialize;
use serde_json::Value;

use crate::answers::as_json;
use crate::cli::app::App;
use crate::cli::output::Text;
use crate::cost::{AgentCost, TOKENIZER};
use crate::model::{Group, Proposal, Proposed};
use crate::observe::Machine;
use crate::ops;
use crate::tidy::{Overview, wording};
use crate::words::{count, some_of};

/// Of each kind, unless all are asked for.
const MOST_SHOWN: usize = 3;

#[derive(Serialize)]
struct Answer<'a> {
    agents: &'a [AgentCost],
    suggestions: Vec<Item<'a>>,
    proposals: Vec<Item<'a>>,
    tokenizer: &'a str,
}

#[derive(Serialize)]
struct Item<'a> {
    id: &'a str,
    kind: Group,
    skills: Vec<Place<'a>>,
    tokens_saved: usize,
    reason: &'a str,
    evidence: &'a [String],
    actions: Vec<String>,
    caution: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

#[derive(Serialize)]
struct Place<'a> {
    library: &'a str,
    name: &'a str,
    path: &'a str,
}

impl<'a> Item<'a> {
    fn of(machine: &'a Machine, proposal: &'a Proposal) -> Self {
        let places = machine.subjects(proposal).into_iter().map(|skill| Place {
            library: &machine.snapshot_of(skill).library.name,
            name: skill.name(),
            path: skill.path(),
        });
        Self {
            id: &proposal.id,
            kind: proposal.group(),
            skills: places.collect(),
            tokens_saved: proposal.tokens_saved,
            reason: &proposal.summary,
            evidence: &proposal.evidence,
            actions: wording::actions(machine, proposal),
            caution: proposal.caution.as_deref(),
            diff: if proposal.group() == Group::Drifted {
                ops::proposal_diff(machine, proposal).ok()
            } else {
                None
            },
        }
    }
}

pub fn to_json(overview: &Overview, costs: &[AgentCost]) -> Value {
    let items = overview.proposals.iter().map(|proposal| Item::of(overview.machine, proposal));
    let (proposals, suggestions): (Vec<_>, Vec<_>) = items.partition(|item| item.kind == Group::Proposal);
    as_json(Answer { agents: costs, suggestions, proposals, tokenizer: TOKENIZER })
}

pub fn describe_agents(text: &mut Text, costs: &[AgentCost]) {
    text.table(&AgentCost::HEADER, costs.iter().map(|cost| cost.cells().into()));
    let elsewhere: usize = costs.iter().map(|cost| cost.skills_in_other_projects).sum();
    if elsewhere > 0 {
        text.paragraph(format!(
            "Not counted: {} that load only in other projects.",
            count(elsewhere, "skill")
        ));
    }
}

pub fn describe(text: &mut Text, app: &App, overview: &Overview, all: bool) {
    text.keep_narrow();
    describe_agents(text, &overview.best_costs());
    for group in overview.groups() {
        text.gap();
        text.line(wording::heading(group));
        let (shown, rest) = group.split_at(if all { group.len() } else { group.len().min(MOST_SHOWN) });
        text.table(&[], shown.iter().map(row));
        if !rest.is_empty() {
            let titles: Vec<_> = rest.iter().map(Proposal::title).collect();
            text.table(&[], [vec![String::new(), format!("also {}", some_of(&titles, MOST_SHOWN))]]);
        }
    }
    text.gap();
    if overview.proposals.is_empty() {
        return text.line("There is nothing to tidy.");
    }
    let routine = overview.groups().filter(|group| group.iter().any(Proposal::is_routine));
    let (plain, judged): (Vec<_>, Vec<_>) =
        routine.map(|group| group[0].group()).partition(|group| Group::NEED_NO_JUDGEMENT.contains(group));
    text.line("Nothing was changed. In a terminal, this command opens a review.");
    if !plain.is_empty() {
        text.line(format!("To take those that need no judgement: {}", app.command(&["tidy", "--apply"])));
    }
    if let Some(kind) = judged.first() {
        text.line(format!(
            "To take all of one kind: {}",
            app.command(&["tidy", "--apply", &kind.to_string()])
        ));
    }
    if all {
        let first = &overview.proposals[0].id;
        text.line(format!("To see one, with its evidence: {}", app.command(&["proposals", first])));
    } else {
        text.line(format!("To list all: {}", app.command(&["tidy", "--all"])));
    }
}

/// The suggestions that `--apply` did not take.
pub fn describe_left(text: &mut Text, left: &[&Proposal]) {
    if !left.is_empty() {
        text.gap();
        text.line(format!("Left for you to look at: {}", count(left.len(), "suggestion")));
    }
    let rows = left.iter().copied().map(row);
    text.first_rows(&[], rows.collect(), MOST_SHOWN * 2, "the review shows them all");
}

fn row(proposal: &Proposal) -> Vec<String> {
    let reason = wording::reason(proposal);
    let names_itself =
        proposal.subjects.first().is_some_and(|first| reason.contains(&format!("/{}", first.name)));
    let is_whole = names_itself || !matches!(proposal.change, Proposed::Moves { .. });
    let line = if is_whole { reason } else { format!("{}: {reason}", proposal.title()) };
    vec![String::new(), proposal.id.clone(), line]
}
