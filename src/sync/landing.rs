//! Turning what arrives into steps: where each skill goes here, and whether it may.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::plan::Arrival;
use super::scope::outer_folders;
use super::{Movement, Synced};
use crate::error::{Error, Result};
use crate::files::occupied;
use crate::history::{Action, History, Mode, Record, State, Version};
use crate::library::{Folder, Layout, Package, archive, below, folder_name};
use crate::workspace::{Skill, Step, Workspace};

pub struct Landing<'a> {
    workspace: &'a Workspace<'a>,
    history: &'a History,
    layout: Layout,
    /// The places that earlier steps will take.
    taken: BTreeSet<String>,
}

impl<'a> Landing<'a> {
    pub fn new(workspace: &'a Workspace<'a>, history: &'a History) -> Self {
        Self { workspace, history, layout: workspace.host().layout(), taken: BTreeSet::new() }
    }

    pub fn steps<'r>(
        mut self,
        arrivals: impl Iterator<Item = &'r Arrival>,
        synced: &mut Synced,
    ) -> Vec<Step> {
        let land = |arrival: &Arrival| match self.step(arrival) {
            Ok((step, movement)) => {
                synced.incoming.extend(movement);
                Some(step)
            }
            // Deleting it where it came from is one way to mend it.
            Err(_)
                if arrival.record.state == State::Removed && self.workspace.skill(&arrival.key).is_none() =>
            {
                None
            }
            Err(why) => {
                synced.refuse(&arrival.record.name, &why);
                None
            }
        };
        arrivals.filter_map(land).collect()
    }

    fn step(&mut self, arrival: &Arrival) -> Result<(Step, Option<Movement>)> {
        let (known, content) = (self.workspace.skill(&arrival.key), arrival.shared.content);
        let absent = Skill {
            key: arrival.key.clone(),
            record: Record { state: State::Removed, ..arrival.record.clone() },
            content,
            ..Skill::default()
        };
        let (skill, mut record) = (known.unwrap_or(&absent), arrival.record.clone());
        // A folder cannot be moved into itself.
        if skill.is_live() && below(&record.path, &skill.record.path).is_some() {
            record.path.clone_from(&skill.record.path);
        }
        let returns = record.state.is_live() && !skill.is_live();
        if returns || known.is_none_or(|it| it.record.path != record.path) {
            record.path = self.home(&record.path)?;
        }
        // Files that history does not hold are not another machine's to delete.
        let unversioned =
            skill.dir.as_deref().filter(|_| record.state == State::Removed).map(Package::list).transpose()?;
        if unversioned.is_some_and(|package| !package.unversioned.is_empty()) {
            record.state = State::Archived;
        }
        self.place(skill, &mut record);

        let mut executables = Vec::new();
        if returns || known.is_none_or(|it| it.content != content || it.record.path != record.path) {
            let before =
                known.map(|skill| self.history.manifest(skill.content)).transpose()?.unwrap_or_default();
            let after = self.workspace.vet_content(self.history, content, &record.path)?;
            let runnable = after
                .0
                .iter()
                .filter(|(path, it)| it.mode == Mode::Executable && before.0.get(*path) != Some(it));
            executables
                .extend(runnable.map(|(path, _)| Path::new(&record.path).join(path).display().to_string()));
        }
        let after = Version { record, content };
        let movement = Movement::between(known.map(Skill::version).as_ref(), &after)
            .map(|it| Movement { executables, ..it });
        let what = movement.as_ref().map_or("changed".to_owned(), |it| it.changes.join(", "));
        let step =
            self.workspace.step(skill, Action::Sync, format!("{what} on another machine"), Record::default());
        Ok((Step { after, ..step }, movement))
    }

    /// Where a skill from `path` lives here, if it may.
    fn home(&self, path: &str) -> Result<String> {
        self.workspace.vet_path(path)?;
        if let Some(outer) = outer_folders(path).find(|outer| self.taken.contains(*outer)) {
            return Err(Error::new(format!("its path leads through {outer}, another skill")));
        }
        // Claude Code reads one level deep.
        let mut homes = [path, folder_name(path)].into_iter().map(str::to_owned);
        homes
            .find(|path| self.layout.reaches(&Folder { path: path.clone(), ..Folder::default() }))
            .ok_or_else(|| Error::new(format!("its path {path} is one that the host keeps for itself")))
    }

    fn place(&mut self, skill: &Skill, record: &mut Record) {
        let (library, own) = (self.workspace.library, skill.record.location());
        let will_hold = |path: &str| {
            self.taken.contains(path)
                || self.taken.range(format!("{path}/")..format!("{path}0")).next().is_some()
        };
        let is_taken =
            |path: &str| own != Some(path) && (will_hold(path) || occupied(&library.root.join(path)));
        record.archive_path = match record.state {
            State::Archived if skill.is_archived() => skill.record.archive_path.clone(),
            State::Archived => Some(archive::free_path(
                &library.archive(),
                &record.path,
                self.workspace.context.now,
                is_taken,
            )),
            State::Removed => skill.record.archive_path.clone(),
            State::Active | State::Stale => {
                let numbered = (2..).map(|number| format!("{}-{number}", record.path));
                record.path = [record.path.clone()]
                    .into_iter()
                    .chain(numbered)
                    .find(|it| !is_taken(it))
                    .unwrap_or_default();
                None
            }
        };
        self.taken.extend(record.location().map(str::to_owned));
    }
}

/// Those that want a folder which another is about to leave come later, unless they all wait for each other.
pub fn first_and_later<'r>(
    workspace: &Workspace,
    arrivals: Vec<&'r Arrival>,
) -> (Vec<&'r Arrival>, Vec<&'r Arrival>) {
    let leaver = |arrival: &&Arrival| {
        let skill = workspace.skill(&arrival.key).filter(|skill| skill.is_live())?;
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
