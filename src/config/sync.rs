//! The `[sync]` table.

use serde::Deserialize;

use super::values::{Pattern, Period};

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sync {
    pub scheduled: bool,
    pub timeout: Period,
    pub include: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
}

impl Default for Sync {
    fn default() -> Self {
        let timeout = Period(chrono::TimeDelta::seconds(60));
        Self { scheduled: false, timeout, include: Vec::new(), exclude: Vec::new() }
    }
}
