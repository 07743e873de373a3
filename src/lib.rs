//! Looks after the skill libraries of AI agents.

mod config;
mod context;
mod diff;
mod error;
mod files;
mod skill;
mod time;
mod words;
mod history;
mod host;
mod library;
mod usage;
mod workspace;
mod lifecycle;

pub use error::{Error, Result};

/// Property tests draw the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
