//! What the curator does when an agent calls it: block a duplicate, record a use, or suggest skills.

mod answer;
mod call;
mod gate;
mod record;
mod skill_files;
mod suggest;
pub mod trace;

pub use answer::{MAX_INPUT_BYTES, answer};
