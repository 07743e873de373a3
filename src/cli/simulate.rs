//! `curator simulate`

use serde::Serialize;
use serde_json::{Value, json};

use super::App;
use super::output::Text;
use crate::config::{Period, Periods};
use crate::cost::count_tokens;
use crate::error::Result;
use crate::lifecycle::Past;
use crate::observe::{Skill, Snapshot};
use crate::time::day;
use crate::words::{count, some_of};

#[derive(clap::Args)]
#[command(
    after_help = "Each takes a list, such as 60d,90d. With none, a few settings near the policy's are tried."
)]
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
        let simulate =
            |snapshot| Past::of(snapshot).map(|past| (snapshot, self.scenarios(app, snapshot, &past), past));
        let results = machine.snapshots.iter().map(simulate).collect::<Result<Vec<_>>>()?;
        let library = |(snapshot, scenarios, past): &(&Snapshot, Vec<Scenario>, Past)| {
            let name = &snapshot.library.name;
            json!({"name": name, "since": past.start, "uses": past.uses(), "scenarios": scenarios})
        };
        app.output.emit(
            || json!({"libraries": results.iter().map(library).collect::<Value>()}),
            |text| results.iter().for_each(|(at, scenarios, past)| describe(text, at, scenarios, past)),
        );
        Ok(())
    }

    /// The policy as it is, then every combination of the periods that were given.
    fn variants(&self) -> Vec<Periods> {
        type Set = fn(&mut Periods) -> &mut Option<Period>;
        let given: [(&[Period], Set); 4] = [
            (&self.interval, |it| &mut it.interval),
            (&self.stale_after, |it| &mut it.stale_after),
            (&self.archive_after, |it| &mut it.archive_after),
            (&self.new_skill_idle, |it| &mut it.new_skill_idle),
        ];
        let with = |mut periods: Periods, field: Set, period: Period| {
            *field(&mut periods) = Some(period);
            periods
        };
        let mut variants = vec![Periods::default()];
        if given.iter().all(|(periods, _)| periods.is_empty()) {
            variants.extend(
                [(0, 5), (2, 60), (2, 180)]
                    .map(|(at, days)| with(Periods::default(), given[at].1, Period::days(days))),
            );
            return variants;
        }
        for (periods, field) in given.into_iter().filter(|(periods, _)| !periods.is_empty()) {
            variants = variants
                .iter()
                .flat_map(|base| periods.iter().map(|period| with(*base, field, *period)))
                .collect();
        }
        [vec![Periods::default()], variants].concat()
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
        let is_new = |it: &Scenario| {
            seen.insert([&it.runs, &it.stale_after, &it.archive_after, &it.new_skill_idle].map(String::clone))
        };
        self.variants().into_iter().map(scenario).filter(is_new).collect()
    }
}

fn describe(text: &mut Text, snapshot: &Snapshot, scenarios: &[Scenario], past: &Past) {
    let (uses, days) = (count(past.uses(), "use"), count((past.end - past.start).num_days(), "day"));
    text.gap();
    text.line(format!("{}: {uses} in the {days} since {}", snapshot.library.name, day(past.start)));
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
        let figures = match self.enough_history {
            true => [self.archived.len().to_string(), self.tokens_saved.to_string(), wanted],
            false => ["?".into(), "?".into(), "too little history to tell".into()],
        };
        let settings = [&self.runs, &self.stale_after, &self.archive_after, &self.new_skill_idle];
        settings.into_iter().cloned().chain(figures).collect()
    }
}
