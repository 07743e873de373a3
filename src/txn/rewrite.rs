//! Changing a folder's versioned files in place, so that the unversioned ones stay where they are.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;
use crate::library::{self, Package, Staging};
use crate::model::{Blob, Id, Manifest, Permissions};
use crate::skill::FILE_NAME;
use crate::store::History;

pub struct Rewrite {
    dir: PathBuf,
    old: Manifest,
    pub new: Manifest,
    on_disk: Manifest,
    unversioned: Vec<PathBuf>,
}

impl Rewrite {
    pub fn read(dir: &Path, [old, new]: [Id; 2], history: &History) -> Result<Self> {
        let package = Package::list(dir)?;
        Ok(Self {
            dir: dir.to_owned(),
            old: history.manifest(old)?,
            new: history.manifest(new)?,
            on_disk: package.manifest(Blob::of)?,
            unversioned: package.unversioned,
        })
    }

    /// The paths that are still to be changed.
    pub fn outstanding(&self) -> Vec<&Path> {
        self.paths(|path| self.is_as_in(&self.old, path))
    }

    /// The paths to be changed at which someone else has put a third version.
    pub fn edited(&self) -> Vec<&Path> {
        self.paths(|path| !self.is_as_in(&self.old, path) && !self.is_as_in(&self.new, path))
    }

    /// Writes the new files to `folder` in the staging area, but for those that are there already.
    pub fn stage(
        &self,
        staging: &Staging,
        folder: &Path,
        history: &History,
        private: &Permissions,
    ) -> Result<()> {
        let mut spellings = HashMap::new();
        for (path, blob) in self.outstanding().into_iter().filter_map(|path| self.new.0.get_key_value(path)) {
            self.require_room(path)?;
            let file = |path| {
                fs::symlink_metadata(staging.path(folder.join(path))).ok().map(|metadata| metadata.ino())
            };
            let other_spelling = spellings.insert(files::folded(path), path);
            // If this disk takes the two for one file, the write fails and says so.
            if file(path).is_none() || other_spelling.is_some_and(|other| file(other) == file(path)) {
                let bits = private.get(&*path.to_string_lossy()).copied();
                staging.write(&folder.join(path), blob.mode, &history.bytes(blob.id)?, bits)?;
            }
        }
        Ok(())
    }

    /// Only bytes that history holds are replaced.
    pub fn swap_in(&self, staging: &Staging, folder: &Path) -> Result<()> {
        let (mut writes, deletions): (Vec<&Path>, Vec<&Path>) =
            self.outstanding().iter().partition(|path| self.new.0.contains_key(**path));
        // SKILL.md goes in after the files that it may link to, and before those it no longer does go.
        writes.sort_by_key(|path| *path == Path::new(FILE_NAME));
        let folded = |path: &Path| PathBuf::from(files::folded(path));
        let written: Vec<_> = writes.iter().map(|path| folded(path)).collect();
        let in_the_way = |old: &&Path| {
            let old = folded(old);
            written.iter().any(|new| new.starts_with(&old) || old.starts_with(new))
        };
        let (first, last): (Vec<&Path>, Vec<&Path>) = deletions.into_iter().partition(in_the_way);
        first.into_iter().try_for_each(|path| library::remove_file(&self.dir, path))?;
        writes.into_iter().try_for_each(|path| staging.swap_in(&folder.join(path), &self.dir.join(path)))?;
        last.into_iter().try_for_each(|path| library::remove_file(&self.dir, path))
    }

    fn paths(&self, wanted: impl Fn(&Path) -> bool) -> Vec<&Path> {
        self.old.differences(&self.new).into_iter().filter(|path| wanted(path)).collect()
    }

    fn is_as_in(&self, manifest: &Manifest, path: &Path) -> bool {
        self.on_disk.0.get(path) == manifest.0.get(path)
    }

    /// A file can take the place of a folder, or a folder that of a file, if history holds all that goes.
    fn require_room(&self, path: &Path) -> Result<()> {
        let overlapping =
            self.unversioned.iter().find(|other| other.starts_with(path) || path.starts_with(other));
        let new_link = path
            .ancestors()
            .skip(1)
            .find(|above| self.on_disk.0.contains_key(*above) && !self.is_as_in(&self.old, above));
        // Where letter case is ignored, it may be another file under another spelling, unless that one goes.
        let is_renamed = |old: &PathBuf| {
            !self.new.0.contains_key(old)
                && self.is_as_in(&self.old, old)
                && files::folded(old) == files::folded(path)
        };
        let is_taken = !path.ancestors().any(|above| self.on_disk.0.contains_key(above))
            && fs::symlink_metadata(self.dir.join(path)).is_ok_and(|metadata| !metadata.is_dir())
            && !self.on_disk.0.keys().any(is_renamed);
        overlapping.map(PathBuf::as_path).or(new_link).or(is_taken.then_some(path)).map_or(
            Ok(()),
            |obstacle| {
                Err(Error::in_file(&self.dir.join(obstacle), "is not versioned, and would be overwritten")
                    .with_hint("move it away first"))
            },
        )
    }
}
