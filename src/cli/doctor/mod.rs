//! `curator doctor`

mod checks;
mod command;
mod repair;

pub use command::Args;
