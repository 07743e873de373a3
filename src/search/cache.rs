//! Keeping an index on disk up to date. Whatever is wrong with it, it is simply built again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::index::Index;
use super::schema::builder;
use super::update::{in_memory, update};
use crate::error::{At, Error, Result};
use crate::files;

/// Changes with the release, and whenever entries are made another way.
const RECIPE: &str = concat!(env!("CARGO_PKG_VERSION"), "/2");
/// How long to wait for another process's update before indexing in memory.
const LOCK_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Cache {
    dir: PathBuf,
}

/// Written after each update, so that a damaged or outdated index is recognised.
#[derive(Serialize, Deserialize)]
struct IndexManifest {
    recipe: String,
    files: Vec<(PathBuf, u64, SystemTime)>,
    stamp: Option<u64>,
    problems: Vec<Error>,
}

impl Cache {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir }
    }

    /// The index, if it is intact and `is_current` accepts its stamp, and the problems noted with it.
    pub fn open(&self, is_current: impl FnOnce(Option<u64>) -> bool) -> Option<(Index, Vec<Error>)> {
        let manifest = self.intact_manifest().filter(|manifest| is_current(manifest.stamp))?;
        Some((Index::of(&tantivy::Index::open_in_dir(self.index_dir()).ok()?).ok()?, manifest.problems))
    }

    /// Makes the index hold exactly the entries with these fingerprints; `entry` makes one by its position.
    pub fn refresh(
        &self,
        stamp: Option<u64>,
        problems: &[Error],
        fingerprints: &[u64],
        entry: impl Fn(usize) -> Entry + Sync,
    ) -> Result<Index> {
        let on_disk = || {
            let _lock = self.lock()?;
            let index = self.reuse_or_create()?;
            update(&index, fingerprints, &entry)?;
            let manifest = IndexManifest {
                recipe: RECIPE.into(),
                files: self.files()?,
                stamp,
                problems: problems.to_vec(),
            };
            let file = self.manifest_file();
            fs::write(&file, serde_json::to_vec(&manifest).at(&file)?).at(&file)?;
            Ok(Index::of(&index)?)
        };
        on_disk().or_else(|error: Error| {
            tracing::debug!("indexing in memory: {error}");
            Ok(Index::of(&in_memory(fingerprints, &entry)?)?)
        })
    }

    fn index_dir(&self) -> PathBuf {
        self.dir.join("index")
    }

    fn manifest_file(&self) -> PathBuf {
        self.dir.join("manifest.json")
    }

    fn intact_manifest(&self) -> Option<IndexManifest> {
        let manifest: IndexManifest = serde_json::from_slice(&fs::read(self.manifest_file()).ok()?).ok()?;
        (manifest.recipe == RECIPE && self.files().ok()? == manifest.files).then_some(manifest)
    }

    fn files(&self) -> Result<Vec<(PathBuf, u64, SystemTime)>> {
        let describe = |entry: std::io::Result<fs::DirEntry>| {
            let (name, metadata) = entry.and_then(|entry| Ok((entry.file_name(), entry.metadata()?)))?;
            Ok((name.into(), metadata.len(), metadata.modified()?))
        };
        let dir = self.index_dir();
        let mut files =
            fs::read_dir(&dir).at(&dir)?.map(describe).collect::<std::io::Result<Vec<_>>>().at(&dir)?;
        files.sort();
        Ok(files)
    }

    fn lock(&self) -> Result<File> {
        files::create_private_dir(&self.dir)?;
        let (file, started) = (files::lock_file(&self.dir.join("lock"))?, Instant::now());
        loop {
            match file.try_lock() {
                Err(_) if started.elapsed() < LOCK_TIMEOUT => std::thread::sleep(Duration::from_millis(10)),
                result => return result.map(|()| file).at(&self.dir),
            }
        }
    }

    fn reuse_or_create(&self) -> Result<tantivy::Index> {
        let dir = self.index_dir();
        let is_sound = |index: &tantivy::Index| index.validate_checksum().is_ok_and(|bad| bad.is_empty());
        let reusable =
            self.intact_manifest().and_then(|_| tantivy::Index::open_in_dir(&dir).ok()).filter(is_sound);
        reusable.map_or_else(|| create(&dir), Ok)
    }
}

fn create(dir: &Path) -> Result<tantivy::Index> {
    drop(fs::remove_dir_all(dir));
    fs::create_dir(dir).at(dir)?;
    Ok(builder().create_in_dir(dir)?)
}
