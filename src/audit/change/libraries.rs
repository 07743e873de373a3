//! Which folders of a checkout are libraries, and which changed files belong to each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::{At, Result};
use crate::files;
use crate::host::{HostKind, is_not_installed};
use crate::library::archive;
use crate::observe::{Library, Selection};
use crate::skill::FILE_NAME;
use crate::store::{Checkout, FileChange};

pub struct ChangedLibrary<'c> {
    pub checkout: &'c Checkout,
    /// Just outside the checkout, if the checkout is itself one skill.
    pub root: PathBuf,
    pub changes: Vec<&'c FileChange>,
}

/// `dir` is a library, and so is each folder in it that its scan would not treat as one.
pub fn changed_below<'c>(checkout: &'c Checkout, dir: &Path) -> Result<Vec<ChangedLibrary<'c>>> {
    let outermost = if dir.join(FILE_NAME).exists() { dir.parent().unwrap_or(dir) } else { dir };
    let mut libraries = BTreeMap::from([(outermost.to_owned(), Vec::new())]);
    for file in checkout.files()?.iter().filter(|file| file.ends_with(FILE_NAME)) {
        let inside = checkout.top.join(file);
        let root = inside.strip_prefix(dir).ok().and_then(inner_root).map(|root| dir.join(root));
        libraries.extend(root.filter(|root| root.is_dir()).map(|root| (root, Vec::new())));
    }
    for change in &checkout.changes {
        let paths = [&change.new, &change.old].into_iter().flatten().map(|path| checkout.top.join(path));
        let Some(path) = paths.into_iter().find(|path| path.starts_with(dir)) else { continue };
        if let Some((_, changes)) = libraries.iter_mut().rfind(|(root, _)| path.starts_with(root)) {
            changes.push(change);
        }
    }
    let changed =
        libraries.into_iter().filter(|(_, changes)| !changes.is_empty() || checkout.removes_files());
    Ok(changed.map(|(root, changes)| ChangedLibrary { checkout, root, changes }).collect())
}

/// A folder that has an archive, or a hidden one such as `.claude/skills`.
fn inner_root(skill_file: &Path) -> Option<PathBuf> {
    let folders: Vec<_> = skill_file.parent()?.parent()?.iter().map(|name| name.to_string_lossy()).collect();
    let hidden = folders.iter().rposition(|name| name.starts_with('.'))?;
    if folders[..hidden].iter().any(|name| is_not_installed(name)) && folders[hidden] != archive::FOLDER {
        return None;
    }
    let length = match &*folders[hidden] {
        archive::FOLDER => hidden,
        name if name.ends_with("-archive") => return None,
        _ if folders.get(hidden + 1).is_some_and(|name| name == "skills") => hidden + 2,
        _ => hidden + 1,
    };
    (length > 0).then(|| skill_file.iter().take(length).collect())
}

impl ChangedLibrary<'_> {
    /// The library, and an empty one in `scratch` for the old text of its changed skills.
    pub fn open(&self, context: &Context, host: Option<HostKind>, scratch: &Path) -> Result<[Library; 2]> {
        let top = &self.checkout.top;
        let old_root = scratch.join("base");
        let mut root = self.root.clone();
        files::create_private_dir(&old_root)?;
        if !root.starts_with(top) {
            // The folders beside the checkout have nothing to do with it.
            root = scratch.join("skills");
            files::create_private_dir(&root)?;
            std::os::unix::fs::symlink(top, root.join(top.file_name().unwrap_or_default())).at(&root)?;
        }
        let at = |root, host| Selection { root: Some(root), library: None, host }.libraries(context);
        let library = at(root, host)?.swap_remove(0);
        let mut old = at(old_root, Some(library.host))?.swap_remove(0);
        old.name = format!("{} at the base", library.name);
        Ok([library, old])
    }

    /// What a folder of the checkout is called in this library, if it is in it.
    pub fn path_of(&self, folder: &Path) -> Option<String> {
        let whole = files::tidy(&self.checkout.top.join(folder));
        let inside = whole.strip_prefix(&self.root).ok()?.to_str()?;
        (!inside.is_empty()).then(|| inside.to_owned())
    }
}
