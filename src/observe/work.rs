//! Which days count as idle for a library's skills: those near a sign that one of its agents was at work.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::snapshot::Snapshot;
use super::surroundings::Surroundings;
use crate::config::{AgeBy, Lifecycle};
use crate::model::{Gaps, REPORTED, SESSIONS};
use crate::time::{self, Time};

#[derive(Default, Clone)]
struct Signs {
    days: BTreeSet<i64>,
    sources: BTreeSet<String>,
    /// The host's own counter speaks for the time before the first run.
    covers_the_past: bool,
}

/// `stored_days` are from the usage store: each source, with a day on which it saw anything.
pub fn add_gaps(
    snapshot: &mut Snapshot,
    stored_days: &[(String, i64)],
    surroundings: &Surroundings,
    policy: &Lifecycle,
) {
    let mut of_any_use = Signs::default();
    // A counter that sees only the loading of a skill says nothing of whether its programs were run.
    let mut of_programs = Signs::default();
    let today = time::day_number(snapshot.now);
    let unstored = snapshot.usage.unstored.iter().map(|event| (&event.source, time::day_number(event.time)));
    let events: BTreeSet<_> =
        stored_days.iter().map(|(source, day)| (source, *day)).chain(unstored).collect();
    let days_of =
        |wanted: String| events.iter().filter(move |(source, _)| **source == wanted).map(|(_, day)| *day);
    for reader in snapshot.installed_readers() {
        let title = reader.title();
        let agents = surroundings.agents.iter().filter(|facts| reader.is(&facts.agent));
        let in_logs = agents.flat_map(|facts| &facts.logs.days).copied();
        let sessions = in_logs.chain(days_of(format!("{}{SESSIONS}", reader.kind)));
        for signs in [&mut of_any_use, &mut of_programs] {
            signs.add(format!("the sessions of {title}"), sessions.clone(), today);
            signs.add("`curator record`".to_owned(), days_of(REPORTED.to_owned()), today);
        }
        let readings = reader.view.records.values().flat_map(|record| &record.readings);
        let counted =
            readings.map(|reading| time::day_number(reading.time)).chain(days_of(reader.kind.to_string()));
        let counter = format!("the counter of {title}");
        if reader.kind.agent().counter_sees_files {
            of_programs.add(counter.clone(), counted.clone(), today);
        }
        of_any_use.add(counter, counted, today);
    }
    let own = &snapshot.readers[0];
    let by_policy = policy.age_unrecorded_by == AgeBy::Modification;
    of_any_use.covers_the_past = by_policy || !own.view.records.is_empty();
    of_programs.covers_the_past =
        by_policy || of_any_use.covers_the_past && own.kind.agent().counter_sees_files;

    // A folder that no agent has ever been seen to work with keeps calendar time.
    let is_plain_folder = of_any_use.days.is_empty();
    let [of_any_use, of_programs] = [of_any_use, of_programs].map(|signs| {
        let gaps = if is_plain_folder { Gaps::default() } else { signs.gaps(snapshot) };
        Arc::new(snapshot.state.use_lost_until.into_iter().fold(gaps, Gaps::not_before))
    });
    for skill in &mut snapshot.skills {
        skill.gaps = Arc::clone(if skill.has_programs { &of_programs } else { &of_any_use });
    }
}

impl Signs {
    /// A day that has not come yet is from another clock.
    fn add(&mut self, source: String, days: impl Iterator<Item = i64>, today: i64) {
        let mut days = days.filter(|day| *day <= today).peekable();
        if days.peek().is_some() {
            self.sources.insert(source);
        }
        self.days.extend(days);
    }

    fn gaps(self, snapshot: &Snapshot) -> Gaps {
        let state = &snapshot.state;
        let first_run = if state.last_observed.is_none() { Some(snapshot.now) } else { state.first_observed };
        let counted_until = if self.covers_the_past { first_run } else { None };
        let gaps = Gaps::between(&self.days, counted_until.unwrap_or(Time::MIN_UTC), snapshot.now);
        Gaps { sources: self.sources.into_iter().collect(), ..gaps }
    }
}
