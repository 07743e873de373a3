//! `curator tidy`

mod command;
mod listing;
mod offers;
mod review;
mod screen;
mod terminal;

pub use command::Args;
pub use listing::describe_agents;
