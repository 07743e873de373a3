//! Turning a host's records, which go by name, into events for the right skills.

use std::collections::HashSet;

use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::host::{HostRecord, View};
use crate::model::{Event, Key, Kind, Origin, Reading};

/// Adds what the hosts know and the usage store does not to the snapshot's tallies. `newcomers` are the
/// skills that have appeared since the last look.
pub fn collect_usage(snapshot: &mut Snapshot, newcomers: &HashSet<&Key>) -> Result<Vec<Event>> {
    // What is older than this was another skill's. One may well be used before a run sees it.
    let earliest = |skill: &Skill| {
        let last_look = snapshot.state.last_observed.filter(|_| newcomers.contains(&skill.key));
        (skill.record.origin == Origin::Born)
            .then(|| last_look.unwrap_or(skill.record.since).min(skill.record.since))
    };
    let mut readings = Vec::new();
    for (skill, records) in snapshot.skills.iter().zip(host_records(&snapshot.skills, &snapshot.view)) {
        // A restore is written to the host as a view, and must not come back as one.
        let is_our_own = |it: &Reading| it.kind == Kind::View && Some(it.time) == skill.record.restored_at;
        let own = pooled(&records).into_iter().filter(|reading| !is_our_own(reading));
        readings.extend(own.map(|it| (skill.key.clone(), snapshot.library.host, it, earliest(skill))));
    }
    let (loads, journal_read) = snapshot.unread_loads()?;
    let mut events = Vec::new();
    for (skill, load) in loads {
        if load.total > 0 {
            let reading = Reading { kind: load.kind, total: load.total, time: load.time };
            readings.push((skill.key.clone(), load.host, reading, earliest(skill)));
        } else if Some(load.time) >= earliest(skill) {
            events.push(Event::once(&skill.key, &format!("{}/sessions", load.host), load.kind, load.time));
        }
    }
    snapshot.journal_read = journal_read;
    events.iter().for_each(|event| _ = snapshot.tallies.add(event));
    for (key, host, reading, earliest) in readings {
        let news = snapshot.tallies.unrecorded(&key, &host.to_string(), reading, earliest);
        events.extend(news.inspect(|event| _ = snapshot.tallies.add(event)));
    }
    Ok(events)
}

/// The host's records of each skill. A name that the host knows a live skill by is that skill's alone.
pub fn host_records<'a>(skills: &[Skill], view: &'a View) -> Vec<Vec<&'a HostRecord>> {
    let identity = usize::from(view.goes_by_folder);
    let names: HashSet<&str> =
        skills.iter().filter(|it| it.is_live()).map(|it| it.aliases()[identity]).collect();
    let of_skill = |skill: &Skill| {
        let mut aliases = skill.aliases().to_vec();
        aliases.dedup();
        aliases
            .retain(|alias| skill.is_live() && *alias == skill.aliases()[identity] || !names.contains(alias));
        aliases.into_iter().filter_map(|alias| view.records.get(alias)).collect()
    };
    skills.iter().map(of_skill).collect()
}

/// One reading of each kind, for a skill that is on record under several names.
fn pooled(records: &[&HostRecord]) -> Vec<Reading> {
    let mut pooled: Vec<Reading> = Vec::new();
    for reading in records.iter().flat_map(|record| &record.readings) {
        match pooled.iter_mut().find(|other| other.kind == reading.kind) {
            Some(other) => {
                (other.total, other.time) =
                    (other.total.saturating_add(reading.total), other.time.max(reading.time))
            }
            None => pooled.push(*reading),
        }
    }
    pooled
}
