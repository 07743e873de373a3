//! Committing what people and agents have changed since the library was last observed.

use std::collections::HashMap;

use crate::error::Result;
use crate::library::Package;
use crate::model::{Actor, Note};
use crate::observe::{Observation, OutsideChange};
use crate::store::History;

/// Also begins the history, or migrates it.
pub fn commit_outside_changes(observation: &mut Observation, history: &History) -> Result<Vec<Note>> {
    let (context, changes) = (observation.snapshot.context, std::mem::take(&mut observation.changes));
    // Apart from the command's own, so that `undo` can tell the two apart by name too.
    let (operation, total) = (format!("{}-seen", context.operation), changes.len());
    let mut skills: HashMap<_, _> =
        observation.snapshot.skills.iter_mut().map(|skill| (skill.key.clone(), skill)).collect();
    let mut notes = Vec::new();
    history.append(|batch| {
        history.migrate(batch, context.now)?;
        for (position, OutsideChange { key, change: (action, reason), has_new_content }) in
            changes.into_iter().enumerate()
        {
            (context.progress)("Saving history", position + 1, total);
            let Some(skill) = skills.get_mut(&key) else { continue };
            if let Some(dir) = skill.dir.as_ref().filter(|_| has_new_content) {
                // The files may have changed again since they were hashed.
                let manifest = Package::list(dir)?.manifest(|mode, bytes| batch.store_file(mode, bytes))?;
                skill.content = batch.store_manifest(&manifest)?;
            }
            let (name, operation) = (skill.name().to_owned(), operation.clone());
            let note = Note {
                action,
                name,
                key,
                reason,
                actor: Actor::Outside,
                operation,
                undoes: None,
                machine: None,
            };
            batch.commit(&note, &skill.version(), context.now)?;
            notes.push(note);
        }
        Ok(notes)
    })
}
