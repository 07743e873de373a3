//! The skills that appeared without passing a connected gate. An agent that changes how it creates skills
//! switches the gate off, and nothing else would show it.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use chrono::TimeDelta;

use crate::context::Context;
use crate::error::{At, Result};
use crate::model::{Action, Entry};
use crate::observe::{self, Skill, Snapshot};
use crate::skill::plain_name;
use crate::store::{Journal, empty_if_damaged};
use crate::time::Time;

/// For how long such a skill is reported.
pub const REPORTED_FOR: TimeDelta = TimeDelta::days(7);

/// `gate_files` are the host's settings and the programs that they call. The gate has stood as it is since the
/// last of them changed.
pub fn unchecked_skills<'s>(
    context: &Context,
    snapshot: &'s Snapshot,
    gate_files: &[PathBuf],
) -> Result<Vec<&'s Skill>> {
    let mut connected = SystemTime::UNIX_EPOCH;
    for file in gate_files.iter().filter(|file| file.is_absolute() && file.exists()) {
        connected = connected.max(changed_at(file)?);
    }
    let journal = empty_if_damaged(Journal::open(&Journal::file(&context.data_dir())))?;
    let passed = journal.map_or(Ok(Vec::new()), |journal| journal.passed_names())?;
    let passed: HashSet<_> = passed.iter().map(|name| plain_name(name)).collect();
    let is_recent = |time: Time| context.now - time <= REPORTED_FOR;
    let is_unchecked = |skill: &&Skill| {
        let is_new = |created: SystemTime| created >= connected && is_recent(created.into());
        // A skill that has long been known gets a new folder when it is cloned again.
        is_written_here(skill)
            && is_recent(skill.record.since)
            && skill.dir.as_deref().and_then(created_at).is_some_and(is_new)
            && !skill.aliases().iter().any(|name| passed.contains(&plain_name(name)))
    };
    let mut unchecked: Vec<_> = snapshot.skills.iter().filter(is_unchecked).collect();
    if !unchecked.is_empty()
        && let Some(history) = observe::history(snapshot)?
    {
        let keys: Vec<_> = unchecked.iter().map(|skill| &skill.key).collect();
        let entries = empty_if_damaged(history.entries_of(&keys))?;
        unchecked.retain(|skill| !came_by_sync(skill, &entries));
    }
    Ok(unchecked)
}

/// Whether it was written on another machine, which has a gate of its own. `entries` are newest first.
fn came_by_sync(skill: &Skill, entries: &[Entry]) -> bool {
    entries
        .iter()
        .rfind(|entry| entry.note.key == skill.key)
        .is_some_and(|first| first.note.action == Action::Sync)
}

/// Installing, linking or restoring a skill is not the gate's business.
fn is_written_here(skill: &Skill) -> bool {
    let is_installed = skill.owner.is_some() || skill.plugin.is_some() || skill.is_external();
    let is_part_of_another = skill.place.inside.is_some() || skill.place.behind_link.is_some();
    let is_brought_back = skill.record.link.is_some() || skill.record.restored_at.is_some();
    skill.is_live() && !is_installed && !is_part_of_another && !is_brought_back
}

/// Unlike its modification time, this moves when a program is unpacked from an archive.
fn changed_at(file: &Path) -> Result<SystemTime> {
    let metadata = file.metadata().at(file)?;
    let since_epoch = Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32);
    Ok(SystemTime::UNIX_EPOCH + since_epoch)
}

fn created_at(folder: &Path) -> Option<SystemTime> {
    let metadata = folder.metadata().ok()?;
    metadata.created().or_else(|_| metadata.modified()).ok()
}
