//! What accepting a proposal about one library does.

use super::archive::ArchivePlaces;
use super::edit::{edit_file, edit_step};
use super::merge::{Target, Text, merge_with};
use crate::error::Result;
use crate::model::{Action, Decision, Files, Plan, Proposal, Proposed, Record};
use crate::observe::{self, Machine, Snapshot, diff_files};
use crate::skill::{Document, FILE_NAME};

/// How the copies that it compares differ, or what accepting would change in its first skill, as a unified diff.
pub fn proposal_diff(machine: &Machine, proposal: &Proposal) -> Result<String> {
    let files = |skill| observe::files(machine.snapshot_of(skill), skill);
    if let Proposed::Moves { .. } = proposal.change {
        let mut diff = String::new();
        for [older, newer] in proposal.compared.iter().map(|pair| pair.map(|id| &machine[id])) {
            diff += &format!("From {} to {}:\n", machine.label(older), machine.label(newer));
            diff += &diff_files(&files(older)?, &files(newer)?).1;
        }
        return Ok(diff);
    }
    let snapshot = &machine.snapshots[proposal.library];
    plan_diff(machine, &accept_one(snapshot, proposal, &mut ArchivePlaces::new(snapshot), true)?)
}

/// What a plan changes in skills' files, as a unified diff.
pub fn plan_diff(machine: &Machine, plan: &Plan) -> Result<String> {
    let mut diff = String::new();
    for (position, step) in plan.steps.iter().filter(|step| step.changes_content()).enumerate() {
        let snapshot = &machine.snapshots[step.library()];
        let stored = || {
            observe::history(snapshot)?
                .map_or(Ok(Files::new()), |history| history.files(step.after().content))
        };
        let old =
            snapshot.skill(step.key()).map_or(Ok(Files::new()), |skill| observe::files(snapshot, skill))?;
        if position > 0 {
            diff += &format!("In {}:\n", step.after().record.path);
        }
        diff += &diff_files(&old, &step.new_files().cloned().map_or_else(stored, Ok)?).1;
    }
    Ok(diff)
}

pub fn accept_one(
    snapshot: &Snapshot,
    proposal: &Proposal,
    places: &mut ArchivePlaces,
    force: bool,
) -> Result<Plan> {
    let (first, others) = observe::subjects(snapshot, proposal)?;
    let now = snapshot.now;
    let edit = |action, reason, change: &dyn Fn(String) -> Result<String>| {
        let mut files = observe::files(snapshot, first)?;
        edit_file(&mut files, first.path(), FILE_NAME.as_ref(), change)?;
        edit_step(first, action, reason, files, now)
    };
    let step = match &proposal.change {
        Proposed::Merge => {
            return merge_with(snapshot, &others, Target::Keeper(first), Text::Generated, places, force);
        }
        Proposed::Rewrite { body } => {
            return merge_with(snapshot, &others, Target::Keeper(first), Text::Body(body), places, force);
        }
        Proposed::Family { name, draft } => {
            let members = [vec![first], others].concat();
            let text = draft.as_deref().map_or(Text::Generated, Text::Whole);
            return merge_with(snapshot, &members, Target::named(snapshot, name)?, text, places, force);
        }
        Proposed::Describe { description } => edit(Action::Describe, "got a new description", &|old| {
            Ok(Document::parse(old, FILE_NAME.as_ref())?
                .with_field("description", &description.as_str().into()))
        })?,
        Proposed::Improve { text } => {
            edit(Action::Improve, "got a text that scored higher", &|_| Ok(text.clone()))?
        }
        Proposed::Conflict { theirs, merged } => {
            let record =
                Record { edited_at: Some(now), ..first.record_with(Decision::Settle { theirs: *theirs }) };
            first
                .step(Action::Edit, "took the other machine's lines in a conflict", record)
                .with_content(*merged)
        }
        Proposed::Restore { .. } => {
            first.step(Action::Restore, "restored, as an agent asked for it", first.record.restored(now))
        }
        Proposed::Disambiguate { when } => {
            let rule =
                Decision::Yield { to: others.iter().map(|other| other.name()).collect(), when: when.clone() };
            first.step(
                Action::Disambiguate,
                format!("routing will {}", proposal.summary),
                first.record_with(rule),
            )
        }
        Proposed::UnusedPlugin { plugin } => {
            let plugins = snapshot.plugins.iter().filter(|other| other.id == *plugin);
            let mut plan = Plan::requested(Vec::new(), false);
            plan.settings_of(snapshot.number).edits =
                plugins.map(|plugin| plugin.turn_off()).collect::<Result<_>>()?;
            return Ok(plan);
        }
        Proposed::Moves { .. } => return Ok(Plan::requested(Vec::new(), false)),
    };
    Ok(Plan::requested(vec![step], false))
}
