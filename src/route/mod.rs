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

use crate::catalog::{Catalog, CatalogHit};
use crate::error::{Error, Result};
use crate::model::Tallies;
use crate::search::meaning::Meaning;
use crate::search::{Doc, Query, is_cjk};
use crate::words::shorten;
pub use cases::Case;
pub use eval::evaluate;
pub use feedback::{Stats, choose_for_last, corrections, forget_queries, log, rule_proposals, stats};
pub use rank::Contribution;
use rank::Ranking;
pub use registry::Registry;

pub const MAX_QUERY_BYTES: usize = 64 << 10;
/// How many skills meaning has a say about.
const NEAREST: usize = 21;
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
    pub skill: CatalogHit<'c>,
    pub score: f32,
    /// The rule that dropped or promoted it.
    pub ruling: String,
    pub terms: Vec<Contribution>,
    /// The skill whose text earned the score: itself, or one that it absorbed.
    scored: CatalogHit<'c>,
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

    pub fn route(&self, task: &str) -> Result<Route<'c>> {
        Ok(self.route_all(&[task])?.swap_remove(0))
    }

    /// The model, if there is one, gets only the tasks that words are weak at: it makes the others worse.
    pub fn route_all(&self, tasks: &[impl AsRef<str> + Sync]) -> Result<Vec<Route<'c>>> {
        let mut routes = match tasks {
            // Starting the threads would take longer than the route.
            [only] => vec![self.by_words(only.as_ref())?],
            _ => tasks.par_iter().map(|task| self.by_words(task.as_ref())).collect::<Result<_>>()?,
        };
        let is_hard = |route: &&mut Route| {
            let has_chinese = route.query.char_indices().any(|(at, _)| is_cjk(&route.query[at..]));
            (has_chinese || route.primary.is_none()) && !Query::new(&route.query).is_small_talk
        };
        let has_model = Meaning::of(self.catalog.context).is_some();
        let hard: Vec<_> = routes.iter_mut().filter(|_| has_model).filter(is_hard).collect();
        if !hard.is_empty() && self.catalog.vectors().is_some() {
            let vectors =
                self.catalog.embed(&hard.iter().map(|route| route.query.as_str()).collect::<Vec<_>>());
            for (route, vector) in hard.into_iter().zip(vectors.unwrap_or_default()) {
                *route = self.answer(&route.query, &self.catalog.nearest(&vector, NEAREST))?;
            }
        }
        Ok(routes)
    }

    pub fn by_words(&self, task: &str) -> Result<Route<'c>> {
        self.answer(task, &[])
    }

    fn answer(&self, task: &str, nearest: &[(Doc, f32)]) -> Result<Route<'c>> {
        if task.len() > MAX_QUERY_BYTES {
            return Err(Error::new("the task is longer than the limit of 64 KiB").with_hint("sum it up"));
        }
        let query = Query::new(task);
        let mut ranking =
            Ranking::new(&self.catalog.index, &query, self.catalog.context.policy.routing.body_weight)?;
        ranking.add_meaning(nearest);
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
        let card = self.skill.indexed;
        shorten(card.traits.purpose.as_ref().unwrap_or(&card.description), LINE_LENGTH)
    }
}
