//! Turning a host's records, which go by name, into events for the right skills.

use std::collections::{BTreeMap, HashSet};

use super::loads::unread_loads;
use super::read::OutsideChange;
use super::reader::Reader;
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::host::{HostRecord, View};
use crate::model::{Action, Event, Key, Kind, Origin, Reading};
use crate::store::Journal;

/// Adds what the hosts know and the usage store does not to the snapshot's tallies.
pub fn add_usage(snapshot: &mut Snapshot, changes: &[OutsideChange]) -> Result<()> {
    let first_seen =
        |action| changes.iter().filter(move |seen| seen.change.0 == action).map(|seen| &seen.key);
    let newcomers: HashSet<&Key> = first_seen(Action::Create).collect();
    // What is older than this was another skill's. One may well be used before a run sees it.
    let earliest = |skill: &Skill| match snapshot.state.last_observed {
        _ if skill.record.origin != Origin::Born => None,
        Some(last_look) if newcomers.contains(&skill.key) => Some(last_look.min(skill.record.since)),
        _ => Some(skill.record.since),
    };
    let mut readings = Vec::new();
    for (source, records) in records_by_source(snapshot) {
        for (skill, records) in snapshot.skills.iter().zip(records) {
            for reading in pooled(&records) {
                // A restore is written to the host as a view, and must not come back as one.
                if reading.kind != Kind::View || Some(reading.time) != skill.record.restored_at {
                    readings.push((skill.key.clone(), source.clone(), reading, earliest(skill)));
                }
            }
        }
    }
    let mut events = Vec::new();
    let journal = Journal::open(&snapshot.store.journal());
    match journal.and_then(|journal| unread_loads(snapshot, journal.as_ref())) {
        Ok((loads, journal_read)) => {
            for (skill, load) in loads {
                if load.total > 0 {
                    let reading = Reading { kind: load.kind, total: load.total, time: load.time };
                    readings.push((skill.key.clone(), load.host.to_string(), reading, earliest(skill)));
                } else if Some(load.time) >= earliest(skill) {
                    let source = format!("{}/sessions", load.host);
                    events.push(Event::once(&skill.key, &source, load.kind, load.time));
                }
            }
            snapshot.usage.journal_read = journal_read;
        }
        Err(error) if !error.is_damage() => return Err(error),
        Err(error) if snapshot.faults.damage.contains(&error) => {}
        Err(error) => snapshot.faults.damage.push(error),
    }
    let tallies = &mut snapshot.usage.tallies;
    events.iter().for_each(|event| _ = tallies.add(event));
    for (key, source, reading, earliest) in readings {
        if let Some(event) = tallies.unrecorded(&key, &source, reading, earliest) {
            tallies.add(&event);
            events.push(event);
        }
    }
    snapshot.usage.unstored = events;
    first_seen(Action::Adopt).for_each(|key| date_by_first_use(snapshot, key));
    Ok(())
}

/// A use in a transcript is a record too, so the first run does not start that skill's clock again.
fn date_by_first_use(snapshot: &mut Snapshot, key: &Key) {
    if let Some(&first_use) = snapshot.usage.tallies.activity(&[key]).use_times.first()
        && let Some(position) = snapshot.skill(key).map(|skill| skill.id.position)
    {
        let record = &mut snapshot.skills[position].record;
        if record.origin == Origin::Found && first_use < record.since {
            record.origin = Origin::Recorded;
            record.since = first_use;
        }
    }
}

fn records_by_source(snapshot: &Snapshot) -> BTreeMap<String, Vec<Vec<&HostRecord>>> {
    let mut by_source = BTreeMap::new();
    for (position, reader) in snapshot.readers.iter().enumerate() {
        // Another profile of the library's own host counts in its own library, whose use comes with the links.
        let is_other_profile =
            position > 0 && reader.kind == snapshot.library.host && reader.kind.agent().has_profiles;
        if is_other_profile || reader.view.records.is_empty() {
            continue;
        }
        let source = reader.view.source.map_or_else(|| reader.kind.to_string(), str::to_owned);
        let all = by_source.entry(source).or_insert_with(|| vec![Vec::new(); snapshot.skills.len()]);
        all.iter_mut().zip(host_records(&snapshot.skills, reader)).for_each(|(all, own)| all.extend(own));
    }
    by_source
}

/// A reader's records of each skill.
pub fn host_records<'a>(skills: &[Skill], reader: &'a Reader) -> Vec<Vec<&'a HostRecord>> {
    records_in(&reader.view, skills, reader)
}

/// A name that the host knows a live skill by is that skill's alone.
pub fn records_in<'a>(view: &'a View, skills: &[Skill], reader: &Reader) -> Vec<Vec<&'a HostRecord>> {
    if view.records.is_empty() {
        return vec![Vec::new(); skills.len()];
    }
    let loaded = skills.iter().filter(|skill| skill.is_live() && reader.loads(skill));
    let names: HashSet<&str> = loaded.map(|skill| reader.name_of(skill)).collect();
    let of_skill = |skill: &Skill| {
        if !reader.loads(skill) {
            return Vec::new();
        }
        let prefixed = skill.prefixed_names();
        let mut aliases: Vec<_> =
            reader.aliases(skill).into_iter().chain(prefixed.iter().map(String::as_str)).collect();
        aliases.dedup();
        aliases.retain(|alias| skill.is_live() && *alias == reader.name_of(skill) || !names.contains(alias));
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
                other.total = other.total.saturating_add(reading.total);
                other.time = other.time.max(reading.time);
            }
            None => pooled.push(*reading),
        }
    }
    pooled
}
