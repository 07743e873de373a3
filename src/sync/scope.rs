//! Which skills are shared, and keeping the names of the others out of what is sent.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::config::Pattern;
use crate::config::Policy;
use crate::error::Result;
use crate::library::{folder_name, outer_folders};
use crate::model::{Key, Record, State, Version};
use crate::observe::{Skill, Snapshot};
use crate::skill::FILE_NAME;
use crate::store::{History, Link};

pub struct Scope<'w> {
    include: Vec<&'w Pattern>,
    exclude: Vec<&'w Pattern>,
    shared: HashSet<&'w Key>,
    /// Skills that were deleted before they were ever shared. Their owner may not want them seen.
    deleted_unshared: HashSet<&'w Key>,
    /// The names and folders of the skills that are isolated.
    private: Vec<&'w str>,
}

impl<'w> Scope<'w> {
    /// The skills that git ignores are isolated like those that the policy excludes.
    pub fn of(
        policy: &'w Policy,
        snapshot: &'w Snapshot,
        links: &BTreeMap<Key, Link>,
        ignored: &BTreeSet<Key>,
    ) -> Self {
        let own =
            if snapshot.library.configured { policy.libraries.get(&snapshot.library.name) } else { None };
        let deleted = snapshot.skills.iter().filter(|skill| skill.state() == State::Removed);
        let mut scope = Self {
            include: policy.sync.include.iter().chain(own.iter().flat_map(|entry| &entry.include)).collect(),
            exclude: policy.sync.exclude.iter().chain(own.iter().flat_map(|entry| &entry.exclude)).collect(),
            shared: HashSet::new(),
            deleted_unshared: deleted
                .map(|skill| &skill.key)
                .filter(|key| !links.contains_key(key))
                .collect(),
            private: Vec::new(),
        };
        let skills = &snapshot.skills;
        let homes: HashSet<_> = skills.iter().map(|skill| skill.record.path.as_str()).collect();
        // A skill inside another travels as part of it, so it has to keep that one here too.
        let isolating: HashSet<_> = skills
            .iter()
            .filter(|skill| scope.excludes(&skill.record))
            .flat_map(|skill| outer_folders(&skill.record.path))
            .collect();
        for skill in skills {
            let is_inside = skill.place.inside.is_some()
                || skill.dir.is_none()
                    && outer_folders(&skill.record.path).any(|folder| homes.contains(folder));
            let is_own =
                !snapshot.has_owner(skill) && skill.record.link.is_none() && !skill.place.is_indirect();
            if !scope.admits(&skill.record)
                || ignored.contains(&skill.key)
                || isolating.contains(skill.record.path.as_str())
            {
                scope.private.extend([skill.name(), folder_name(&skill.record.path)]);
            } else if is_own && !is_inside && !scope.was_deleted_unshared(&skill.key) {
                scope.shared.insert(&skill.key);
            }
        }
        scope
    }

    pub fn has(&self, key: &Key) -> bool {
        self.shared.contains(key)
    }

    pub fn was_deleted_unshared(&self, key: &Key) -> bool {
        self.deleted_unshared.contains(key)
    }

    pub fn admits(&self, record: &Record) -> bool {
        !self.excludes(record) && (self.include.is_empty() || matches(&self.include, record))
    }

    pub fn names_private_skill(&self, text: &str) -> bool {
        let is_of_a_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let stands_alone = |(at, name): (usize, &str)| {
            !text[..at].ends_with(is_of_a_name) && !text[at + name.len()..].starts_with(is_of_a_name)
        };
        self.private.iter().any(|name| text.match_indices(name).any(stands_alone))
    }

    /// Whether a version may be sent. An isolated skill may once have lain inside it.
    pub fn may_send(&self, history: &History, version: &Version) -> Result<bool> {
        if self.private.is_empty() || !self.admits(&version.record) {
            return Ok(self.admits(&version.record));
        }
        let files = history.manifest(version.content)?.0.into_keys();
        Ok(!files
            .filter(|path| path.ends_with(FILE_NAME))
            .any(|path| self.names_private_skill(&path.to_string_lossy())))
    }

    pub fn without_private_names(&self, reason: &str) -> String {
        let shared =
            if self.names_private_skill(reason) { "for a reason that is not shared" } else { reason };
        crate::secret::hide(shared).into_owned()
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

/// Each deleted skill that has a later one of its name at its path, with that one.
pub fn replacements<'w>(snapshot: &'w Snapshot) -> impl Iterator<Item = (&'w Key, &'w Key)> {
    let identity = |skill: &'w Skill| (skill.name(), skill.record.path.as_str());
    let mut latest: HashMap<_, &Skill> = HashMap::new();
    for skill in &snapshot.skills {
        let rank = |skill: &Skill| (skill.is_live(), skill.record.since);
        let best = latest.entry(identity(skill)).or_insert(skill);
        *best = std::cmp::max_by_key(skill, *best, |skill| rank(skill));
    }
    let removed = snapshot.skills.iter().filter(|skill| skill.state() == State::Removed);
    removed.map(move |old| (&old.key, &latest[&identity(old)].key)).filter(|(old, new)| old != new)
}
