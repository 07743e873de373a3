//! Routing tasks, one or many.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::answer::Route;
use super::choose::choose;
use super::rank::Ranking;
use super::request::{Options, Request};
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::model::Tallies;
use crate::search::Query;
use crate::search::meaning::Meaning;

const MAX_QUERY_BYTES: usize = 64 << 10;

pub struct Router<'c> {
    catalog: &'c Catalog<'c>,
    options: Options,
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
        let is_hard = |route: &&mut Route| Query::new(&route.query).has_cjk();
        let has_model = Meaning::of(self.catalog.context).is_some();
        let hard: Vec<_> = routes.iter_mut().filter(|_| has_model).filter(is_hard).collect();
        if !hard.is_empty() && self.catalog.vectors().is_some() {
            let vectors =
                self.catalog.embed(&hard.iter().map(|route| route.query.as_str()).collect::<Vec<_>>());
            for (route, vector) in hard.into_iter().zip(vectors.unwrap_or_default()) {
                *route = self.answer(&route.query, Some(&vector))?;
            }
        }
        Ok(routes)
    }

    pub fn by_words(&self, task: &str) -> Result<Route<'c>> {
        self.answer(task, None)
    }

    fn answer(&self, task: &str, vector: Option<&[f32]>) -> Result<Route<'c>> {
        if task.len() > MAX_QUERY_BYTES {
            return Err(Error::new("the task is longer than the limit of 64 KiB").with_hint("sum it up"));
        }
        let query = Query::new(task);
        let ranking =
            Ranking::new(&self.catalog.index, &query, self.catalog.context.policy.routing.body_weight)?;
        let Self { catalog, options, tallies } = self;
        let mut route =
            choose(&Request { catalog, options, query: &query, ranking: &ranking, vector, tallies })?;
        task.clone_into(&mut route.query);
        let listed = [&mut route.candidates, &mut route.dropped, &mut route.archived, &mut route.support];
        for candidate in
            listed.into_iter().flatten().chain(&mut route.primary).filter(|_| self.options.explain)
        {
            candidate.terms = ranking.contributions(candidate.scored.doc, candidate.score);
        }
        Ok(route)
    }
}
