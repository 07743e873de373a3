//! Replaying labelled cases through the real router.

use serde::Serialize;

use super::answer::Route;
use super::cases::Case;
use super::request::Options;
use super::router::Router;
use crate::catalog::{Catalog, CatalogHit};
use crate::error::Result;
use crate::words::rounded;

#[derive(Debug, Default, Serialize)]
pub struct Evaluation {
    pub cases: usize,
    /// The share of cases whose primary is right.
    #[serde(rename = "hit@1")]
    pub hit_at_1: f64,
    /// The share of expected skills that are among the first three candidates.
    #[serde(rename = "recall@3")]
    pub recall_at_3: Option<f64>,
    pub misses: Vec<Miss>,
}

#[derive(Debug, Serialize)]
pub struct Miss {
    pub query: String,
    pub expected: Vec<String>,
    pub ruled_out: Option<String>,
    pub primary: Option<String>,
}

pub fn evaluate(catalog: &Catalog, cases: &[Case]) -> Result<Evaluation> {
    let router = Router::new(catalog, Options { top: 3, primary_only: true, ..Options::default() });
    let routes = router.route_all(&cases.iter().map(|case| &case.query).collect::<Vec<_>>())?;
    let (mut misses, mut recalls) = (Vec::new(), Vec::new());
    for (case, route) in cases.iter().zip(&routes) {
        let is_listed =
            |name: &&String| route.candidates.iter().any(|candidate| candidate.skill.goes_by(name));
        if !case.expected.is_empty() {
            recalls.push(case.expected.iter().filter(is_listed).count() as f32 / case.expected.len() as f32);
        }
        if !case.is_met_by(route) {
            let Case { query, expected, ruled_out } = case.clone();
            let primary = route.primary.as_ref().map(|primary| primary.skill.name().to_owned());
            misses.push(Miss { query, expected, ruled_out, primary });
        }
    }
    Ok(Evaluation {
        cases: cases.len(),
        hit_at_1: rounded(1.0 - misses.len() as f32 / cases.len().max(1) as f32),
        recall_at_3: (!recalls.is_empty())
            .then(|| rounded(recalls.iter().sum::<f32>() / recalls.len() as f32)),
        misses,
    })
}

impl Case {
    pub fn is_met_by(&self, route: &Route) -> bool {
        let primary = route.primary.as_ref().map(|primary| primary.skill);
        let is_primary =
            |name: &String| primary.as_ref().is_some_and(|skill| CatalogHit::goes_by(skill, name));
        match &self.ruled_out {
            Some(name) => !is_primary(name),
            None if self.expected.is_empty() => primary.is_none(),
            None => self.expected.iter().any(is_primary),
        }
    }
}
