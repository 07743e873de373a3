//! Reading text and replacing files, the same way everywhere.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use crate::error::{At, Error, Result};
use crate::failpoint;

pub const MIB: u64 = 1 << 20;

/// The limit for settings, sidecars and the other files that are not skills.
pub const MAX_SETTINGS_BYTES: u64 = 64 * MIB;

pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    // Opening a FIFO would wait for a writer.
    if !fs::metadata(path).at(path)?.is_file() {
        return Err(Error::in_file(path, "not a regular file"));
    }
    read_stream(open_unnoticed(path).at(path)?, path, limit)
}

/// Where the system allows it, reading leaves the access time alone, so that it does not look like a use.
pub fn open_unnoticed(path: &Path) -> std::io::Result<File> {
    #[cfg(target_os = "linux")]
    if let Ok(file) = File::options().read(true).custom_flags(libc::O_NOATIME).open(path) {
        return Ok(file);
    }
    File::open(path)
}

pub fn read_unnoticed(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open_unnoticed(path)?.read_to_end(&mut bytes).map(|_| bytes)
}

pub fn read_text_if_present(path: &Path) -> Result<Option<String>> {
    if !path.try_exists().at(path)? {
        return Ok(None);
    }
    read_text(path, MAX_SETTINGS_BYTES).map(Some)
}

/// Reads `source` to its end; `name` is what errors call it.
pub fn read_stream(source: impl Read, name: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::with_capacity(16 << 10);
    source.take(limit + 1).read_to_end(&mut bytes).at(name)?;
    if bytes.len() as u64 > limit {
        return Err(Error::in_file(name, format!("larger than the limit of {} MiB", limit / MIB))
            .with_hint("shorten or split it"));
    }
    decode(&bytes, name)
}

pub fn decode(bytes: &[u8], name: &Path) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::in_file(name, "not UTF-8 text").with_hint("save it as UTF-8")),
    }
}

/// Replaces a file in one step, keeping its permissions and any link that leads to it.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_or_create(path, bytes, 0o666)
}

/// The same, but only its owner may read a new file.
pub fn replace_privately(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_or_create(path, bytes, 0o600)
}

fn replace_or_create(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    let prefix = format!(".{}.curator-new", target.file_name().unwrap_or_default().display());
    let write = || {
        fs::create_dir_all(folder)?;
        // Left by a process that was killed.
        let is_draft =
            |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes());
        fs::read_dir(folder)?
            .flatten()
            .filter(is_draft)
            .for_each(|entry| drop(fs::remove_file(entry.path())));
        let create = |draft: &Path| File::options().write(true).create_new(true).mode(mode).open(draft);
        let mut draft = tempfile::Builder::new().prefix(&prefix).make_in(folder, create)?;
        if let Ok(old) = fs::metadata(&target) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        failpoint::check("write")?;
        draft.write_all(bytes)?;
        draft.as_file().sync_data()?;
        failpoint::check("rename")?;
        draft.persist(&target)?;
        File::open(folder)?.sync_all()
    };
    write().at(path)
}

/// Deletes a file, or a folder with all that is in it, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let Ok(metadata) = fs::symlink_metadata(path) else { return Ok(()) };
    failpoint::check("remove").at(path)?;
    if !metadata.is_dir() {
        return fs::remove_file(path).at(path);
    }
    if fs::remove_dir_all(path).is_err() {
        make_folders_writable(path);
        fs::remove_dir_all(path).at(path)?;
    }
    Ok(())
}

/// Nothing can be deleted from a read-only folder. No link is followed.
fn make_folders_writable(folder: &Path) {
    drop(fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_folders_writable(&entry.path());
        }
    }
}

/// Makes what has been added to a folder, or taken out of it, last through a power failure.
pub fn sync_folder(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|opened| opened.sync_all()).at(folder)
}

/// Whether anything is at `path`, a dangling link included.
pub fn occupied(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

/// Opens a lock file without taking the lock.
pub fn lock_file(path: &Path) -> Result<File> {
    File::options().create(true).append(true).open(path).at(path)
}

/// A hash that is the same in every release, so it may be stored.
pub fn stable_hash(bytes: impl AsRef<[u8]>) -> u64 {
    use std::hash::Hasher;
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes.as_ref());
    hasher.finish()
}

/// A hash for caches, which a later release may work out differently.
pub fn quick_hash(value: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&fnv::FnvBuildHasher::default(), value)
}

/// Resolves `..` without looking at the disk.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir if tidied.file_name().is_some() => _ = tidied.pop(),
            Component::CurDir => {}
            part => tidied.push(part),
        }
    }
    tidied
}

/// The same for any two paths that macOS takes for one: it ignores letter case and Unicode form.
pub fn folded(path: impl AsRef<Path>) -> String {
    use unicode_normalization::UnicodeNormalization;
    let text = path.as_ref().to_string_lossy();
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfd().flat_map(char::to_lowercase).collect()
    }
}

/// A path with its links resolved, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    // Resolving costs a system call for each part of the path, and asking whether it exists only one.
    let resolved = path.exists().then(|| path.canonicalize().ok()).flatten();
    resolved.unwrap_or_else(|| match path.parent().zip(path.file_name()) {
        Some((parent, name)) => real(parent).join(name),
        None => path.to_owned(),
    })
}

pub fn create_private_dir(dir: &Path) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(dir).at(dir)
}

pub fn private_temporary_dir() -> Result<tempfile::TempDir> {
    tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir().at(&std::env::temp_dir())
}

/// For a file in the data or cache folder, which the user may have made and left open to others.
pub fn make_private(file: &Path) -> Result<()> {
    let mode = fs::metadata(file).at(file)?.permissions().mode();
    if mode & 0o077 == 0 {
        return Ok(());
    }
    fs::set_permissions(file, PermissionsExt::from_mode(mode & 0o700)).at(file)
}
