//! Appending to history. Objects gather in memory and reach the disk in packs, and the branch
//! moves last, so a batch of any size costs a handful of syncs and is stored whole or not at all.

use std::collections::{HashMap, HashSet};

use git2::{ObjectType, Odb, OdbLookupFlags};

use super::pack::{self, Object};
use super::repository::{BRANCH, FILES, History, RECORD, WRITE_HINT, place_of};
use crate::error::{At, Error, Result};
use crate::failpoint;
use crate::model::{Blob, FOLDER_MODE, Files, Id, Key, Manifest, Mode, Note, TreeListing, Version};
use crate::time::Time;

/// Bounds the memory of a first run over a large library.
const MAX_PENDING_BYTES: usize = 12 << 20;

pub struct Batch<'a> {
    history: &'a History,
    stored: Odb<'a>,
    pending: Vec<Object>,
    pending_ids: HashSet<Id>,
    pending_bytes: usize,
    /// The trees above the skills changed so far, by path.
    trees: HashMap<String, TreeListing>,
    base: Option<Id>,
    tip: Option<Id>,
}

impl History {
    /// Runs `write`, and makes all that it stored and committed durable. The caller holds the lock.
    pub fn append<T>(&self, write: impl FnOnce(&mut Batch) -> Result<T>) -> Result<T> {
        let base = self.head()?;
        let (result, tip) = self.build_on(base, write)?;
        if let Some(tip) = tip.filter(|tip| Some(*tip) != base) {
            failpoint::check("commit").at(&self.dir)?;
            self.repository.reference(BRANCH, tip.0, true, "curator")?;
        }
        Ok(result)
    }

    /// The same on top of any commit. It moves no branch, and returns the last commit.
    pub fn build_on<T>(
        &self,
        base: Option<Id>,
        write: impl FnOnce(&mut Batch) -> Result<T>,
    ) -> Result<(T, Option<Id>)> {
        let mut batch = Batch {
            history: self,
            stored: self.repository.odb()?,
            pending: Vec::new(),
            pending_ids: HashSet::new(),
            pending_bytes: 0,
            trees: HashMap::new(),
            base,
            tip: base,
        };
        let result = write(&mut batch)?;
        batch.flush()?;
        Ok((result, batch.tip))
    }
}

impl Batch<'_> {
    pub fn store_file(&mut self, mode: Mode, bytes: &[u8]) -> Result<Blob> {
        let blob = Blob::of(mode, bytes)?;
        if !self.stored.exists_ext(blob.id.0, OdbLookupFlags::NO_REFRESH) {
            self.add(blob.id, ObjectType::Blob, bytes)?;
        }
        Ok(blob)
    }

    /// Stores the folders of a manifest whose files are stored, and returns its id.
    pub fn store_manifest(&mut self, manifest: &Manifest) -> Result<Id> {
        manifest.fold(&mut |tree| self.store(ObjectType::Tree, tree))
    }

    pub fn store_files(&mut self, files: &Files) -> Result<Id> {
        let manifest = Manifest::of(files, |mode, bytes| self.store_file(mode, bytes))?;
        self.store_manifest(&manifest)
    }

    pub fn commit(&mut self, note: &Note, version: &Version, now: Time) -> Result<()> {
        self.commit_version(&note.key, version, &note.message(), now)
    }

    pub(super) fn tip(&self) -> Option<Id> {
        self.tip
    }

    pub(super) fn commit_version(
        &mut self,
        key: &Key,
        version: &Version,
        message: &str,
        now: Time,
    ) -> Result<()> {
        let record = toml::to_string(&version.record).map_err(|cause| Error::new(cause.to_string()))?;
        let mut skill = TreeListing::default();
        skill.insert(RECORD.as_bytes(), Mode::File as i32, self.store(ObjectType::Blob, record.as_bytes())?);
        skill.insert(FILES.as_bytes(), FOLDER_MODE, version.content);
        let skill = self.store(ObjectType::Tree, &skill.encode())?;
        let root = self.set(&place_of(key), FOLDER_MODE, skill)?;
        self.commit_tree(root, message, now)
    }

    /// Commits a file that is about no one skill.
    pub fn commit_file(&mut self, path: &str, bytes: &[u8], subject: &str, now: Time) -> Result<()> {
        let blob = self.store_file(Mode::File, bytes)?;
        let root = self.set(path, Mode::File as i32, blob.id)?;
        self.commit_tree(root, &format!("{subject}\n"), now)
    }

    /// Puts an object at `path`, rewrites the trees above it, and returns the new root.
    fn set(&mut self, path: &str, mode: i32, id: Id) -> Result<Id> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let mut listing = match self.trees.remove(folder) {
            Some(listing) => listing,
            None => self.listing_at_base(folder)?,
        };
        listing.insert(name.as_bytes(), mode, id);
        let tree = self.store(ObjectType::Tree, &listing.encode())?;
        self.trees.insert(folder.to_owned(), listing);
        if folder.is_empty() { Ok(tree) } else { self.set(folder, FOLDER_MODE, tree) }
    }

    fn listing_at_base(&self, folder: &str) -> Result<TreeListing> {
        let tree = self.base.map(|base| self.history.tree_at(base, folder)).transpose()?.flatten();
        let mut listing = TreeListing::default();
        for entry in tree.iter().flatten() {
            listing.insert(entry.name_bytes(), entry.filemode(), Id(entry.id()));
        }
        Ok(listing)
    }

    /// Signs with a fixed name, so that no git identity has to be configured.
    fn commit_tree(&mut self, tree: Id, message: &str, now: Time) -> Result<()> {
        let parent = self.tip.map(|parent| format!("parent {parent}\n")).unwrap_or_default();
        let signature = format!("curator <curator@localhost> {} +0000", now.timestamp());
        let commit = format!("tree {tree}\n{parent}author {signature}\ncommitter {signature}\n\n{message}");
        self.tip = Some(self.store(ObjectType::Commit, commit.as_bytes())?);
        Ok(())
    }

    pub(super) fn store(&mut self, kind: ObjectType, bytes: &[u8]) -> Result<Id> {
        self.add(Id::of(kind, bytes)?, kind, bytes)
    }

    fn add(&mut self, id: Id, kind: ObjectType, bytes: &[u8]) -> Result<Id> {
        if self.pending_ids.insert(id) {
            self.pending.push(Object { id, kind, bytes: bytes.to_vec() });
            self.pending_bytes += bytes.len();
        }
        if self.pending_bytes > MAX_PENDING_BYTES {
            self.flush()?;
        }
        Ok(id)
    }

    fn flush(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let folder = self.history.pack_folder();
        failpoint::check("write").at(&self.history.dir)?;
        let written = pack::write(&folder, std::mem::take(&mut self.pending)).at(&folder);
        written.map_err(|error| error.with_hint(WRITE_HINT))?;
        self.stored.refresh()?;
        self.pending_ids.clear();
        self.pending_bytes = 0;
        Ok(())
    }
}
