//! Tests that drive the real binary over real files and real git, each in a home of its own.

mod archive_and_restore;
mod clocks;
mod crashes;
mod history;
mod host_files;
mod invariants;
mod policy;
mod reading;
mod schedule;
mod seeing;
mod world;
