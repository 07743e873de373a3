//! Reversing an operation by appending its opposite. History is never rewritten.

use std::collections::HashSet;

use super::{Applied, Skill, Step, Workspace, Writer};
use crate::error::{Error, Result};
use crate::history::{Action, Actor, Entry, Favour, Id, Key, Record, State, Version};

impl Workspace<'_> {
    /// The changes that `undo` would reverse, newest first: those of the operation that `id` names,
    /// or of the curator's last. What is already undone is left out, so a half-done undo resumes.
    pub fn undoable(&self, id: Option<&str>) -> Result<Option<Vec<Entry>>> {
        let Some(history) = self.history() else { return Ok(None) };
        let mut undone = HashSet::new();
        // The changes of one operation lie together.
        let mut group: Vec<(Entry, bool)> = Vec::new();
        for entry in history.entries().map(Some).chain([None]) {
            let entry = entry.transpose()?;
            let operation = entry.as_ref().map(|entry| &entry.note.operation);
            if group.first().is_some_and(|(first, _)| Some(&first.note.operation) != operation)
                && let Some(chosen) = choose(std::mem::take(&mut group), id)
            {
                return Ok(Some(chosen));
            }
            if let Some(entry) = entry {
                let stands = !undone.contains(&entry.id);
                undone.extend(entry.note.undoes.filter(|_| stands));
                group.push((entry, stands));
            }
        }
        Ok(None)
    }

    /// The skills that were deleted by hand since the curator's last operation.
    pub fn just_deleted(&self) -> Vec<&Skill> {
        let Some(history) = self.history() else { return Vec::new() };
        let outside = history.entries().flatten().take_while(|entry| entry.note.actor == Actor::Outside);
        let noticed: HashSet<_> = outside.map(|entry| entry.note.key).collect();
        let head = history.head().ok().flatten();
        let committed = |key: &Key| history.version(head?, key).ok()?;
        let is_recent = |skill: &&Skill| {
            noticed.contains(&skill.key)
                || committed(&skill.key).is_some_and(|it| it.record.state != State::Removed)
        };
        self.skills.iter().filter(|skill| skill.state() == State::Removed).filter(is_recent).collect()
    }
}

/// The changes to reverse, if this operation is the one that is meant.
fn choose(mut operation: Vec<(Entry, bool)>, id: Option<&str>) -> Option<Vec<Entry>> {
    let note = operation.first()?.0.note.clone();
    let is_meant = match id {
        None => {
            note.actor == Actor::Curator
                && note.action != Action::Undo
                && operation.iter().any(|(_, stands)| *stands)
        }
        Some(id) => note.operation == id || operation.iter().any(|(entry, _)| entry.has_id(id)),
    };
    // Outside changes share an operation only by having been noticed together.
    if let Some(id) = id.filter(|id| note.actor == Actor::Outside && note.operation != *id) {
        operation.retain(|(entry, _)| entry.has_id(id));
    }
    is_meant.then(|| operation.into_iter().filter(|(_, stands)| *stands).map(|(entry, _)| entry).collect())
}

impl Writer<'_> {
    pub fn undo(&mut self, id: Option<&str>, force: bool) -> Result<Applied> {
        let log = format!("`{}` shows what was done", self.library.command(&["log"]));
        let entries = match (self.undoable(id)?, id) {
            (Some(entries), _) if !entries.is_empty() => entries,
            (Some(_), _) => return Err(Error::new("that has already been undone").with_hint(log)),
            (None, Some(id)) => return Err(Error::new(format!("no change has the id `{id}`")).with_hint(log)),
            (None, None) => return Err(Error::new("there is nothing to undo").with_hint(log)),
        };
        let skills: Vec<&Skill> = entries.iter().filter_map(|entry| self.skill(&entry.note.key)).collect();
        let mut steps = Vec::new();
        for (entry, skill) in entries.iter().zip(&skills) {
            steps.push(self.reversal(entry, skill, &steps)?);
        }
        for step in self.with_passengers(steps.clone()).iter().filter(|step| !step.carried) {
            if let Some(skill) = self.skill(&step.note.key).filter(|_| step.archives()) {
                self.require_movable(skill, &skills, force)?;
            }
            self.require_room(step)?;
        }
        // Skills come back before the one that had taken over their work is changed.
        steps.sort_by_key(|step| step.before.content != step.after.content);
        self.apply(steps)
    }

    /// Takes back what one commit did, and keeps whatever has been done to the skill since.
    fn reversal(&self, entry: &Entry, skill: &Skill, earlier: &[Step]) -> Result<Step> {
        let version_at =
            |commit: Option<Id>| commit.map_or(Ok(None), |commit| self.history.version(commit, &skill.key));
        let after = version_at(Some(entry.id))?;
        // A skill that the curator brought here was, before that, as good as removed.
        let absent = after.clone().filter(|_| entry.note.actor == Actor::Curator);
        let absent = absent.map(|it| Version { record: Record { state: State::Removed, ..it.record }, ..it });
        let (Some(before), Some(after)) = (version_at(entry.parent)?.or(absent), after) else {
            return Err(Error::new(format!(
                "{} only records the first sight of {}",
                entry.id.short(),
                skill.name()
            ))
            .with_hint(format!(
                "to put it away, run `{}`",
                self.library.command(&["archive", skill.path()])
            )));
        };
        let reason = format!("undid {} {}", entry.note.action, entry.id.short());
        let mut record = self.placed_as_before(&before.record, &after.record, skill, &reason, earlier);
        if before.record.pinned != after.record.pinned || entry.note.action == Action::Unpin {
            record.pinned = !after.record.pinned;
        }
        if before.record.on_demand != after.record.on_demand {
            record.on_demand = before.record.on_demand;
        }
        let (had, got) = (&before.record.decisions, &after.record.decisions);
        record.decisions = &(&record.decisions - &(got - had)) | &(had - got);
        if !record.state.is_live() && record.absorbed_into == after.record.absorbed_into {
            record.absorbed_into.clone_from(&before.record.absorbed_into);
        }
        if before.record.name != after.record.name && record.name == after.record.name {
            record.name.clone_from(&before.record.name);
        }
        let content = self.content_as_before(&before, &after, skill)?;
        if content != skill.content {
            record.restored_at = Some(self.context.now);
        }
        let mut step = self.step(skill, Action::Undo, reason, record);
        (step.note.undoes, step.after.content) = (Some(entry.id), content);
        Ok(step)
    }

    fn placed_as_before(
        &self,
        before: &Record,
        after: &Record,
        skill: &Skill,
        reason: &str,
        earlier: &[Step],
    ) -> Record {
        let (current, now) = (&skill.record, self.context.now);
        let archived = || {
            let mut record = self.archive_step(skill, reason, earlier).after.record;
            if before.state == State::Archived {
                (record.retired_at, record.retired_because) =
                    (before.retired_at, before.retired_because.clone());
                let old_place =
                    before.location().filter(|place| !crate::files::occupied(&self.library.root.join(place)));
                record.archive_path = old_place.map(str::to_owned).or(record.archive_path);
            }
            record
        };
        match (before.state, after.state) {
            (was, became) if was.is_live() && !became.is_live() && !skill.is_live() => current.restored(now),
            // A skill that was brought back from history is archived, since an undo deletes nothing.
            (was, became) if !was.is_live() && became.is_live() && skill.is_live() => archived(),
            (State::Archived, State::Removed) if current.state == State::Removed => archived(),
            (State::Active, State::Stale) if current.state == State::Stale => current.restored(now),
            (State::Stale, State::Active) if current.state == State::Active => {
                Record { state: State::Stale, ..current.clone() }
            }
            _ if before.path != after.path && current.path == after.path => {
                Record { path: before.path.clone(), ..current.clone() }
            }
            _ => current.clone(),
        }
    }

    fn content_as_before(&self, before: &Version, after: &Version, skill: &Skill) -> Result<Id> {
        if before.content == after.content {
            return Ok(skill.content);
        }
        if skill.content == after.content {
            return Ok(before.content);
        }
        let sides = [skill.content, before.content];
        let (content, clashes) =
            self.store_content(|batch| self.history.merge(batch, Some(after.content), sides, Favour::Ours))?;
        clashes.first().map_or(Ok(content), |file| Err(self.edited_since(skill, file)))
    }

    fn edited_since(&self, skill: &Skill, file: &std::path::Path) -> Error {
        let log = self.library.command(&["log", skill.path()]);
        Error::new(format!(
            "cannot undo: {} of {} has since been edited in the same place",
            file.display(),
            skill.name()
        ))
        .with_hint(format!(
            "nothing was changed; pick a version from `{log}` and pass it to `restore --version`"
        ))
    }
}
