//! Working out each skill's protections, and whose use counts as its own.

use std::collections::HashMap;
use std::path::Path;

use super::host_usage::host_records;
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::config::Scope;
use crate::host::HostRecord;
use crate::library;
use crate::model::{Key, Owner, Pin, Protection};
use crate::skill::FILE_NAME;

/// Who needs each name, in lower case, with the path of the skill that needs it if a skill does.
type Needs<'a> = HashMap<String, Vec<(Protection, Option<&'a str>)>>;

impl Snapshot<'_> {
    /// Works out each skill's protections and activity from the skills, the view and the tallies.
    pub(super) fn assess(&mut self) {
        let needs = self.needs();
        let mut records = vec![Vec::new(); self.skills.len()];
        for reader in self.readers.iter().filter(|reader| reader.reads_all()) {
            records.iter_mut().zip(host_records(&self.skills, reader)).for_each(|(all, own)| all.extend(own));
        }
        let own = |(skill, records): (&Skill, &Vec<&HostRecord>)| self.protections_of(skill, records, &needs);
        let mut protections: Vec<_> = self.skills.iter().zip(&records).map(own).collect();
        let mut pools: Vec<Vec<&Key>> = self.skills.iter().map(|skill| vec![&skill.key]).collect();
        let positions: HashMap<_, _> = self
            .skills
            .iter()
            .enumerate()
            .filter_map(|(at, skill)| Some((skill.record.location()?, at)))
            .collect();
        for (inner, skill) in self.skills.iter().enumerate() {
            let Some(&outer) = skill.place.inside.as_deref().and_then(|path| positions.get(path)) else {
                continue;
            };
            pools[outer].push(&skill.key);
            let travels = |protection: &&Protection| {
                !matches!(
                    protection,
                    Protection::PartOf(_) | Protection::BehindLink(_) | Protection::NotAgentCreated
                )
            };
            let held = protections[inner].iter().find(travels).cloned();
            protections[outer]
                .extend(held.map(|held| Protection::Holds(skill.name().to_owned(), held.into())));
        }
        for absorbed in &self.skills {
            let keeper = self.keeper_of(absorbed).and_then(|keeper| self.positions.get(&keeper.key));
            keeper.into_iter().for_each(|keeper| pools[*keeper].push(&absorbed.key));
        }
        let pooled = |keys: Vec<&Key>| (self.tallies.activity(&keys), keys.into_iter().cloned().collect());
        let pooled: Vec<_> = pools.into_iter().map(pooled).collect();
        for (skill, (protections, pooled)) in self.skills.iter_mut().zip(protections.into_iter().zip(pooled))
        {
            (skill.protections, (skill.activity, skill.pool)) = (protections, pooled);
        }
        self.release_idle_circles();
    }

    fn protections_of(&self, skill: &Skill, records: &[&HostRecord], needs: &Needs) -> Vec<Protection> {
        let policy = &self.context.policy.lifecycle;
        let pattern =
            policy.pins.iter().find(|pattern| skill.aliases().iter().any(|alias| pattern.matches(alias)));
        let host_pin =
            records.iter().any(|record| record.pinned) && !self.state.pins_copied.contains(&skill.key);
        let owner =
            skill.owner.filter(|owner| !(*owner == Owner::Bundled && policy.scope == Scope::WithBundled));
        let out_of_scope =
            policy.scope == Scope::AgentCreated && !records.iter().any(|record| record.agent_created);
        let mut protections = Vec::from_iter(
            [
                skill.unreadable.then_some(Protection::Unreadable),
                skill.record.pinned.then_some(Protection::Pinned(Pin::Command)),
                pattern.map(|pattern| Protection::Pinned(Pin::Pattern(pattern.to_string()))),
                skill.summary.pinned.then_some(Protection::Pinned(Pin::Frontmatter)),
                host_pin.then_some(Protection::Pinned(Pin::Host)),
                skill
                    .plugin
                    .as_ref()
                    .map(|it| Protection::InPlugin(it.id.clone()))
                    .or(owner.map(Protection::Owned)),
                skill.place.behind_link.clone().map(Protection::BehindLink),
                skill.place.inside.clone().map(Protection::PartOf),
                out_of_scope.then_some(Protection::NotAgentCreated),
            ]
            .into_iter()
            .flatten(),
        );
        // A need that comes from within the same folder moves with it.
        let package = skill.place.inside.as_deref().unwrap_or(skill.path());
        let from_outside =
            |by: &Option<&str>| by.is_none_or(|by| by != package && library::below(by, package).is_none());
        let needed =
            skill.aliases().into_iter().filter_map(|alias| needs.get(&crate::files::folded(alias))).flatten();
        protections.extend(needed.filter(|(_, by)| from_outside(by)).map(|(need, _)| need.clone()));
        protections.extend(skill.references.iter().map(|it| Protection::Referenced(it.by.clone())));
        protections.extend(skill.unreadable_references.iter().cloned().map(Protection::MaybeReferenced));
        let is_live = |by: &Option<Key>| by.as_ref().and_then(|by| self.skill(by)).is_none_or(Skill::is_live);
        protections.extend(skill.mentions.iter().filter(|(by, _)| is_live(by)).map(|(_, it)| it.clone()));
        protections.sort();
        protections.dedup();
        protections
    }

    fn needs(&self) -> Needs<'_> {
        let mut needs = Needs::new();
        let mut add =
            |name: String, need, by| needs.entry(crate::files::folded(name)).or_default().push((need, by));
        for (path, link) in &self.linked_from_elsewhere {
            add(path.clone(), Protection::LinkedFrom(link.clone()), None);
        }
        let real_root = self.library.real_root();
        for skill in self.live() {
            for dependency in &skill.summary.dependencies {
                add(
                    self.in_library(dependency),
                    Protection::DependencyOf(skill.name().to_owned()),
                    Some(skill.path()),
                );
            }
            let file = skill.dir.as_ref().map(|dir| dir.join(FILE_NAME));
            let linked = skill.place.link.is_some()
                || skill.place.behind_link.is_some()
                || file.as_deref().is_some_and(Path::is_symlink);
            let target = file.filter(|_| linked).and_then(|file| file.canonicalize().ok());
            let inside = target.as_ref().and_then(|file| file.parent()?.strip_prefix(&real_root).ok());
            if let Some(path) = inside.and_then(Path::to_str) {
                add(path.to_owned(), Protection::LinkedFrom(skill.path().to_owned()), Some(skill.path()));
            }
        }
        needs
    }

    /// A skill as someone wrote it, with a path made relative to the library.
    pub(super) fn in_library(&self, written: &str) -> String {
        let path = self.context.dirs.expand_home(Path::new(written.trim()));
        let path = if path.ends_with(FILE_NAME) { path.with_file_name("") } else { path };
        let roots = || [self.library.root.clone(), self.library.real_root()];
        let inside =
            |path: &Path| roots().iter().find_map(|root| Some(path.strip_prefix(root).ok()?.to_owned()));
        let relative =
            path.is_absolute().then(|| inside(&path).or_else(|| inside(&path.canonicalize().ok()?)));
        let path = relative.flatten().unwrap_or(path);
        path.to_string_lossy().trim_start_matches("./").trim_end_matches('/').to_owned()
    }
}
