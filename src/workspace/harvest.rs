//! Turning a host's records, which go by name, into events for the right skills.

use std::collections::HashSet;

use super::{Skill, Workspace};
use crate::history::Origin;
use crate::host::{HostRecord, View};
use crate::usage::{Event, Kind, Reading};

/// Adds what the host knows and the usage store does not to the workspace's tallies.
pub fn harvest(workspace: &mut Workspace) -> Vec<Event> {
    let source = workspace.library.host.to_string();
    let mut events = Vec::new();
    for (skill, records) in workspace.skills.iter().zip(attribute(&workspace.skills, &workspace.view)) {
        let born = (skill.record.origin == Origin::Born).then_some(skill.record.since);
        for reading in pooled(&records) {
            // A restore is told to the host as a view, and must not come back as one.
            let is_echo = reading.kind == Kind::View && Some(reading.time) == skill.record.restored_at;
            events.extend(workspace.tallies.news(&skill.key, &source, reading, born).filter(|_| !is_echo));
        }
    }
    for event in &events {
        workspace.tallies.absorb(event);
    }
    events
}

/// The host's records of each skill. A name that a live skill bears is that skill's alone.
pub fn attribute<'a>(skills: &[Skill], view: &'a View) -> Vec<Vec<&'a HostRecord>> {
    let names: HashSet<&str> = skills.iter().filter(|skill| skill.is_live()).map(Skill::name).collect();
    let of_skill = |skill: &Skill| {
        let mut aliases = skill.aliases().to_vec();
        aliases.dedup();
        aliases.retain(|alias| skill.is_live() && *alias == skill.name() || !names.contains(alias));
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
