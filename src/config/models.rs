//! The `[semantic]` and `[improve]` tables. Without them no model is ever used.

use std::path::PathBuf;

use serde::Deserialize;

use super::values::{self, Period};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Semantic {
    /// The name of a Hugging Face model or, once loaded, an absolute path.
    pub model: Option<PathBuf>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Improve {
    pub endpoint: Option<String>,
    pub model: String,
    pub key_variable: String,
    #[serde(deserialize_with = "values::command")]
    pub command: Vec<String>,
    pub timeout: Period,
    pub retries: u8,
    pub max_calls: u64,
    pub max_tokens: u64,
    pub epochs: u8,
    pub overnight: usize,
    pub overnight_time: Period,
    pub tasks: Option<PathBuf>,
}

impl Default for Improve {
    fn default() -> Self {
        Self {
            endpoint: None,
            model: String::new(),
            key_variable: "CURATOR_API_KEY".to_owned(),
            command: Vec::new(),
            timeout: Period(chrono::TimeDelta::seconds(120)),
            retries: 3,
            max_calls: 200,
            max_tokens: 500_000,
            epochs: 3,
            overnight: 0,
            overnight_time: Period(chrono::TimeDelta::minutes(30)),
            tasks: None,
        }
    }
}
