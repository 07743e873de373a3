//! The branch that is shared with other machines. It has the layout of the local one, but only the
//! shared skills, and a folder of use totals.

use std::fs;
use std::path::Path;

use super::repository::{BRANCH, History};
use super::transport::FETCHED;
use crate::error::{At, Result};
use crate::failpoint;
use crate::model::{Entry, Id};

pub(super) const SHARED: &str = "refs/sync/shared";
/// In place of `SHARED`, for as long as the remote has something that was forgotten here.
pub(super) const ERASED: &str = "refs/sync/erased";

pub(super) fn lost_name(tip: Id) -> String {
    format!("refs/sync/lost/{}", tip.short())
}

impl History {
    /// A repository that can read all of another's objects, so that a dry run can fetch and merge.
    pub fn scratch(dir: &Path, of: Option<&Self>) -> Result<Self> {
        let dir = dir.join("history.git");
        drop(Self::prepare(&dir)?);
        let file = dir.join("objects/info/alternates");
        let objects = of.map(|other| other.dir.join("objects").into_os_string().into_encoded_bytes());
        fs::write(&file, objects.unwrap_or_default()).at(&file)?;
        let scratch = Self::prepare(&dir)?;
        if let Some(head) = of.map(Self::head).transpose()?.flatten() {
            scratch.repository.reference(BRANCH, head.0, true, "curator")?;
        }
        Ok(scratch)
    }

    /// The remote's tip when it was last asked.
    pub fn fetched(&self) -> Result<Option<Id>> {
        self.reference(FETCHED)
    }

    /// Whether `commit` is `tip` or comes before it.
    pub fn leads_to(&self, commit: Id, tip: Option<Id>) -> bool {
        tip.is_some_and(|tip| {
            tip == commit || self.repository.graph_descendant_of(tip.0, commit.0).unwrap_or(false)
        })
    }

    /// What a remote has lost stays reachable under a name of its own.
    pub fn keep_shared(&self, tip: Id) -> Result<()> {
        let old = self.reference(SHARED)?;
        if let Some(lost) = old.filter(|old| !self.leads_to(*old, Some(tip))) {
            self.repository.reference(&lost_name(lost), lost.0, true, "curator")?;
        }
        if old != Some(tip) {
            failpoint::check("commit").at(&self.dir)?;
            self.repository.reference(SHARED, tip.0, true, "curator")?;
        }
        Ok(())
    }

    /// As of `tip`, or else the last sync. Newest first.
    pub fn shared_entries(&self, tip: Option<Id>) -> impl Iterator<Item = Result<Entry>> {
        let last = || Ok(self.reference(SHARED)?.or(self.reference(ERASED)?));
        self.entries_from(tip.map_or_else(last, |tip| Ok(Some(tip))))
    }

    /// The name and blob of each file in a folder.
    pub fn folder(&self, commit: Option<Id>, path: &str) -> Result<Vec<(String, Id)>> {
        let tree = commit.map(|commit| self.tree_at(commit, path)).transpose()?.flatten();
        Ok(tree
            .iter()
            .flatten()
            .map(|entry| (String::from_utf8_lossy(entry.name_bytes()).into_owned(), Id(entry.id())))
            .collect())
    }
}
