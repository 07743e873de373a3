//! The files of one skill, split into those that are versioned and those that only travel with it.

use std::fs::{self, Metadata};
use std::hash::{Hash, Hasher};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};

use crate::error::{At, Error, Result};
use crate::files::MIB;
use crate::model::{Blob, Files, Manifest, Mode, Permissions};
use crate::skill;

pub const MAX_VERSIONED_BYTES: u64 = 10 * MIB;
pub(super) const MAX_DEPTH: usize = 64;

/// Rebuildable or foreign, and often huge. `git~1` is how Windows can spell `.git`.
const UNVERSIONED: [&str; 14] = [
    ".git",
    "git~1",
    "node_modules",
    ".venv",
    "venv",
    "site-packages",
    "__pycache__",
    ".cache",
    ".tox",
    ".nox",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".ds_store",
];

#[derive(Debug, Default)]
pub struct Package {
    pub dir: PathBuf,
    /// Regular files and links, in order of path.
    pub files: Vec<PackageFile>,
    pub unversioned: Vec<PathBuf>,
    pub permissions: Permissions,
}

#[derive(Debug)]
pub struct PackageFile {
    /// Relative to the skill's folder.
    pub path: PathBuf,
    pub metadata: Metadata,
}

impl Package {
    pub fn list(dir: &Path) -> Result<Self> {
        let (package, failure) = Self::list_what_can_be(dir);
        failure.map_or(Ok(package), Err)
    }

    /// The files that were listed before a failure, and the failure.
    pub fn list_what_can_be(dir: &Path) -> (Self, Option<Error>) {
        let mut package = Self { dir: dir.to_owned(), ..Self::default() };
        let listed = fs::metadata(dir).at(dir).and_then(|metadata| {
            package.note_permissions(Path::new("."), &metadata);
            package.collect(Path::new(""))
        });
        package.files.sort_by(|a, b| a.path.cmp(&b.path));
        package.unversioned.sort();
        (package, listed.err())
    }

    /// A file's bytes, or a link's target.
    fn read(&self, file: &PackageFile) -> Result<Vec<u8>> {
        let path = self.dir.join(&file.path);
        if file.metadata.is_symlink() {
            return Ok(fs::read_link(&path).at(&path)?.into_os_string().into_vec());
        }
        crate::files::read_unnoticed(&path).at(&path)
    }

    /// Reads every versioned file and passes it to `blob`, which hashes or stores it.
    pub fn manifest(&self, mut blob: impl FnMut(Mode, &[u8]) -> Result<Blob>) -> Result<Manifest> {
        let entry =
            |file: &PackageFile| Ok((file.path.clone(), blob(Mode::of(&file.metadata), &self.read(file)?)?));
        self.files.iter().map(entry).collect::<Result<_>>().map(Manifest)
    }

    pub fn contents(&self) -> Result<Files> {
        let entry =
            |file: &PackageFile| Ok((file.path.clone(), (Mode::of(&file.metadata), self.read(file)?)));
        self.files.iter().map(entry).collect()
    }

    /// Changes whenever a versioned file does, without reading any.
    pub fn stamp(&self) -> u64 {
        let mut hasher = fnv::FnvHasher::default();
        for file in &self.files {
            (&file.path, stamp(&file.metadata)).hash(&mut hasher);
            if file.metadata.is_symlink() && file.path == Path::new(skill::FILE_NAME) {
                fs::metadata(self.dir.join(&file.path)).ok().map(|target| stamp(&target)).hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    /// Whether its stamp can be relied on.
    pub fn is_settled(&self) -> bool {
        self.files.iter().all(|file| is_settled(&file.metadata))
    }

    pub fn modified_at(&self) -> DateTime<Utc> {
        let newest = self.files.iter().map(|file| file.metadata.mtime()).max();
        newest.and_then(|seconds| DateTime::from_timestamp(seconds, 0)).unwrap_or_default()
    }

    fn note_permissions(&mut self, path: &Path, metadata: &Metadata) {
        let bits = metadata.mode() & 0o777;
        if bits & 0o644 != 0o644 {
            self.permissions.insert(path.to_string_lossy().into_owned(), bits);
        }
    }

    fn collect(&mut self, relative: &Path) -> Result<()> {
        let dir = self.dir.join(relative);
        if relative.components().count() > MAX_DEPTH {
            return Err(Error::in_file(&dir, format!("more than {MAX_DEPTH} folders deep")));
        }
        for entry in fs::read_dir(&dir).at(&dir)? {
            let entry = entry.at(&dir)?;
            let path = relative.join(entry.file_name());
            let metadata = entry.metadata().at(&entry.path())?;
            if is_unversioned(&entry, &metadata) {
                self.unversioned.push(path);
                continue;
            }
            self.note_permissions(&path, &metadata);
            if metadata.is_dir() {
                self.collect(&path)?;
            } else {
                self.files.push(PackageFile { path, metadata });
            }
        }
        Ok(())
    }
}

/// Includes the change time, which an editor that restores the modification time cannot fake.
pub fn stamp(file: &Metadata) -> u64 {
    let times = (file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec());
    crate::files::quick_hash((file.len(), file.mode(), file.ino(), times))
}

/// Whether a stamp can be relied on: within one tick of its file system's clock, a file can change
/// again and keep it.
pub fn is_settled(file: &Metadata) -> bool {
    was_settled(file.ctime(), file.ctime_nsec() as u32, Utc::now())
}

/// The same, from the seconds and nanoseconds of a file's last change.
pub fn was_settled(seconds: i64, nanoseconds: u32, at: DateTime<Utc>) -> bool {
    let tick = if nanoseconds == 0 { TimeDelta::seconds(2) } else { TimeDelta::milliseconds(20) };
    DateTime::from_timestamp(seconds, nanoseconds).is_some_and(|changed| at - changed > tick)
}

pub fn has_unversioned_name(name: &std::ffi::OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    let is_template = [".example", ".sample", ".template"].iter().any(|ending| name.ends_with(ending));
    let holds_secrets = name == ".env" || name.starts_with(".env.") && !is_template;
    holds_secrets || UNVERSIONED.contains(&name.as_str())
}

fn is_unversioned(entry: &fs::DirEntry, metadata: &Metadata) -> bool {
    let name = entry.file_name();
    if has_unversioned_name(&name) {
        true
    } else if metadata.is_dir() {
        entry.path().join("pyvenv.cfg").exists()
    } else if metadata.is_symlink() {
        // Git calls a repository corrupt if this one is a link.
        name.eq_ignore_ascii_case(".gitmodules")
    } else {
        !metadata.is_file() || metadata.len() > MAX_VERSIONED_BYTES
    }
}
