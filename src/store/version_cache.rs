//! The latest version of every skill, as of one commit. Reading it from history takes three objects a skill.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::folder::Store;
use super::history::History;
use super::versioning::Stored;
use crate::error::Result;
use crate::model::{Id, Key, Version};

/// It only saves time.
#[derive(Serialize, Deserialize)]
pub struct VersionCache {
    release: String,
    head: Option<Id>,
    versions: BTreeMap<Key, Version>,
}

impl Stored for VersionCache {
    const FILE: &str = "versions.json";
}

impl VersionCache {
    /// The versions at `head`, and the cache for next time unless the stored one will do.
    pub fn recall(
        store: &Store,
        history: Option<&History>,
        head: Option<Id>,
    ) -> Result<(BTreeMap<Key, Version>, Option<Self>)> {
        let (Some(history), release) = (history, env!("CARGO_PKG_VERSION")) else {
            return Ok(Default::default());
        };
        if let Some(cache) =
            store.load::<Self>().ok().flatten().filter(|it| it.head == head && it.release == release)
        {
            return Ok((cache.versions, None));
        }
        let versions = history.versions_at(head)?.into_iter().map(|(key, version)| Ok((key, version?)));
        let versions: BTreeMap<_, _> = versions.collect::<Result<_>>()?;
        Ok((versions.clone(), Some(Self { release: release.to_owned(), head, versions })))
    }
}
