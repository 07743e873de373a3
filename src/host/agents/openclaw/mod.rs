//! OpenClaw: a managed folder and one for each workspace, with its use in SQLite.

mod config;
mod host;
mod usage;

pub use host::AGENT;
