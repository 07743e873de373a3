//! Which skills are shared, and keeping the names of the others out of what is sent.

use std::collections::HashSet;

use crate::config::Pattern;
use crate::history::{Key, Record};
use crate::library::folder_name;
use crate::workspace::{Skill, Workspace};

pub struct Scope<'w> {
    include: Vec<&'w Pattern>,
    exclude: Vec<&'w Pattern>,
    shared: HashSet<&'w Key>,
    /// The names of the skills that the patterns isolate.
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
        let (skills, outer_folders) = (&workspace.skills, |skill: &'w Skill| {
            skill.record.path.match_indices('/').map(|(end, _)| &skill.record.path[..end])
        });
        let homes: HashSet<_> = skills.iter().map(|skill| skill.record.path.as_str()).collect();
        // A skill inside another travels as part of it, so it has to keep that one here too.
        let isolating: HashSet<_> =
            skills.iter().filter(|it| scope.excludes(&it.record)).flat_map(outer_folders).collect();
        for skill in skills {
            let is_inside = skill.place.inside.is_some()
                || skill.dir.is_none() && outer_folders(skill).any(|it| homes.contains(it));
            let is_own =
                !workspace.has_owner(skill) && skill.record.link.is_none() && !skill.place.is_indirect();
            if !scope.admits(&skill.record) || isolating.contains(skill.record.path.as_str()) {
                scope.private.push(skill.name());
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
        self.private.iter().any(|name| text.contains(name))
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
    let outer = record.path.match_indices('/').map(|(end, _)| &record.path[..end]);
    let mut names = [&record.name, folder_name(&record.path), &record.path].into_iter().chain(outer);
    names.any(|name| patterns.iter().any(|pattern| pattern.matches(name)))
}
