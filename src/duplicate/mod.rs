//! Whether two skills are the same one: the gate for drafts, the survey of a library, and merging.

mod copies;
mod draft;
mod gate;
mod judge;

mod profile;
mod proposals;
mod signals;
mod survey;
mod weights;

pub use copies::{Copies, copies};
pub use draft::Draft;
pub use gate::{Check, Match, Verdict, allow, check};
pub use judge::{Level, judge};
pub use profile::{Profile, is_topical};
pub use proposals::examine;
pub use survey::{Group, Pair, Survey, survey};
