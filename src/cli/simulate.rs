//! `curator simulate`

use serde::Serialize;

use super::App;
use super::output::Text;
use crate::answers::Libraries;
use crate::config::{Period, Periods};
use crate::cost::count_tokens;
use crate::error::Result;
use crate::lifecycle::Past;
use crate::observe::{Skill, Snapshot};
use crate::time::{Time, day};
use crate::words::{count, some_of};

#[derive(clap::Args)]
pub struct Args {
    /// Times between runs to try
    #[arg(long, value_name = "PERIODS", value_delimiter = ',')]
    interval: Vec<Period>,
    /// Idle times to try before a skill is stale
    #[arg(long, value_name = "PERIODS", value_delimiter = ',')]
    stale_after: Vec<Period>,
    /// Idle times to try before a skill is archived
    #[arg(long, value_name = "PERIODS", value_delimiter = ',')]
    archive_after: Vec<Period>,
    /// Idle times to try for new skills
    #[arg(long, value_name = "PERIODS", value_delimiter = ',')]
    new_skill_idle: Vec<Period>,
}

#[derive(Serialize)]
struct Simulation<'a> {
    name: &'a str,
    since: Time,
    #[serde(skip)]
    days: i64,
    uses: usize,
    scenarios: Vec<Scenario>,
}

#[derive(Serialize)]
struct Scenario {
    runs: String,
    stale_after: String,
    archive_after: String,
    new_skill_idle: String,
    archived: Vec<String>,
    wanted_again: Vec<String>,
    tokens_saved: usize,
    /// Whether the record is long enough for a skill to have been archived and missed.
    enough_history: bool,
}

impl Args {
    pub fn run(self, app: &App) -> Result<()> {
        let libraries = app.libraries()?;
        let machine = app.read(&libraries)?;
        let mut simulations = Vec::new();
        for snapshot in &machine.snapshots {
            let past = Past::of(snapshot)?;
            simulations.push(Simulation {
                name: &snapshot.library.name,
                since: past.start,
                days: (past.end - past.start).num_days(),
                uses: past.uses(),
                scenarios: self.scenarios(app, snapshot, &past),
            });
        }
        let answer = Libraries { libraries: simulations };
        app.output.emit(
            || &answer,
            |text| answer.libraries.iter().for_each(|simulation| describe(text, simulation)),
        );
        Ok(())
    }

    /// The policy as it is, then every combination of the periods that were given.
    fn variants(&self) -> Vec<Periods> {
        let policy = Periods::default();
        let given = [&self.interval, &self.stale_after, &self.archive_after, &self.new_skill_idle];
        if given.iter().all(|periods| periods.is_empty()) {
            return vec![
                policy,
                Periods { interval: Some(Period::days(5)), ..policy },
                Periods { archive_after: Some(Period::days(60)), ..policy },
                Periods { archive_after: Some(Period::days(180)), ..policy },
            ];
        }
        let mut variants = vec![policy];
        for interval in or_unchanged(&self.interval) {
            for stale_after in or_unchanged(&self.stale_after) {
                for archive_after in or_unchanged(&self.archive_after) {
                    for new_skill_idle in or_unchanged(&self.new_skill_idle) {
                        variants.push(Periods { interval, stale_after, archive_after, new_skill_idle });
                    }
                }
            }
        }
        variants
    }

    fn scenarios(&self, app: &App, snapshot: &Snapshot, past: &Past) -> Vec<Scenario> {
        let cost = |skill: &&Skill| snapshot.readers[0].entry(skill).map_or(0, |entry| count_tokens(&entry));
        let names = |skills: &[&Skill]| skills.iter().map(|skill| skill.name().to_owned()).collect();
        let scenario = |periods| {
            let given = app.context.policy.lifecycle.with(periods);
            // No policy archives a skill before it is stale.
            let stale_after = Some(Period(given.stale_after().min(given.archive_after())));
            let policy = given.with(Periods { stale_after, ..Periods::default() });
            let outcome = past.replay(&policy);
            Scenario {
                runs: policy.cadence().to_string(),
                stale_after: Period(policy.stale_after()).to_string(),
                archive_after: Period(policy.archive_after()).to_string(),
                new_skill_idle: policy.new_skill_idle.to_string(),
                archived: names(&outcome.archived),
                wanted_again: names(&outcome.wanted_again),
                tokens_saved: outcome.archived.iter().map(cost).sum(),
                enough_history: past.uses() > 0 && past.end - past.start > policy.archive_after(),
            }
        };
        let mut seen = std::collections::HashSet::new();
        let is_new = |scenario: &Scenario| {
            seen.insert(
                [&scenario.runs, &scenario.stale_after, &scenario.archive_after, &scenario.new_skill_idle]
                    .map(String::clone),
            )
        };
        self.variants().into_iter().map(scenario).filter(is_new).collect()
    }
}

/// The periods to try for one setting. `None` keeps the policy's.
fn or_unchanged(periods: &[Period]) -> Vec<Option<Period>> {
    if periods.is_empty() { vec![None] } else { periods.iter().copied().map(Some).collect() }
}

fn describe(text: &mut Text, simulation: &Simulation) {
    let Simulation { name, since, days, uses, scenarios } = simulation;
    text.gap();
    text.line(format!(
        "{name}: {} in the {} since {}",
        count(*uses, "use"),
        count(*days, "day"),
        day(*since)
    ));
    let header = ["RUNS", "STALE", "ARCHIVE", "NEW", "ARCHIVED", "TOKENS SAVED", "WANTED AGAIN"];
    text.table(&header, scenarios.iter().map(Scenario::row));
    text.line("The first row is the policy as it is.");
}

impl Scenario {
    fn row(&self) -> Vec<String> {
        let wanted = match self.wanted_again.len() {
            0 => "none".to_owned(),
            number => format!("{number}: {}", some_of(&self.wanted_again, 3)),
        };
        let figures = if self.enough_history {
            [self.archived.len().to_string(), self.tokens_saved.to_string(), wanted]
        } else {
            ["?".into(), "?".into(), "too little history to tell".into()]
        };
        let settings = [&self.runs, &self.stale_after, &self.archive_after, &self.new_skill_idle];
        settings.into_iter().cloned().chain(figures).collect()
    }
}
