//! Reading a library, its hosts and its stores, once, into a [`Snapshot`].

mod changes;
mod coverage;
mod cross_library;
mod evidence;
mod finder;
mod folders;
mod host_usage;
mod libraries;
mod listing;
mod loads;
mod matching;
mod mentions;
mod operations;
mod pre_archive;
mod proposals;
mod protections;
mod read;
mod reader;
mod readers;
mod references;
mod resolve;
mod skill;
mod snapshot;
mod versions;
mod warnings;

pub use folders::ScanCache;
pub use libraries::{Library, Selection, anchored, known};
pub use pre_archive::PreArchiveCheck;
pub use read::{Observation, OutsideChange};
pub use reader::Reader;
pub use resolve::{Prefer, unknown_skill};
pub use skill::Skill;
pub use snapshot::Snapshot;
pub use versions::diff_files;
