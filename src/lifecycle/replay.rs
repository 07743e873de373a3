//! What other settings would have done: the real decision, replayed over the recorded use.

use std::collections::{BTreeSet, HashMap};

use chrono::TimeDelta;

use super::decide::decide;
use super::verdict::Change;
use crate::config::{Cadence, Lifecycle};
use crate::error::Result;
use crate::model::{Action, Event, Key, Kind, Origin, Record, Tallies};
use crate::observe::{self, Skill, Snapshot};
use crate::time::Time;

/// The timer calls once a night, however short the interval.
const NIGHT: TimeDelta = TimeDelta::days(1);

pub struct Past {
    /// As each was at first sight.
    skills: Vec<Skill>,
    /// Uses, views and edits, oldest first.
    events: Vec<Event>,
    pub start: Time,
    pub end: Time,
}

pub struct Outcome<'p> {
    pub archived: Vec<&'p Skill>,
    /// Those that someone asked for while they were archived.
    pub wanted_again: Vec<&'p Skill>,
}

impl Past {
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let mut events = observe::events(snapshot)?;
        let end = snapshot.now;
        // A host's counter knows only the last use, which says nothing of the time before it.
        let is_logged = |event: &&Event| event.source != snapshot.library.host.to_string();
        let mut start = events.iter().find(is_logged).map_or(end, |event| event.time);
        for entry in observe::history(snapshot)?.iter().flat_map(|history| history.entries()) {
            let entry = entry?;
            start = start.min(entry.time);
            if entry.note.action == Action::Edit {
                events.push(Event::once(&entry.note.key, "", Kind::Patch, entry.time));
            }
        }
        events.sort_by_key(|event| event.time);
        let was_live = |skill: &&Skill| {
            let record = &skill.record;
            let left_by_itself = skill.is_archived()
                && record.absorbed_into.is_none()
                && record.retired_at > Some(record.since);
            skill.is_live() || left_by_itself
        };
        let first_events: HashMap<_, _> = events.iter().rev().map(|event| (&event.key, event.time)).collect();
        let at_first = |skill: &Skill| {
            // One that was found is older than its record, but only as much as something shows.
            let record = &skill.record;
            let used = first_events.get(&skill.key).copied().unwrap_or(end);
            let since = match record.origin {
                Origin::Found => record.since.min(record.modified_at).min(used).max(start),
                _ => record.since,
            };
            Skill {
                record: Record {
                    since,
                    edited_at: None,
                    restored_at: None,
                    undone_at: None,
                    copy_active_at: None,
                    ..skill.record.revived()
                },
                ..skill.clone()
            }
        };
        let skills = snapshot.skills.iter().filter(was_live).map(at_first).collect();
        Ok(Self { skills, events, start, end })
    }

    pub fn uses(&self) -> usize {
        self.events.iter().filter(|event| event.kind == Kind::Use && event.time >= self.start).count()
    }

    /// A skill that is wanted while archived is restored at once, as its owner would do.
    pub fn replay(&self, policy: &Lifecycle) -> Outcome<'_> {
        let mut unborn: Vec<usize> = (0..self.skills.len()).collect();
        let mut origins = Vec::new();
        let mut skills = Vec::<Skill>::new();
        let mut positions = HashMap::<&Key, usize>::new();
        let mut events = self.events.iter().peekable();
        let mut tallies = Tallies::default();
        let mut wanted = BTreeSet::new();
        let mut now = self.start;
        loop {
            for at in unborn.extract_if(.., |at| self.skills[*at].record.since <= now) {
                positions.insert(&self.skills[at].key, skills.len());
                skills.push(self.skills[at].clone());
                origins.push(at);
            }
            while let Some(event) = events.next_if(|event| event.time <= now) {
                // What the real archive turned away would here have been a use.
                let kind = if event.kind == Kind::Miss { Kind::Use } else { event.kind };
                tallies.add(&Event { kind, ..event.clone() });
                if let Some(&at) = positions.get(&event.key).filter(|at| !skills[**at].is_live()) {
                    skills[at].record = skills[at].record.restored(event.time);
                    wanted.insert(origins[at]);
                }
            }
            skills
                .iter_mut()
                .for_each(|skill| skill.activity = tallies.activity(&Vec::from_iter(&skill.pool)));
            let Some(next) = next_run(policy, now, self.end) else { break };
            for (verdict, skill) in decide(&skills, policy, now, false).iter().zip(&mut skills) {
                skill.record.state = verdict.change.map_or(skill.state(), Change::new_state);
            }
            now = next;
        }
        let archived = skills
            .iter()
            .zip(&origins)
            .filter(|(skill, _)| !skill.is_live())
            .map(|(_, at)| &self.skills[*at]);
        Outcome {
            archived: archived.collect(),
            wanted_again: wanted.into_iter().map(|at| &self.skills[at]).collect(),
        }
    }
}

/// The last step ends at `end`, so that the latest uses count.
fn next_run(policy: &Lifecycle, now: Time, end: Time) -> Option<Time> {
    let next = match policy.cadence() {
        Cadence::Every(period) => now + period.0,
        Cadence::At(crontab) => crontab.next_after(now.naive_utc()).map_or(end, |next| next.and_utc()),
    };
    (now < end).then(|| next.max(now + NIGHT).min(end))
}
