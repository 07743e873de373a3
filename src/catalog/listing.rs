//! Which skill folders a library has, kept between commands.
//!
//! A folder's times change when an entry comes or goes, and reading them costs far less than listing it.

use std::fs::{self, Metadata};
use std::path::Path;

use chrono::Utc;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files;
use crate::library::{self, Layout};
use crate::observe::Library;
use crate::skill::FILE_NAME;

/// Fewer paths than this are read sooner by one thread than by several.
const PATHS_PER_THREAD: usize = 256;

#[derive(Default, Serialize, Deserialize)]
pub struct Listing {
    /// Of the rules by which the library was scanned, and of everything in `visited`.
    stamp: Option<u64>,
    visited: Vec<String>,
    skills: Vec<String>,
    problems: usize,
}

impl Listing {
    /// The one in `file` if it still holds, or else a new one, which is stored there.
    pub fn current(library: &Library, layout: &Layout, file: &Path) -> Result<Self> {
        let rules = (env!("CARGO_PKG_VERSION"), library.host.to_string(), &layout.external, layout.deepest);
        let stamp = |visited: &[String], is_settled: &(dyn Fn(&Metadata) -> bool + Sync)| {
            stamps(&library.root, visited, "", is_settled).map(|all| files::quick_hash((&rules, all)))
        };
        let stored: Self =
            fs::read(file).ok().and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
        if stored.stamp.is_some() && stored.stamp == stamp(&stored.visited, &|_| true) {
            return Ok(stored);
        }
        let (started, scan) = (Utc::now(), library::scan(&library.root, layout)?);
        let listing = Self {
            // A problem may pass without any change to its folder.
            stamp: stamp(&scan.visited, &|it| library::was_settled(it, started))
                .filter(|_| scan.problems.is_empty()),
            skills: scan.folders.into_iter().map(|folder| folder.path).collect(),
            problems: scan.problems.len(),
            visited: scan.visited,
        };
        if listing.stamp.is_some() {
            // Where it cannot be written, the next command scans again.
            drop(fs::write(file, serde_json::to_vec(&listing).unwrap_or_default()));
        }
        Ok(listing)
    }

    /// Changes when a SKILL.md comes, goes or changes. `None` while one is too fresh to be sure of.
    pub fn stamp_of_skills(&self, root: &Path) -> Option<u64> {
        let now = Utc::now();
        let all = stamps(root, &self.skills, FILE_NAME, &|it| library::was_settled(it, now))?;
        Some(files::quick_hash((all, self.problems)))
    }
}

/// Of the file `name` in each folder, or of the folder itself. `None` unless all of them are settled.
fn stamps(
    root: &Path,
    folders: &[String],
    name: &str,
    is_settled: &(dyn Fn(&Metadata) -> bool + Sync),
) -> Option<Vec<u64>> {
    let one = |folder: &String| {
        let found = root.join(folder).join(name).metadata().ok();
        let stamp = files::stable_hash(folder) ^ found.as_ref().map_or(0, library::stamp);
        found.is_none_or(|it| is_settled(&it)).then_some(stamp)
    };
    folders.par_iter().with_min_len(PATHS_PER_THREAD).map(one).collect()
}
