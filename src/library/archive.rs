//! Names inside `.archive/`, ours and those that other tools gave.

use std::path::Path;

use chrono::{NaiveDateTime, TimeDelta};

use super::paths::{below, folder_name};
use crate::time::Time;

/// The one folder that every tested host ignores.
pub const FOLDER: &str = ".archive";

/// Hermes's suffix for a second skill of one name, so that Hermes can restore ours too.
const SUFFIX: &str = "-%Y%m%d%H%M%S";
const KNOWN_SUFFIXES: [(&str, usize); 2] = [(SUFFIX, 15), ("-%Y%m%d-%H%M%S", 16)];

/// An archive outside the library, for a host that may load whatever is inside it.
pub fn beside(root: &Path) -> String {
    let root = crate::files::real(root);
    format!("../.{}-archive", root.file_name().unwrap_or_default().to_string_lossy())
}

pub fn contains(path: &str) -> bool {
    inside(path).is_some()
}

/// What follows the archive's own folder in a path.
pub fn inside(path: &str) -> Option<&str> {
    below(path, FOLDER).or_else(|| Some(below(path, "..")?.split_once('/')?.1))
}

/// A free place in the archive for the skill that lives at `home`.
pub fn free_path(archive: &str, home: &str, now: Time, is_taken: impl Fn(&str) -> bool) -> String {
    let plain = format!("{archive}/{}", folder_name(home));
    let (mut path, mut time) = (plain.clone(), now);
    while is_taken(&path) {
        path = format!("{plain}{}", time.format(SUFFIX));
        time += TimeDelta::seconds(1);
    }
    path
}

/// Where a folder that another tool archived belongs, and when it was archived if its name says.
pub fn origin<'a>(path: &'a str, skill_name: Option<&str>) -> (&'a str, Option<Time>) {
    let inside = inside(path).unwrap_or(path);
    let stamped = KNOWN_SUFFIXES.iter().find_map(|(format, length)| {
        let (home, suffix) = inside.split_at_checked(inside.len().checked_sub(*length)?)?;
        let time = NaiveDateTime::parse_from_str(suffix, format).ok()?;
        (!folder_name(home).trim_matches('.').is_empty()).then_some((home, Some(time.and_utc())))
    });
    // A skill may really be called `report-20260727000000`.
    stamped.filter(|_| skill_name != Some(folder_name(inside))).unwrap_or((inside, None))
}
