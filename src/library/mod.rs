//! A folder of skills: finding them, listing their files, and moving them.

pub mod archive;
mod ignored;
mod moves;
mod package;
mod paths;
mod private;
mod reads;
mod scan;
mod tracked;

pub use ignored::{exclude_file, ignored_by_git, ignored_by_rules, repository_around};
pub use moves::{Staging, relocate, remove_empty_parents, remove_file};
pub use package::{MAX_VERSIONED_BYTES, Package, has_unversioned_name, is_settled, stamp, was_settled};
pub use paths::{below, folder_name, nearly_all, outer_folders};
pub use private::{has_fewer_readers, other_readers, private_files};
pub use reads::{FileRead, reads_in};
pub use scan::{Folder, Layout, Problem, Scan, outline_of, require_root, scan};
pub use tracked::{committed_by_others, tracked_folders};
