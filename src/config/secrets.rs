//! The `[secrets]` table.

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Secrets {
    /// The ids of values that only look like secrets, or that may be shared.
    pub allow: Vec<String>,
}
