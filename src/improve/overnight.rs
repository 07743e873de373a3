//! The scheduled run's training: the most troubled skills first, within one budget.

use std::cmp::Reverse;

use super::{Job, Memory, Model, improve};
use crate::error::{Error, Result};
use crate::route;
use crate::workspace::{Proposal, Skill, Workspace};

/// The proposals that it staged, and what failed.
pub fn train(workspace: &Workspace) -> Result<(Vec<Proposal>, Vec<Error>)> {
    let (policy, corrections) =
        (&workspace.context.policy.improve, route::corrections(workspace.context, workspace.library)?);
    let misroutes = |skill: &Skill| {
        let concerns = |it: &&crate::usage::Routed| {
            [&it.chosen, &it.primary].iter().any(|key| key.as_ref() == Some(&skill.key))
        };
        corrections.iter().filter(|route| route.query.is_some()).filter(concerns).count()
    };
    let model = Model::of(policy);
    let tasks = |skill: &Skill| {
        let file = policy.tasks.as_ref()?.join(format!("{}.jsonl", skill.aliases()[1]));
        (model.is_some() && skill.activity.failures > 0 && file.exists()).then_some(file)
    };
    let mut troubled = Vec::new();
    for skill in workspace.live().filter(|skill| skill.require_editable(false).is_ok()) {
        let troubles = misroutes(skill) + skill.activity.failures as usize;
        // Without new trouble or new text, another night would find the same.
        if (misroutes(skill) > 0 || tasks(skill).is_some())
            && Memory::load(workspace, skill)?.overnight != Some((skill.content, troubles))
        {
            troubled.push((skill, troubles));
        }
    }
    troubled.sort_by_key(|(_, troubles)| Reverse(*troubles));

    let (mut proposals, mut failures) = (Vec::new(), Vec::new());
    'night: for (skill, troubles) in troubled.into_iter().take(policy.overnight) {
        let (file, failed_before) = (tasks(skill), failures.len());
        let (description, body) = ((misroutes(skill) > 0).then_some(None), file.as_deref().map(Some));
        for tasks in description.into_iter().chain(body) {
            let job = Job { tasks, epochs: policy.epochs.into(), ..Job::default() };
            let Ok(improved) =
                improve(workspace, skill, &job, model.as_ref()).map_err(|error| failures.push(error))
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
            Memory { overnight: Some((skill.content, troubles)), ..Memory::load(workspace, skill)? }
                .save(workspace, skill)?;
        }
    }
    Ok((proposals, failures))
}
