//! Telling what a command has changed.

use serde::Serialize;
use serde_json::Value;

use super::output::Text;
use crate::answers::{self, StepAnswer, as_json};
use crate::model::{Action, Applied, Settings, Step};
use crate::observe::Library;
use crate::words::{count, some_of};

/// More changes of one kind than this are summed up in one line.
const MOST_ALIKE: usize = 4;

pub const DRY_RUN: &str = "This was a dry run; nothing was changed.";

#[derive(Serialize)]
struct Changes<'a> {
    changes: Vec<StepAnswer<'a>>,
    settings: Vec<String>,
    notes: &'a [String],
    dry_run: bool,
    operation: &'a str,
}

pub fn to_json(libraries: &[Library], applied: &Applied, operation: &str, dry_run: bool) -> Value {
    as_json(Changes {
        changes: applied.done.iter().map(|step| answers::step(&libraries[step.library()], step)).collect(),
        settings: applied.settings.values().flat_map(Settings::summaries).collect(),
        notes: &applied.notes,
        dry_run,
        operation,
    })
}

/// A dry run lists every change, since it is there to be checked.
pub fn describe(text: &mut Text, libraries: &[Library], applied: &Applied, dry_run: bool) {
    applied.notes.iter().for_each(|note| text.line(note));
    let mut groups: Vec<((usize, &str), Vec<&Step>)> = Vec::new();
    for step in &applied.done {
        let kind = (step.library(), outcome(step));
        match groups.iter_mut().find(|(other, _)| *other == kind) {
            Some((_, steps)) => steps.push(step),
            None => groups.push((kind, vec![step])),
        }
    }
    let has_several = applied.libraries().len() > 1;
    for ((library, outcome), steps) in groups {
        let library = &libraries[library];
        if dry_run || steps.len() <= MOST_ALIKE {
            let label = if has_several { format!("{}: ", library.name) } else { String::new() };
            steps.iter().for_each(|step| text.line(label.clone() + &describe_step(library, step)));
            continue;
        }
        let names: Vec<_> = steps.iter().map(|step| &step.after().record.name).collect();
        let skills = count(steps.len(), "skill");
        text.paragraph(format!("{}: {skills} {outcome}: {}", library.name, some_of(&names, MOST_ALIKE)));
    }
    applied.settings.values().flat_map(Settings::summaries).for_each(|change| text.line(change));
}

fn outcome(step: &Step) -> &'static str {
    let before = &step.before().record;
    let after = &step.after().record;
    match after.location() {
        None => "kept in history only",
        Some(_) if step.retires() => "archived",
        Some(_) if after.state.is_live() && !before.state.is_live() => "made live",
        Some(_) if after.on_demand != before.on_demand => {
            if after.on_demand {
                "put on demand"
            } else {
                "listed again"
            }
        }
        Some(_) if after.pinned != before.pinned => {
            if after.pinned {
                "pinned"
            } else {
                "unpinned"
            }
        }
        Some(_) => "updated",
    }
}

fn describe_step(library: &Library, step: &Step) -> String {
    let before = &step.before().record;
    let after = &step.after().record;
    let place = match after.location() {
        _ if step.note().action == Action::Share => format!("{} now has a link to it", library.name),
        None if after.link.is_some() && before.state.is_live() => {
            format!("{} no longer has a link to it", library.name)
        }
        None => "kept in history only".to_owned(),
        Some(path) if before.location() == Some(path) => format!("{} at {path}", after.state),
        Some(path) => format!("now at {path}"),
    };
    format!("{}: {}; {place}", after.name, step.note().reason)
}
