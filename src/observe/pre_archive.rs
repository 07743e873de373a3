//! The last look before an unattended archive, for a use, a pin or an edit that came during the run.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use super::host_usage::records_in;
use super::references::stops_every_move;
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::library::Package;
use crate::model::{Key, REPORTED, Step, Tallies};
use crate::store::Usage;

pub struct PreArchiveCheck<'a> {
    snapshot: &'a Snapshot<'a>,
    /// Each live skill's folder, with the skills in it.
    packages: HashMap<&'a str, Vec<&'a Skill>>,
    /// The skills about which the host has recorded something new.
    changed_since_snapshot: HashSet<&'a Key>,
    usage: Usage,
    _host_lock: Option<File>,
}

impl<'a> PreArchiveCheck<'a> {
    /// Holds the host's lock until dropped, so nothing can reach the host's records unseen.
    pub fn begin(snapshot: &'a Snapshot<'a>) -> Result<Self> {
        let host_lock = snapshot.host.lock()?;
        snapshot.host.view().damage.first().cloned().map_or(Ok(()), Err)?;
        let fresh = snapshot.find_references();
        let mut changed_since_snapshot = HashSet::new();
        for (reader, file) in fresh.unreadable {
            if stops_every_move(reader, &file) {
                return Err(file.error);
            }
            changed_since_snapshot
                .extend(snapshot.live().filter(|it| snapshot.readers[reader].loads(it)).map(|it| &it.key));
        }
        changed_since_snapshot
            .extend(fresh.skills.iter().filter_map(|(key, _)| Some(&snapshot.skill(key)?.key)));
        for (position, reader) in snapshot.readers.iter().enumerate() {
            let fresh = if position == 0 { snapshot.host.view() } else { reader.agent.host.view() };
            let [then, now] = [&reader.view, &fresh].map(|view| records_in(view, &snapshot.skills, reader));
            let changed =
                snapshot.skills.iter().zip(then.iter().zip(&now)).filter(|(_, (then, now))| then != now);
            changed_since_snapshot.extend(changed.map(|(skill, _)| &skill.key));
        }
        let mut packages: HashMap<_, Vec<_>> = HashMap::new();
        for skill in snapshot.live() {
            packages.entry(skill.place.inside.as_deref().unwrap_or(skill.path())).or_default().push(skill);
        }
        let usage = Usage::create(&snapshot.store.usage())?;
        Ok(Self { snapshot, packages, changed_since_snapshot, usage, _host_lock: host_lock })
    }

    pub fn is_wanted(&self, step: &Step) -> Result<bool> {
        let edited = |skill: &Skill| {
            skill
                .dir
                .as_ref()
                .is_none_or(|dir| Package::list(dir).map(|package| package.stamp()) != Ok(skill.stamp))
        };
        let changed_since_snapshot = self
            .skills_in(step)
            .iter()
            .any(|skill| self.changed_since_snapshot.contains(&skill.key) || edited(skill));
        Ok(changed_since_snapshot || self.was_reported(step)?)
    }

    pub fn was_reported(&self, step: &Step) -> Result<bool> {
        let keys: Vec<&Key> = self.skills_in(step).iter().map(|skill| &skill.key).collect();
        let reports = |tallies: &Tallies| {
            let all = keys.iter().flat_map(|key| tallies.of(key));
            all.filter(|(_, source, _)| *source == REPORTED)
                .map(|(.., tally)| u64::from(tally.count))
                .sum::<u64>()
        };
        let was_loaded = self.snapshot.unread_loads()?.0.iter().any(|(skill, _)| keys.contains(&&skill.key));
        Ok(was_loaded || reports(&self.usage.tallies_of(&keys)?) != reports(&self.snapshot.tallies))
    }

    fn skills_in(&self, step: &Step) -> &[&Skill] {
        self.packages.get(step.before().record.path.as_str()).map_or(&[], Vec::as_slice)
    }
}
