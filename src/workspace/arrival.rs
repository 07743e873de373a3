//! Checking what comes from another machine before any of it is written.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use super::Workspace;
use crate::error::{Error, Result};
use crate::files;
use crate::history::{History, Id, Manifest, Mode};
use crate::library::{MAX_VERSIONED_BYTES, has_unversioned_name};
use crate::skill::FILE_NAME;

impl Workspace<'_> {
    /// Fails unless a skill may be put at this path. A host's own files all begin with a dot.
    pub fn vet_path(&self, path: &str) -> Result<()> {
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
        let mut outer = path.match_indices('/').map(|(end, _)| self.library.root.join(&path[..end]));
        match outer.find(|folder| folder.is_symlink() || folder.join(FILE_NAME).exists()) {
            Some(folder) => Err(Error::new(format!(
                "its path leads through {}, a link or another skill",
                folder.display()
            ))),
            None => Ok(()),
        }
    }

    /// Fails unless these files may be written to a skill at `path`.
    pub fn vet_content(&self, history: &History, content: Id, path: &str) -> Result<Manifest> {
        let manifest = history.manifest(content)?;
        if manifest.id()? != content || !manifest.0.contains_key(Path::new(FILE_NAME)) {
            return Err(Error::new("its files are not those of a skill"));
        }
        // Some file systems ignore case.
        let folded = |path: &Path| path.to_string_lossy().to_lowercase();
        let all: HashSet<_> = manifest.0.keys().map(|file| folded(file)).collect();
        for (file, blob) in &manifest.0 {
            let bytes = history.bytes(blob.id)?;
            let fault = if file.iter().any(has_unversioned_name) || bytes.len() as u64 > MAX_VERSIONED_BYTES {
                "is of a kind that is never versioned"
            } else if file.ancestors().skip(1).any(|outer| all.contains(&folded(outer))) {
                "lies behind a link or a file"
            } else if blob.mode == Mode::Link
                && !self.stays_inside(&Path::new(path).join(file), OsStr::from_bytes(&bytes).as_ref())
            {
                "is a link that leads outside the library, or into the host's own files"
            } else {
                continue;
            };
            return Err(Error::new(format!("{} {fault}", file.display())));
        }
        Ok(manifest)
    }

    /// A target may go up and then down, but not up again, since it may have passed another link by then.
    fn stays_inside(&self, link: &Path, target: &Path) -> bool {
        let descent =
            target.components().skip_while(|part| matches!(part, Component::ParentDir | Component::CurDir));
        let is_plain = |part| matches!(part, Component::Normal(name) if !name.as_bytes().starts_with(b"."));
        let (place, root) = (files::tidy(&link.with_file_name(target)), self.library.real_root());
        descent.into_iter().all(is_plain)
            && place.components().next().is_some_and(is_plain)
            && files::real(&root.join(place)).starts_with(root)
    }
}
