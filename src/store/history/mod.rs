//! The bare git repository that holds every version of every skill.
//!
//! Each skill has a fixed place, `skills/<x>/<y>/<key>/`, with its `record.toml` and its `files/`.

mod batch;
mod content;
mod format;
mod leftovers;
mod merge;
mod pack;
mod prune;
mod repository;
mod rewrite;
mod salvage;
mod shared;
mod transport;
mod upkeep;

pub use batch::Batch;
pub use content::stored_document;
pub use leftovers::Leftovers;
pub use merge::{Side, merge_files};
pub use repository::History;
pub use rewrite::Erasure;
pub use salvage::Salvage;
pub use transport::{Failure, Remote};
