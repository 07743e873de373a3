//! Making all that led to a merged or renamed skill lead to where its work is now.

mod computed;
mod jobs;
mod paths;
mod skills;
mod text;

use std::collections::HashSet;

use crate::error::Result;
use crate::model::{Plan, Protection};
use crate::observe::{Machine, Skill};

/// Adds the changes to other skills, and with `in_jobs` those to the agents' jobs and settings. It takes the
/// whole of a plan, since one merge may name the source of another. What it cannot change stops the plan.
pub fn repoint(machine: &Machine, plan: Plan, in_jobs: bool) -> Result<Plan> {
    repoint_where(machine, plan, in_jobs, &|_| true)
}

/// Reads only the skills that are known to need one that moves, which is enough to try one merge of many.
pub fn repoint_dependants(machine: &Machine, plan: Plan) -> Result<Plan> {
    let needs = plan.relocations.iter().flat_map(|relocation| &machine[relocation.skill].protections);
    let homes: HashSet<_> = needs.filter_map(Protection::dependant).collect();
    repoint_where(machine, plan, false, &|skill| homes.contains(&*skill.home))
}

fn repoint_where(
    machine: &Machine,
    mut plan: Plan,
    in_jobs: bool,
    is_read: &dyn Fn(&Skill) -> bool,
) -> Result<Plan> {
    let relocations = plan.relocations.clone();
    if relocations.is_empty() {
        return Ok(plan);
    }
    let paths = paths::Paths::new(machine, &relocations)?;
    let mut faults = skills::repoint(machine, &paths, &mut plan, is_read)?;
    if in_jobs {
        faults.extend(jobs::repoint(&paths, &mut plan)?);
    }
    if let Some(fault) = faults.first()
        && !plan.is_forced()
    {
        return Err(fault.clone().with_hint("change that first, or pass `--force` to leave it as it is"));
    }
    plan.warnings.extend(faults);
    Ok(plan)
}
