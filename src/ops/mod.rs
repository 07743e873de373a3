//! What an owner can ask for. Each operation is a function from a snapshot to a plan.

#![deny(clippy::wildcard_enum_match_arm)]

mod accept;
mod archive;
mod choices;
mod copies;
mod edit;
mod forget;
mod merge;
mod pin;
mod purge;
mod repoint;
mod restore;
mod share;
mod shifts;
mod tier;
mod undo;
mod undoable;

pub use accept::{plan_diff, proposal_diff};
pub use archive::{ArchivePlaces, archive};
pub use choices::Choices;
pub use copies::combined_edits;
pub use forget::{Forgetting, forget};
pub use merge::{Target, Text, additions, deprecate, merge, parsed, rename};
pub use pin::{pin, unpin};
pub use purge::purge;
pub use repoint::{repoint, repoint_dependants};
pub use restore::{not_live, restore, restore_version};
pub use share::{link_named, require_loadable, share, unshare};
pub use shifts::{listed_afterwards, shifts};
pub use tier::{content_before_tier, files_before_tier, set_tiers};
pub use undo::undo;
pub use undoable::{just_deleted, undoable_settings};
