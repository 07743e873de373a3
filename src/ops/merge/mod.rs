//! Merging skills into one without losing any text or file, and renaming one.

mod combine;
mod description;
mod frontmatter;
mod known;
mod part;
mod rename;
mod retire;
mod taken;
mod target;

pub use combine::{Text, merge, merge_with};
pub use frontmatter::parsed;
pub use known::additions;
pub use rename::rename;
pub use retire::deprecate;
pub use target::Target;
