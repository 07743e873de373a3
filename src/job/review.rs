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
    let after = match &proposal.change {
        Proposed::Merge | Proposed::Rewrite { .. } => {
            return Ok(merge(workspace, proposal, first, &others)?.diff());
        }
        Proposed::Disambiguate { .. } | Proposed::Restore { .. } => return Ok(String::new()),
        Proposed::Describe { .. } | Proposed::Improve { .. } => edited(workspace, proposal, first)?,
        Proposed::Conflict { merged, .. } => {
            workspace.history().map(|it| stored_files(it, *merged)).transpose()?.unwrap_or_default()
        }
    };
    Ok(diff_files(&workspace.files(first)?, &after).1)
}

pub fn accept(writer: &mut Writer, proposals: &[&Proposal], force: bool) -> Result<Applied> {
    writer.settle(proposals, |writer, proposal| {
        let ((first, others), now) = (writer.subjects(proposal)?, writer.context.now);
        let step = match &proposal.change {
            Proposed::Merge | Proposed::Rewrite { .. } => {
                Merge::check(writer, first, &others, force)?;
                let merge = merge(writer, proposal, first, &others)?;
                return Ok((merge.steps(writer, first, &others)?, merge.notes));
            }
            Proposed::Describe { .. } | Proposed::Improve { .. } => {
                first.require_editable(force)?;
                let (action, reason) = match proposal.change {
                    Proposed::Describe { .. } => (Action::Describe, "got a new description"),
                    _ => (Action::Improve, "got a text that scored higher"),
                };
                writer.rewrite_step(first, action, reason.to_owned(), &edited(writer, proposal, first)?)?
            }
            Proposed::Conflict { theirs, merged } => {
                let reason = "took the other machine's lines in a conflict".to_owned();
                let mut step =
                    writer.decision_step(first, Action::Edit, reason, Decision::Settle { theirs: *theirs });
                (step.after.content, step.after.record.edited_at) = (*merged, Some(now));
                step
            }
            Proposed::Restore { .. } => writer.step(
                first,
                Action::Restore,
                "restored, as an agent asked for it",
                first.record.restored(now),
            ),
            Proposed::Disambiguate { when } => {
                let rule =
                    Decision::Yield { to: others.iter().map(|it| it.name()).collect(), when: when.clone() };
                writer.decision_step(
                    first,
                    Action::Disambiguate,
                    format!("routing will {}", proposal.summary),
                    rule,
                )
            }
        };
        writer.require_room(&step).map(|()| (vec![step], Vec::new()))
    })
}

fn merge(workspace: &Workspace, proposal: &Proposal, keeper: &Skill, sources: &[&Skill]) -> Result<Merge> {
    let merge = Merge::plan(workspace, keeper, sources)?;
    if let Proposed::Rewrite { body } = &proposal.change { merge.with_body(keeper, body) } else { Ok(merge) }
}

fn edited(workspace: &Workspace, proposal: &Proposal, skill: &Skill) -> Result<Files> {
    let (mut files, file) = (workspace.files(skill)?, FILE_NAME.as_ref());
    edit_file(&mut files, skill, file, |old| match &proposal.change {
        Proposed::Describe { description } => {
            Ok(Document::parse(old, file)?.with_field("description", &description.as_str().into()))
        }
        Proposed::Improve { text } => Ok(text.clone()),
        _ => Ok(old),
    })?;
    Ok(files)
}
