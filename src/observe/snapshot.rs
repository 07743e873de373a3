//! All that is known about a library at one moment, as plain data.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::libraries::Library;
use super::reader::Reader;
use super::skill::Skill;
use crate::config::Dirs;
use crate::error::{Error, Result};
use crate::files::folded;
use crate::host::{Listing, Load, Plugin};
use crate::model::{Event, Id, Key, Protection, SkillId, Tallies};
use crate::store::{LocalState, ProposalFile, SettingsLog, Store};
use crate::time::Time;

#[derive(Default)]
pub struct Snapshot {
    /// Its place among the libraries of the machine.
    pub number: usize,
    pub now: Time,
    pub dirs: Dirs,
    pub library: Library,
    pub real_root: PathBuf,
    pub store: Store,
    /// `None` until a command has written to this library, and while its history is damaged.
    pub head: Option<Id>,
    pub state: LocalState,
    /// In every state, in order of path.
    pub skills: Vec<Skill>,
    pub lookup: Lookup,
    /// The agents that load it. The first is its own host, installed or not.
    pub readers: Vec<Reader>,
    pub plugins: Vec<Plugin>,
    pub usage: Use,
    pub proposals: ProposalFile,
    pub settings: SettingsLog,
    pub faults: Faults,
}

#[derive(Default)]
pub struct Lookup {
    positions: HashMap<Key, usize>,
    /// In lower case: the places that a skill has, and all else that is in the archive.
    pub(super) taken: HashSet<String>,
    /// The positions of the skills that have a name, path or key, by its folded form. Few commands need it.
    pub(super) by_name: OnceLock<HashMap<String, Vec<usize>>>,
}

#[derive(Default)]
pub struct Use {
    pub tallies: Tallies,
    /// What the tallies have and the usage store does not yet.
    pub unstored: Vec<Event>,
    /// The number of the last load of the machine's journal that the tallies have.
    pub journal_read: i64,
    /// What the agents' logs have and the journal does not yet.
    pub unsaved_loads: Arc<[Load]>,
}

/// What could not be read, or does not work.
#[derive(Default)]
pub struct Faults {
    /// Skills and folders.
    pub unreadable: Vec<Error>,
    /// Stores and settings. Any of them may be what protects a skill, so none is taken away.
    pub damage: Vec<Error>,
    /// Records of use. The skills that they may be about are held.
    pub logs: Vec<Error>,
    /// Other files, which do not stop a run.
    pub notices: Vec<Error>,
    /// Things that look like skills, but that no host loads.
    pub misspelt: Vec<Error>,
    pub dangling_links: Vec<Error>,
}

impl Faults {
    /// Those that fail a run.
    pub fn serious(&self) -> impl Iterator<Item = &Error> {
        self.unreadable.iter().chain(&self.damage).chain(&self.logs)
    }

    /// Comes before any skill is taken away.
    pub fn require_undamaged(&self) -> Result<()> {
        self.damage.first().cloned().map_or(Ok(()), Err)
    }
}

impl Snapshot {
    pub fn live(&self) -> impl Iterator<Item = &Skill> {
        self.skills.iter().filter(|skill| skill.is_live())
    }

    pub fn skill(&self, key: &Key) -> Option<&Skill> {
        self.lookup.positions.get(key).map(|position| &self.skills[*position])
    }

    /// The skill that does a merged skill's work today, after however many merges.
    pub fn keeper_of(&self, skill: &Skill) -> Option<&Skill> {
        let next = |skill: &Skill| self.skill(skill.record.absorbed_into.as_ref()?);
        std::iter::successors(next(skill), |keeper| next(keeper)).take(self.skills.len()).last()
    }

    /// Whether an installer owns the skill, even one that is no longer on disk.
    pub fn has_owner(&self, skill: &Skill) -> bool {
        let lists_it =
            |reader: &Reader| skill.aliases().iter().any(|name| reader.view.owners.contains_key(*name));
        skill.owner.is_some() || self.readers.iter().any(lists_it)
    }

    pub fn is_taken(&self, path: &str) -> bool {
        self.lookup.taken.contains(&folded(path))
    }

    /// Those that are on this machine.
    pub fn installed_readers(&self) -> impl Iterator<Item = &Reader> {
        self.readers.iter().filter(|reader| reader.is_installed)
    }

    /// How its own host lists skills.
    pub fn listing(&self) -> &Listing {
        &self.readers[0].listing
    }

    /// The links in other libraries that lead to this skill.
    pub fn links_to<'s>(&self, skill: &'s Skill) -> Vec<&'s str> {
        let mut links = Vec::new();
        for need in &skill.needs {
            if let Protection::LinkedFrom(link) = need
                && !link.home.starts_with(&self.real_root)
            {
                links.push(link.label.as_str());
            }
        }
        links
    }

    /// Comes after skills have been added or moved.
    pub(super) fn sort_skills(&mut self) {
        self.skills.sort_by(|a, b| (a.path(), a.state(), &a.key).cmp(&(b.path(), b.state(), &b.key)));
        for (position, skill) in self.skills.iter_mut().enumerate() {
            skill.id = SkillId { library: self.number, position };
            skill.home = self.real_root.join(&skill.record.path);
        }
        self.lookup.positions = self.skills.iter().map(|skill| skill.key.clone()).zip(0..).collect();
        self.lookup.by_name.take();
        self.lookup.taken.extend(self.skills.iter().filter_map(|skill| skill.record.location()).map(folded));
    }
}
