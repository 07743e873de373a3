//! Taking skills off the host's listing, and putting them back.

use std::collections::HashMap;

use super::edit::edit_file;
use crate::error::{Error, Result};
use crate::model::{Action, Authority, Files, Id, Key, Plan, Record};
use crate::observe::{self, Skill, Snapshot};

/// `wanted` pairs each skill with whether it is to load on demand.
pub fn set_tiers<'s>(snapshot: &Snapshot, wanted: impl Iterator<Item = (&'s Skill, bool)>) -> Result<Plan> {
    let switch = snapshot.listing().switch.ok_or_else(|| {
        Error::new(format!(
            "{} has no setting that keeps a skill loadable but off its list",
            snapshot.library.host
        ))
        .with_hint("archive the idle skills instead; `route` offers one back when it fits a task")
    })?;
    let originals = if switch.file().is_some() { originals(snapshot)? } else { HashMap::new() };
    let step = |(skill, on_demand): (&Skill, bool)| {
        let reason = if on_demand { "loads on demand" } else { "is listed again" };
        // Its clock stays as it is, since this is no sign of use.
        let step = skill.step(Action::Tier, reason, Record { on_demand, ..skill.record.clone() });
        match (originals.get(&skill.key), switch.file()) {
            (Some(original), _) => Ok(step.with_content(*original)),
            (None, Some(file)) => {
                let mut files = observe::files(snapshot, skill)?;
                let path = snapshot.library.root.join(skill.path()).join(file);
                let refusal =
                    || Error::in_file(&path, "cannot be edited safely").with_hint("fix it, or pin the skill");
                edit_file(&mut files, skill.path(), file, |text| {
                    switch.apply(&text, on_demand).ok_or_else(refusal)
                })?;
                step.with_files(files)
            }
            (None, None) => Ok(step),
        }
    };
    let moving =
        wanted.filter(|(skill, on_demand)| skill.record.on_demand != *on_demand && !skill.is_external());
    Ok(Plan::independent(moving.map(step).collect::<Result<_>>()?, Authority::Owner { force: false }))
}

/// A skill's content without the setting that put it on demand.
pub fn content_before_tier(snapshot: &Snapshot, skill: &Skill) -> Id {
    if skill.record.on_demand
        && let Ok(originals) = originals(snapshot)
        && let Some(original) = originals.get(&skill.key)
    {
        return *original;
    }
    skill.content
}

pub fn files_before_tier(snapshot: &Snapshot, skill: &Skill) -> Result<Files> {
    let content = content_before_tier(snapshot, skill);
    match observe::history(snapshot)? {
        Some(history) if content != skill.content => history.files(content),
        _ => observe::files(snapshot, skill),
    }
}

/// The files that each on-demand skill had before it was taken off the list, unless it has been edited since.
/// Only removing the setting would lose one that its author had set the other way.
fn originals(snapshot: &Snapshot) -> Result<HashMap<Key, Id>> {
    let mut originals = HashMap::new();
    let Some(history) = observe::history(snapshot)? else { return Ok(originals) };
    for entry in history.entries() {
        let entry = entry?;
        let key = entry.note.key;
        let skill =
            snapshot.skill(&key).filter(|skill| skill.record.on_demand && entry.note.action == Action::Tier);
        let Some((skill, parent)) = skill.zip(entry.parent) else { continue };
        if let Some((before, after)) = history.version(parent, &key)?.zip(history.version(entry.id, &key)?)
            && after.content == skill.content
        {
            originals.entry(key).or_insert(before.content);
        }
    }
    Ok(originals)
}
