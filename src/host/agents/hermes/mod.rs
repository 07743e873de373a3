//! Hermes Agent: one library for each profile, with its sidecars beside the skills.

mod hooks;
mod host;
mod ownership;
mod references;
mod sidecar;

pub use host::AGENT;
