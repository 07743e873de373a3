//! An opened library with its stores, and the one path by which it changes:
//!
//! ```text
//! lock -> observe -> decide -> apply -> commit -> tell the host
//! ```
//!
//! A [`Workspace`] is the result of observing, and is all that a command needs in order to read.
//! A [`Writer`] holds the lock and takes [`Step`]s, decided elsewhere, through the rest.

mod arrival;
mod attach;
mod card;
mod catalog;
mod changes;
mod effects;
mod harvest;
mod libraries;
mod loads;
mod matching;
mod observe;
mod plan;
mod proposal;
mod protection;
mod replica;
mod reports;
mod requests;
mod resolve;
mod sighting;
mod skill;
mod store;
mod tell;
mod twins;
mod undo;
mod versions;
mod vigil;
mod writer;

use std::collections::HashMap;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::history::{History, Key};
use crate::host::{Host, View};
use crate::usage::{Event, Tallies, Usage};
pub use attach::{attach, orphans};
pub use catalog::{Catalog, Freshness, Listed};
pub use libraries::{Library, Selection, known};
use observe::Reach;
pub use plan::Step;
pub use proposal::{Docket, Proposal, Proposed};
pub use protection::{Pin, Protection};
pub use replica::{Flight, Link, Replica};
pub use reports::Outcome;
pub use resolve::Prefer;
pub use skill::Skill;
pub use store::{Ledger, Store};
pub use versions::{Files, diff_files, edit_file, stored_document, stored_files};
pub use writer::{Applied, Writer, store_files};

pub struct Workspace<'a> {
    pub context: &'a Context,
    pub library: &'a Library,
    pub store: Store,
    pub ledger: Ledger,
    /// In every state, in order of path.
    pub skills: Vec<Skill>,
    /// Skills and folders that could not be read.
    pub problems: Vec<Error>,
    positions: HashMap<Key, usize>,
    near_misses: Vec<Error>,
    host: Box<dyn Host>,
    view: View,
    tallies: Tallies,
    /// What the tallies have and the usage store does not yet.
    unstored_events: Vec<Event>,
    /// The number of the last load of the machine's journal that the tallies have.
    journal_read: i64,
    /// The path of a skill here, and a link to it in another library.
    pub linked_from_elsewhere: Vec<(String, String)>,
    history: Option<History>,
}

impl<'a> Workspace<'a> {
    /// Observes a library without changing it or its history, or waiting for anyone.
    pub fn read(context: &'a Context, library: &'a Library) -> Result<Self> {
        Ok(observe::observe(context, library, Reach::Machine)?.workspace)
    }

    /// Like `read`, for a command that does not need the latest use.
    pub fn glance(context: &'a Context, library: &'a Library) -> Result<Self> {
        Ok(observe::observe(context, library, Reach::Library)?.workspace)
    }

    pub fn live(&self) -> impl Iterator<Item = &Skill> {
        self.skills.iter().filter(|skill| skill.is_live())
    }

    pub fn skill(&self, key: &Key) -> Option<&Skill> {
        self.positions.get(key).map(|position| &self.skills[*position])
    }

    /// The skill that does a merged skill's work today, after however many merges.
    pub fn keeper_of(&self, skill: &Skill) -> Option<&Skill> {
        let next = |skill: &Skill| self.skill(skill.record.absorbed_into.as_ref()?);
        std::iter::successors(next(skill), |keeper| next(keeper)).take(self.skills.len()).last()
    }

    /// `None` until a command has written to this library.
    pub fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }

    /// Fails if one of the host's files is damaged, since it may be what protects a skill.
    pub fn require_whole_view(&self) -> Result<()> {
        self.view.damage.first().cloned().map_or(Ok(()), Err)
    }

    /// Records of use that can no longer be read.
    pub fn blind_spots(&self) -> &[Error] {
        &self.view.blind_spots
    }

    /// All that could not be read.
    pub fn faults(&self) -> impl Iterator<Item = &Error> {
        self.problems.iter().chain(&self.view.damage).chain(&self.view.blind_spots)
    }

    /// Every event on record, oldest first.
    pub fn events(&self) -> Result<Vec<Event>> {
        let mut events = Usage::open(&self.store.usage())?.map_or(Ok(Vec::new()), |usage| usage.events())?;
        events.extend(self.unstored_events.iter().cloned());
        events.sort_by_key(|event| event.time);
        Ok(events)
    }

    /// Whether an installer claims the skill, even one that is no longer on disk.
    pub fn has_owner(&self, skill: &Skill) -> bool {
        skill.owner.is_some() || skill.aliases().iter().any(|alias| self.view.owners.contains_key(*alias))
    }

    pub fn tallies(&self) -> &Tallies {
        &self.tallies
    }

    pub fn damage(&self) -> &[Error] {
        &self.view.damage
    }

    /// Things that stop nothing, but that the owner should know.
    pub fn warnings(&self) -> Vec<Error> {
        let live: HashMap<_, _> = self.live().map(|skill| (skill.name(), skill)).collect();
        let archived = self.skills.iter().filter(|skill| skill.is_archived() && skill.place.inside.is_none());
        let twins = archived.filter_map(|archived| {
            let (name, live) = live.get_key_value(archived.name())?;
            let what = format!("{name} is both live ({}) and archived ({})", live.path(), archived.path());
            let purge = self.library.command(&["purge", archived.path()]);
            Some(
                Error::new(what)
                    .with_hint(format!("both are kept; to drop the archived copy, run `{purge}`")),
            )
        });
        twins.chain(self.near_misses.iter().cloned()).collect()
    }

    pub fn host(&self) -> &dyn Host {
        &*self.host
    }

    pub fn last_error(&self, skill: &Skill) -> Result<Option<String>> {
        Usage::open(&self.store.usage())?.map_or(Ok(None), |usage| usage.last_error(&skill.key))
    }
}
