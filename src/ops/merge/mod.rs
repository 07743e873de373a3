//! Merging skills into one without losing any text or file.

mod combine;
mod package;
mod sections;

pub use combine::{Merge, deprecate};
pub use sections::additions;
