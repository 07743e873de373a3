//! What would make a whole machine lean: what each agent loads, suggestions, and carrying them out.

mod agents;
mod apply;
mod broken;
mod bundles;
mod copies;
mod duplicates;
mod idle;
mod located;
mod on_demand;
mod overview;
mod plans;
mod suggestion;

pub use agents::AgentCost;
pub use apply::apply;
pub use duplicates::Search;
pub use overview::Overview;
pub use plans::Choice;
pub use suggestion::{Kind, Suggestion};
