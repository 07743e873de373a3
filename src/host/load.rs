//! One sign of use, as a hook or a log shows it, and how far a log has been read.

use std::collections::HashMap;
use std::path::PathBuf;

use super::kind::HostKind;
use crate::model::Kind;
use crate::time::{self, Time};

const LONGEST_SESSION: usize = 200;

/// A host loaded a skill, or tried to.
#[derive(Debug, Clone)]
pub struct Load {
    pub host: HostKind,
    pub session: String,
    pub time: Time,
    pub kind: Kind,
    /// Empty if the skill is known by its path.
    pub name: String,
    /// The skill's real folder. With a name, the real root of its library, if that is known.
    pub path: PathBuf,
    /// What the host's counter stood at, if it has one.
    pub total: u32,
    /// The tool or command that did it.
    pub route: String,
    /// The file or subfolder of the skill that it named, if any.
    pub entry: String,
    /// The same for all the skills of one call that names many. Otherwise zero.
    pub batch: u64,
    /// The log that shows it. Empty if a hook reported it.
    pub source: PathBuf,
}

/// How far a log has been read, and how to tell that it is still the same file.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Bookmark {
    pub stamp: u64,
    /// In a table, the number of the last row.
    pub offset: u64,
    /// A hash of the bytes before `offset`. In a table, the latest time.
    pub tail: u64,
}

pub type Bookmarks = HashMap<PathBuf, Bookmark>;

impl Load {
    /// A call that names fewer skills has chosen them, however small the library is.
    pub const SMALLEST_BATCH: usize = 5;

    pub fn blank(host: HostKind, session: &str, time: Time) -> Self {
        Self {
            host,
            session: session.chars().take(LONGEST_SESSION).collect(),
            time,
            kind: Kind::Use,
            name: String::new(),
            path: PathBuf::new(),
            total: 0,
            route: String::new(),
            entry: String::new(),
            batch: 0,
            source: PathBuf::new(),
        }
    }

    pub fn day(&self) -> i64 {
        time::day_number(self.time)
    }

    /// Whether the journal would keep only one of the two.
    pub(super) fn repeats(&self, other: &Self) -> bool {
        (&self.name, &self.path, &self.session, &self.route, &self.entry)
            == (&other.name, &other.path, &other.session, &other.route, &other.entry)
            && (self.day(), self.kind, self.batch) == (other.day(), other.kind, other.batch)
    }
}
