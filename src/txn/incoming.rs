//! Checking what comes from another machine before any of it is written.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use crate::error::{Error, Result};
use crate::files;
use crate::library::{MAX_VERSIONED_BYTES, has_unversioned_name, outer_folders};
use crate::model::{Id, Mode};
use crate::observe::Library;
use crate::skill::FILE_NAME;
use crate::store::History;

/// Fails unless a skill may be put at this path. A host's own files all begin with a dot.
pub fn require_safe_path(library: &Library, path: &str) -> Result<()> {
    let is_plain = |name: &str| {
        (1..=255).contains(&name.len())
            && !name.starts_with('.')
            && !name.contains(|c: char| c == '\\' || c.is_control())
    };
    if !path.split('/').all(is_plain) || path.split('/').count() > 16 {
        return Err(Error::new(format!(
            "its path {path} leads outside the library, or into the host's own files"
        )));
    }
    let mut outer = outer_folders(path).map(|outer| library.root.join(outer));
    match outer.find(|folder| folder.is_symlink() || folder.join(FILE_NAME).exists()) {
        Some(folder) => {
            Err(Error::new(format!("its path leads through {}, a link or another skill", folder.display())))
        }
        None => Ok(()),
    }
}

/// Fails unless these files may be written to a skill at `path`.
pub fn require_safe_content(library: &Library, history: &History, content: Id, path: &str) -> Result<()> {
    let manifest = history.manifest(content)?;
    if manifest.id()? != content || !manifest.0.contains_key(Path::new(FILE_NAME)) {
        return Err(Error::new("its files are not those of a skill"));
    }
    let all: HashSet<_> = manifest.0.keys().map(files::folded).collect();
    for (file, blob) in &manifest.0 {
        let bytes = history.bytes(blob.id)?;
        let fault = if file.iter().any(has_unversioned_name) || bytes.len() as u64 > MAX_VERSIONED_BYTES {
            "is of a kind that is never versioned"
        } else if file.ancestors().skip(1).any(|outer| all.contains(&files::folded(outer))) {
            "lies behind a link or a file"
        } else if blob.mode == Mode::Link
            && !stays_inside(library, &Path::new(path).join(file), OsStr::from_bytes(&bytes).as_ref())
        {
            "is a link that leads outside the library, or into the host's own files"
        } else {
            continue;
        };
        return Err(Error::new(format!("{} {fault}", file.display())));
    }
    Ok(())
}

/// A target may go up and then down, but not up again, since it may have passed another link by then.
fn stays_inside(library: &Library, link: &Path, target: &Path) -> bool {
    let descent =
        target.components().skip_while(|part| matches!(part, Component::ParentDir | Component::CurDir));
    let is_plain = |part| matches!(part, Component::Normal(name) if !name.as_bytes().starts_with(b"."));
    let (place, root) = (files::tidy(&link.with_file_name(target)), library.real_root());
    descent.into_iter().all(is_plain)
        && place.components().next().is_some_and(is_plain)
        && files::real(&root.join(place)).starts_with(root)
}
