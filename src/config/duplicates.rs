//! The `[duplicates]` table.

use serde::Deserialize;

use super::values;
use crate::words::named_enum;

named_enum! {
    /// What a live duplicate does to a draft.
    #[derive(Default)]
    pub enum LiveDuplicate {
        #[default]
        Block = "block",
        Warn = "warn",
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Duplicates {
    #[serde(deserialize_with = "values::word")]
    pub live: LiveDuplicate,
}
