//! The skill that a merge gives the others to: one that is there, or a new umbrella.

use super::description::{self, Member};
use crate::error::{Error, Result};
use crate::library::folder_name;
use crate::model::{Action, Key, Origin, Permissions, Record, State, Step, Version};
use crate::observe::{Prefer, Skill, Snapshot};
use crate::skill::{FILE_NAME, is_valid_name, plain_name};

#[derive(Clone)]
pub enum Target<'s> {
    Keeper(&'s Skill),
    Umbrella(String),
}

impl<'s> Target<'s> {
    /// The skill that goes by this name, or else a new one. The name of a skill that is gone from disk is free.
    pub fn named(snapshot: &'s Snapshot, name: &str) -> Result<Self> {
        if snapshot.named(name).iter().any(|skill| skill.state() != State::Removed) {
            return snapshot.resolve(name, Prefer::Live).map(Self::Keeper);
        }
        require_free_name(snapshot, name, None)?;
        Ok(Self::Umbrella(name.to_owned()))
    }

    pub fn keeper(&self) -> Option<&'s Skill> {
        if let Self::Keeper(keeper) = self { Some(keeper) } else { None }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Keeper(keeper) => keeper.name(),
            Self::Umbrella(name) => name,
        }
    }

    /// The skills that are merged into it, out of those that the owner named.
    pub fn sources(&self, mut skills: Vec<&'s Skill>) -> Vec<&'s Skill> {
        if skills.len() > 1 {
            skills.retain(|skill| self.keeper().is_none_or(|keeper| keeper.key != skill.key));
        }
        skills
    }

    /// The keeper, if there is one, and then the sources.
    pub fn members(&self, skills: Vec<&'s Skill>) -> Vec<&'s Skill> {
        self.keeper().into_iter().chain(self.sources(skills)).collect()
    }

    /// The one that it gets, unless a draft has another.
    pub fn description(&self, sources: &[&Skill]) -> String {
        let members: Vec<Member> = sources.iter().map(|source| (*source).into()).collect();
        match self {
            Self::Keeper(keeper) => description::widened((*keeper).into(), &members),
            Self::Umbrella(name) => description::of_umbrella(name, &members),
        }
    }

    pub(super) fn record(&self, snapshot: &Snapshot, sources: &[&Skill]) -> Record {
        if let Self::Keeper(keeper) = self {
            return keeper.record.clone();
        }
        // Nobody may read the umbrella who could not read one of its members.
        let mut permissions = Permissions::new();
        for path in [".", FILE_NAME] {
            let bits = sources.iter().filter_map(|source| source.record.permissions.get(path).copied());
            if let Some(bits) = bits.reduce(|a, b| a & b) {
                permissions.insert(path.to_owned(), bits | 0o600);
            }
        }
        Record {
            name: self.name().to_owned(),
            path: format!("{}{}", commonest_category(sources), self.name()),
            on_demand: sources.iter().all(|source| source.record.on_demand),
            origin: Origin::Born,
            since: snapshot.now,
            modified_at: snapshot.now,
            permissions,
            ..Record::default()
        }
    }

    pub(super) fn step(&self, snapshot: &Snapshot, action: Action, reason: String, record: Record) -> Step {
        if let Self::Keeper(keeper) = self {
            return keeper.step(action, reason, record);
        }
        let key = Key::mint(&record.path, |key| snapshot.skill(key).is_some());
        Step::adding(key, Version { record, ..Version::default() }, action, reason)
            .in_library(snapshot.number)
    }
}

impl<'s> From<&'s Skill> for Member<'s> {
    fn from(skill: &'s Skill) -> Self {
        Self { name: skill.name(), description: &skill.summary.description }
    }
}

/// Fails unless the specification accepts the name, and no skill on disk but `owner` goes by it.
pub fn require_free_name(snapshot: &Snapshot, name: &str, owner: Option<&Skill>) -> Result<()> {
    if !is_valid_name(name) {
        return Err(Error::new(format!("`{name}` cannot be the name of a skill"))
            .with_hint("use up to 64 lower-case letters and digits, with single hyphens between them"));
    }
    let has_it = |skill: &&Skill| {
        let is_other = owner.is_none_or(|owner| owner.key != skill.key) && skill.state() != State::Removed;
        is_other && [skill.name(), skill.folder_name()].iter().any(|own| plain_name(own) == name)
    };
    match snapshot.skills.iter().find(has_it) {
        Some(other) => {
            Err(Error::new(format!("the skill at {} has that name", other.path()))
                .with_hint("choose another"))
        }
        None => Ok(()),
    }
}

/// The folder that most of the skills lie in, with its closing `/`. Empty for the top of the library.
fn commonest_category<'s>(skills: &[&'s Skill]) -> &'s str {
    let category = |skill: &&'s Skill| skill.record.path.strip_suffix(folder_name(&skill.record.path));
    let is_plain = |skill: &&&Skill| {
        skill.place.inside.is_none() && skill.place.behind_link.is_none() && !skill.is_external()
    };
    let categories: Vec<_> = skills.iter().filter(is_plain).filter_map(category).collect();
    let count = |wanted: &&str| categories.iter().filter(|category| *category == wanted).count();
    categories.iter().copied().rev().max_by_key(count).unwrap_or_default()
}
