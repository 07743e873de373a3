//! What settles close scores.

use std::cmp::Reverse;
use std::env;

use super::answer::Candidate;
use super::rank::Place;
use super::request::Request;
use crate::catalog::CatalogHit;
use crate::error::Result;
use crate::model::Activity;
use crate::observe::Library;
use crate::process::is_on_path;
use crate::skill::Health;
use crate::store::Usage;

/// Weightiest first; greater is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Merit {
    priority: i64,
    /// How many words of the task are in its name or triggers.
    pub specificity: usize,
    health: Health,
    /// In weeks, so that a day's difference does not outweigh a record of failure.
    idle: Option<Reverse<i64>>,
    /// In tenths, with one success and one failure assumed.
    success: u64,
    missing: Reverse<usize>,
}

impl Merit {
    pub fn edge_over(&self, other: &Self) -> Option<&'static str> {
        let criteria = [
            (self.priority > other.priority, "priority"),
            (self.specificity > other.specificity, "specificity"),
            (self.health > other.health, "health"),
            (self.idle > other.idle, "recent use"),
            (self.success > other.success, "success history"),
            (self.missing > other.missing, "available dependencies and sources"),
        ];
        criteria.into_iter().find_map(|(is_ahead, rung)| is_ahead.then_some(rung))
    }
}

pub fn merit(request: &Request, candidate: &Candidate) -> Result<Merit> {
    let (traits, activity) = (&candidate.skill.indexed.traits, activity(request, candidate.skill));
    let successes = u64::from(activity.successes) + u64::from(traits.success_count);
    let failures = u64::from(activity.failures) + u64::from(traits.starting_failures());
    Ok(Merit {
        priority: traits.priority,
        specificity: request
            .ranking
            .words()
            .filter(|word| word.place(candidate.scored.doc) == Place::Head)
            .count(),
        health: traits.health(),
        idle: activity.last_used.map(|last| Reverse((request.catalog.context.now - last).num_weeks())),
        success: 10 * (successes + 1) / (successes + failures + 2),
        missing: Reverse(missing(request, candidate.skill)?),
    })
}

/// A usage store that cannot be read costs a route only this tie-break.
fn activity(request: &Request, skill: CatalogHit) -> Activity {
    let (context, libraries) = (request.catalog.context, request.catalog.libraries);
    let read = |library: &Library| Usage::open(&library.store(context).usage()).ok()??.tallies().ok();
    let tallies = request
        .tallies
        .get_or_init(|| libraries.iter().map(|library| read(library).unwrap_or_default()).collect());
    let own = libraries.iter().zip(tallies).find(|(library, _)| library.name == skill.library.name);
    own.map(|(_, tallies)| tallies.activity(&Vec::from_iter(&skill.indexed.pool))).unwrap_or_default()
}

fn missing(request: &Request, skill: CatalogHit) -> Result<usize> {
    let (traits, sources) = (&skill.indexed.traits, &request.policy().sources);
    let is_met = |need: &&String| {
        sources.iter().any(|source| source.eq_ignore_ascii_case(need))
            || env::vars_os().any(|(name, _)| name == need.as_str())
            || is_on_path(need)
    };
    let mut missing = traits.source_requirements.iter().filter(|need| !is_met(need)).count();
    for dependency in &traits.dependencies {
        missing +=
            usize::from(request.catalog.dependency(dependency)?.is_some_and(|needed| !needed.is_live()));
    }
    Ok(missing)
}
