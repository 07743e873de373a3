//! `curator audit`

mod command;
mod listing;
mod review;

pub use command::Args;
