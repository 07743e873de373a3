//! The only ways in which a library's files change: renames, of things that are already whole.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::error::{At, Error, Result};
use crate::{failpoint, files};

/// Inside the archive, because it has to be on the library's file system and hidden from hosts.
pub(super) const STAGING: &str = ".curator-staging";

/// Renames a folder or link, and never over anything else.
pub fn relocate(from: &Path, to: &Path) -> Result<()> {
    if files::occupied(to) {
        return Err(Error::in_file(to, "something is already there").with_hint("move it away and try again"));
    }
    make_parent(to)?;
    failpoint::check("rename").and_then(|()| fs::rename(from, to)).map_err(|cause| {
        Error::in_file(from, format!("cannot move it to {}: {cause}", to.display()))
            .with_hint("check that both folders are writable and on one file system")
    })
}

/// Where files are made ready before they go live, and where purged ones go to be deleted.
pub struct Staging {
    dir: PathBuf,
}

impl Staging {
    /// Also clears what a killed process left there. The caller holds the library's lock.
    pub fn new(archive: &Path) -> Self {
        let staging = Self { dir: archive.join(STAGING) };
        staging.clear();
        staging
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.dir.join(relative)
    }

    pub fn write_file(&self, relative: &Path, bytes: &[u8], executable: bool) -> Result<()> {
        let path = self.path(relative);
        make_parent(&path)?;
        let mode = if executable { 0o777 } else { 0o666 };
        let mut file = File::options().write(true).create_new(true).mode(mode).open(&path).at(&path)?;
        failpoint::check("write")
            .and_then(|()| file.write_all(bytes))
            .and_then(|()| file.sync_data())
            .at(&path)
    }

    pub fn write_link(&self, relative: &Path, target: &[u8]) -> Result<()> {
        let path = self.path(relative);
        make_parent(&path)?;
        symlink(OsStr::from_bytes(target), &path).at(&path)
    }

    /// Puts a staged file in the place of another, which keeps its read and write permissions.
    pub fn swap_in(&self, relative: &Path, destination: &Path) -> Result<()> {
        use std::os::unix::fs::PermissionsExt;
        let staged = self.path(relative);
        let mode_of = |path: &Path| {
            let file = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
            Some(file.permissions().mode())
        };
        if let Some((old, new)) = mode_of(destination).zip(mode_of(&staged)) {
            let run_bits = if new & 0o100 == 0 { 0 } else { (old & 0o444) >> 2 };
            fs::set_permissions(&staged, PermissionsExt::from_mode(old & 0o666 | run_bits)).at(&staged)?;
        }
        make_parent(destination)?;
        failpoint::check("rename").and_then(|()| fs::rename(staged, destination)).at(destination)
    }

    fn clear(&self) {
        // Whatever is left is a copy, or was purged on request; the next write tries again.
        if fs::remove_dir_all(&self.dir).is_ok()
            && let Some(archive) = self.dir.parent()
        {
            drop(fs::remove_dir(archive));
        }
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.clear();
    }
}

fn make_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).at(parent))
}
