//! From changed files to changed skills, each with the folder that it had in the base.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::libraries::ChangedLibrary;
use crate::error::{At, Result};
use crate::observe::Snapshot;
use crate::skill::{FILE_NAME, plain_name};
use crate::store::{Checkout, FileChange};

pub struct Revisions<'c> {
    pub checkout: &'c Checkout,
    /// By path in the library.
    pub changed: BTreeMap<String, Revision<'c>>,
    /// Deleted, or moved out of sight.
    gone: Vec<Origin>,
}

pub struct Revision<'c> {
    /// In the checkout.
    pub folder: PathBuf,
    pub files: Vec<&'c FileChange>,
    /// `None` for a new skill.
    pub origin: Option<Origin>,
}

/// Where a skill was in the base.
pub struct Origin {
    pub folder: PathBuf,
    pub path: String,
}

impl<'c> Revisions<'c> {
    pub fn of(library: &ChangedLibrary<'c>, snapshot: &Snapshot) -> Self {
        let checkout = library.checkout;
        let skills: HashSet<_> = snapshot.skills.iter().map(|skill| skill.path()).collect();
        let skill_of = |file: &'c Path| {
            let with_path = |folder: &'c Path| Some((library.path_of(folder)?, folder));
            file.ancestors().skip(1).filter_map(with_path).find(|(path, _)| skills.contains(&**path))
        };
        let mut revisions = Self { checkout, changed: BTreeMap::new(), gone: Vec::new() };
        for change in &library.changes {
            let [old, new] = [&change.old, &change.new].map(Option::as_deref);
            for (path, folder) in [old, new].into_iter().flatten().filter_map(skill_of) {
                let origin = Origin { folder: folder.to_owned(), path: path.clone() };
                let origin = checkout.had(&folder.join(FILE_NAME)).then_some(origin);
                let blank = || Revision { folder: folder.to_owned(), files: Vec::new(), origin };
                revisions.changed.entry(path).or_insert_with(blank).files.push(change);
            }
            let folder_of = |file: Option<&'c Path>| file.filter(|file| file.ends_with(FILE_NAME))?.parent();
            if old == new {
                continue;
            }
            let Some(old_folder) = folder_of(old) else { continue };
            let old_path = library.path_of(old_folder);
            let new_path = folder_of(new).and_then(|folder| library.path_of(folder));
            let origin =
                old_path.or(new_path.clone()).map(|path| Origin { folder: old_folder.to_owned(), path });
            match new_path.and_then(|path| revisions.changed.get_mut(&path)) {
                Some(moved) => moved.origin = origin,
                None => revisions.gone.extend(origin),
            }
        }
        revisions
            .changed
            .values_mut()
            .for_each(|revision| revision.files.dedup_by(|a, b| std::ptr::eq(*a, *b)));
        revisions
    }

    /// Writes the old SKILL.md of each below `root`, and the file that holds the host's `switch`.
    pub fn write_old(&self, root: &Path, switch: Option<&Path>) -> Result<()> {
        for Origin { folder, path } in
            self.changed.values().flat_map(|revision| &revision.origin).chain(&self.gone)
        {
            for name in [Path::new(FILE_NAME)].into_iter().chain(switch) {
                let Some(bytes) = self.checkout.old_bytes(&folder.join(name))? else { continue };
                let file = root.join(path).join(name);
                fs::create_dir_all(file.with_file_name(""))
                    .and_then(|()| fs::write(&file, bytes))
                    .at(&file)?;
            }
        }
        Ok(())
    }

    /// Git takes a skill that was moved and also rewritten for two, but its name tells.
    pub fn pair_by_name(&mut self, snapshot: &Snapshot, old_snapshot: &Snapshot) {
        let names = |snapshot: &Snapshot| -> HashMap<_, _> {
            snapshot.skills.iter().map(|skill| (skill.path().to_owned(), plain_name(skill.name()))).collect()
        };
        let (names, old_names) = (names(snapshot), names(old_snapshot));
        self.gone.retain(|gone| old_names.contains_key(&gone.path));
        for (path, new) in self.changed.iter_mut().filter(|(_, revision)| revision.origin.is_none()) {
            let namesake = self.gone.iter().position(|gone| old_names.get(&gone.path) == names.get(path));
            new.origin = namesake.map(|at| self.gone.remove(at));
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.changed.keys().map(String::as_str)
    }

    pub fn has(&self, path: &str) -> bool {
        self.changed.contains_key(path)
    }

    pub fn len(&self) -> usize {
        self.changed.len() + self.gone.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
