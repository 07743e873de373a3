//! What an owner can ask for by name: archive, restore, pin, unpin and purge.

use super::protection::Pin;
use super::{Applied, Prefer, Protection, Skill, Step, Workspace, Writer, effects};
use crate::error::{Error, Result};
use crate::history::{Action, Record};
use crate::library::Package;
use crate::time::{self, Time};

impl Writer<'_> {
    pub fn archive(&mut self, names: &[String], reason: &str, force: bool) -> Result<Applied> {
        let skills = self.resolve_all(names, Prefer::Live)?;
        let mut steps = Vec::new();
        for skill in &skills {
            if !skill.is_live() {
                let error = Error::new(format!("{} is already {}", skill.name(), skill.state()));
                return Err(error.with_hint(format!("`{}` brings it back", self.restore_command(skill))));
            }
            self.require_movable(skill, &skills, force)?;
            steps.push(self.archive_step(skill, reason, &steps));
        }
        self.apply(steps)
    }

    /// Brings back an archived or removed skill, or an earlier `version` of any skill.
    pub fn restore(&mut self, name: &str, version: Option<&str>) -> Result<Applied> {
        let now = self.context.now;
        let step = match version {
            Some(id) => {
                let (skill, entry, old) = self.version_named(name, id)?;
                let reason = format!("restored version {} of {}", entry.id.short(), time::day(entry.time));
                let record = Record { name: old.record.name, ..skill.record.restored(now) };
                let mut step = self.step(skill, Action::Restore, reason, record);
                step.after.content = old.content;
                step
            }
            None => {
                let skill = self.resolve(name, Prefer::Retired)?;
                if skill.is_live() {
                    let log = self.library.command(&["log", self.handle(skill, Prefer::Live)]);
                    return Err(Error::new(format!("{name} is live at {}", skill.path()))
                        .with_hint(format!("for an earlier version, pass `--version` an id from `{log}`")));
                }
                self.step(skill, Action::Restore, "restored on request", skill.record.restored(now))
            }
        };
        self.require_whole(&step)?;
        self.require_room(&step)?;
        self.apply(vec![step])
    }

    /// A part that came back alone would stand in the way of the skill that it belongs to.
    fn require_whole(&self, step: &Step) -> Result<()> {
        let part = self.skill(&step.note.key).filter(|skill| skill.is_archived());
        let outer = part.and_then(|part| part.place.inside.as_deref());
        let Some(whole) =
            outer.and_then(|it| self.skills.iter().find(|skill| skill.record.location() == Some(it)))
        else {
            return Ok(());
        };
        Err(Error::new(format!("{} is part of {}, and moves only with it", step.note.name, whole.name()))
            .with_hint(format!("run `{}`", self.restore_command(whole))))
    }

    pub fn pin(&mut self, names: &[String]) -> Result<Applied> {
        let mut steps = Vec::new();
        for skill in self.resolve_all(names, Prefer::Live)? {
            // An external skill has no record to pin, and is never moved in any case.
            if !skill.record.pinned && !skill.is_external() {
                let record = Record { pinned: true, ..skill.record.clone() };
                steps.push(self.step(skill, Action::Pin, "pinned on request", record));
            }
        }
        self.apply(steps)
    }

    /// Lifts the pins that are not written in a file of the owner's: ours and the host's.
    pub fn unpin(&mut self, names: &[String]) -> Result<Applied> {
        let mut steps = Vec::new();
        for skill in self.resolve_all(names, Prefer::Live)? {
            if skill.record.pinned || skill.protections.contains(&Protection::Pinned(Pin::Host)) {
                let record = Record { pinned: false, ..skill.record.clone() };
                steps.push(self.step(skill, Action::Unpin, "unpinned on request", record));
            }
        }
        // Claiming the host's pin as ours is what makes the next telling clear it.
        self.update_ledger(|ledger| ledger.pins_told.extend(steps.iter().map(|step| step.note.key.clone())))?;
        self.apply(steps)
    }
}

impl Workspace<'_> {
    /// Steps that delete the named archives, or else those archived before `cutoff`, and the
    /// reasons why some of them cannot go.
    pub fn purge_steps(
        &self,
        names: &[String],
        cutoff: Time,
        force: bool,
    ) -> Result<(Vec<Step>, Vec<Error>)> {
        let mut skills = self.resolve_all(names, Prefer::Archived)?;
        if names.is_empty() {
            let is_old = |skill: &Skill| skill.record.retired_at.unwrap_or(skill.record.since) <= cutoff;
            let loose =
                |skill: &Skill| skill.is_archived() && skill.place.inside.is_none() && !skill.is_pinned();
            skills.extend(self.skills.iter().filter(|skill| loose(skill) && is_old(skill)));
        }
        let (mut steps, mut refusals) = (Vec::new(), Vec::new());
        for skill in skills {
            match self.purge_reason(skill, force) {
                Ok(reason) => {
                    let record = skill.record.removed(self.context.now, &reason);
                    steps.push(self.step(skill, Action::Purge, reason, record));
                }
                Err(refusal) => refusals.push(refusal),
            }
        }
        Ok((steps, refusals))
    }

    fn purge_reason(&self, skill: &Skill, force: bool) -> Result<String> {
        let refuse = |why: String| Error::new(format!("{} was not purged: it {why}", skill.path()));
        if !skill.is_archived() {
            return Err(refuse(format!("is {}", skill.state())).with_hint("only archived skills are purged"));
        }
        if let Some(protection) = skill.protections.iter().find(|protection| protection.resists(true)) {
            return Err(refuse(format!("is {protection}")));
        }
        let own_folder = skill.dir.as_ref().filter(|_| skill.record.link.is_none());
        let unversioned =
            own_folder.map(|dir| Package::list(dir)).transpose()?.unwrap_or_default().unversioned;
        let listed = unversioned.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ");
        match (unversioned.is_empty(), force) {
            (true, _) => Ok("purged on request".to_owned()),
            (false, true) => {
                Ok(format!("purged on request, with files that history does not hold: {listed}"))
            }
            (false, false) => Err(refuse(format!("has files that history does not hold: {listed}"))
                .with_hint("move them away, or pass `--force` to delete them for good")),
        }
    }

    /// Fails if anything but the skills `leaving` with it protects a skill.
    pub fn require_movable(&self, skill: &Skill, leaving: &[&Skill], force: bool) -> Result<()> {
        let stands = |protection: &&Protection| match protection {
            Protection::DependencyOf(other) | Protection::LinkedFrom(other) | Protection::PartOf(other)
                if leaving.iter().any(|skill| skill.aliases().contains(&other.as_str())) =>
            {
                false
            }
            _ => protection.resists(force),
        };
        let Some(protection) = skill.protections.iter().find(stands) else { return Ok(()) };
        let hint = match protection {
            Protection::Pinned(Pin::Command | Pin::Host) => {
                format!("run `{}` first", self.library.command(&["unpin", self.handle(skill, Prefer::Live)]))
            }
            _ if protection.resists(true) => "change that first".to_owned(),
            _ => "change that first, or pass `--force`".to_owned(),
        };
        Err(Error::new(format!("{} is kept: it is {protection}", skill.name())).with_hint(hint))
    }

    /// Fails if a step would put a skill where another is, or write where it must not.
    pub fn require_room(&self, step: &Step) -> Result<()> {
        let (before, after) = (&step.before.record, &step.after.record);
        let refuse = |why: String| Error::new(format!("cannot change {}: {why}", before.name));
        let skill = self.skill(&step.note.key);
        let is_elsewhere =
            before.link.is_some() || skill.is_some_and(|skill| skill.place.behind_link.is_some());
        if step.before.content != step.after.content && before.location().is_some() && is_elsewhere {
            return Err(refuse(
                "its files are behind a link, and the curator never writes through one".into(),
            )
            .with_hint("replace the link with a copy, or edit its target yourself"));
        }
        let Some(place) = after.location().filter(|place| before.location() != Some(place)) else {
            return Ok(());
        };
        let comes_alive = after.state.is_live() && !before.state.is_live();
        let in_the_way = |other: &&Skill| {
            other.key != step.note.key
                && !other.is_external()
                && (other.name() == after.name || other.path() == place)
        };
        if let Some(other) = self.live().find(in_the_way).filter(|_| comes_alive) {
            let archive = self.library.command(&["archive", self.handle(other, Prefer::Live)]);
            // Once that one is archived, the bare name would mean it.
            let restore =
                self.library.command(&["restore", before.location().unwrap_or(step.note.key.as_str())]);
            return Err(refuse(format!("{} is live at {}", other.name(), other.path())).with_hint(format!(
                "give that one another folder and `name`, or run `{archive}` first; then run `{restore}`"
            )));
        }
        let dir = self.library.root.join(place);
        let is_remains = || self.history().is_some_and(|history| effects::is_remains(step, &dir, history));
        if crate::files::occupied(&dir) && !is_remains() {
            return Err(refuse(format!("something that is not a skill is at {place}")).with_hint(
                "move it away and try again; if it is what was left of this one, copy back any newer files",
            ));
        }
        Ok(())
    }
}
