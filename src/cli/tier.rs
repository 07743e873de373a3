//! `curator tier`

use serde::Serialize;

use super::App;
use super::output::Text;
use crate::cost::tier::{self, Tier};
use crate::cost::{Prompts, TOKENIZER};
use crate::error::Result;
use crate::observe::{Skill, Snapshot};
use crate::words::{count, some_of, thousands};
use crate::{ops, txn};

#[derive(clap::Args)]
pub struct Args {
    /// At most this many skills stay listed, besides pins beyond that number
    #[arg(long, value_name = "N", default_value_t = tier::MOST_RESIDENT)]
    resident: usize,
    /// Take the others off the list, with the agent's own setting
    #[arg(long)]
    apply: bool,
    /// Put them back
    #[arg(long, conflicts_with = "apply")]
    revert: bool,
}

#[derive(Serialize)]
struct Answer<'s> {
    libraries: &'s [Split<'s>],
    tokenizer: &'s str,
}

/// One library, with its skills on their tiers.
#[derive(Serialize)]
struct Split<'s> {
    #[serde(skip)]
    snapshot: &'s Snapshot,
    name: &'s str,
    skills: Vec<Placed<'s>>,
    tokens: usize,
    tokens_after: usize,
    tokens_saved: usize,
    has_switch: bool,
}

#[derive(Serialize)]
struct Placed<'s> {
    #[serde(skip)]
    skill: &'s Skill,
    name: &'s str,
    path: &'s str,
    tier: Tier,
    reason: String,
    /// What it adds to every prompt today, and what it would on its tier.
    tokens: usize,
    tokens_after: usize,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        if self.apply || self.revert {
            return app.change_all(&[app.only_library()?], |machine| {
                let snapshot = &machine.snapshots[0];
                if self.revert {
                    return ops::set_tiers(snapshot, snapshot.live().map(|skill| (skill, false)));
                }
                let placings =
                    tier::recommend(snapshot, &app.context.policy.lifecycle, self.resident).into_iter();
                ops::set_tiers(
                    snapshot,
                    placings.map(|placing| (placing.skill, placing.tier == Tier::OnDemand)),
                )
            });
        }
        let machine = app.read(&app.libraries()?)?;
        let prompts = Prompts::of(&machine);
        let splits: Vec<_> =
            machine.snapshots.iter().map(|snapshot| self.split(app, snapshot, &prompts)).collect();
        app.output.emit(
            || Answer { libraries: &splits, tokenizer: TOKENIZER },
            |text| splits.iter().for_each(|split| self.describe(text, app, split)),
        );
        Ok(())
    }

    fn split<'s>(&self, app: &App, snapshot: &'s Snapshot, prompts: &Prompts) -> Split<'s> {
        let placings = tier::recommend(snapshot, &app.context.policy.lifecycle, self.resident);
        let mut after = prompts.clone();
        placings.iter().for_each(|placing| after.set_tier(placing.skill.id, placing.tier == Tier::OnDemand));
        let placed = |tier::Placing { skill, tier, reason }: tier::Placing<'s>| Placed {
            skill,
            name: skill.name(),
            path: skill.path(),
            tier,
            reason,
            tokens: prompts.tokens_of(skill.id),
            tokens_after: after.tokens_of(skill.id),
        };
        let skills: Vec<_> = placings.into_iter().map(placed).collect();
        Split {
            snapshot,
            name: &snapshot.library.name,
            tokens: skills.iter().map(|placed| placed.tokens).sum(),
            tokens_after: skills.iter().map(|placed| placed.tokens_after).sum(),
            tokens_saved: prompts.total().saturating_sub(after.total()),
            has_switch: snapshot.listing().switch.is_some(),
            skills,
        }
    }

    fn describe(&self, text: &mut Text, app: &App, split: &Split) {
        let library = &split.snapshot.library;
        let (resident, rest) =
            split.skills.split_at(split.skills.partition_point(|placed| placed.tier == Tier::Resident));
        text.gap();
        text.line(format!(
            "{}: {} resident and {} on demand",
            library.name,
            count(resident.len(), "skill"),
            rest.len()
        ));
        text.table(
            &["RESIDENT", "WHY"],
            resident.iter().map(|placed| vec![placed.path.to_owned(), placed.reason.clone()]),
        );
        if rest.is_empty() {
            return;
        }
        text.paragraph(format!(
            "On demand: {}",
            some_of(&Vec::from_iter(rest.iter().map(|placed| placed.path)), 12)
        ));
        if split.skills.iter().all(|placed| placed.skill.activity.uses == 0) {
            text.paragraph(
                "No use is on record, so the choice is arbitrary; first pin the skills that you need.",
            );
        }
        if split.skills.iter().all(|placed| placed.skill.record.on_demand == (placed.tier == Tier::OnDemand))
        {
            return text
                .line(format!("That is in force. To revert: {}", library.command(&["tier", "--revert"])));
        }
        let saved = format!("{} of the {} tokens", thousands(split.tokens_saved), thousands(split.tokens));
        text.line(format!("That saves {saved} in every prompt ({TOKENIZER})."));
        if !split.has_switch {
            let tidy = library.command(&["tidy"]);
            return text.line(format!(
                "{} has no setting that keeps a skill loadable but off its list. Try: {tidy}",
                library.host
            ));
        }
        text.paragraph(match txn::router_to_connect(&app.context, split.snapshot) {
            Ok(None) => "The router is connected, so the agent still finds every skill.".to_owned(),
            Ok(Some(router)) => {
                format!("They need the router, which applying connects in {}", router.file().display())
            }
            Err(error) => error.to_string(),
        });
        let apply = library.command(&["tier", "--apply", "--resident", &self.resident.to_string()]);
        text.line(format!("To apply: {apply}"));
    }
}
