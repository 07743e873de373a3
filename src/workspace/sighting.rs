//! Reading what is in each skill's folder, skipping those that have not changed since last time.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::history::{Blob, Id, Key, Manifest, Mode, Version};
use crate::library::{Folder, Package, archive, is_settled};
use crate::skill::{self, Document, Summary};
use crate::time::Time;

const MEMO: &str = "scan.json";

/// A folder as it is on disk now.
#[derive(Debug, Default)]
pub struct Sighting {
    pub folder: Folder,
    pub dir: Option<PathBuf>,
    /// `None` if the files cannot be read.
    pub content: Option<Id>,
    pub summary: Option<Summary>,
    pub stamp: u64,
    pub modified_at: Time,
    pub problem: Option<Error>,
    settled: bool,
}

/// What the folders held when they last had these stamps. It only saves time.
#[derive(Default, Serialize, Deserialize)]
pub struct Memo {
    release: String,
    folders: HashMap<String, (u64, Id, Summary)>,
}

impl Memo {
    pub fn load(store: &Store) -> Self {
        let memo = store.load::<Self>(MEMO).ok().flatten();
        memo.filter(|memo| memo.release == env!("CARGO_PKG_VERSION")).unwrap_or_default()
    }

    /// The memo for next time, unless this one will do.
    pub fn successor(&self, sightings: &[Sighting]) -> Option<Self> {
        let settled = sightings.iter().filter(|sighting| sighting.settled && sighting.problem.is_none());
        let entry = |seen: &Sighting| {
            Some((seen.folder.path.clone(), (seen.stamp, seen.content?, seen.summary.clone()?)))
        };
        let folders: HashMap<_, _> = settled.filter_map(entry).collect();
        let is_new = folders.iter().any(|(path, (stamp, ..))| self.recall(path, *stamp).is_none());
        is_new.then(|| Self { release: env!("CARGO_PKG_VERSION").to_owned(), folders })
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        store.save(MEMO, self)
    }

    fn recall(&self, path: &str, stamp: u64) -> Option<&(u64, Id, Summary)> {
        self.folders.get(path).filter(|(remembered, ..)| *remembered == stamp)
    }
}

pub fn sight_all(
    context: &Context,
    root: &Path,
    folders: Vec<Folder>,
    known: &BTreeMap<Key, Version>,
    memo: &Memo,
) -> Vec<Sighting> {
    let (done, total) = (AtomicUsize::new(0), folders.len());
    let sight = |folder: Folder| {
        let mut sighting =
            Sighting { dir: readable_dir(root, &folder, known), folder, ..Sighting::default() };
        sighting.problem = sighting.read(memo).err();
        (context.progress)("Reading skills", done.fetch_add(1, Ordering::Relaxed) + 1, total);
        sighting
    };
    folders.into_par_iter().map(sight).collect()
}

impl Sighting {
    fn read(&mut self, memo: &Memo) -> Result<()> {
        let Some(dir) = &self.dir else { return Ok(()) };
        let package = Package::list(dir)?;
        self.stamp = package.stamp();
        self.modified_at = package.modified_at();
        self.settled = package.files.iter().all(|file| is_settled(&file.metadata));
        if let Some((_, content, summary)) = memo.recall(&self.folder.path, self.stamp) {
            (self.content, self.summary) = (Some(*content), Some(summary.clone()));
            return Ok(());
        }
        self.content = Some(manifest_of(&package, Blob::of)?.id()?);
        let file = dir.join(skill::FILE_NAME);
        // A SKILL.md that is a relative link dangles for as long as it is archived.
        if !(archive::contains(&self.folder.path) && file.is_symlink() && !file.exists()) {
            self.summary = Some(Summary::from(&Document::read(&file)?));
        }
        Ok(())
    }
}

/// Reads every versioned file and passes it to `blob`, which hashes or stores it.
pub fn manifest_of(package: &Package, mut blob: impl FnMut(Mode, &[u8]) -> Result<Blob>) -> Result<Manifest> {
    let entry = |file: &crate::library::PackageFile| {
        Ok((file.path.clone(), blob(Mode::of(&file.metadata), &package.read(file)?)?))
    };
    package.files.iter().map(entry).collect::<Result<_>>().map(Manifest)
}

/// An archived link is read as if it were still at home, which is what it is relative to.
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
