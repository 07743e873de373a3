//! Turning what arrives into steps: where each skill goes here, and whether it may.

use std::collections::HashSet;
use std::path::Path;

use super::plan::Arrival;
use super::{Movement, Synced};
use crate::error::Result;
use crate::files::occupied;
use crate::history::{Action, History, Mode, Record, State, Version};
use crate::library::{Folder, Layout, Package, archive, folder_name};
use crate::workspace::{Skill, Step, Workspace};

pub struct Landing<'a> {
    workspace: &'a Workspace<'a>,
    history: &'a History,
    layout: Layout,
    /// The places that earlier steps will take.
    taken: HashSet<String>,
}

impl<'a> Landing<'a> {
    pub fn new(workspace: &'a Workspace<'a>, history: &'a History) -> Self {
        Self { workspace, history, layout: workspace.host().layout(), taken: HashSet::new() }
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
        if known.is_none_or(|it| it.record.path != record.path) {
            self.workspace.vet_path(&record.path)?;
            // Claude Code reads one level deep.
            if !self.layout.reaches(&Folder { path: record.path.clone(), ..Folder::default() }) {
                record.path = folder_name(&record.path).to_owned();
            }
        }
        // Files that history does not hold are not another machine's to delete.
        let unversioned =
            skill.dir.as_deref().filter(|_| record.state == State::Removed).map(Package::list).transpose()?;
        if unversioned.is_some_and(|package| !package.unversioned.is_empty()) {
            record.state = State::Archived;
        }
        self.place(skill, &mut record);

        let mut executables = Vec::new();
        if known.is_none_or(|it| it.content != content || it.record.path != record.path) {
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

    fn place(&mut self, skill: &Skill, record: &mut Record) {
        let (library, own) = (self.workspace.library, skill.record.location());
        let is_taken = |path: &str| {
            own != Some(path) && (self.taken.contains(path) || occupied(&library.root.join(path)))
        };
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
