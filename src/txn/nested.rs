//! A skill that lies inside another goes wherever that one goes.

use std::collections::HashMap;

use crate::library::{self, outer_folders};
use crate::model::{Record, Step};
use crate::observe::{Skill, Snapshot};

/// Gives each skill inside a moving one a step of its own, in place of any that it had.
pub fn add_nested_steps(snapshot: &Snapshot, mut steps: Vec<Step>) -> Vec<Step> {
    let moving = steps.iter().filter(|step| step.moves());
    let moving: HashMap<_, _> = moving
        .map(|step| ((step.before().record.shown_path(), step.locations().0.is_some()), step))
        .collect();
    let step_of = |skill: &Skill| {
        let on_disk = skill.record.location().is_some();
        let outer = outer_folders(skill.path()).find_map(|outer| moving.get(&(outer, on_disk)))?;
        let own = steps.iter().find(|step| *step.key() == skill.key);
        Some(nested_step(skill, outer).undoing(own.and_then(|own| own.note().undoes)))
    };
    let nested: Vec<_> = snapshot.skills.iter().filter_map(step_of).collect();
    steps.retain(|step| nested.iter().all(|inner| inner.key() != step.key()));
    steps.extend(nested);
    steps
}

fn nested_step(skill: &Skill, outer: &Step) -> Step {
    let (from, to) = (&outer.before().record, &outer.after().record);
    let inner = library::below(skill.path(), from.shown_path()).unwrap_or_default();
    let record = Record {
        path: format!("{}/{inner}", to.path),
        archive_path: to.archive_path.as_ref().map(|outer| format!("{outer}/{inner}")),
        state: to.state,
        retired_at: to.retired_at,
        retired_because: to.retired_because.clone(),
        restored_at: to.restored_at.max(skill.record.restored_at),
        ..skill.record.clone()
    };
    skill.step(outer.note().action, format!("went with {}, which it is part of", from.name), record).nested()
}
