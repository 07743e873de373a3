//! One task, with all that is needed to answer it.

use std::sync::OnceLock;

use super::rank::Ranking;
use crate::catalog::{Catalog, CatalogHit};
use crate::config::Routing;
use crate::model::Tallies;
use crate::search::Query;
use crate::skill::Health;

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

pub struct Request<'c, 'r> {
    pub catalog: &'c Catalog<'c>,
    pub options: &'r Options,
    pub query: &'r Query,
    pub ranking: &'r Ranking<'r>,
    /// The task as the embedding model reads it.
    pub vector: Option<&'r [f32]>,
    /// For each library. Read only when two scores are close.
    pub tallies: &'r OnceLock<Vec<Tallies>>,
}

impl Request<'_, '_> {
    pub fn policy(&self) -> &Routing {
        &self.catalog.context.policy.routing
    }

    /// The lowest score that can be chosen.
    pub fn threshold(&self) -> f32 {
        self.options.threshold.unwrap_or(self.policy().threshold)
    }

    /// Why a skill may not be chosen, however well it fits.
    pub fn objection(&self, skill: CatalogHit) -> Option<String> {
        let (traits, denied) = (&skill.indexed.traits, &self.policy().deny);
        if self.options.deny.iter().any(|name| skill.goes_by(name)) {
            Some("denied".to_owned())
        } else if denied.iter().any(|pattern| skill.indexed.names().iter().any(|name| pattern.matches(name)))
        {
            Some("denied by the policy".to_owned())
        } else if traits.health() == Health::Deprecated {
            Some("deprecated".to_owned())
        } else {
            let excluded = traits.exclusions.iter().find(|phrase| self.query.mentions(phrase));
            excluded.map(|phrase| format!("it excludes \"{phrase}\""))
        }
    }
}
