//! The last look before an unattended archive, for a use, a pin or an edit that came during the run.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use super::{Skill, Step, Workspace, harvest};
use crate::error::Result;
use crate::history::Key;
use crate::library::Package;
use crate::usage::{REPORTED, Tallies, Usage};

pub struct Vigil<'a> {
    workspace: &'a Workspace<'a>,
    /// Each live skill's folder, with the skills in it.
    packages: HashMap<&'a str, Vec<&'a Skill>>,
    /// The skills of which the host has heard something new.
    stirred: HashSet<&'a Key>,
    usage: Usage,
    _host_lock: Option<File>,
}

impl<'a> Vigil<'a> {
    /// Holds the host's lock until dropped, so nothing can reach the host's records unseen.
    pub fn begin(workspace: &'a Workspace<'a>) -> Result<Self> {
        let host_lock = workspace.host.lock()?;
        let fresh = workspace.host.view();
        fresh.damage.first().cloned().map_or(Ok(()), Err)?;
        let new_references =
            fresh.references.iter().filter(|reference| !workspace.view.references.contains(reference));
        let mut stirred: HashSet<_> = new_references
            .flat_map(|reference| workspace.named(&reference.skill))
            .map(|skill| &skill.key)
            .collect();
        let [then, now] = [&workspace.view, &fresh].map(|view| harvest::attribute(&workspace.skills, view));
        let mut packages: HashMap<_, Vec<_>> = HashMap::new();
        for (position, skill) in workspace.skills.iter().enumerate().filter(|(_, skill)| skill.is_live()) {
            packages.entry(skill.place.inside.as_deref().unwrap_or(skill.path())).or_default().push(skill);
            if then[position] != now[position] {
                stirred.insert(&skill.key);
            }
        }
        let usage = Usage::create(&workspace.store.usage())?;
        Ok(Self { workspace, packages, stirred, usage, _host_lock: host_lock })
    }

    pub fn is_wanted(&self, step: &Step) -> Result<bool> {
        let edited = |skill: &Skill| {
            skill
                .dir
                .as_ref()
                .is_none_or(|dir| Package::list(dir).map(|package| package.stamp()) != Ok(skill.stamp))
        };
        let stirred =
            self.skills_in(step).iter().any(|skill| self.stirred.contains(&skill.key) || edited(skill));
        Ok(stirred || self.was_reported(step)?)
    }

    pub fn was_reported(&self, step: &Step) -> Result<bool> {
        let keys: Vec<&Key> = self.skills_in(step).iter().map(|skill| &skill.key).collect();
        let reports = |tallies: &Tallies| {
            let all = keys.iter().flat_map(|key| tallies.of(key));
            all.filter(|(_, source, _)| *source == REPORTED)
                .map(|(.., tally)| u64::from(tally.count))
                .sum::<u64>()
        };
        let was_loaded = self.workspace.unread_loads()?.0.iter().any(|(skill, _)| keys.contains(&&skill.key));
        Ok(was_loaded || reports(&self.usage.tallies_of(&keys)?) != reports(&self.workspace.tallies))
    }

    fn skills_in(&self, step: &Step) -> &[&Skill] {
        self.packages.get(step.before.record.path.as_str()).map_or(&[], Vec::as_slice)
    }
}
