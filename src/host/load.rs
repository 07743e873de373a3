//! One sign of use, as a hook or a log shows it, and how far a log has been read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::kind::HostKind;
use crate::files;
use crate::model::Kind;
use crate::time::Time;

const LONGEST_NAME: usize = 200;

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
}

/// How far a transcript has been read, and how to tell that it is still the same file.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Bookmark {
    pub stamp: u64,
    pub offset: u64,
    pub tail: u64,
}

pub type Bookmarks = HashMap<PathBuf, Bookmark>;

impl Load {
    pub fn blank(host: HostKind, session: &str, time: Time) -> Self {
        let session = session.chars().take(LONGEST_NAME).collect();
        Self { host, session, time, kind: Kind::Use, name: String::new(), path: PathBuf::new(), total: 0 }
    }

    pub fn named(&self, name: &str, kind: Kind) -> Option<Self> {
        let name = name.trim().trim_start_matches('/');
        (1..=LONGEST_NAME).contains(&name.len()).then(|| Self { name: name.to_owned(), kind, ..self.clone() })
    }

    /// `None` unless the file is a SKILL.md.
    pub fn of_file(&self, file: &Path, kind: Kind) -> Option<Self> {
        let folder =
            file.parent().filter(|_| file.is_absolute() && file.ends_with(crate::skill::FILE_NAME))?;
        Some(Self { path: files::real(folder), kind, ..self.clone() })
    }

    pub fn day(&self) -> i64 {
        self.time.timestamp() / 86_400
    }
}
