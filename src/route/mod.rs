//! From a task to one primary skill and at most two supporting ones.

mod cases;
mod choose;
mod eval;
mod feedback;
mod merit;
mod rank;
mod registry;
mod support;

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::search::Query;
use crate::usage::Tallies;
use crate::words::shorten;
use crate::workspace::{Catalog, Listed};
pub use cases::Case;
pub use eval::evaluate;
pub use feedback::{Stats, choose_for_last, corrections, forget_queries, log, rule_proposals, stats};
pub use rank::Contribution;
use rank::Ranking;
pub use registry::Registry;

pub const MAX_QUERY_BYTES: usize = 64 << 10;
const LINE_LENGTH: usize = 120;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// How many candidates to list.
    pub top: usize,
    /// In place of the policy's.
    pub threshold: Option<f32>,
    pub deny: Vec<String>,
    /// Whether to say what each term added to each score.
    pub explain: bool,
    /// Spares the work of finding supports.
    pub primary_only: bool,
}

#[derive(Default)]
pub struct Route<'c> {
    pub query: String,
    pub primary: Option<Candidate<'c>>,
    pub support: Vec<Candidate<'c>>,
    /// Skills that nothing tells apart from the primary.
    pub rivals: Vec<Candidate<'c>>,
    /// The best live skills, before thresholds and roles.
    pub candidates: Vec<Candidate<'c>>,
    /// Those that would have been candidates, but are denied, excluded or deprecated.
    pub dropped: Vec<Candidate<'c>>,
    /// Those that fit better than any live one.
    pub archived: Vec<Candidate<'c>>,
}

#[derive(Clone)]
pub struct Candidate<'c> {
    pub skill: Listed<'c>,
    pub score: f32,
    /// The rule that dropped or promoted it.
    pub ruling: String,
    pub terms: Vec<Contribution>,
    /// The skill whose text earned the score: itself, or one that it absorbed.
    scored: Listed<'c>,
}

pub struct Router<'c> {
    catalog: &'c Catalog<'c>,
    options: Options,
    /// For each library. Read only when two scores are close.
    tallies: OnceLock<Vec<Tallies>>,
}

impl<'c> Router<'c> {
    pub fn new(catalog: &'c Catalog<'c>, options: Options) -> Self {
        Self { catalog, options, tallies: OnceLock::new() }
    }

    pub fn route_all(&self, tasks: &[impl AsRef<str> + Sync]) -> Result<Vec<Route<'c>>> {
        match tasks {
            // Starting the threads would take longer than the route.
            [only] => Ok(vec![self.route(only.as_ref())?]),
            _ => tasks.par_iter().map(|task| self.route(task.as_ref())).collect(),
        }
    }

    pub fn route(&self, task: &str) -> Result<Route<'c>> {
        if task.len() > MAX_QUERY_BYTES {
            return Err(Error::new("the task is longer than the limit of 64 KiB").with_hint("sum it up"));
        }
        let query = Query::new(task);
        let ranking =
            Ranking::new(&self.catalog.index, &query, self.catalog.context.policy.routing.body_weight)?;
        let mut route = self.choose(&query, &ranking)?;
        task.clone_into(&mut route.query);
        let listed = [&mut route.candidates, &mut route.dropped, &mut route.archived, &mut route.support];
        for candidate in
            listed.into_iter().flatten().chain(&mut route.primary).filter(|_| self.options.explain)
        {
            candidate.terms = ranking.contributions(candidate.scored.doc);
        }
        Ok(route)
    }
}

impl<'c> Route<'c> {
    /// The primary, then its supports.
    pub fn chosen(&self) -> impl Iterator<Item = &Candidate<'c>> {
        self.primary.iter().chain(&self.support)
    }
}

impl Candidate<'_> {
    /// What the skill is for, in one line.
    pub fn line(&self) -> String {
        let card = self.skill.card;
        shorten(card.traits.purpose.as_ref().unwrap_or(&card.description), LINE_LENGTH)
    }
}
