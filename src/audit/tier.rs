//! The cure for size: a few skills stay in the host's listing, and the rest load on demand.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;

use super::Tokens;
use crate::error::{Error, Result};
use crate::history::{Action, Id, Key, Record};
use crate::words::count;
use crate::workspace::{Applied, Protection, Skill, Step, Workspace, Writer, edit_file};

/// So many stay even if fewer have been used.
const FEWEST_RESIDENT: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    Resident,
    OnDemand,
}

#[derive(Serialize)]
pub struct Placing<'w> {
    #[serde(skip)]
    pub skill: &'w Skill,
    pub name: &'w str,
    pub path: &'w str,
    pub tier: Tier,
    pub reason: String,
    /// What it adds to every prompt today, and what it would on its tier.
    pub tokens: usize,
    pub tokens_after: usize,
}

/// Every skill that is listed or that the curator took off the list, the residents first.
pub fn recommend<'w>(workspace: &'w Workspace, most_resident: usize) -> Vec<Placing<'w>> {
    let (listing, tokens) = (workspace.host().listing(), Tokens::open(workspace));
    let (now, recently) = (workspace.context.now, workspace.context.policy.lifecycle.stale_after());
    let mut skills: Vec<_> = workspace.skills.iter().zip(tokens.listed(workspace)).collect();
    skills.retain(|(skill, tokens)| skill.is_live() && (*tokens > 0 || skill.record.on_demand));
    let claim = |skill: &'w Skill| {
        skill.protections.iter().find(|it| matches!(it, Protection::Pinned(_) | Protection::Referenced(_)))
    };
    skills.sort_by_key(|(skill, _)| {
        let (activity, is_recent) = (&skill.activity, |time: &&_| now - **time < recently);
        Reverse((
            claim(skill).is_some(),
            activity.use_times.iter().filter(is_recent).count(),
            activity.uses,
            activity.last_wanted(),
        ))
    });
    let place = |(rank, (skill, today)): (usize, (&'w Skill, usize))| {
        let is_fixed =
            listing.switch.and_then(|it| it.file()).is_some() && skill.require_editable(false).is_err();
        let uses = count(skill.activity.uses, "use");
        let (tier, reason) = match claim(skill) {
            Some(claim) => (Tier::Resident, claim.to_string()),
            None if rank < most_resident && (skill.activity.uses > 0 || rank < FEWEST_RESIDENT) => {
                (Tier::Resident, uses)
            }
            None if is_fixed => (Tier::Resident, "its files are not yours to change".to_owned()),
            None => (Tier::OnDemand, uses),
        };
        let dir = skill.dir.clone().unwrap_or_default();
        let tokens_after = match tier {
            Tier::Resident => tokens.count(&listing.entry(skill.name(), &skill.summary.description, &dir)),
            Tier::OnDemand if listing.switch.is_some_and(|it| it.file().is_none()) => {
                tokens.count(&listing.entry(skill.name(), "", &dir))
            }
            Tier::OnDemand => 0,
        };
        Placing { skill, name: skill.name(), path: skill.path(), tier, reason, tokens: today, tokens_after }
    };
    let mut placings: Vec<_> = skills.into_iter().enumerate().map(place).collect();
    placings.sort_by_key(|placing| placing.tier);
    placings
}

pub fn apply(writer: &mut Writer, most_resident: usize) -> Result<Applied> {
    let wanted = recommend(writer, most_resident).into_iter().map(|it| (it.skill, it.tier == Tier::OnDemand));
    let steps = steps(writer, wanted.collect())?;
    writer.apply(steps)
}

/// Lists again only those that the curator took off.
pub fn revert(writer: &mut Writer) -> Result<Applied> {
    let steps = steps(writer, writer.live().map(|skill| (skill, false)).collect())?;
    writer.apply(steps)
}

fn steps(writer: &Writer, wanted: Vec<(&Skill, bool)>) -> Result<Vec<Step>> {
    let switch = writer.host().listing().switch.ok_or_else(|| {
        Error::new(format!(
            "{} has no switch that keeps a skill loadable but off its list",
            writer.library.host
        ))
        .with_hint("archive the idle skills instead; `route` offers one back when it fits a task")
    })?;
    let originals = if switch.file().is_some() { originals(writer)? } else { HashMap::new() };
    let step = |(skill, on_demand): (&Skill, bool)| {
        let reason = if on_demand { "loads on demand" } else { "is listed again" };
        // Its clock stays as it is, since this is no sign of use.
        let mut step = writer.step(skill, Action::Tier, reason, Record { on_demand, ..skill.record.clone() });
        if let Some(original) = originals.get(&skill.key) {
            step.after.content = *original;
        } else if let Some(file) = switch.file() {
            let mut files = writer.files(skill)?;
            edit_file(&mut files, skill, file, |text| {
                let refusal = || {
                    Error::in_file(
                        &writer.library.root.join(skill.path()).join(file),
                        "cannot be edited safely",
                    )
                };
                switch.apply(&text, on_demand).ok_or_else(|| refusal().with_hint("mend it, or pin the skill"))
            })?;
            step.after.content =
                writer.rewrite_step(skill, Action::Tier, reason.to_owned(), &files)?.after.content;
        }
        Ok(step)
    };
    let moves =
        |(skill, on_demand): &(&Skill, bool)| skill.record.on_demand != *on_demand && !skill.is_external();
    wanted.into_iter().filter(moves).map(step).collect()
}

/// The files that each on-demand skill had before its switch was thrown, unless it has been edited since.
/// Only taking the switch out would lose one that its author had set the other way.
fn originals(workspace: &Workspace) -> Result<HashMap<Key, Id>> {
    let mut originals = HashMap::new();
    let Some(history) = workspace.history() else { return Ok(originals) };
    for entry in history.entries() {
        let entry = entry?;
        let key = entry.note.key;
        let skill =
            workspace.skill(&key).filter(|it| it.record.on_demand && entry.note.action == Action::Tier);
        let Some((skill, parent)) = skill.zip(entry.parent) else { continue };
        if let Some((before, after)) = history.version(parent, &key)?.zip(history.version(entry.id, &key)?)
            && after.content == skill.content
        {
            originals.entry(key).or_insert(before.content);
        }
    }
    Ok(originals)
}
