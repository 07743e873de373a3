//! Bringing back an archived or removed skill, or an earlier version of any skill.

use crate::error::{Error, Result};
use crate::model::{Action, Plan, Record};
use crate::observe::{self, Prefer, Skill, Snapshot};
use crate::time;

pub fn restore(snapshot: &Snapshot, name: &str) -> Result<Plan> {
    let skill = snapshot.resolve(name, Prefer::Retired)?;
    if skill.is_live() {
        let log = snapshot.library.command(&["log", snapshot.handle(skill, Prefer::Live)]);
        return Err(Error::new(format!("{name} is live at {}", skill.path()))
            .with_hint(format!("for an earlier version, pass `--version` an id from `{log}`")));
    }
    let record = skill.record.restored(snapshot.now);
    let keeper = snapshot.keeper_of(skill).filter(|keeper| keeper.is_live());
    let note = keeper.map(|keeper| {
        format!("{} took over the work of {}, and stays as it is", keeper.name(), skill.name())
    });
    Ok(Plan::requested(vec![skill.step(Action::Restore, "restored on request", record)], false)
        .with_notes(Vec::from_iter(note)))
}

pub fn restore_version(snapshot: &Snapshot, name: &str, id: &str) -> Result<Plan> {
    let (skill, entry, old) = observe::version_named(snapshot, name, id)?;
    let reason = format!("restored version {} of {}", entry.id.short(), time::day(entry.time));
    // A file that is private in either version stays so.
    let permissions = old.record.permissions.into_iter().chain(skill.record.permissions.clone()).collect();
    let record = Record { name: old.record.name, permissions, ..skill.record.restored(snapshot.now) };
    let step = skill.step(Action::Restore, reason, record).with_content(old.content);
    Ok(Plan { is_foreign: entry.note.machine.is_some(), ..Plan::requested(vec![step], false) })
}

/// The refusal of an operation that needs a live skill.
pub fn not_live(snapshot: &Snapshot, skill: &Skill) -> Error {
    Error::new(format!("{} is {}", skill.name(), skill.state()))
        .with_hint(format!("run `{}` first", snapshot.restore_command(skill)))
}
