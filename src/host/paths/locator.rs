//! Which skill a path lies in, through links and git worktrees.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::files;
use crate::skill::FILE_NAME;

const MOST_CACHED: usize = 20_000;
/// Enough for a skill in two levels of categories.
const KEPT_BELOW_SKILLS: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// The real folder of a skill, and the entry of it that the path goes through.
    Skill { folder: PathBuf, entry: String },
    /// A real path that may once have been in a skill.
    Missing(PathBuf),
    /// What follows `skills/` in a path whose start is unknown.
    Unrooted(String),
}

/// Remembers what it has looked at, since a transcript names the same folders again and again.
#[derive(Default)]
pub struct Locator {
    cache: FxHashMap<OsString, Arc<Entry>>,
}

#[derive(Default)]
struct Entry {
    exists: bool,
    /// Each skill's real folder, with its entry if the path goes that far.
    skills: Vec<(PathBuf, Option<String>)>,
}

impl Locator {
    pub fn places(&mut self, path: &Path) -> Vec<Place> {
        if !path.is_absolute() {
            return Self::below_skills(path).map(Place::Unrooted).into_iter().collect();
        }
        if self.cache.len() > MOST_CACHED {
            self.cache.clear();
        }
        let entry = self.entry(path);
        if entry.skills.is_empty() && !entry.exists {
            let former = former_skill(path).map(|folder| files::real(&folder));
            return former.into_iter().flat_map(with_main_checkout).map(Place::Missing).collect();
        }
        let places = entry.skills.iter().flat_map(|(folder, entry)| {
            let place = |folder| Place::Skill { folder, entry: entry.clone().unwrap_or_default() };
            with_main_checkout(folder.clone()).map(place)
        });
        places.collect()
    }

    /// The first parts after the last `skills/`.
    pub fn below_skills(path: &Path) -> Option<String> {
        let text = format!("/{}", path.to_str().filter(|text| text.contains("skills/"))?);
        let parts = text.rsplit_once("/skills/")?.1.split('/').take_while(|part| *part != FILE_NAME);
        Some(parts.take(KEPT_BELOW_SKILLS).collect::<Vec<_>>().join("/")).filter(|rest| !rest.is_empty())
    }

    /// Goes down from the root, and stops at the first part that is missing.
    fn entry(&mut self, path: &Path) -> Arc<Entry> {
        if let Some(known) = self.cache.get(path.as_os_str()) {
            return known.clone();
        }
        let mut entry = Arc::new(Entry { exists: true, skills: Vec::new() });
        let mut walked = PathBuf::new();
        for part in path.components() {
            walked.push(part);
            entry = match part {
                Component::Normal(name) => self.entry_in(&entry, name, &walked),
                _ => Arc::new(Entry { exists: true, skills: Vec::new() }),
            };
            if !entry.exists {
                break;
            }
        }
        entry
    }

    fn entry_in(&mut self, outer: &Entry, name: &OsStr, path: &Path) -> Arc<Entry> {
        if let Some(known) = self.cache.get(path.as_os_str()) {
            return known.clone();
        }
        let inherited = outer.skills.iter().map(|(folder, entry)| {
            (folder.clone(), entry.clone().or_else(|| Some(name.to_string_lossy().into_owned())))
        });
        let mut entry = Entry { exists: true, skills: inherited.collect() };
        match fs::symlink_metadata(path) {
            Err(_) => entry.exists = false,
            Ok(metadata) if metadata.is_symlink() => match path.canonicalize() {
                Ok(target) => entry.skills.extend(self.entry(&target).skills.iter().cloned()),
                Err(_) => entry.exists = false,
            },
            Ok(metadata) if metadata.is_dir() && files::occupied(&path.join(FILE_NAME)) => {
                entry.skills = vec![(files::real(path), None)];
            }
            Ok(_) => {}
        }
        let entry = Arc::new(entry);
        self.cache.insert(path.as_os_str().to_owned(), entry.clone());
        entry
    }
}

/// As much of a missing path as is needed to tell which skill it was in.
fn former_skill(path: &Path) -> Option<PathBuf> {
    if path.ends_with(FILE_NAME) {
        return path.parent().map(Path::to_owned);
    }
    let rest = Locator::below_skills(path)?;
    Some(path.ancestors().skip(1).find(|folder| folder.ends_with("skills"))?.join(rest))
}

/// A path, and the same one in the main checkout if it is in a git worktree.
fn with_main_checkout(path: PathBuf) -> impl Iterator<Item = PathBuf> {
    let in_main = || {
        let top = path.ancestors().find(|folder| folder.join(".git").exists())?;
        let pointer = files::read_text(&top.join(".git"), files::MIB).ok()?;
        let (main, _) = pointer.strip_prefix("gitdir:")?.trim().rsplit_once("/.git/worktrees/")?;
        Some(files::real(&top.join(main).join(path.strip_prefix(top).ok()?)))
    };
    in_main().into_iter().chain([path])
}
