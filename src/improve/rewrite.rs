//! One coherent text for a group of skills, from the user's model.

use std::path::Path;

use super::Model;
use super::job::{private_files, require_no_secret};
use super::model::{Stop, cut_off};
use crate::context::Context;
use crate::duplicate;
use crate::error::{Error, Result};
use crate::model::{Proposal, Proposed};
use crate::observe::{self, Skill, Snapshot};
use crate::ops::{self, Target, Text, parsed};
use crate::skill::{Document, FILE_NAME, markdown};

/// Nothing scores the result, so it is only ever a proposal.
pub fn propose_rewrite(
    context: &Context,
    snapshot: &Snapshot,
    skills: &[&Skill],
    into: &str,
    model: &Model,
) -> Result<Proposal> {
    let target = Target::named(snapshot, into)?;
    let members = target.members(skills.to_vec());
    let plan = ops::merge(snapshot, skills, into, Text::Generated, true)?;
    let mut parts = String::new();
    for member in &members {
        let document = observe::document(snapshot, member)?;
        require_no_secret(context, member, document.text())?;
        private_files(snapshot, member)?;
        let relocation = plan.relocations.iter().find(|relocation| relocation.skill == member.id);
        let folder = relocation.map_or(Path::new(""), |relocation| &relocation.part);
        parts += &format!("<part folder=\"{}\">\n{}\n</part>\n", folder.display(), document.body());
    }
    let evidence = vec![
        "a model wrote the new text, and nothing has scored it; the texts that it replaces stay linked"
            .to_owned(),
    ];
    if target.keeper().is_some() {
        let body = ask(model, include_str!("prompts/rewrite.txt"), &parts)?.body().trim().to_owned();
        drop(ops::merge(snapshot, skills, into, Text::Body(&body), true)?);
        let names: Vec<_> = members[1..].iter().map(|source| source.name()).collect();
        let summary = format!("merge {} into {}, rewritten as one text", names.join(", "), target.name());
        return Ok(Proposal::new(Proposed::Rewrite { body }, &members, summary, evidence));
    }
    let files = plan.steps[0].new_files();
    let bytes = files.and_then(|files| files.get(Path::new(FILE_NAME))).map_or(&[][..], |(_, bytes)| bytes);
    let generated = parsed(String::from_utf8_lossy(bytes).into_owned())?;
    let reply = ask(model, include_str!("prompts/umbrella.txt"), &format!("{}\n{parts}", generated.text()))?;
    // The model has no say over any other field, such as the tools that the skill may use.
    let mut draft = parsed(generated.with_body(&format!("\n{}\n", reply.body().trim())))?;
    if !reply.description().is_empty() {
        draft = parsed(draft.with_field("description", &reply.description().into()))?;
    }
    drop(ops::merge(snapshot, skills, into, Text::Whole(draft.text()), true)?);
    Ok(duplicate::umbrella_proposal(into, &members, Some(draft.text().to_owned()), evidence))
}

fn ask(model: &Model, instructions: &str, prompt: &str) -> Result<Document> {
    let reply = model.ask(instructions, prompt).map_err(|stop| match stop {
        Stop::Budget => Error::new("these skills do not fit in the budget")
            .with_hint("raise `max_tokens` under [improve]"),
        Stop::Unanswered(error) | Stop::Broken(error) => error,
    })?;
    // A command cannot say why it stopped.
    if markdown::open_fence(&reply).is_some() && fence_lines(&reply) % 2 == 1 {
        return Err(cut_off("inside a code block"));
    }
    let fenced = reply.strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
    let document = parsed(fenced.unwrap_or(&reply).to_owned())?;
    if document.body().trim().is_empty() {
        return Err(
            Error::new("the model's reply was empty").with_hint("try again, or merge without `--rewrite`")
        );
    }
    Ok(document)
}

/// Markdown takes a fenced reply with code in it for one that is left open, but its fences come in pairs.
fn fence_lines(text: &str) -> usize {
    text.lines()
        .map(str::trim_start)
        .filter(|line| line.starts_with("```") || line.starts_with("~~~"))
        .count()
}
