//! `curator demo`

mod command;
mod home;

pub use command::Args;
