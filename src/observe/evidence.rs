//! What the stores say of a skill's use, beyond the sums that a snapshot has.

use std::path::PathBuf;

use serde::Serialize;

use super::host_usage::host_records;
use super::loads::{journal_since, own_loads};
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::host::{HostKind, Load};
use crate::model::{DISK, Event, Kind, REPORTED, SYNCED};
use crate::store::{Journal, Usage, empty_if_damaged};
use crate::time::{self, Time};

#[derive(Debug, Serialize)]
pub struct Evidence {
    pub time: Time,
    pub agent: Option<HostKind>,
    /// Such as "Bash, on scripts".
    pub route: String,
    /// The transcript or counter that shows it.
    pub file: Option<String>,
}

pub fn evidence(snapshot: &Snapshot, skill: &Skill) -> Result<Option<Evidence>> {
    let is_use = |kind: Kind| matches!(kind, Kind::Use | Kind::View);
    let shown = |file: &PathBuf| Some(file.to_string_lossy().into_owned()).filter(|path| !path.is_empty());
    // From the least to the most exact, since the last of a day is chosen.
    let mut found = Vec::new();
    for (_, source, tally) in
        skill.pool.iter().flat_map(|key| snapshot.usage.tallies.of(key)).filter(|tally| is_use(tally.0))
    {
        let agent = source.split(['/', '@']).next().and_then(|name| name.parse().ok());
        let route = match source.strip_prefix(SYNCED) {
            Some(machine) => format!("sync with {machine}"),
            None if source.starts_with(REPORTED) => "`curator record`".to_owned(),
            None if source == DISK => "a read of one of its files, which the disk noted".to_owned(),
            None => source.to_owned(),
        };
        found.extend(tally.times.last().map(|time| Evidence { time: *time, agent, route, file: None }));
    }
    for reader in &snapshot.readers {
        let records = host_records(&snapshot.skills, reader).swap_remove(skill.id.position);
        let readings =
            records.into_iter().flat_map(|record| &record.readings).filter(|reading| is_use(reading.kind));
        found.extend(readings.map(|reading| Evidence {
            time: reading.time,
            agent: Some(reader.kind),
            route: "its counter".to_owned(),
            file: reader.view.counter.as_ref().and_then(shown),
        }));
    }
    let journal = Journal::open(&snapshot.store.journal());
    let rows = empty_if_damaged(journal.and_then(|journal| journal_since(snapshot, journal.as_ref(), 0)))?;
    let mut loads = own_loads(snapshot, &rows);
    loads.retain(|(_, used, load)| skill.pool.contains(&used.key) && is_use(load.kind));
    loads.sort_by_key(|(.., load)| (!load.source.as_os_str().is_empty(), load.time));
    found.extend(loads.iter().map(|(.., load)| Evidence {
        time: load.time,
        agent: Some(load.host),
        route: route_of(load),
        file: shown(&load.source),
    }));
    let last_day = skill.activity.last_wanted().map(time::day);
    Ok(found.into_iter().rfind(|evidence| Some(time::day(evidence.time)) == last_day))
}

/// Every event on record, oldest first.
pub fn events(snapshot: &Snapshot) -> Result<Vec<Event>> {
    let usage = empty_if_damaged(Usage::open(&snapshot.store.usage()))?;
    let mut events = usage.map_or(Ok(Vec::new()), |usage| usage.events())?;
    events.extend(snapshot.usage.unstored.iter().cloned());
    events.sort_by_key(|event| event.time);
    Ok(events)
}

pub fn last_error(snapshot: &Snapshot, skill: &Skill) -> Result<Option<String>> {
    empty_if_damaged(Usage::open(&snapshot.store.usage()))?
        .map_or(Ok(None), |usage| usage.last_error(&skill.key))
}

fn route_of(load: &Load) -> String {
    let mut text = if load.route.is_empty() { "a session".to_owned() } else { load.route.clone() };
    if !load.entry.is_empty() {
        text += &format!(", on {}", load.entry);
    }
    if load.source.as_os_str().is_empty() && !load.route.is_empty() {
        text += ", seen by the hook";
    }
    text
}
