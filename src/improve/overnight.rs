//! The scheduled run's training: the skills that fail most first, within one budget.

use std::cmp::Reverse;
use std::time::Instant;

use super::job::{Job, Memory, improve};
use super::model::Model;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::Proposal;
use crate::observe::{Skill, Snapshot};
use crate::route;
use crate::store::Routed;

/// The proposals that it staged, and what failed.
pub fn train(
    context: &Context,
    snapshot: &Snapshot,
    model: Option<&Model>,
    deadline: Instant,
) -> Result<(Vec<Proposal>, Vec<Error>)> {
    let policy = &context.policy.improve;
    let corrections = route::corrections(context, &snapshot.library)?;
    let misroutes = |skill: &Skill| {
        let concerns = |route: &&Routed| {
            [&route.chosen, &route.primary].iter().any(|key| key.as_ref() == Some(&skill.key))
        };
        corrections.iter().filter(|route| route.query.is_some()).filter(concerns).count()
    };

    let tasks = |skill: &Skill| {
        let file = policy.tasks.as_ref()?.join(format!("{}.jsonl", skill.folder_name()));
        (model.is_some() && skill.activity.failures > 0 && file.exists()).then_some(file)
    };
    let mut failing = Vec::new();
    for skill in snapshot.live().filter(|skill| skill.require_editable(false).is_ok()) {
        let failures_seen = misroutes(skill) + skill.activity.failures as usize;
        // Without new failures or new text, another night would find the same.
        if (misroutes(skill) > 0 || tasks(skill).is_some())
            && Memory::of(snapshot, skill)?.overnight != Some((skill.content, failures_seen))
        {
            failing.push((skill, failures_seen));
        }
    }
    failing.sort_by_key(|(_, failures_seen)| Reverse(*failures_seen));

    let mut proposals = Vec::new();
    let mut failures = Vec::new();
    'night: for (skill, failures_seen) in failing.into_iter().take(policy.overnight) {
        if Instant::now() >= deadline {
            break;
        }
        let file = tasks(skill);
        let failed_before = failures.len();
        let epochs = policy.epochs.into();
        let mut jobs = Vec::new();
        if misroutes(skill) > 0 {
            jobs.push(Job { epochs, ..Job::default() });
        }
        if let Some(file) = &file {
            jobs.push(Job { tasks: Some(file), epochs, ..Job::default() });
        }
        for job in jobs {
            let Ok(improved) =
                improve(context, snapshot, skill, &job, model).map_err(|error| failures.push(error))
            else {
                continue;
            };
            proposals.extend(improved.proposal);
            if improved.is_out_of_budget || improved.failure.is_some() {
                failures.extend(improved.failure);
                break 'night;
            }
        }
        if failures.len() == failed_before {
            let mut memory = Memory::of(snapshot, skill)?;
            memory.overnight = Some((skill.content, failures_seen));
            memory.remember(snapshot, skill)?;
        }
    }
    Ok((proposals, failures))
}
