//! The proposals that await the owner, of every kind, and what accepting one does.

use crate::duplicate::Merge;
use crate::error::Result;
use crate::history::{Action, Decision};
use crate::skill::{Document, FILE_NAME};
use crate::workspace::{
    Applied, Docket, Files, Proposal, Proposed, Skill, Workspace, Writer, diff_files, edit_file, stored_files,
};
use crate::{lifecycle, route};

/// Those that are stored, and those that follow from the logs.
pub fn pending(workspace: &Workspace, docket: Docket) -> Result<Vec<Proposal>> {
    let mut proposals = docket.proposals;
    proposals.extend(lifecycle::restore_proposals(workspace));
    proposals.extend(route::rule_proposals(workspace)?);
    proposals.retain(|proposal| workspace.is_open(proposal));
    Ok(proposals)
}

/// What accepting would change, as a unified diff.
pub fn diff(workspace: &Workspace, proposal: &Proposal) -> Result<String> {
    let (first, others) = workspace.subjects(proposal)?;
    match &proposal.change {
        Proposed::Merge => Ok(Merge::plan(workspace, first, &others)?.diff()),
        Proposed::Describe { description } => {
            Ok(diff_files(&workspace.files(first)?, &described(workspace, first, description)?).1)
        }
        Proposed::Conflict { merged, .. } => {
            let merged = workspace.history().map(|history| stored_files(history, *merged)).transpose()?;
            Ok(diff_files(&workspace.files(first)?, &merged.unwrap_or_default()).1)
        }
        Proposed::Disambiguate { .. } | Proposed::Restore { .. } => Ok(String::new()),
    }
}

pub fn accept(writer: &mut Writer, proposals: &[&Proposal], force: bool) -> Result<Applied> {
    writer.settle(proposals, |writer, proposal| {
        let (first, others) = writer.subjects(proposal)?;
        match &proposal.change {
            Proposed::Merge => {
                Merge::check(writer, first, &others, force)?;
                let merge = Merge::plan(writer, first, &others)?;
                Ok((merge.steps(writer, first, &others)?, merge.notes))
            }
            Proposed::Describe { description } => {
                first.require_editable(force)?;
                let (files, reason) =
                    (described(writer, first, description)?, "got a new description".to_owned());
                Ok((vec![writer.rewrite_step(first, Action::Describe, reason, &files)?], Vec::new()))
            }
            Proposed::Conflict { theirs, merged } => {
                let reason = "took the other machine's lines in a conflict".to_owned();
                let mut step =
                    writer.decision_step(first, Action::Edit, reason, Decision::Settle { theirs: *theirs });
                (step.after.content, step.after.record.edited_at) = (*merged, Some(writer.context.now));
                writer.require_room(&step).map(|()| (vec![step], Vec::new()))
            }
            Proposed::Restore { .. } => {
                let record = first.record.restored(writer.context.now);
                let step = writer.step(first, Action::Restore, "restored, as an agent asked for it", record);
                writer.require_room(&step).map(|()| (vec![step], Vec::new()))
            }
            Proposed::Disambiguate { when } => {
                let rule =
                    Decision::Yield { to: others.iter().map(|it| it.name()).collect(), when: when.clone() };
                let reason = format!("routing will {}", proposal.summary);
                Ok((vec![writer.decision_step(first, Action::Disambiguate, reason, rule)], Vec::new()))
            }
        }
    })
}

fn described(workspace: &Workspace, skill: &Skill, description: &str) -> Result<Files> {
    let (mut files, file) = (workspace.files(skill)?, FILE_NAME.as_ref());
    edit_file(&mut files, skill, file, |text| {
        Ok(Document::parse(text, file)?.with_field("description", &description.into()))
    })?;
    Ok(files)
}
