//! Reading what is in each skill's folder, skipping those that have not changed since last time.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::library::{Folder, Package, archive, is_settled};
use crate::model::{Blob, Id, Key, Permissions, Version};
use crate::skill::{self, Document, Summary};
use crate::store::{Store, Stored};
use crate::time::Time;

/// A folder as it is on disk now.
#[derive(Debug, Default)]
pub struct ScannedFolder {
    pub folder: Folder,
    pub dir: Option<PathBuf>,
    /// `None` if the files cannot be read.
    pub content: Option<Id>,
    pub summary: Option<Summary>,
    pub stamp: u64,
    pub modified_at: Time,
    pub permissions: Permissions,
    pub unversioned: Vec<PathBuf>,
    pub problem: Option<Error>,
    settled: bool,
}

/// What the folders held when they last had these stamps. It only saves time.
#[derive(Default, Serialize, Deserialize)]
pub struct ScanCache {
    release: String,
    folders: HashMap<String, (u64, Id, Summary)>,
}

impl Stored for ScanCache {
    const FILE: &str = "scan.json";
}

impl ScanCache {
    pub fn load(store: &Store) -> Self {
        let cache = store.load::<Self>().ok().flatten();
        cache.filter(|cache| cache.release == env!("CARGO_PKG_VERSION")).unwrap_or_default()
    }

    /// The cache for next time, unless this one will do.
    pub fn successor(&self, scanned: &[ScannedFolder]) -> Option<Self> {
        let settled = scanned.iter().filter(|scanned| scanned.settled && scanned.problem.is_none());
        let entry = |seen: &ScannedFolder| {
            Some((seen.folder.path.clone(), (seen.stamp, seen.content?, seen.summary.clone()?)))
        };
        let folders: HashMap<_, _> = settled.filter_map(entry).collect();
        let is_new = folders.iter().any(|(path, (stamp, ..))| self.recall(path, *stamp).is_none());
        is_new.then(|| Self { release: env!("CARGO_PKG_VERSION").to_owned(), folders })
    }

    fn recall(&self, path: &str, stamp: u64) -> Option<&(u64, Id, Summary)> {
        self.folders.get(path).filter(|(remembered, ..)| *remembered == stamp)
    }
}

pub fn read_folders(
    context: &Context,
    root: &Path,
    folders: Vec<Folder>,
    known: &BTreeMap<Key, Version>,
    cache: &ScanCache,
) -> Vec<ScannedFolder> {
    let (done, total) = (AtomicUsize::new(0), folders.len());
    let read = |folder: Folder| {
        let mut scanned =
            ScannedFolder { dir: readable_dir(root, &folder, known), folder, ..ScannedFolder::default() };
        scanned.problem = scanned.read(cache).err();
        (context.progress)("Reading skills", done.fetch_add(1, Ordering::Relaxed) + 1, total);
        scanned
    };
    folders.into_par_iter().map(read).collect()
}

impl ScannedFolder {
    fn read(&mut self, cache: &ScanCache) -> Result<()> {
        let Some(dir) = &self.dir else { return Ok(()) };
        let package = Package::list(dir)?;
        self.stamp = package.stamp();
        self.modified_at = package.modified_at();
        self.settled = package.files.iter().all(|file| is_settled(&file.metadata));
        self.unversioned.clone_from(&package.unversioned);
        if !self.folder.is_indirect() {
            self.permissions.clone_from(&package.permissions);
        }
        if let Some((_, content, summary)) = cache.recall(&self.folder.path, self.stamp) {
            (self.content, self.summary) = (Some(*content), Some(summary.clone()));
            return Ok(());
        }
        self.content = Some(package.manifest(Blob::of)?.id()?);
        let file = dir.join(skill::FILE_NAME);
        // A SKILL.md that is a relative link dangles for as long as it is archived.
        if !(archive::contains(&self.folder.path) && file.is_symlink() && !file.exists()) {
            self.summary = Some(Summary::from(&Document::read(&file)?));
        }
        Ok(())
    }
}

/// An archived link is read from its old place, which its target is relative to.
fn readable_dir(root: &Path, folder: &Folder, known: &BTreeMap<Key, Version>) -> Option<PathBuf> {
    let archived_link =
        folder.link.as_ref().filter(|_| archive::contains(&folder.path) && folder.inside.is_none());
    let Some(target) = archived_link else { return Some(root.join(&folder.path)) };
    let records = known.values().map(|version| &version.record).filter(|record| record.link == folder.link);
    let homes = records
        .map(|record| record.path.as_str())
        .chain([archive::origin(&folder.path, None).0, &folder.path]);
    homes
        .map(|home| root.join(home).with_file_name("").join(target))
        .find(|dir| dir.join(skill::FILE_NAME).exists())
}
