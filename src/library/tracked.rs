//! Which skills of a library belong to the git repository that the library lies in.

use std::collections::HashSet;
use std::path::Path;

use super::paths::outer_folders;
use crate::files::real;

/// The folders below `root` that have a tracked file, relative to it. None outside a repository.
pub fn tracked_folders(root: &Path) -> HashSet<String> {
    let read = || {
        let repository = git2::Repository::discover(root).ok()?;
        let prefix = real(root).strip_prefix(real(repository.workdir()?)).ok()?.to_owned();
        let inside = |entry: git2::IndexEntry| {
            Some(
                Path::new(str::from_utf8(&entry.path).ok()?).strip_prefix(&prefix).ok()?.to_str()?.to_owned(),
            )
        };
        Some(repository.index().ok()?.iter().filter_map(inside).collect::<Vec<_>>())
    };
    let files = read().unwrap_or_default();
    // A link to a folder is tracked as a file.
    files.iter().flat_map(|file| outer_folders(file).chain([file.as_str()])).map(str::to_owned).collect()
}
