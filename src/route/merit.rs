//! What settles close scores.

use std::cmp::Reverse;
use std::env;

use super::rank::{Place, Ranking};
use super::{Candidate, Router};
use crate::catalog::CatalogHit;
use crate::error::Result;
use crate::model::Activity;
use crate::observe::Library;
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
        let rungs = [
            (self.priority > other.priority, "priority"),
            (self.specificity > other.specificity, "specificity"),
            (self.health > other.health, "health"),
            (self.idle > other.idle, "recent use"),
            (self.success > other.success, "success history"),
            (self.missing > other.missing, "available dependencies and sources"),
        ];
        rungs.into_iter().find_map(|(is_ahead, rung)| is_ahead.then_some(rung))
    }
}

impl Router<'_> {
    pub(super) fn merit(&self, candidate: &Candidate, ranking: &Ranking) -> Result<Merit> {
        let (traits, activity) = (&candidate.skill.indexed.traits, self.activity(candidate.skill));
        let successes = u64::from(activity.successes) + u64::from(traits.success_count);
        let failures = u64::from(activity.failures) + u64::from(traits.starting_failures());
        Ok(Merit {
            priority: traits.priority,
            specificity: ranking.words().filter(|it| it.place(candidate.scored.doc) == Place::Head).count(),
            health: traits.health(),
            idle: activity.last_used.map(|last| Reverse((self.catalog.context.now - last).num_weeks())),
            success: 10 * (successes + 1) / (successes + failures + 2),
            missing: Reverse(self.missing(candidate.skill)?),
        })
    }

    /// A usage store that cannot be read costs a route only this tie-break.
    fn activity(&self, skill: CatalogHit) -> Activity {
        let (context, libraries) = (self.catalog.context, self.catalog.libraries);
        let read = |library: &Library| Usage::open(&library.store(context).usage()).ok()??.tallies().ok();
        let tallies =
            self.tallies.get_or_init(|| libraries.iter().map(|it| read(it).unwrap_or_default()).collect());
        let own = libraries.iter().zip(tallies).find(|(library, _)| library.name == skill.library.name);
        own.map(|(_, it)| it.activity(&Vec::from_iter(&skill.indexed.pool))).unwrap_or_default()
    }

    fn missing(&self, skill: CatalogHit) -> Result<usize> {
        let (traits, sources) = (&skill.indexed.traits, &self.catalog.context.policy.routing.sources);
        let is_met = |need: &&String| {
            let on_path = |path| env::split_paths(&path).any(|dir| dir.join(need).is_file());
            sources.iter().any(|source| source.eq_ignore_ascii_case(need))
                || env::vars_os().any(|(name, _)| name == need.as_str())
                || env::var_os("PATH").is_some_and(on_path)
        };
        let mut missing = traits.source_requirements.iter().filter(|need| !is_met(need)).count();
        for dependency in &traits.dependencies {
            missing += usize::from(self.catalog.dependency(dependency)?.is_some_and(|it| !it.is_live()));
        }
        Ok(missing)
    }
}
