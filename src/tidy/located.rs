//! A skill together with its library, so that skills of several libraries can be compared.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use crate::files::real;
use crate::library;
use crate::model::Protection;
use crate::observe::{Skill, Snapshot};

#[derive(Clone, Copy)]
pub struct Located<'s> {
    pub snapshot: &'s Snapshot<'s>,
    pub skill: &'s Skill,
}

impl<'s> Located<'s> {
    pub fn live_in(snapshot: &'s Snapshot<'s>) -> impl Iterator<Item = Self> {
        snapshot.live().map(move |skill| Self { snapshot, skill })
    }

    /// Its folder as a person would type it, or the plugin that it is in.
    pub fn label(&self) -> String {
        match &self.skill.plugin {
            Some(plugin) => format!("{} of the plugin {}", self.skill.name(), plugin.id),
            None => {
                self.snapshot.context.dirs.with_tilde(&self.snapshot.library.root.join(self.skill.path()))
            }
        }
    }

    pub fn real_folder(&self) -> PathBuf {
        real(&self.snapshot.library.root.join(self.skill.path()))
    }

    pub fn is_in(&self, snapshot: &Snapshot) -> bool {
        self.snapshot.library.name == snapshot.library.name
    }

    /// The outermost skill that it lies in.
    pub fn bundle(&self) -> Option<Self> {
        let path = self.skill.place.inside.as_deref()?;
        let skills = &self.snapshot.skills;
        let skill = skills.get(skills.partition_point(|it| it.path() < path))?;
        Some(Self { skill, ..*self })
    }

    /// Itself, and the skills that move with it.
    pub fn with_nested(self) -> impl Iterator<Item = Self> {
        let pooled = self.skill.pool.iter().filter_map(|key| self.snapshot.skill(key));
        let nested = pooled.filter(move |it| library::below(it.path(), self.skill.path()).is_some());
        [self].into_iter().chain(nested.map(move |skill| Self { skill, ..self }))
    }

    /// Why it may not be archived. That the policy keeps runs away from it does not bind its owner.
    pub fn protection(&self) -> Option<&'s Protection> {
        self.skill.protections.iter().find(|it| **it != Protection::NotAgentCreated)
    }
}

impl PartialEq for Located<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.skill, other.skill)
    }
}

impl Eq for Located<'_> {}

impl Hash for Located<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.skill, state);
    }
}
