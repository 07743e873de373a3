//! Creating the repository, clearing up after a killed process, and packing.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use git2::{ObjectType, Repository, RepositoryInitOptions};
use rayon::prelude::*;

use super::pack::DRAFT_PREFIX;
use super::repository::{BRANCH, History};
use super::shared::SHARED;
use super::transport::FETCHED;
use crate::error::{At, Error, Result};
use crate::failpoint;

/// Every batch adds a pack, and every pack slows each lookup a little.
const MAX_PACKS: usize = 32;
/// Enough to be worth opening the repository again.
const FILES_PER_THREAD: usize = 256;

impl History {
    /// Opens the repository for writing, creating it if need be. The caller holds the lock.
    pub fn prepare(dir: &Path) -> Result<Self> {
        if !dir.exists() {
            create(dir)?;
        }
        let history = Self::open(dir)?.ok_or_else(|| Error::in_file(dir, "vanished as it was opened"))?;
        // Only a killed writer can have left these, and the first would refuse every later commit.
        for reference in [BRANCH, SHARED, FETCHED] {
            drop(fs::remove_file(dir.join(format!("{reference}.lock"))));
        }
        for file in history.pack_files() {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with("pack_git2_") || name.starts_with(DRAFT_PREFIX) || name.ends_with(".lock") {
                drop(fs::remove_file(&file));
            }
        }
        Ok(history)
    }

    /// Reads every object that a reference leads to.
    pub fn verify(&self) -> Result<()> {
        self.read_all().map_err(|error| error.in_store(&self.dir))
    }

    /// Each thread needs a repository of its own.
    fn read_all(&self) -> Result<()> {
        let dir = &self.dir;
        self.read_commits_and_trees()?.par_chunks(FILES_PER_THREAD).try_for_each(|files| {
            let repository = Repository::open_bare(dir)?;
            files.iter().try_for_each(|file| Ok(repository.find_blob(*file).map(drop)?))
        })
    }

    /// Returns the files that they name.
    fn read_commits_and_trees(&self) -> Result<Vec<git2::Oid>> {
        let mut pending = Vec::from_iter(self.head()?.map(|head| head.0));
        pending.extend(self.shared_tips()?.into_iter().map(|tip| tip.0));
        let mut seen = rustc_hash::FxHashSet::default();
        let mut files = Vec::new();
        while let Some(id) = pending.pop() {
            let object = self.repository.find_object(id, None)?;
            if let Some(commit) = object.as_commit() {
                pending.extend(commit.parent_ids().chain([commit.tree_id()]).filter(|id| seen.insert(*id)));
            }
            for entry in object.as_tree().into_iter().flatten().filter(|entry| seen.insert(entry.id())) {
                if entry.kind() == Some(ObjectType::Blob) {
                    files.push(entry.id());
                } else {
                    pending.push(entry.id());
                }
            }
        }
        Ok(files)
    }

    /// Joins the packs when there are many. libgit2 cannot, so without `git` they stay as they are.
    pub fn pack_if_needed(&self) {
        let is_pack = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "pack");
        if self.pack_files().filter(is_pack).count() <= MAX_PACKS {
            return;
        }
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        git.arg("--git-dir").arg(&self.dir);
        git.args(["-c", "pack.windowMemory=64m", "repack", "-a", "-d", "-q", "-n", "--keep-unreachable"]);
        match git.stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => tracing::debug!("packed the history"),
            Ok(output) => {
                tracing::warn!("git repack failed: {}", String::from_utf8_lossy(&output.stderr).trim())
            }
            Err(cause) => tracing::info!("the history stays unpacked, as git cannot be run: {cause}"),
        }
    }

    pub(super) fn pack_folder(&self) -> PathBuf {
        self.dir.join("objects/pack")
    }

    pub(super) fn pack_files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.pack_folder()).into_iter().flatten().flatten().map(|entry| entry.path())
    }
}

/// Builds it under another name, so that it is never seen half made.
fn create(dir: &Path) -> Result<()> {
    let draft = dir.with_extension("new");
    drop(fs::remove_dir_all(&draft));
    let mut options = RepositoryInitOptions::new();
    options.bare(true).external_template(false).initial_head(BRANCH);
    Repository::init_opts(&draft, &options)?;
    let mut config = git2::Config::open(&draft.join("config"))?;
    config.set_bool("core.fsyncObjectFiles", true)?;
    config.set_bool("core.logAllRefUpdates", false)?;
    config.set_bool("repack.writeBitmaps", false)?;
    failpoint::check("rename").and_then(|()| fs::rename(&draft, dir)).at(dir)
}
