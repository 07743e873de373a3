//! The last look before an unattended archive, for a use, a pin or an edit that came during the run.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use super::host_usage::records_in;
use super::loads::unread_loads;
use super::references::find_references;
use super::skill::Skill;
use super::snapshot::Snapshot;
use super::surroundings::Surroundings;
use crate::context::Context;
use crate::error::Result;
use crate::library::Package;
use crate::model::{Key, REPORTED, Step, Tallies};
use crate::store::{Journal, Usage};

pub struct PreArchiveCheck<'a> {
    snapshot: &'a Snapshot,
    /// Each live skill's folder, with the skills in it.
    packages: HashMap<&'a str, Vec<&'a Skill>>,
    /// The positions of the skills about which a host has recorded something new.
    changed: HashSet<usize>,
    journal: Option<Journal>,
    usage: Option<Usage>,
    _host_lock: Option<File>,
}

impl<'a> PreArchiveCheck<'a> {
    /// Holds the host's lock until dropped, so nothing can reach the host's records unseen.
    pub fn begin(context: &Context, snapshot: &'a Snapshot) -> Result<Self> {
        let host = snapshot.library.open_host(context);
        let host_lock = host.lock()?;
        let surroundings = Surroundings::without_logs(context, std::slice::from_ref(&snapshot.library));
        let references = find_references(snapshot, &surroundings);
        if let Some(damage) = host.view().damage.into_iter().chain(references.damage).next() {
            return Err(damage);
        }
        let mut changed: HashSet<_> = references.skills.into_iter().map(|(position, _)| position).collect();
        changed.extend(references.unreadable.into_iter().flat_map(|(_, positions)| positions));
        for (number, reader) in snapshot.readers.iter().enumerate() {
            let fresh = if number == 0 { host.view() } else { reader.open(&context.dirs).host.view() };
            let [then, now] = [&reader.view, &fresh].map(|view| records_in(view, &snapshot.skills, reader));
            changed.extend((0..snapshot.skills.len()).filter(|position| then[*position] != now[*position]));
        }
        let mut packages: HashMap<_, Vec<_>> = HashMap::new();
        for skill in snapshot.live() {
            packages.entry(skill.place.inside.as_deref().unwrap_or(skill.path())).or_default().push(skill);
        }
        let journal = Journal::open(&snapshot.store.journal())?;
        let usage = Usage::open(&snapshot.store.usage())?;
        Ok(Self { snapshot, packages, changed, journal, usage, _host_lock: host_lock })
    }

    pub fn is_wanted(&self, step: &Step) -> Result<bool> {
        let edited = |skill: &Skill| {
            skill
                .dir
                .as_ref()
                .is_none_or(|dir| Package::list(dir).map(|package| package.stamp()) != Ok(skill.stamp))
        };
        let has_changed = |skill: &&Skill| self.changed.contains(&skill.id.position) || edited(skill);
        Ok(self.skills_in(step).iter().any(has_changed) || self.was_reported(step)?)
    }

    pub fn was_reported(&self, step: &Step) -> Result<bool> {
        let keys: Vec<&Key> = self.skills_in(step).iter().map(|skill| &skill.key).collect();
        let reports = |tallies: &Tallies| {
            let all = keys.iter().flat_map(|key| tallies.of(key));
            all.filter(|(_, source, _)| *source == REPORTED)
                .map(|(.., tally)| u64::from(tally.count))
                .sum::<u64>()
        };
        let (loads, _) = unread_loads(self.snapshot, self.journal.as_ref())?;
        let was_loaded = loads.iter().any(|(skill, _)| keys.contains(&&skill.key));
        let stored = self.usage.as_ref().map_or(Ok(Tallies::default()), |usage| usage.tallies_of(&keys))?;
        Ok(was_loaded || reports(&stored) != reports(&self.snapshot.usage.tallies))
    }

    fn skills_in(&self, step: &Step) -> &[&Skill] {
        self.packages.get(step.before().record.path.as_str()).map_or(&[], Vec::as_slice)
    }
}
