//! A folder of skills: finding them, listing their files, and moving them.

pub mod archive;
mod moves;
mod package;
mod scan;

pub use moves::{Staging, relocate};
pub use package::{MAX_VERSIONED_BYTES, Package, PackageFile, has_unversioned_name, is_settled, stamp};
pub use scan::{Folder, Layout, Problem, require_root, scan};

/// The last part of a skill's path.
pub fn folder_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What follows `folder/` in `path`, if `path` lies below it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}
