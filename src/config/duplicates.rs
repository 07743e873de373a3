//! The `[duplicates]` table.

use serde::Deserialize;
use strum::{EnumString, VariantNames};

use super::values;
use crate::words::expected;

/// What a live duplicate does to a draft.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
pub enum LiveDuplicate {
    #[default]
    Block,
    Warn,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Duplicates {
    #[serde(deserialize_with = "values::word")]
    pub live: LiveDuplicate,
}
