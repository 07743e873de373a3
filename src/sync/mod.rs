//! Exchanging skills with other machines through a git remote.
//!
//! ```text
//! fetch -> merge each skill -> replay its commits on the shared branch -> push -> write here
//! ```
//!
//! Nothing is written here until the push has gone through.

mod exchange;
mod incoming;
mod outcome;
mod pairing;
mod plan;
mod reconcile;
mod records;
mod scope;
mod secrets;
mod totals;

pub use exchange::{Options, sync};
pub use outcome::{Movement, SyncStatus, Synced};
pub use secrets::how_to_clean;
