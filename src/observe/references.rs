//! Which skills the agents' files and the user's timers name.

use super::finder::SkillFinder;
use super::reader::Reader;
use super::skill::Skill;
use super::snapshot::Snapshot;
use crate::error::Error;
use crate::host::{self, InstalledAgent, Reference, Target, UnreadableFile};
use crate::model::Key;

#[derive(Default)]
pub struct Referenced {
    pub skills: Vec<(Key, Reference)>,
    /// Each file that cannot be read, with the position of the reader that it belongs to.
    pub unreadable: Vec<(usize, UnreadableFile)>,
}

impl Snapshot<'_> {
    /// A path counts in any agent's files. A name counts in those of an agent that loads the skill.
    pub(super) fn find_references(&self) -> Referenced {
        let (dirs, mut found) = (&self.context.dirs, Referenced::default());
        let finder = std::cell::LazyCell::new(|| SkillFinder::new(self));
        let mut add = |references: Vec<Reference>, knows: &dyn Fn(&Reference, &Skill) -> bool| {
            for reference in references {
                let (skills, is_path) = match &reference.target {
                    Target::Path(path) => (finder.at(path), true),
                    Target::Name(name) => (finder.named(&self.in_library(name)), false),
                };
                // A job's script may be the skill's own, and a skill does not keep itself.
                let home = finder.at(&reference.file);
                let meant = skills
                    .iter()
                    .filter(|it| home.iter().all(|own| own.key != it.key))
                    .filter(|it| (is_path || knows(&reference, it)) && (it.is_live() || !reference.is_guess));
                found.skills.extend(meant.map(|skill| (skill.key.clone(), reference.clone())));
            }
        };
        for (position, reader) in self.readers.iter().enumerate() {
            let projects = [reader.agent.projects(dirs), Vec::from_iter(reader.project.clone())].concat();
            let references = reader.agent.references(&projects, dirs);
            add(references.found, &|it, skill| reader.loads(skill) && reader.works_in(it.project.as_deref()));
            let unreadable =
                references.unreadable.into_iter().filter(|it| reader.works_in(it.project.as_deref()));
            found.unreadable.extend(unreadable.map(|file| (position, file)));
        }
        let of_other = |agent: &InstalledAgent| agent.references(&agent.projects(dirs), dirs).found;
        add(self.other_agents.iter().flat_map(of_other).collect(), &|_, _| false);
        add(host::in_timers(dirs).found, &|_, _| true);
        found
    }

    pub(super) fn add_references(&mut self) {
        let Referenced { skills, unreadable } = self.find_references();
        for (key, reference) in skills {
            self.skills[self.positions[&key]].references.push(reference);
        }
        for (position, file) in unreadable {
            if stops_every_move(position, &file) {
                self.readers[0].view.damage.push(file.error);
                continue;
            }
            let loaded =
                self.skills.iter_mut().filter(|skill| skill.is_live() && self.readers[position].loads(skill));
            loaded.for_each(|skill| skill.unreadable_references.push(file.path.display().to_string()));
            self.notices.push(file.error);
        }
    }

    /// Files of its readers that could not be read, and that do not stop a run.
    pub fn notices(&self) -> &[Error] {
        &self.notices
    }

    /// A job that names an archived skill fails the next time that it runs.
    pub fn broken_references(&self) -> Vec<Error> {
        let archived = self.skills.iter().filter(|skill| skill.is_archived() && skill.place.inside.is_none());
        let warning = |skill: &Skill| {
            let (name, by) = (skill.name(), &skill.references.first()?.by);
            let hint = format!("change that, or run `{}`", self.restore_command(skill));
            Some(Error::new(format!("{name} is archived, but is named by {by}")).with_hint(hint))
        };
        archived.filter_map(warning).collect()
    }
}

/// The host's own settings are as needed as its records.
pub fn stops_every_move(reader: usize, file: &UnreadableFile) -> bool {
    reader == 0 && file.project.is_none()
}

impl Reader {
    /// Whether a file of this project, or of none, is about the library.
    fn works_in(&self, project: Option<&std::path::Path>) -> bool {
        self.project
            .as_deref()
            .zip(project)
            .is_none_or(|(own, other)| own.starts_with(other) || other.starts_with(own))
    }
}
