//! The only ways in which a library's files change: renames, of things that are already whole.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::error::{At, Error, Result};
use crate::model::{Mode, Permissions};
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
            .caused_by(&cause)
    })
}

/// Where files are made ready before they go live, and where purged ones go to be deleted.
pub struct Staging {
    dir: PathBuf,
}

impl Staging {
    pub fn new(archive: &Path) -> Self {
        Self { dir: archive.join(STAGING) }
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.dir.join(relative)
    }

    /// Writes a file or a link. `private` are the permissions that it had, if it was not for everyone to read.
    pub fn write(&self, relative: &Path, mode: Mode, bytes: &[u8], private: Option<u32>) -> Result<()> {
        let path = self.path(relative);
        make_parent(&path)?;
        failpoint::check("write").at(&path)?;
        if files::occupied(&path) {
            let name = relative.file_name().unwrap_or_default().display();
            return Err(Error::new(format!(
                "this disk cannot keep {name} apart from another file of its folder"
            ))
            .with_hint(
                "their names differ only in letter case or Unicode form; rename one where both exist",
            ));
        }
        if mode == Mode::Link {
            return symlink(OsStr::from_bytes(bytes), &path).at(&path);
        }
        let bits = with_run_bits(private.unwrap_or(0o666), mode == Mode::Executable);
        let mut file = File::options().write(true).create_new(true).mode(bits).open(&path).at(&path)?;
        file.write_all(bytes).and_then(|()| file.sync_data()).at(&path)
    }

    /// Gives the folders of a staged skill the permissions that they had.
    pub fn restrict_folders(&self, relative: &Path, permissions: &Permissions) -> Result<()> {
        let top = self.path(relative);
        for (path, bits) in permissions.iter().rev() {
            let folder = top.join(path);
            if folder.is_dir() && files::real(&folder).starts_with(files::real(&top)) {
                fs::set_permissions(&folder, PermissionsExt::from_mode(bits | 0o700)).at(&folder)?;
            }
        }
        Ok(())
    }

    /// Puts a staged file in the place of another, which keeps its read and write permissions.
    pub fn swap_in(&self, relative: &Path, destination: &Path) -> Result<()> {
        let staged = self.path(relative);
        let mode_of = |path: &Path| {
            let file = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
            Some(file.permissions().mode())
        };
        if let Some((old, new)) = mode_of(destination).zip(mode_of(&staged)) {
            let bits = with_run_bits(old & 0o777, new & 0o100 != 0);
            fs::set_permissions(&staged, PermissionsExt::from_mode(bits)).at(&staged)?;
        }
        remove_empty_folders(destination);
        make_parent(destination)?;
        failpoint::check("rename").and_then(|()| fs::rename(staged, destination)).at(destination)
    }

    /// Whatever is left is a copy, or was purged on request. If this fails, the next write tries again.
    pub fn clear(&self) -> Result<()> {
        files::remove(&self.dir)
    }

    /// Gives the folders of an unfinished purge back to the archive, for when history may not hold them.
    pub fn put_back_removed(&self) -> Result<()> {
        for entry in fs::read_dir(self.path("removed")).into_iter().flatten().flatten() {
            relocate(&entry.path(), &self.dir.with_file_name(entry.file_name()))?;
        }
        Ok(())
    }

    /// Makes the folder, and keeps git from adding what waits in it.
    pub fn create(&self) -> Result<()> {
        fs::create_dir_all(&self.dir).and_then(|()| fs::write(self.path(".gitignore"), "*\n")).at(&self.dir)
    }
}

fn make_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).at(parent))
}

/// Removes a file of a skill, and the folders that it leaves empty.
pub fn remove_file(skill_dir: &Path, relative: &Path) -> Result<()> {
    let file = skill_dir.join(relative);
    failpoint::check("remove").and_then(|()| fs::remove_file(&file)).at(&file)?;
    remove_empty_parents(&file, skill_dir);
    Ok(())
}

/// Whoever may read the file may run it, or nobody may.
fn with_run_bits(bits: u32, is_executable: bool) -> u32 {
    match (is_executable, bits & 0o100 != 0) {
        (true, true) => bits,
        (true, false) => bits | (bits & 0o444) >> 2,
        (false, _) => bits & 0o666,
    }
}

pub fn remove_empty_parents(path: &Path, limit: &Path) {
    for parent in path.ancestors().skip(1).take_while(|parent| *parent != limit) {
        if fs::remove_dir(parent).is_err() {
            break;
        }
    }
}

fn remove_empty_folders(path: &Path) {
    if fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir()) {
        fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|entry| remove_empty_folders(&entry.path()));
        drop(fs::remove_dir(path));
    }
}
