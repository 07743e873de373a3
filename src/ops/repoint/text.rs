//! Repointing the names and paths of one text.

use std::ops::Range;
use std::path::Path;

use super::computed;
use super::paths::{Moved, Paths, Site};
use crate::error::Error;
use crate::host;

pub struct Repointed {
    pub text: String,
    /// The number of the first line that changes, if one does.
    pub first_change: Option<usize>,
    /// The places that will lead nowhere.
    pub faults: Vec<Error>,
}

/// `file` is what errors call the text. `names` are the places of old names, each with the new one.
pub fn repointed(
    paths: &Paths,
    file: &Path,
    text: &str,
    site: &Site,
    names: Vec<(Range<usize>, String)>,
) -> Repointed {
    let is_markdown = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
    let mut changes: Vec<_> = names.into_iter().map(|(range, new)| (range, Ok(new))).collect();
    changes.extend(paths.changes(text, is_markdown, site));
    changes.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));

    let line_at = |at: usize| text[..at].matches('\n').count() + 1;
    let mut result = Repointed { text: String::new(), first_change: None, faults: Vec::new() };
    let mut end = 0;
    for (range, new) in changes {
        match new {
            _ if range.start < end => {}
            Ok(new) => {
                result.text.extend([&text[end..range.start], &new]);
                result.first_change.get_or_insert_with(|| line_at(range.start));
                end = range.end;
            }
            Err(why) if result.faults.is_empty() => {
                result.faults.push(fault(file, line_at(range.start), &why))
            }
            Err(_) => {}
        }
    }
    result.text += &text[end..];

    if host::is_script(file, text) {
        let named = paths.named_in(text).into_iter().map(|position| &paths.moved[position]);
        for Moved { skill, .. } in named.filter(|moved| moved.changes_folder()) {
            if let Some(position) = text.lines().position(|line| computed::joins(line, skill.folder_name())) {
                let why = format!("puts together a path to {}, which cannot be changed for it", skill.name());
                result.faults.push(fault(file, position + 1, &why));
            }
        }
    }
    result
}

pub fn fault(file: &Path, line: usize, why: &str) -> Error {
    Error::in_file(file, format!("line {line} {why}"))
}

impl Moved<'_> {
    fn changes_folder(&self) -> bool {
        self.skill.is_live() && self.skill.home != self.new_home
    }

    /// Each name that it goes by, with the one that takes its place. None that another skill will still have.
    pub fn names(&self, paths: &Paths) -> Vec<(&str, &str)> {
        let new = &self.relocation;
        let is_moved = |id| paths.moved.iter().any(|moved| moved.skill.id == id);
        let stays =
            |old: &str| self.snapshot.named(old).iter().any(|other| other.is_live() && !is_moved(other.id));
        let aliases = [new.name.as_str(), crate::library::folder_name(&new.path), &new.path];
        let mut names: Vec<_> = self.skill.aliases().into_iter().zip(aliases).collect();
        names.dedup_by_key(|(old, _)| *old);
        names.retain(|(old, new)| old != new && !stays(old));
        names
    }
}
