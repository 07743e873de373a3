//! Reversing an operation by appending its opposite. History is never rewritten.

use super::archive::ArchivePlaces;
use super::undoable::{undoable, undoable_settings};
use crate::error::{Error, Result};
use crate::host;
use crate::model::{Action, Actor, Entry, Files, Id, Plan, Record, Settings, State, Step, Version};
use crate::observe::{self, Skill, Snapshot};
use crate::store::{History, Side};

pub fn undo(snapshot: &Snapshot, id: Option<&str>, force: bool) -> Result<Plan> {
    let log = format!("`{}` shows what was done", snapshot.library.command(&["log"]));
    let (operation, settings) = undoable_settings(snapshot, id)?.unzip();
    let settings = settings.flatten();
    let entries = match (undoable(snapshot, id.or(operation.as_deref()))?, id) {
        (entries, _) if settings.is_some() => entries.unwrap_or_default(),
        (Some(entries), _) if !entries.is_empty() => entries,
        (Some(_), _) => return Err(Error::new("that has already been undone").with_hint(log)),
        (None, Some(id)) => return Err(Error::new(format!("no change has the id `{id}`")).with_hint(log)),
        (None, None) => return Err(Error::new("there is nothing to undo").with_hint(log)),
    };
    let mut places = ArchivePlaces::new(snapshot);
    let mut steps = Vec::new();
    let history = observe::history(snapshot)?;
    for entry in &entries {
        if let Some((skill, history)) = snapshot.skill(&entry.note.key).zip(history.as_ref()) {
            steps.push(reversal(snapshot, history, entry, skill, &mut places)?);
        }
    }
    // Skills come back before the one that had taken over their work is changed.
    steps.sort_by_key(Step::changes_content);
    let mut plan = Plan::requested(steps, force);
    // What the operation made name an umbrella does not keep it, as that is changed back too.
    let repointed = entries.iter().filter(|entry| entry.note.action == Action::Repoint);
    plan.repointed_skills.extend(
        repointed.filter_map(|entry| snapshot.skill(&entry.note.key)).map(|skill| skill.home.clone()),
    );
    let Some(Settings { edits, kept_plugins, .. }) = settings else { return Ok(plan) };
    plan.settings_of(snapshot.number).undoes = operation;
    plan.notes.extend(kept_plugins.iter().map(|id| format!("the plugin {id} may be proposed again")));
    for reference in snapshot.live().flat_map(|skill| &skill.references) {
        if edits.iter().any(|edit| edit.file == reference.file) {
            plan.repointed.push(reference.by.clone());
        }
    }
    for edit in edits.iter().rev() {
        match host::rebased(&edit.reversed()) {
            Ok(edit) => plan.settings_of(snapshot.number).edits.push(edit),
            Err(error) if plan.steps.is_empty() => return Err(error),
            // The skills come back even so.
            Err(error) => plan.warnings.push(error),
        }
    }
    Ok(plan)
}

/// Takes back what one commit did, and keeps whatever has been done to the skill since.
fn reversal(
    snapshot: &Snapshot,
    history: &History,
    entry: &Entry,
    skill: &Skill,
    places: &mut ArchivePlaces,
) -> Result<Step> {
    let version_at =
        |commit: Option<Id>| commit.map_or(Ok(None), |commit| history.version(commit, &skill.key));
    let after = version_at(Some(entry.id))?;
    // A skill that the curator brought here was, before that, as good as removed.
    let absent = if entry.note.actor == Actor::Curator { after.clone() } else { None };
    let absent = absent
        .map(|version| Version { record: Record { state: State::Removed, ..version.record }, ..version });
    let (Some(before), Some(after)) = (version_at(entry.parent)?.or(absent), after) else {
        return Err(Error::new(format!(
            "{} only records the first sight of {}",
            entry.id.short(),
            skill.name()
        ))
        .with_hint(format!(
            "to archive it, run `{}`",
            snapshot.library.command(&["archive", skill.path()])
        )));
    };
    let reason = format!("undid {} {}", entry.note.action, entry.id.short());
    let mut record = placed_as_before(snapshot, &before.record, &after.record, skill, &reason, places);
    // An umbrella that nobody has added to holds only what the skills that now come back do.
    let is_umbrella = entry.note.action == Action::Merge && before.record.state == State::Removed;
    if is_umbrella && skill.is_live() && skill.content == after.content && skill.unversioned.is_empty() {
        record = skill.record.removed(snapshot.now, &reason);
        // A pin that it was made with was a member's.
        record.pinned &= !after.record.pinned;
    }
    if before.record.pinned != after.record.pinned || entry.note.action == Action::Unpin {
        record.pinned = !after.record.pinned;
    }
    if before.record.on_demand != after.record.on_demand {
        record.on_demand = before.record.on_demand;
    }
    if record.copy_active_at == after.record.copy_active_at {
        record.copy_active_at = before.record.copy_active_at;
    }
    let had = &before.record.decisions;
    let got = &after.record.decisions;
    record.decisions = &(&record.decisions - &(got - had)) | &(had - got);
    if !record.state.is_live() && record.absorbed_into == after.record.absorbed_into {
        record.absorbed_into.clone_from(&before.record.absorbed_into);
    }
    if before.record.name != after.record.name && record.name == after.record.name {
        record.name.clone_from(&before.record.name);
    }
    let merged = merged_files(snapshot, history, [&before, &after], skill)?;
    let content = if skill.content == after.content { before.content } else { skill.content };
    if content != skill.content || merged.is_some() {
        if record.edited_at == after.record.edited_at {
            record.edited_at = before.record.edited_at;
        }
        record.permissions = before.record.permissions.into_iter().chain(record.permissions).collect();
    }
    let step = skill.step(Action::Undo, reason, record).undoing(Some(entry.id)).with_content(content);
    match merged {
        Some(files) => step.with_files(files),
        None => Ok(step),
    }
}

fn placed_as_before(
    snapshot: &Snapshot,
    before: &Record,
    after: &Record,
    skill: &Skill,
    reason: &str,
    places: &mut ArchivePlaces,
) -> Record {
    let current = &skill.record;
    let now = snapshot.now;
    let mut archived = || {
        let mut record = places.archived(skill, reason);
        record.restored_at = before.restored_at;
        if before.state == State::Archived {
            record.retired_at = before.retired_at;
            record.retired_because = before.retired_because.clone();
            let old_place = before.location().filter(|place| !snapshot.is_taken(place));
            record.archive_path = old_place.map(str::to_owned).or(record.archive_path);
        }
        record
    };
    match (before.state, after.state) {
        (was, became) if was.is_live() && !became.is_live() && !skill.is_live() => {
            Record { state: was, undone_at: Some(now), ..current.revived() }
        }
        (State::Removed, became) if became.is_live() && skill.is_live() && current.link.is_some() => {
            current.removed(now, reason)
        }
        // A skill that was brought back from history is archived, since an undo deletes nothing.
        (was, became) if !was.is_live() && became.is_live() && skill.is_live() => archived(),
        (State::Archived, State::Removed) if current.state == State::Removed => archived(),
        (State::Active, State::Stale) if current.state == State::Stale => {
            Record { state: State::Active, undone_at: Some(now), ..current.clone() }
        }
        (State::Stale, State::Active) if current.state == State::Active => {
            Record { state: State::Stale, ..current.clone() }
        }
        _ if before.path != after.path && current.path == after.path => {
            Record { path: before.path.clone(), ..current.clone() }
        }
        _ => current.clone(),
    }
}

/// If the skill has been edited since, its files with only the one change taken out.
fn merged_files(
    snapshot: &Snapshot,
    history: &History,
    [before, after]: [&Version; 2],
    skill: &Skill,
) -> Result<Option<Files>> {
    if [before.content, skill.content].contains(&after.content) || before.content == skill.content {
        return Ok(None);
    }
    let (files, clashes) = history.merge(Some(after.content), [skill.content, before.content], Side::Ours)?;
    clashes.first().map_or(Ok(Some(files)), |file| Err(edited_since(snapshot, skill, file)))
}

fn edited_since(snapshot: &Snapshot, skill: &Skill, file: &std::path::Path) -> Error {
    let log = snapshot.library.command(&["log", skill.path()]);
    Error::new(format!(
        "cannot undo: {} of {} has since been edited in the same place",
        file.display(),
        skill.name()
    ))
    .with_hint(format!("nothing was changed; pick a version from `{log}` and pass it to `restore --version`"))
}
