//! Tests that drive the real binary over real files and real git, each in a home of its own.

mod archive_and_restore;
mod clocks;
mod connect;
mod crashes;
mod duplicates;
mod gate;
mod history;
mod hooks;
mod host_files;
mod hosts;
mod invariants;
mod mcp;
mod merging;
mod policy;
mod proposals;
mod reading;
mod route_feedback;
mod routing;
mod samples;
mod schedule;
mod seeing;
mod transcripts;
mod world;
