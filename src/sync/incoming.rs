//! Turning what arrives into steps: where each skill goes here, and whether it may.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::outcome::{Arrival, Movement, Synced};
use crate::error::{Error, Result};
use crate::files::{folded, occupied};
use crate::library::{Folder, Layout, archive, below, folder_name, outer_folders};
use crate::model::{Action, Applied, Authority, Key, Mode, Plan, Record, State, Step, Version};
use crate::observe::{Skill, Snapshot};
use crate::store::History;
use crate::txn;

pub struct IncomingPlanner<'a> {
    snapshot: &'a Snapshot,
    history: &'a History,
    layout: Layout,
    /// The places that earlier steps will take, folded: the disk cannot say yet whether two are the same.
    taken: BTreeSet<String>,
}

/// What to say of each arrival, once it is known which were taken.
#[derive(Default)]
pub struct IncomingReport {
    movements: HashMap<Key, Movement>,
    refused: Vec<(Key, String, Error)>,
    /// Deleting a refused skill where it came from is one way to fix it, so nothing is said of these.
    already_deleted: HashSet<Key>,
}

impl IncomingReport {
    pub fn add_to(mut self, synced: &mut Synced, applied: &Applied) {
        synced.incoming.extend(applied.done.iter().filter_map(|step| self.movements.remove(step.key())));
        let invalid = applied
            .refused
            .iter()
            .map(|(step, why)| (step.key().clone(), step.note().name.clone(), why.clone()));
        for (key, name, why) in self.refused.into_iter().chain(invalid) {
            if !self.already_deleted.contains(&key) {
                synced.refuse(&name, &why);
            }
        }
        synced.failures.extend_from_slice(&applied.errors);
    }
}

impl<'a> IncomingPlanner<'a> {
    pub fn new(snapshot: &'a Snapshot, history: &'a History) -> Self {
        Self { snapshot, history, layout: snapshot.readers[0].layout.clone(), taken: BTreeSet::new() }
    }

    pub fn plan<'r>(mut self, arrivals: impl Iterator<Item = &'r Arrival>) -> (Plan, IncomingReport) {
        let mut steps = Vec::new();
        let mut report = IncomingReport::default();
        for arrival in arrivals {
            let Arrival { key, record, .. } = arrival;
            if record.state == State::Removed && self.snapshot.skill(key).is_none() {
                report.already_deleted.insert(key.clone());
            }
            match self.step(arrival) {
                Ok((step, movement)) => {
                    steps.push(step);
                    report.movements.extend(movement.map(|movement| (key.clone(), movement)));
                }
                Err(why) => report.refused.push((key.clone(), record.name.clone(), why)),
            }
        }
        (Plan::independent(steps, Authority::Remote), report)
    }

    fn step(&mut self, arrival: &Arrival) -> Result<(Step, Option<Movement>)> {
        let Arrival { ref key, content, has_kept_files, .. } = *arrival;
        let mut record = arrival.record.clone();
        let known = self.snapshot.skill(key);
        let absent = Skill {
            key: key.clone(),
            record: Record { state: State::Removed, ..record.clone() },
            content,
            ..Skill::default()
        };
        let skill = known.unwrap_or(&absent);
        // A folder cannot be moved into itself.
        if skill.is_live() && below(&record.path, &skill.record.path).is_some() {
            record.path.clone_from(&skill.record.path);
        }
        let returns = record.state.is_live() && !skill.is_live();
        if returns || known.is_none_or(|known| known.record.path != record.path) {
            record.path = self.local_path(&record.path)?;
        }
        // Files that it never had are not another machine's to delete.
        let has_own_files = has_kept_files || skill.unversioned_list().is_some();
        if record.state == State::Removed && skill.state() != State::Removed && has_own_files {
            record.state = State::Archived;
        }
        self.place(skill, &mut record);

        let mut executables = Vec::new();
        if known.is_none_or(|known| known.content != content) {
            let before =
                known.map(|skill| self.history.manifest(skill.content)).transpose()?.unwrap_or_default();
            let after = self.history.manifest(content)?;
            let runnable = after
                .0
                .iter()
                .filter(|(path, blob)| blob.mode == Mode::Executable && before.0.get(*path) != Some(blob));
            executables
                .extend(runnable.map(|(path, _)| Path::new(&record.path).join(path).display().to_string()));
        }
        let after = Version { record, content };
        let movement = Movement::between(known.map(Skill::version).as_ref(), &after)
            .map(|movement| Movement { executables, ..movement });
        let what = movement.as_ref().map_or("changed".to_owned(), |movement| movement.changes.join(", "));
        Ok((
            skill
                .step(Action::Sync, format!("{what} on another machine"), after.record)
                .with_content(content),
            movement,
        ))
    }

    /// Where a skill from `path` lives here, if it may.
    fn local_path(&self, path: &str) -> Result<String> {
        txn::require_safe_path(&self.snapshot.library, path)?;
        if let Some(outer) = outer_folders(path).find(|outer| self.taken.contains(&folded(outer))) {
            return Err(Error::new(format!("its path leads through {outer}, another skill")));
        }
        // Claude Code reads one level deep.
        let mut choices = [path, folder_name(path)].into_iter().map(str::to_owned);
        choices
            .find(|path| self.layout.reaches(&Folder { path: path.clone(), ..Folder::default() }))
            .ok_or_else(|| Error::new(format!("its path {path} is one that the host keeps for itself")))
    }

    fn place(&mut self, skill: &Skill, record: &mut Record) {
        let library = &self.snapshot.library;
        let own = skill.record.location();
        let will_hold = |path: &str| {
            let path = folded(path);
            self.taken.contains(&path)
                || self.taken.range(format!("{path}/")..format!("{path}0")).next().is_some()
        };
        let is_taken =
            |path: &str| own != Some(path) && (will_hold(path) || occupied(&library.root.join(path)));
        record.archive_path = match record.state {
            State::Archived if skill.is_archived() => skill.record.archive_path.clone(),
            State::Archived => {
                Some(archive::free_path(&library.archive(), &record.path, self.snapshot.now, is_taken))
            }
            State::Removed => skill.record.archive_path.clone(),
            State::Active | State::Stale => {
                let numbered = (2..).map(|number| format!("{}-{number}", record.path));
                record.path = [record.path.clone()]
                    .into_iter()
                    .chain(numbered)
                    .find(|path| !is_taken(path))
                    .unwrap_or_default();
                None
            }
        };
        self.taken.extend(record.location().map(folded));
    }
}

/// Those that want a folder which another is about to leave come later, unless they all wait for each other.
pub fn first_and_later<'r>(
    snapshot: &Snapshot,
    arrivals: Vec<&'r Arrival>,
) -> (Vec<&'r Arrival>, Vec<&'r Arrival>) {
    let leaver = |arrival: &&Arrival| {
        let skill = snapshot.skill(&arrival.key).filter(|skill| skill.is_live())?;
        (arrival.record.location() != Some(skill.path())).then(|| (skill.path(), &skill.key))
    };
    let vacated: HashMap<_, _> = arrivals.iter().filter_map(leaver).collect();
    let waits = |Arrival { key, record, .. }: &Arrival| {
        let mut folders = outer_folders(&record.path).chain([&*record.path, folder_name(&record.path)]);
        record.state.is_live() && folders.any(|folder| vacated.get(folder).is_some_and(|other| *other != key))
    };
    let (later, first): (Vec<_>, Vec<_>) = arrivals.into_iter().partition(|arrival| waits(arrival));
    if first.is_empty() { (later, first) } else { (first, later) }
}
