//! When a skill goes stale, is archived or is active again.

mod clock;
mod decide;
mod notice;
mod pass;
mod replay;
mod verdict;
mod wanted;

pub use clock::{clock, idle_since};
pub use decide::{most_at_once, no_use_seen, overdue};
pub use notice::{NextRun, Upcoming, announce, require_notices, standing, upcoming};
pub use pass::{outcomes, plan, verdicts};
pub use replay::Past;
pub use verdict::{Change, Hold, Verdict};
pub use wanted::restore_proposals;
