//! Reading a skill's versions, from the disk or from history, and comparing them.

use std::path::PathBuf;

use serde::Serialize;

use super::resolve::Prefer;
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::diff;
use crate::error::{Error, Result};
use crate::library::Package;
use crate::model::{Action, Entry, Files, Id, Key, Version};
use crate::skill::{Document, FILE_NAME};
use crate::store::{History, SyncState, stored_document};

/// How a skill's files today differ from an earlier version.
#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    /// The commit of the earlier version, if there is one.
    pub from: Option<String>,
    pub files: Vec<String>,
    pub diff: String,
}

/// `None` until a command has written to this library, and while its history is damaged.
pub fn history(snapshot: &Snapshot) -> Result<Option<History>> {
    if snapshot.head.is_some() { History::open(&snapshot.store.history()) } else { Ok(None) }
}

/// The changes to every skill of this name, on any machine, each with the skill's key here. Newest first.
pub fn entries_named(snapshot: &Snapshot, name: &str) -> Result<Vec<(Key, Entry)>> {
    let keys: Vec<_> = snapshot.named(name).iter().map(|skill| &skill.key).collect();
    if keys.is_empty() {
        return Err(snapshot.unknown(name));
    }
    let own = crate::store::empty_if_damaged(
        history(snapshot)?.map_or(Ok(Vec::new()), |history| history.entries_of(&keys)),
    )?;
    let mut entries: Vec<_> = own.into_iter().map(|entry| (entry.note.key.clone(), entry)).collect();
    // Clocks differ, so each list keeps its order, and a change comes before the sync that brought it.
    let mut at = entries.iter().position(|(_, own)| own.note.action == Action::Sync).map_or(0, |at| at + 1);
    for foreign in foreign_entries(snapshot, &keys)? {
        at += entries[at..].iter().take_while(|(_, own)| own.time > foreign.1.time).count();
        entries.insert(at, foreign);
        at += 1;
    }
    Ok(entries)
}

/// The version that the commit `id` left a skill of this name in.
pub fn version_named<'s>(
    snapshot: &'s Snapshot,
    name: &str,
    id: &str,
) -> Result<(&'s Skill, Entry, Version)> {
    let missing = || {
        Error::new(format!("`{id}` is not a version of {name}"))
            .with_hint(format!("`{}` lists its versions", snapshot.library.command(&["log", name])))
    };
    let mut entries = entries_named(snapshot, name)?.into_iter().filter(|(_, entry)| entry.has_id(id));
    let (key, entry) = entries.next().ok_or_else(missing)?;
    if entries.next().is_some() {
        return Err(Error::new(format!("several versions of {name} begin with `{id}`"))
            .with_hint("give more of the id"));
    }
    let (history, skill) = self::history(snapshot)?.zip(snapshot.skill(&key)).ok_or_else(missing)?;
    let version = history.version(entry.id, &entry.note.key)?.ok_or_else(missing)?;

    Ok((skill, entry, version))
}

/// Compares today's files with the version `id`. Without one, or if that is today's, it shows
/// the last change instead.
pub fn compare(snapshot: &Snapshot, name: &str, id: Option<&str>) -> Result<Comparison> {
    let asked = id.map(|id| version_named(snapshot, name, id)).transpose()?;
    let skill =
        asked.as_ref().map_or_else(|| snapshot.resolve(name, Prefer::Live), |(skill, ..)| Ok(skill))?;
    let Some(history) = history(snapshot)? else { return Ok(Comparison::default()) };
    let earlier = match asked.filter(|(_, _, version)| version.content != skill.content) {
        Some((_, entry, version)) => Some((entry.id, version.content)),
        None => last_other_version(&history, skill)?,
    };
    let Some((commit, content)) = earlier else { return Ok(Comparison::default()) };
    let (paths, diff) = diff_files(&history.files(content)?, &files(snapshot, skill)?);
    Ok(Comparison { from: Some(commit.short()), files: paths, diff })
}

/// A skill's SKILL.md, in whatever state the skill is.
pub fn document(snapshot: &Snapshot, skill: &Skill) -> Result<Document> {
    match &skill.dir {
        Some(dir) => Document::read(&dir.join(FILE_NAME)),
        None => stored_document(history(snapshot)?.as_ref(), skill.content, skill.path()),
    }
}

pub fn files(snapshot: &Snapshot, skill: &Skill) -> Result<Files> {
    match &skill.dir {
        Some(dir) => Package::list(dir)?.contents(),
        None => history(snapshot)?.map_or(Ok(Files::new()), |history| history.files(skill.content)),
    }
}

fn last_other_version(history: &History, skill: &Skill) -> Result<Option<(Id, Id)>> {
    for entry in history.entries_of(&[&skill.key])? {
        if let Some(version) =
            history.version(entry.id, &skill.key)?.filter(|old| old.content != skill.content)
        {
            return Ok(Some((entry.id, version.content)));
        }
    }
    Ok(None)
}

/// The paths that differ, and a unified diff of them.
pub fn diff_files(old: &Files, new: &Files) -> (Vec<String>, String) {
    let paths: std::collections::BTreeSet<&PathBuf> = old.keys().chain(new.keys()).collect();
    let (mut changed, mut text) = (Vec::new(), String::new());
    for path in paths.into_iter().filter(|path| old.get(*path) != new.get(*path)) {
        let name = path.to_string_lossy().into_owned();
        if let Some(((before, _), (after, _))) = old.get(path).zip(new.get(path)).filter(|(a, b)| a.0 != b.0)
        {
            text += &format!("mode of {name}: {:o} -> {:o}\n", *before as u32, *after as u32);
        }
        let [before, after] = [old, new].map(|files| files.get(path).map_or(&[][..], |(_, bytes)| bytes));
        text += &diff::unified((&format!("a/{name}"), before), (&format!("b/{name}"), after));
        changed.push(name);
    }
    (changed, text)
}

/// The changes that other machines made to some skills, each with the skill's local key.
fn foreign_entries(snapshot: &Snapshot, keys: &[&Key]) -> Result<Vec<(Key, Entry)>> {
    let Some((sync_state, history)) =
        crate::store::empty_if_damaged(snapshot.store.load::<SyncState>())?.zip(history(snapshot)?)
    else {
        return Ok(Vec::new());
    };
    let mut found = Vec::new();
    for entry in history.shared_entries(None) {
        let entry = entry?;
        let is_it =
            |key: &&&Key| sync_state.links.get(**key).is_some_and(|link| link.remote_key == entry.note.key);
        let key =
            keys.iter().find(is_it).filter(|_| entry.note.machine.as_ref() != Some(&sync_state.machine));
        found.extend(key.map(|key| ((*key).clone(), entry.clone())));
    }
    Ok(found)
}
