//! An entry of a kind that only a later release knows. It is kept as it was written.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct NewerEntry {
    pub kind: String,
    json: String,
}

impl TryFrom<Value> for NewerEntry {
    type Error = &'static str;

    fn try_from(fields: Value) -> Result<Self, Self::Error> {
        Ok(Self {
            kind: fields["kind"].as_str().ok_or("it has no kind")?.to_owned(),
            json: fields.to_string(),
        })
    }
}

impl From<NewerEntry> for Value {
    fn from(entry: NewerEntry) -> Self {
        serde_json::from_str(&entry.json).unwrap_or_default()
    }
}

/// `what` is, for example, "proposal 3fa9c2d1".
pub fn newer_kind(what: &str, kind: &str) -> Error {
    Error::new(format!("{what} is of the kind `{kind}`, from a newer curator"))
        .with_hint("it is kept as it is; upgrade curator to use it")
}
