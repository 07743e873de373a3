//! The part of a skill's past that is to be erased.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::key::Key;
use super::manifest::Id;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Past {
    /// The versions of files.
    pub blobs: BTreeSet<Id>,
    /// The ids of the secrets in them. Any other file of the skill that has one is erased too.
    pub secrets: BTreeSet<String>,
    /// What the remote has called the skill.
    pub remote_keys: BTreeSet<Key>,
}

impl Past {
    pub fn add(&mut self, other: &Self) {
        self.blobs.extend(&other.blobs);
        self.secrets.extend(other.secrets.iter().cloned());
        self.remote_keys.extend(other.remote_keys.iter().cloned());
    }
}
