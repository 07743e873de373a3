//! The format versions of the local branch and of the shared one. They change apart, so that machines
//! with different releases can still sync.

use std::path::Path;

use super::batch::Batch;
use super::repository::History;
use crate::error::{Error, Result};
use crate::model::Id;
use crate::store::versioning::require_known_format;
use crate::time::Time;

const FILE: &str = "format";
/// What each format after the first brings. Older commits stay as they are, and must stay readable.
const LOCAL_MIGRATIONS: [&str; 1] = ["Keep the permissions of private files"];
const SHARED_FORMAT: usize = 1;

impl History {
    /// Makes the first commit, or brings the branch to today's format. The caller holds the lock.
    pub fn migrate(&self, batch: &mut Batch, now: Time) -> Result<()> {
        let Some(format) = self.local_format()? else {
            return mark(batch, LOCAL_MIGRATIONS.len() + 1, "Begin the history of this library", now);
        };
        let mut due = LOCAL_MIGRATIONS.iter().zip(2..).filter(|(_, next)| *next > format);
        due.try_for_each(|(subject, next)| mark(batch, next, subject, now))
    }

    /// Makes the first commit of the shared branch, if the remote has none at `tip`.
    pub fn begin_shared(&self, batch: &mut Batch, tip: Option<Id>, now: Time) -> Result<()> {
        if tip.is_some() { Ok(()) } else { mark(batch, SHARED_FORMAT, "Begin the shared history", now) }
    }

    pub fn require_shared_format(&self, tip: Option<Id>) -> Result<()> {
        self.format_at(tip, "the remote".as_ref(), SHARED_FORMAT).map(drop)
    }

    pub(super) fn local_format(&self) -> Result<Option<usize>> {
        self.format_at(self.head()?, &self.dir, LOCAL_MIGRATIONS.len() + 1)
    }

    fn format_at(&self, commit: Option<Id>, name: &Path, supported: usize) -> Result<Option<usize>> {
        let Some(root) = commit.map(|commit| self.tree_at(commit, "")).transpose()?.flatten() else {
            return Ok(None);
        };
        let marker = root
            .get_name(FILE)
            .ok_or_else(|| Error::in_file(name, "its branch was not made by the curator"))?;
        let format =
            String::from_utf8_lossy(&self.bytes(Id(marker.id()))?).trim().parse().unwrap_or(usize::MAX);
        require_known_format(name, format, supported).map(|()| Some(format))
    }
}

fn mark(batch: &mut Batch, format: usize, subject: &str, now: Time) -> Result<()> {
    batch.commit_file(FILE, format!("{format}\n").as_bytes(), subject, now)
}
