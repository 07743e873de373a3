//! Finding in history the operation that `undo` would reverse.

use std::collections::HashSet;

use crate::error::Result;
use crate::model::{Action, Actor, Entry, Key, Settings, State};
use crate::observe::{self, Skill, Snapshot};
use crate::store::SettingsEntry;

/// The changes that `undo` would reverse, newest first: those of the operation that `id` names,
/// or of the curator's last. What is already undone is left out, so a half-done undo resumes.
pub fn undoable(snapshot: &Snapshot, id: Option<&str>) -> Result<Option<Vec<Entry>>> {
    let Some(history) = observe::history(snapshot)? else { return Ok(None) };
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
            if stands {
                undone.extend(entry.note.undoes);
            }
            group.push((entry, stands));
        }
    }
    Ok(None)
}

/// The operation that `undo` would reverse, and what it changed in the agents' own files.
pub fn undoable_settings<'s>(
    snapshot: &'s Snapshot,
    id: Option<&str>,
) -> Result<Option<(String, Option<&'s Settings>)>> {
    let in_history =
        undoable(snapshot, id)?.and_then(|entries| Some(entries.first()?.note.operation.clone()));
    let is_meant = |entry: &&SettingsEntry| match id {
        Some(id) => entry.operation == in_history.as_deref().unwrap_or(id),
        None => entry.settings.undoes.is_none() && Some(&entry.operation) >= in_history.as_ref(),
    };
    let entry = snapshot.settings.in_force().into_iter().find(is_meant);
    let with_settings = entry.map(|entry| (entry.operation.clone(), Some(&entry.settings)));
    Ok(with_settings.or(in_history.map(|operation| (operation, None))))
}

/// The skills that were deleted by hand since the curator's last operation.
pub fn just_deleted(snapshot: &Snapshot) -> Vec<&Skill> {
    let Ok(Some(history)) = observe::history(snapshot) else { return Vec::new() };
    let outside = history.entries().flatten().take_while(|entry| entry.note.actor == Actor::Outside);
    let noticed: HashSet<_> = outside.map(|entry| entry.note.key).collect();
    let committed = |key: &Key| history.version(snapshot.head?, key).ok()?;
    let is_recent = |skill: &&Skill| {
        noticed.contains(&skill.key)
            || committed(&skill.key).is_some_and(|version| version.record.state != State::Removed)
    };
    snapshot.skills.iter().filter(|skill| skill.state() == State::Removed).filter(is_recent).collect()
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
