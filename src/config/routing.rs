//! The `[routing]` table.

use serde::Deserialize;

use super::values::{self, Pattern, Period};

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Routing {
    #[serde(deserialize_with = "values::amount")]
    pub body_weight: f32,
    #[serde(deserialize_with = "values::amount")]
    pub threshold: f32,
    #[serde(deserialize_with = "values::share")]
    pub relative_threshold: f32,
    #[serde(deserialize_with = "values::share")]
    pub min_probability: f32,
    pub deny: Vec<Pattern>,
    pub sources: Vec<String>,
    pub store_queries: bool,
    pub keep_queries: Period,
    pub rules: Vec<Rule>,
}

/// Settles a known rivalry.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub prefer: String,
    /// Any skill, if empty.
    #[serde(default, deserialize_with = "values::one_or_more")]
    pub over: Vec<String>,
    /// Phrases, of which the task has to have one. Any task, if empty.
    #[serde(default, deserialize_with = "values::one_or_more")]
    pub when: Vec<String>,
}

impl Default for Routing {
    fn default() -> Self {
        Self {
            body_weight: 1.5,
            threshold: 1.5,
            relative_threshold: 0.3,
            min_probability: 0.17,
            deny: Vec::new(),
            sources: Vec::new(),
            store_queries: true,
            keep_queries: Period::days(90),
            rules: Vec::new(),
        }
    }
}
