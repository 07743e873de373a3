//! Claude Code: skills one level deep, known by their folder, with a counter and transcripts.

mod host;
mod usage;

pub use host::{AGENT, usual_home};
pub use usage::{counters, state_file};
