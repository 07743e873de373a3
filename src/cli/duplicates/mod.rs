//! `curator duplicates`

mod command;
mod findings;

pub use command::Args;
