//! Which skills are shared, and keeping the names of the others out of what is sent.

use std::collections::HashSet;

use crate::config::Pattern;
use crate::error::Result;
use crate::history::{History, Key, Record, Version};
use crate::library::folder_name;
use crate::skill::FILE_NAME;
use crate::workspace::Workspace;

pub struct Scope<'w> {
    include: Vec<&'w Pattern>,
    exclude: Vec<&'w Pattern>,
    shared: HashSet<&'w Key>,
    /// The names and folders of the skills that the patterns isolate.
    private: Vec<&'w str>,
}

impl<'w> Scope<'w> {
    pub fn of(workspace: &'w Workspace) -> Self {
        let policy = &workspace.context.policy;
        let own = policy.libraries.get(&workspace.library.name).filter(|_| workspace.library.configured);
        let mut scope = Self {
            include: policy.sync.include.iter().chain(own.iter().flat_map(|it| &it.include)).collect(),
            exclude: policy.sync.exclude.iter().chain(own.iter().flat_map(|it| &it.exclude)).collect(),
            shared: HashSet::new(),
            private: Vec::new(),
        };
        let skills = &workspace.skills;
        let homes: HashSet<_> = skills.iter().map(|skill| skill.record.path.as_str()).collect();
        // A skill inside another travels as part of it, so it has to keep that one here too.
        let isolating: HashSet<_> = skills
            .iter()
            .filter(|it| scope.excludes(&it.record))
            .flat_map(|it| outer_folders(&it.record.path))
            .collect();
        for skill in skills {
            let is_inside = skill.place.inside.is_some()
                || skill.dir.is_none() && outer_folders(&skill.record.path).any(|it| homes.contains(it));
            let is_own =
                !workspace.has_owner(skill) && skill.record.link.is_none() && !skill.place.is_indirect();
            if !scope.admits(&skill.record) || isolating.contains(skill.record.path.as_str()) {
                scope.private.extend([skill.name(), folder_name(&skill.record.path)]);
            } else if is_own && !is_inside {
                scope.shared.insert(&skill.key);
            }
        }
        scope
    }

    pub fn has(&self, key: &Key) -> bool {
        self.shared.contains(key)
    }

    pub fn admits(&self, record: &Record) -> bool {
        !self.excludes(record) && (self.include.is_empty() || matches(&self.include, record))
    }

    pub fn gives_away(&self, text: &str) -> bool {
        let is_of_a_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let stands_alone = |(at, name): (usize, &str)| {
            !text[..at].ends_with(is_of_a_name) && !text[at + name.len()..].starts_with(is_of_a_name)
        };
        self.private.iter().any(|name| text.match_indices(name).any(stands_alone))
    }

    /// Whether a version may be sent. An isolated skill may once have lain inside it.
    pub fn lets_out(&self, history: &History, version: &Version) -> Result<bool> {
        if self.private.is_empty() || !self.admits(&version.record) {
            return Ok(self.admits(&version.record));
        }
        let files = history.manifest(version.content)?.0.into_keys();
        Ok(!files.filter(|it| it.ends_with(FILE_NAME)).any(|it| self.gives_away(&it.to_string_lossy())))
    }

    pub fn discreet(&self, reason: &str) -> String {
        if self.gives_away(reason) { "for a reason that is not shared" } else { reason }.to_owned()
    }

    fn excludes(&self, record: &Record) -> bool {
        matches(&self.exclude, record)
    }
}

/// A pattern for a category folder covers what is in it.
fn matches(patterns: &[&Pattern], record: &Record) -> bool {
    let outer = outer_folders(&record.path);
    let mut names = [&record.name, folder_name(&record.path), &record.path].into_iter().chain(outer);
    names.any(|name| patterns.iter().any(|pattern| pattern.matches(name)))
}

pub fn outer_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}
