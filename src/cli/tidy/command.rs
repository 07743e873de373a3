//! Listing the suggestions, applying them by kind, or handing them to the review.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::Value;

use super::{listing, offers, terminal};
use crate::cli::app::App;
use crate::cli::changes;
use crate::cost::AgentCost;
use crate::error::{Error, Result};
use crate::model::{Group, Proposal};
use crate::news::{Kind, News};
use crate::observe::{Library, Machine};
use crate::tidy::{self, Choice, Outcome, Overview};
use crate::txn::Transaction;

#[derive(clap::Args)]
pub struct Args {
    /// Take the suggestions of these kinds without a review [default: never-used idle installed-twice]
    #[arg(long, value_name = "KIND", num_args = 0.., value_delimiter = ',')]
    apply: Option<Vec<Group>>,
    /// List every suggestion with its id, without a review
    #[arg(long, conflicts_with = "apply")]
    all: bool,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = app.libraries_everywhere()?;
        News::mark_seen(&app.context, |item| item.kind == Kind::Proposal);
        if let Some(groups) = &self.apply {
            let groups = if groups.is_empty() { &Group::NEED_NO_JUDGEMENT } else { &groups[..] };
            return apply(app, &libraries, groups, |proposal| {
                (groups.contains(&proposal.group()) && proposal.is_routine()).then_some(Choice::Accept)
            })
            .map(drop);
        }
        let machine = Machine::read(&app.context, &libraries)?;
        let overview = overview(app, &machine)?;
        if self.all || app.context.is_dry_run || overview.proposals.is_empty() || !app.output.is_interactive()
        {
            let json = || listing::to_json(&overview, &overview.best_costs());
            app.output.emit(json, |text| listing::describe(text, app, &overview, self.all));
            return Ok(());
        }
        app.output.end_progress();
        let Some(choices) = terminal::review(&overview)? else {
            // A review never opens with `--json`.
            app.output.emit(Value::default, |text| text.line("Nothing was changed."));
            return Ok(());
        };
        // The machine is looked at again under the lock, and only the choices that still hold are taken.
        let by_id: HashMap<_, _> = choices.iter().map(|(proposal, choice)| (&proposal.id, *choice)).collect();
        let taken = apply(app, &libraries, &[], |proposal| by_id.get(&proposal.id).copied())?;
        for (proposal, _) in choices.iter().filter(|(proposal, _)| !taken.contains(&proposal.id)) {
            let title = proposal.title();
            app.output
                .warn(&Error::new(format!("{title} was left alone, as it has just been used or changed")));
        }
        offers::make(app, &machine);
        Ok(())
    }
}

fn overview<'m>(app: &App, machine: &'m Machine) -> Result<Overview<'m>> {
    machine.failures.iter().for_each(|failure| app.output.fail(failure));
    // What is wrong with a skill is a proposal. What is wrong with an agent's files is a warning.
    for faults in machine.snapshots.iter().map(|snapshot| &snapshot.faults) {
        faults.damage.iter().chain(&faults.logs).for_each(|fault| app.output.warn(fault));
    }
    Ok(Overview::of(machine, tidy::proposals(&app.context, machine)?))
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    overview: Option<Value>,
    #[serde(flatten)]
    changes: Value,
}

/// A dry run takes no lock.
enum Look<'a> {
    Unlocked(Machine),
    Locked(Transaction<'a>),
}

/// What is not chosen of `groups` is listed for a look. Returns the ids of what was chosen.
fn apply(
    app: &App,
    libraries: &[Library],
    groups: &[Group],
    choose: impl Fn(&Proposal) -> Option<Choice>,
) -> Result<HashSet<String>> {
    let dry_run = app.context.is_dry_run;
    let mut look = if dry_run {
        Look::Unlocked(Machine::read(&app.context, libraries)?)
    } else {
        Look::Locked(Transaction::look(&app.context, libraries)?)
    };
    let machine = match &look {
        Look::Unlocked(machine) => machine,
        Look::Locked(transaction) => transaction.machine(),
    };
    let libraries = machine.libraries();
    let overview = overview(app, machine)?;
    let accepted = overview.proposals.iter().filter(|proposal| choose(proposal) == Some(Choice::Accept));
    let costs: Vec<AgentCost> = overview.costs(accepted);
    let listed = app.output.is_json().then(|| listing::to_json(&overview, &costs));
    let proposals = overview.proposals;
    let chosen: Vec<_> =
        proposals.iter().filter_map(|proposal| Some((proposal, choose(proposal)?))).collect();
    let taken: HashSet<_> = chosen.iter().map(|(proposal, _)| proposal.id.clone()).collect();
    let mut left: Vec<_> = proposals.iter().filter(|proposal| groups.contains(&proposal.group())).collect();
    left.retain(|proposal| !taken.contains(&proposal.id));

    let Outcome { applied, left_alone } = match &mut look {
        Look::Unlocked(machine) => tidy::preview(&app.context, machine, chosen)?,
        Look::Locked(transaction) => tidy::apply(&app.context, transaction, chosen)?,
    };
    left_alone.iter().for_each(|warning| app.output.warn(warning));
    applied.failures().for_each(|failure| app.output.fail(failure));
    let changes = changes::to_json(&libraries, &applied, &app.context.operation, dry_run);
    app.output.emit(
        || Answer { overview: listed, changes },
        |text| {
            text.keep_narrow();
            if applied.has_changes() && applied.failures().next().is_none() {
                listing::describe_agents(text, &costs);
                text.gap();
            }
            changes::describe(text, &libraries, &applied, dry_run);
            listing::describe_left(text, &left);
            text.gap();
            if dry_run {
                text.line(changes::DRY_RUN);
            } else if applied.has_changes() {
                text.line(format!("To undo all of it: {}", app.command(&["undo", &app.context.operation])));
            } else {
                text.line("Nothing was changed.");
            }
        },
    );
    Ok(taken)
}
