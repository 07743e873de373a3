//! `curator tier`

use serde_json::{Value, json};

use super::App;
use super::output::Text;
use crate::audit::TOKENIZER;
use crate::audit::tier::{self, Placing, Tier};
use crate::error::Result;
use crate::observe::Snapshot;
use crate::words::{count, some_of};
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

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        if self.apply || self.revert {
            let library = app.only_library()?;
            let applied = txn::transact(&app.context, &library, |snapshot| match self.apply {
                true => tier::plan(snapshot, self.resident),
                false => ops::set_tiers(snapshot, snapshot.live().map(|skill| (skill, false))),
            })?;
            app.report(&[(&library, applied)], false);
            return Ok(());
        }
        let libraries = app.libraries()?;
        let snapshots = app.read(&libraries)?;
        let splits: Vec<_> = snapshots.iter().map(|it| (it, tier::recommend(it, self.resident))).collect();
        let library = |(snapshot, placings): &(&Snapshot, Vec<Placing>)| {
            let [before, after] = totals(placings);
            json!({
                "name": snapshot.library.name, "skills": placings, "tokens": before, "tokens_after": after,
                "tokens_saved": before.saturating_sub(after),
                "has_switch": snapshot.host().listing().switch.is_some(),
            })
        };
        let json =
            || json!({"libraries": splits.iter().map(library).collect::<Value>(), "tokenizer": TOKENIZER});
        app.output.emit(json, |text| splits.iter().for_each(|(at, it)| self.describe(text, at, it)));
        Ok(())
    }

    fn describe(&self, text: &mut Text, snapshot: &Snapshot, placings: &[Placing]) {
        let (library, [before, after]) = (snapshot.library, totals(placings));
        let (resident, rest) = placings.split_at(placings.partition_point(|it| it.tier == Tier::Resident));
        let (name, residents) = (&library.name, count(resident.len(), "skill"));
        text.gap();
        text.line(format!("{name}: {residents} resident and {} on demand", rest.len()));
        text.table(
            &["RESIDENT", "WHY"],
            resident.iter().map(|it| vec![it.path.to_owned(), it.reason.clone()]),
        );
        if rest.is_empty() {
            return;
        }
        text.line(format!("On demand: {}", some_of(&rest.iter().map(|it| it.path).collect::<Vec<_>>(), 12)));
        if placings.iter().all(|it| it.skill.activity.uses == 0) {
            text.line("No use is on record, so the choice is arbitrary; first pin the skills that you need.");
        }
        if placings.iter().all(|it| it.skill.record.on_demand == (it.tier == Tier::OnDemand)) {
            return text
                .line(format!("That is in force. To revert: {}", library.command(&["tier", "--revert"])));
        }
        let saved = format!("{} of the {before} tokens", before.saturating_sub(after));
        text.line(format!("That saves {saved} in every prompt ({TOKENIZER})."));
        if snapshot.host().listing().switch.is_some() {
            text.line(match snapshot.router_to_connect() {
                Ok(None) => "The router is connected, so the agent still finds every skill.".to_owned(),
                Ok(Some(router)) => {
                    format!("They need the router, which applying connects in {}", router.file().display())
                }
                Err(error) => error.to_string(),
            });
        }
        let apply = library.command(&["tier", "--apply", "--resident", &self.resident.to_string()]);
        text.line(match snapshot.host().listing().switch {
            Some(_) => format!("To apply: {apply}"),
            None => format!(
                "{} has no setting that keeps a skill loadable but off its list. Try: {}",
                library.host,
                library.command(&["tidy"])
            ),
        });
    }
}

fn totals(placings: &[Placing]) -> [usize; 2] {
    [placings.iter().map(|it| it.tokens).sum(), placings.iter().map(|it| it.tokens_after).sum()]
}
