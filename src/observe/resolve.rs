//! From what a person typed to one skill.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::libraries::Library;
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::error::{Error, Result};
use crate::files::folded;
use crate::library::folder_name;
use crate::skill::FILE_NAME;
use crate::words::{closest, one_line};

/// Which to take when a name fits skills in several states.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Prefer {
    Live,
    /// Archived or removed, the most recent first.
    Retired,
    Archived,
}

impl Snapshot {
    /// A skill as someone wrote it, with a path made relative to the library.
    pub(super) fn in_library(&self, written: &str) -> String {
        let mut path = self.dirs.expand_home(Path::new(written.trim()));
        if path.ends_with(FILE_NAME) {
            path.pop();
        }
        let inside = |path: &Path| {
            let roots = [&self.library.root, &self.real_root];
            roots.iter().find_map(|root| Some(path.strip_prefix(root).ok()?.to_owned()))
        };
        if path.is_absolute() {
            path = inside(&path).or_else(|| inside(&path.canonicalize().ok()?)).unwrap_or(path);
        }
        path.to_string_lossy().trim_start_matches("./").trim_end_matches('/').to_owned()
    }

    /// Every skill that goes by this name, folder, path or key, in any Unicode form: an `é` that is typed
    /// and one in a folder's name on a Mac often differ.
    pub fn named(&self, typed: &str) -> Vec<&Skill> {
        let wanted = self.in_library(typed);
        let is_same = |a: &str, b: &str| a == b || !a.is_ascii() && !b.is_ascii() && a.nfd().eq(b.nfd());
        let fits = |skill: &&Skill| {
            is_same(skill.name(), typed)
                || skill.prefixed_names().iter().any(|name| is_same(name, typed))
                || names_and_paths(skill).iter().any(|name| is_same(name, &wanted))
        };
        let by_name = self.lookup.by_name.get_or_init(|| positions_by_name(&self.skills));
        let found = [typed, &wanted].into_iter().filter_map(|name| by_name.get(&folded(name)));
        let positions: BTreeSet<_> = found.flatten().collect();
        positions.into_iter().map(|position| &self.skills[*position]).filter(fits).collect()
    }

    pub fn resolve(&self, typed: &str, prefer: Prefer) -> Result<&Skill> {
        let mut fitting = self.named(typed);
        let mut narrow = |keep: &dyn Fn(&Skill) -> bool| {
            if fitting.iter().any(|skill| keep(skill)) {
                fitting.retain(|skill| keep(skill));
            }
        };
        narrow(&|skill| match prefer {
            Prefer::Live => skill.is_live(),
            Prefer::Retired => !skill.is_live(),
            Prefer::Archived => skill.is_archived(),
        });
        let path = self.in_library(typed);
        narrow(&|skill| skill.record.location() == Some(&path));
        // Hosts load their own copy before an external one.
        narrow(&|skill| !skill.is_external());
        if fitting.len() > 1 && fitting[0].is_live() {
            let paths: Vec<_> = fitting.iter().map(|skill| skill.path()).collect();
            return Err(
                Error::new(format!("`{typed}` could mean {}", paths.join(" or "))).with_hint("give the path")
            );
        }
        // Of two archived in one second, the later has the suffix.
        let latest = fitting
            .into_iter()
            .max_by_key(|skill| (skill.record.retired_at, skill.is_archived(), skill.path()));
        latest.ok_or_else(|| self.unknown(typed))
    }

    /// Like `resolve`, with each skill once.
    pub fn resolve_all(&self, typed: &[String], prefer: Prefer) -> Result<Vec<&Skill>> {
        let mut skills: Vec<&Skill> = Vec::new();
        for name in typed {
            let skill = self.resolve(name, prefer)?;
            if skills.iter().all(|other| other.key != skill.key) {
                skills.push(skill);
            }
        }
        Ok(skills)
    }

    /// The shortest argument that means this skill and no other.
    pub fn handle<'s>(&'s self, skill: &'s Skill, prefer: Prefer) -> &'s str {
        let means_it = |typed: &&str| {
            let can_be_pasted = !typed.starts_with('-') && one_line(typed) == **typed;
            can_be_pasted && self.resolve(typed, prefer).is_ok_and(|found| found.key == skill.key)
        };
        [skill.name(), skill.path()].into_iter().find(means_it).unwrap_or(skill.key.as_str())
    }

    pub fn restore_command(&self, skill: &Skill) -> String {
        self.library.command(&["restore", self.handle(skill, Prefer::Retired)])
    }

    /// The skill that an unknown name most likely stands for.
    pub fn suggest(&self, typed: &str) -> Option<&str> {
        closest(typed, self.skills.iter().flat_map(Skill::aliases))
    }

    pub fn unknown(&self, typed: &str) -> Error {
        unknown_skill(typed, self.suggest(typed), &self.library)
    }
}

fn names_and_paths(skill: &Skill) -> [&str; 6] {
    let [name, folder, home] = skill.aliases();
    [name, folder, home, skill.path(), folder_name(skill.path()), skill.key.as_str()]
}

fn positions_by_name(skills: &[Skill]) -> HashMap<String, Vec<usize>> {
    let mut positions = HashMap::<_, Vec<_>>::new();
    for (position, skill) in skills.iter().enumerate() {
        let prefixed = skill.prefixed_names();
        for name in names_and_paths(skill).into_iter().chain(prefixed.iter().map(String::as_str)) {
            positions.entry(folded(name)).or_default().push(position);
        }
    }
    positions
}

pub fn unknown_skill(typed: &str, meant: Option<&str>, library: &Library) -> Error {
    let hint = match meant {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("`{}` shows every skill", library.command(&["list"])),
    };
    Error::new(format!("no skill is called `{typed}`")).with_hint(hint)
}
