//! All that waits for the owner's yes. One type serves every kind.

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::key::{Key, SkillId};
use super::manifest::Id;
use crate::files;
use crate::time::Time;
use crate::words::{expected, some_of};

/// The fields that are not stored follow from the machine as it is now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// Follows from the change and the skills' content, so the same proposal always has the same id.
    pub id: String,
    pub change: Proposed,
    pub subjects: Vec<Subject>,
    pub summary: String,
    pub evidence: Vec<String>,
    /// Whether it raised a score in training, so that a mere draft may not replace it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_trained: bool,
    /// The number of the library that it is listed under.
    #[serde(skip)]
    pub library: usize,
    /// A few words for a list, if the names of its skills do not serve.
    #[serde(skip)]
    pub title: Option<String>,
    /// Why it is taken only when the owner accepts it by itself.
    #[serde(skip)]
    pub caution: Option<String>,
    /// Pairs of copies to show the difference of, the older first.
    #[serde(skip)]
    pub compared: Vec<[SkillId; 2]>,
    /// On every prompt, summed over the agents, if all of its group are accepted.
    #[serde(skip)]
    pub tokens_saved: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Proposed {
    /// Merge the other subjects into the first.
    Merge,
    /// Route to the second subject instead of the first, when a task has one of these words.
    Disambiguate { when: Vec<String> },
    /// Give the subject this description.
    Describe { description: String },
    /// Give the subject this SKILL.md.
    Improve { text: String },
    /// Like `Merge`, and then give the first subject this body.
    Rewrite { body: String },
    /// Merge the subjects into the skill of this name, which may be new. `draft` is the SKILL.md to give it.
    Family { name: String, draft: Option<String> },
    /// Where this machine and another changed the same lines, take theirs. `merged` is the result.
    Conflict { theirs: Id, merged: Id },
    /// Bring back a skill that has been asked for since it was retired.
    Restore { retired_at: Option<Time> },
    /// Turn off the plugin whose skills the subjects are.
    UnusedPlugin { plugin: String },
    /// With no moves, it is only advice.
    #[serde(skip)]
    Moves { group: Group, moves: Vec<Move> },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Move {
    /// `kept` is the copy that does its work from now on.
    Archive {
        skill: SkillId,
        kept: Option<SkillId>,
    },
    /// Archives a copy, and puts a link to the source in its place.
    Link {
        copy: SkillId,
        source: SkillId,
    },
    /// Gives a copy all the edits that those which it is compared with have had since this version.
    Combine {
        skill: SkillId,
        base: Id,
    },
    /// A copy that stays takes the last sign of life of one that goes.
    TakeOver {
        skill: SkillId,
        from: SkillId,
        active_at: Time,
    },
    OnDemand(SkillId),
}

/// How proposals are listed and taken together. Where two are about one skill, the earlier group wins.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    strum::Display,
    strum::IntoStaticStr,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
pub enum Group {
    NeverUsed,
    Idle,
    InstalledTwice,
    UnusedPlugin,
    Drifted,
    #[strum(to_string = "duplicate", serialize = "merge")]
    Duplicate,
    Family,
    Broken,
    /// Any other.
    Proposal,
    OnDemand,
}

/// A skill as it was when the proposal was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub key: Key,
    pub name: String,
    pub content: Id,
    #[serde(skip)]
    pub library: usize,
}

impl Proposed {
    pub fn kind(&self) -> &'static str {
        if let Self::Moves { group, .. } = self { group.into() } else { self.into() }
    }
}

impl Group {
    pub const NEED_NO_JUDGEMENT: [Self; 3] = [Self::NeverUsed, Self::Idle, Self::InstalledTwice];
}

impl Proposal {
    pub fn new(
        change: Proposed,
        skills: &[impl Copy + Into<Subject>],
        summary: String,
        evidence: Vec<String>,
    ) -> Self {
        let subjects: Vec<Subject> = skills.iter().map(|skill| (*skill).into()).collect();
        Self {
            id: Self::id_of(&serde_json::to_string(&(&change, &subjects)).unwrap_or_default()),
            library: subjects.first().map_or(0, |first| first.library),
            change,
            subjects,
            summary,
            evidence,
            is_trained: false,
            title: None,
            caution: None,
            compared: Vec::new(),
            tokens_saved: 0,
        }
    }

    /// It is only advice until moves are added, and gets its id once it is complete.
    pub fn of_moves(
        group: Group,
        title: String,
        skills: &[impl Copy + Into<Subject>],
        summary: String,
    ) -> Self {
        Self {
            title: Some(title),
            ..Self::new(Proposed::Moves { group, moves: Vec::new() }, skills, summary, Vec::new())
        }
    }

    pub fn id_of(text: &str) -> String {
        format!("{:08x}", files::stable_hash(text) >> 32)
    }

    pub fn group(&self) -> Group {
        match self.change {
            Proposed::Moves { group, .. } => group,
            Proposed::Merge => Group::Duplicate,
            Proposed::Family { .. } => Group::Family,
            Proposed::UnusedPlugin { .. } => Group::UnusedPlugin,
            Proposed::Disambiguate { .. }
            | Proposed::Describe { .. }
            | Proposed::Improve { .. }
            | Proposed::Rewrite { .. }
            | Proposed::Conflict { .. }
            | Proposed::Restore { .. } => Group::Proposal,
        }
    }

    pub fn moves(&self) -> &[Move] {
        if let Proposed::Moves { moves, .. } = &self.change { moves } else { &[] }
    }

    pub fn add_move(&mut self, step: Move) {
        if let Proposed::Moves { moves, .. } = &mut self.change {
            moves.push(step);
        }
    }

    pub fn title(&self) -> String {
        let names: Vec<_> = self.subjects.iter().map(|subject| &subject.name).collect();
        self.title.clone().unwrap_or_else(|| some_of(&names, 3))
    }

    /// A sentence that stands by itself.
    pub fn line(&self) -> String {
        if let Proposed::Moves { .. } = self.change {
            return format!("{}: {}", self.title(), self.summary);
        }
        self.summary.clone()
    }

    pub fn is_advice(&self) -> bool {
        matches!(&self.change, Proposed::Moves { moves, .. } if moves.is_empty())
    }

    /// Whether it is taken along with all of its group.
    pub fn is_routine(&self) -> bool {
        !self.is_advice() && self.caution.is_none()
    }
}
