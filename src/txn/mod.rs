//! The only way in which a library changes:
//!
//! ```text
//! lock -> observe -> decide -> validate -> apply -> commit -> update the host
//! ```
//!
//! The caller decides, by making a plan from the snapshot. A [`Transaction`] does the rest.

#![deny(clippy::wildcard_enum_match_arm)]

mod apply;
mod effect;
mod erase;
mod host_update;
mod incoming;
mod nested;
mod outside;
mod recover;
mod rewrite;
mod router;
mod settings;
mod transaction;
mod validate;

pub use incoming::{require_safe_content, require_safe_path};
pub use transaction::{Transaction, transact};
pub use validate::validate;
