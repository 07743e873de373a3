//! Everything that is known about one skill.

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::host::{Plugin, Reference};
use crate::library::{self, Folder};
use crate::model::{
    Action, Activity, Authority, Decision, Gaps, Group, Id, Key, Owner, Protection, Record, SkillId, State,
    Step, Subject, Version,
};
use crate::skill::Summary;
use crate::time::Time;

/// How a doubt ends that only the owner's yes can lift.
pub const ONLY_PROPOSED: &str = "; `curator tidy` lets you archive it";

#[derive(Debug, Clone, Default)]
pub struct Skill {
    pub id: SkillId,
    pub key: Key,
    pub record: Record,
    pub content: Id,
    /// Empty for a skill that is not on disk.
    pub summary: Summary,
    pub place: Folder,
    /// Where its files can be read, if they can.
    pub dir: Option<PathBuf>,
    /// Its place below the real root of its library, when it is live.
    pub home: PathBuf,
    /// Where its SKILL.md really is.
    pub real_dir: PathBuf,
    /// When its files were last written.
    pub modified_at: Time,
    /// Changes when its files do.
    pub stamp: u64,
    /// The files and folders in it that history does not hold.
    pub unversioned: Vec<PathBuf>,
    pub unreadable: bool,
    pub owner: Option<Owner>,
    pub plugin: Option<Arc<Plugin>>,
    /// In a folder that no agent reads as it is, the folder of the skills that are installed with it.
    pub collection: String,
    /// The installer's own command to remove it.
    pub uninstall: Option<String>,
    /// The jobs, settings and scripts that name it.
    pub references: Vec<Reference>,
    pub unreadable_references: Vec<String>,
    /// The other skills that name it or link to it.
    pub needs: Vec<Protection>,
    /// Why other people or programs may miss it, even if this user has another copy.
    pub claim: Option<String>,
    pub listed: Vec<Listed>,
    /// Why a lack of use on record is no proof, with what would change that. It is then only proposed.
    pub doubt: Option<String>,
    /// The time that does not count as idle for it.
    pub gaps: Arc<Gaps>,
    pub has_programs: bool,
    /// When its folder came to be where it is, if the disk can tell.
    pub arrived_at: Option<Time>,
    /// An agent that does not show its description to the model.
    pub cut_by: Option<&'static str>,
    /// The skills whose use counts as its own: itself, those inside it and those merged into it.
    pub pool: Vec<Key>,
    pub activity: Activity,
    /// Why a run may not move it, the strongest reason first.
    pub protections: Vec<Protection>,
}

/// An agent has a skill in its prompt, or loads it on demand.
#[derive(Debug, Clone, Copy)]
pub struct Listed {
    pub agent: usize,
    /// The agent's place among the readers of the skill's library.
    pub reader: usize,
}

impl Skill {
    pub fn name(&self) -> &str {
        &self.record.name
    }

    pub fn path(&self) -> &str {
        self.record.shown_path()
    }

    pub fn state(&self) -> State {
        self.record.state
    }

    pub fn is_live(&self) -> bool {
        self.state().is_live()
    }

    pub fn is_archived(&self) -> bool {
        self.state() == State::Archived
    }

    pub fn is_pinned(&self) -> bool {
        self.protections.iter().any(|protection| matches!(protection, Protection::Pinned(_)))
    }

    /// Whether its owner has said no to archiving it as idle, and it has not been edited since.
    pub fn is_kept_by_owner(&self) -> bool {
        self.record.decisions.iter().any(|decision| {
            let Decision::Reject { of, contents, .. } = decision else { return false };
            matches!(of.parse(), Ok(Group::Idle | Group::NeverUsed))
                && contents.get(&self.key) == Some(&self.content)
        })
    }

    /// Why its owner may not archive it. That the policy keeps runs away from it does not bind them.
    pub fn protection(&self) -> Option<&Protection> {
        self.protections.iter().find(|protection| **protection != Protection::NotAgentCreated)
    }

    /// Whether it lies outside the library, and so has no history.
    pub fn is_external(&self) -> bool {
        self.place.is_external()
    }

    /// The names that hosts, jobs and other skills may know it by.
    pub fn aliases(&self) -> [&str; 3] {
        [self.name(), self.folder_name(), &self.record.path]
    }

    /// The names of a plugin's skill, such as `kit:demo`.
    pub fn prefixed_names(&self) -> Vec<String> {
        let names = |plugin: &Arc<Plugin>| {
            [self.name(), self.folder_name()].map(|name| format!("{}:{name}", plugin.name()))
        };
        self.plugin.iter().flat_map(names).collect()
    }

    /// Whether they are in two plugins or collections, and so are two skills whatever their names and texts.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        match (&self.plugin, &other.plugin) {
            (Some(own), Some(others)) => own.name() != others.name(),
            _ => self.collection != other.collection,
        }
    }

    pub fn folder_name(&self) -> &str {
        library::folder_name(&self.record.path)
    }

    /// Fails if its files are not the owner's to change. A pin does not block edits.
    pub fn require_editable(&self, force: bool) -> Result<()> {
        let stops = |protection: &&Protection| match protection {
            Protection::Owned(_) => protection.stops(Authority::Owner { force }),
            Protection::Unreadable | Protection::InPlugin(_) | Protection::BehindLink(_) => true,
            _ => false,
        };
        let refusal = |what: &dyn std::fmt::Display| {
            Error::new(format!("{} cannot be changed: it is {what}", self.name()))
        };
        match self.protections.iter().find(stops) {
            Some(it) if !it.yields_to_force() => Err(refusal(it).with_hint("edit it where it lies")),
            Some(protection) => {
                Err(refusal(protection).with_hint("pass `--force`; an update may then undo it, or stop"))
            }
            None if self.record.link.is_some() => {
                Err(refusal(&"a link").with_hint("change the skill that it leads to"))
            }
            None => Ok(()),
        }
    }

    /// The files that deleting it would lose for good. Deleting a link loses none.
    pub fn unversioned_list(&self) -> Option<String> {
        let paths: Vec<_> = self.unversioned.iter().map(|path| path.to_string_lossy()).collect();
        (self.record.link.is_none() && !paths.is_empty()).then(|| paths.join(", "))
    }

    pub fn version(&self) -> Version {
        Version { record: self.record.clone(), content: self.content }
    }

    /// A step that gives it this record.
    pub fn step(&self, action: Action, reason: impl Into<String>, record: Record) -> Step {
        Step::new(self.key.clone(), self.version(), action, reason.into(), record).in_library(self.id.library)
    }

    /// Its record with one more of the owner's decisions.
    pub fn record_with(&self, decision: Decision) -> Record {
        let mut record = self.record.clone();
        record.decisions.insert(decision);
        record
    }
}

impl From<&Skill> for Subject {
    fn from(skill: &Skill) -> Self {
        Self {
            key: skill.key.clone(),
            name: skill.name().to_owned(),
            content: skill.content,
            library: skill.id.library,
        }
    }
}
