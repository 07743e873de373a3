//! What an owner can ask for. Each operation is a function from a snapshot to a plan.

#![deny(clippy::wildcard_enum_match_arm)]

mod accept;
mod archive;
mod attach;
mod edit;
mod forget;
mod merge;
mod pin;
mod purge;
mod repoint;
mod restore;
mod share;
mod tier;
mod undo;

pub use accept::{accept, accept_one, proposal_diff, reject};
pub use archive::{ArchivePlaces, archive};
pub use attach::attach;
pub use forget::{Forgetting, forget};
pub use merge::{Merge, additions, deprecate};
pub use pin::{pin, unpin};
pub use purge::purge;
pub use repoint::with_repointing;
pub use restore::{restore, restore_version};
pub use share::{link_named, replace_with_link, require_loadable, share, unshare};
pub use tier::{content_before_tier, set_tiers};
pub use undo::undo;
