//! When a skill goes stale, is archived or is active again.

mod clock;
mod decide;
mod pass;
mod plugins;
mod replay;
mod verdict;
mod wanted;

pub use decide::{decide, no_use_seen};
pub use pass::{outcomes, plan, verdicts};
pub use plugins::unused_plugins;
pub use replay::Past;
pub use verdict::{Change, Hold, Verdict};
pub use wanted::restore_proposals;
