//! Which skill folders a library has, kept between commands.
//!
//! A folder's times change when an entry comes or goes, and reading them costs far less than listing it.

use std::fs::{self, File};
use std::path::Path;

use chrono::{DateTime, Utc};
use rayon::prelude::*;
use rustix::fs::AtFlags;
use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::files;
use crate::library::{self, Layout};
use crate::skill::FILE_NAME;

/// Fewer paths than this are read sooner by one thread than by several.
const PATHS_PER_THREAD: usize = 256;
/// A folder whose times have changed is listed by every command, until there are more of them than this.
const MOST_LISTED_AGAIN: usize = 64;

/// Changes when a file or a folder does. `None` while that is too fresh to be sure of.
pub type Stamp = Option<u64>;

#[derive(Serialize, Deserialize)]
pub struct Listing {
    /// A hash of the rules by which the library was scanned.
    rules: u64,
    /// As the scan gives them.
    visited: Vec<(String, Option<u64>)>,
    /// For each of `visited`.
    stamps: Vec<Stamp>,
    pub skills: Vec<String>,
    pub problems: usize,
}

impl Listing {
    /// The one in `file` if it still holds, or else a new one, which is stored there.
    pub fn current(root: &Path, host: &str, layout: &Layout, file: &Path) -> Result<Self> {
        let rules = files::quick_hash((env!("CARGO_PKG_VERSION"), host, &layout.external, layout.deepest));
        let opened_root = File::open(root).at(root)?;
        if let Ok(bytes) = fs::read(file)
            && let Ok(stored) = serde_json::from_slice::<Self>(&bytes)
            && stored.rules == rules
            && stored.still_holds(root, &opened_root)
        {
            return Ok(stored);
        }
        let started = Utc::now();
        let scan = library::scan(root, layout)?;
        let folders = scan.visited.par_iter().with_min_len(PATHS_PER_THREAD);
        let listing = Self {
            rules,
            stamps: folders.map(|(path, _)| stamp(&opened_root, path, started)).collect(),
            skills: scan.folders.into_iter().map(|folder| folder.path).collect(),
            problems: scan.problems.len(),
            visited: scan.visited,
        };
        // A problem may pass without any change to its folder.
        if listing.problems == 0 {
            // Where it cannot be written, the next command scans again.
            drop(file.parent().map(files::create_private_dir));
            drop(serde_json::to_vec(&listing).map(|bytes| fs::write(file, bytes)));
        }
        Ok(listing)
    }

    /// Of the SKILL.md of each of `skills`.
    pub fn stamps_of_skills(&self, root: &Path) -> Result<Vec<Stamp>> {
        let root = File::open(root).at(root)?;
        let now = Utc::now();
        let skills = self.skills.par_iter().with_min_len(PATHS_PER_THREAD);
        Ok(skills.map(|folder| stamp(&root, &[folder, FILE_NAME].join("/"), now)).collect())
    }

    /// Editors and hosts save a file by renaming it, which changes its folder's times and nothing else.
    fn still_holds(&self, root: &Path, opened_root: &File) -> bool {
        let now = Utc::now();
        // `None` for a folder that has really changed.
        let times_listed = |((path, outline), old_stamp): (&(String, Option<u64>), &Stamp)| {
            if old_stamp.is_some() && *old_stamp == stamp(opened_root, path, now) {
                return Some(0);
            }
            (library::outline_of(&root.join(path)).ok()? == (*outline)?).then_some(1)
        };
        let folders = self.visited.par_iter().zip(&self.stamps).with_min_len(PATHS_PER_THREAD);
        let listed: Option<usize> = folders.map(times_listed).sum();
        listed.is_some_and(|count| count <= MOST_LISTED_AGAIN)
    }
}

/// From the open root, the system has less of each path to follow.
fn stamp(root: &File, path: &str, now: DateTime<Utc>) -> Stamp {
    let path = if path.is_empty() { "." } else { path };
    let Ok(found) = rustix::fs::statat(root, path, AtFlags::empty()) else { return Some(0) };
    let times = (found.st_mtime, found.st_mtime_nsec, found.st_ctime, found.st_ctime_nsec);
    let stamp = files::quick_hash((found.st_size, found.st_mode, found.st_ino, times));
    library::was_settled(found.st_ctime, found.st_ctime_nsec as u32, now).then_some(stamp)
}
