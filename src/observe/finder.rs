//! Which of a library's skills a name or a path means.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::reader::Reader;
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::files::{folded, real};
use crate::host::Load;

/// A name or a path means the live skills that have it, or else the one that retired last.
pub struct SkillFinder<'w> {
    snapshot: &'w Snapshot,
    real_root: PathBuf,
    /// Both by folded keys.
    by_name: FxHashMap<String, Vec<&'w Skill>>,
    by_path: FxHashMap<PathBuf, Vec<&'w Skill>>,
    /// The library's path in its git repository, if it is in one.
    in_repository: Option<PathBuf>,
}

impl<'w> SkillFinder<'w> {
    pub fn new(snapshot: &'w Snapshot) -> Self {
        let real_root = snapshot.real_root.clone();
        let (mut by_name, mut by_path) = (FxHashMap::default(), FxHashMap::default());
        let mut skills: Vec<_> = snapshot.skills.iter().collect();
        skills.sort_by_key(|skill| (!skill.is_live(), std::cmp::Reverse(skill.record.retired_at)));
        for skill in skills {
            let add = |others: &mut Vec<&'w Skill>| {
                let is_new = others.last().is_none_or(|last| skill.is_live() && last.key != skill.key);
                others.extend(is_new.then_some(skill));
            };
            let prefixed = skill.prefixed_names();
            let linked = snapshot
                .readers
                .iter()
                .filter(|reader| !reader.reads_all())
                .flat_map(|reader| reader.aliases(skill));
            let names = skill.aliases().into_iter().chain(linked).chain(prefixed.iter().map(String::as_str));
            names.for_each(|name| add(by_name.entry(folded(name)).or_default()));
            let is_elsewhere = skill.place.is_indirect() || !skill.is_live();
            let elsewhere = skill.dir.as_deref().filter(|_| is_elsewhere).map(real);
            let paths = elsewhere.into_iter().chain([real_root.join(&skill.record.path)]);
            paths.for_each(|path| add(by_path.entry(folded(path).into()).or_default()));
        }
        let top = real_root.ancestors().skip(1).find(|folder| folder.join(".git").exists());
        let in_repository = top.and_then(|top| Some(real_root.strip_prefix(top).ok()?.to_owned()));
        Self { snapshot, real_root, by_name, by_path, in_repository }
    }

    /// A name may go on into the skill's folder, as in `devops/deploy/scripts`.
    pub fn named(&self, name: &str) -> &[&'w Skill] {
        let name = folded(name);
        let mut starts = Path::new(&name).ancestors().filter_map(Path::to_str);
        starts.find_map(|start| self.by_name.get(start)).map_or(&[], Vec::as_slice)
    }

    /// `path` is real. The nearest skill above it counts, so a part that the host does not list counts too.
    pub fn at(&self, path: &Path) -> &[&'w Skill] {
        Path::new(&folded(path))
            .ancestors()
            .find_map(|folder| self.by_path.get(folder))
            .map_or(&[], Vec::as_slice)
    }

    /// Like `at`, for a path that may be from a container or another machine. If its folder of skills is not on
    /// this one, it counts by its ending.
    pub fn at_or_ending_as(&self, path: &Path) -> &[&'w Skill] {
        let by_ending = || {
            let root = path.ancestors().skip(1).find(|folder| folder.ends_with("skills"))?;
            let skills = self.named(path.strip_prefix(root).ok()?.to_str()?);
            // A whole command is also tried as a path.
            let is_elsewhere = !root.exists() && !root.to_str()?.contains(" /");
            (is_elsewhere && skills.iter().all(|skill| skill.is_live())).then_some(skills)
        };
        match self.at(path) {
            [] => by_ending().unwrap_or_default(),
            skills => skills,
        }
    }

    pub fn of_load(&self, load: &Load) -> Vec<&'w Skill> {
        if load.name.is_empty() {
            let in_plugin =
                || self.snapshot.plugins.iter().find_map(|plugin| plugin.in_current_version(&load.path));
            let elsewhere = || self.lent(&load.path).unwrap_or_else(|| self.in_worktree(&load.path));
            return match self.at_or_ending_as(&load.path) {
                [] => in_plugin().map_or_else(elsewhere, |path| self.at(&path)),
                skills => skills,
            }
            .to_vec();
        }
        let mut skills: Vec<&Skill> = Vec::new();
        for reader in &self.snapshot.readers {
            let named = self.name_for(reader, load).map_or(&[][..], |name| self.named(name));
            let new = named
                .iter()
                .filter(|skill| reader.loads(skill) && skills.iter().all(|earlier| earlier.key != skill.key));
            skills.extend(new.collect::<Vec<_>>());
        }
        skills
    }

    /// The name in a load, if the load is this reader's.
    fn name_for<'l>(&self, reader: &Reader, load: &'l Load) -> Option<&'l str> {
        let is_in_scope = load.path.as_os_str().is_empty() && load.host == reader.kind
            || load.path == self.real_root
            || load.host == reader.kind && reader.roots.iter().any(|root| real(root) == load.path);
        let lent = reader.kind.agent().prefix_in_others.and_then(|prefix| load.name.strip_prefix(prefix));
        lent.or(is_in_scope.then_some(&load.name))
    }

    /// For a path in the temporary plugin by which a reader hands its skills to another agent.
    fn lent(&self, path: &Path) -> Option<&[&'w Skill]> {
        let mut prefixes =
            self.snapshot.readers.iter().filter_map(|reader| reader.kind.agent().prefix_in_others);
        prefixes.find_map(|prefix| {
            let folder = format!("/{}/skills/", prefix.trim_end_matches(':'));
            Some(self.named(path.to_str()?.split_once(&folder)?.1))
        })
    }

    /// For a worktree or sandbox that git can no longer trace to its main checkout. The path has to end as the
    /// skill's does, and two of three signs have to say that it is a copy of this library.
    fn in_worktree(&self, path: &Path) -> &[&'w Skill] {
        let usual_end =
            || self.real_root.iter().skip(self.real_root.iter().count().saturating_sub(2)).collect();
        let end: PathBuf = self.in_repository.clone().unwrap_or_else(usual_end);
        let Some(root) = path.ancestors().skip(1).find(|folder| folder.ends_with(&end)) else { return &[] };
        let is_copied = self.in_repository.is_some() || self.snapshot.library.host.agent().has_sandbox;
        let signs = [is_copied, !root.exists(), root.to_string_lossy().contains("worktree")];
        match path.strip_prefix(root) {
            Ok(rest) if signs.iter().filter(|sign| **sign).count() >= 2 => {
                self.at(&self.real_root.join(rest))
            }
            _ => &[],
        }
    }
}
