//! One thing that the owner could do, with its evidence.

use serde::Serialize;
use strum::{EnumString, VariantNames};

use super::located::Located;
use crate::error::Result;
use crate::files::stable_hash;
use crate::model::{Decision, Proposal, Proposed};
use crate::observe::{Snapshot, diff_files};
use crate::ops;
use crate::words::{count, expected, some_of, thousands};

/// Where two suggestions are about one skill, the earlier kind wins.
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
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected::<Self>)]
pub enum Kind {
    NeverUsed,
    Idle,
    InstalledTwice,
    UnusedPlugin,
    Drifted,
    Duplicate,
    Broken,
    /// Any other proposal that waits.
    Proposal,
    OnDemand,
}

impl Kind {
    pub const NEED_NO_JUDGEMENT: [Self; 3] = [Self::NeverUsed, Self::Idle, Self::InstalledTwice];

    pub fn title(self) -> &'static str {
        match self {
            Self::NeverUsed => "Never used",
            Self::Idle => "Idle",
            Self::InstalledTwice => "Installed twice",
            Self::UnusedPlugin => "Unused plugins",
            Self::Drifted => "Copies that differ",
            Self::Duplicate => "Duplicates",
            Self::Broken => "Broken",
            Self::Proposal => "Other proposals",
            Self::OnDemand => "Load on demand",
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::NeverUsed => "No record shows a use of these skills. Accepting archives them.",
            Self::Idle => "These skills have not been used for a long time. Accepting archives them.",
            Self::InstalledTwice => {
                "An agent loads the same files from two places. Accepting archives the spare copy."
            }
            Self::UnusedPlugin => {
                "These plugins have only skills, and none is in use. Accepting turns them off."
            }
            Self::Drifted => {
                "One skill has different files in different places. Accepting keeps the newest as the one source, and archives the others or replaces them with links."
            }
            Self::Duplicate => {
                "Skills with different names do one job. Accepting merges them, or archives one if they are in different libraries."
            }
            Self::Broken => "These do not work as skills. Fix them, or accept to archive them.",
            Self::Proposal => "Earlier commands proposed these changes.",
            Self::OnDemand => {
                "The most used skills stay in every prompt, and the router offers the others when a task needs one. Accepting also connects the router, with the curator's hooks or its MCP server."
            }
        }
    }
}

pub struct Suggestion<'s> {
    pub kind: Kind,
    /// A few words for a list, such as the skill's name.
    pub title: String,
    pub reason: String,
    pub evidence: Vec<String>,
    pub skills: Vec<Located<'s>>,
    /// None, if it is only advice.
    pub changes: Vec<Change<'s>>,
    /// Why it is taken only when the owner accepts it by itself.
    pub caution: Option<String>,
    /// Pairs of copies to show the difference of, the older first.
    pub compared: Vec<[Located<'s>; 2]>,
    /// On every prompt, summed over the agents, beyond what suggestions of earlier kinds save.
    pub tokens_saved: usize,
}

pub enum Change<'s> {
    /// `kept` is the copy that does its work from now on.
    Archive {
        skill: Located<'s>,
        kept: Option<Located<'s>>,
    },
    /// Archives a copy, and puts a link to the source in its place.
    Link {
        copy: Located<'s>,
        source: Located<'s>,
    },
    OnDemand(Located<'s>),
    Accept(&'s Snapshot<'s>, Proposal),
}

impl<'s> Suggestion<'s> {
    pub(super) fn new(
        kind: Kind,
        title: impl Into<String>,
        reason: String,
        skills: Vec<Located<'s>>,
    ) -> Self {
        Self {
            kind,
            title: title.into(),
            reason,
            evidence: Vec::new(),
            skills,
            changes: Vec::new(),
            caution: None,
            compared: Vec::new(),
            tokens_saved: 0,
        }
    }

    pub(super) fn accepting(kind: Kind, snapshot: &'s Snapshot<'s>, proposal: Proposal) -> Self {
        let skills: Vec<_> = subjects(snapshot, &proposal).collect();
        let title = some_of(&Vec::from_iter(skills.iter().map(|it| it.skill.name())), 3);
        Self {
            evidence: proposal.evidence.clone(),
            changes: vec![Change::Accept(snapshot, proposal.clone())],
            ..Self::new(kind, title, proposal.summary.clone(), skills)
        }
    }

    /// The same for as long as its skills are. That of a proposal is the proposal's own.
    pub fn id(&self) -> String {
        if let [Change::Accept(_, proposal)] = &self.changes[..] {
            return proposal.id.clone();
        }
        let place = |it: &Located| format!("{} {}", it.snapshot.library.root.display(), it.skill.content);
        let skills: Vec<_> = self.skills.iter().map(place).collect();
        format!("{:08x}", stable_hash(format!("{} {} {skills:?}", self.kind, self.title)) >> 32)
    }

    pub fn can_be_applied(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Whether it is taken along with all of its kind.
    pub fn is_routine(&self) -> bool {
        self.can_be_applied() && self.caution.is_none()
    }

    /// A pin or a rejection is kept in a skill's record, and the skills of plugins have none.
    pub fn can_be_pinned(&self) -> bool {
        self.kind != Kind::OnDemand && self.skills.iter().any(|it| !it.skill.is_external())
    }

    pub fn can_be_rejected(&self) -> bool {
        self.kind == Kind::UnusedPlugin || self.skills.iter().any(|it| !it.skill.is_external())
    }

    /// Such as "Idle: 12, saving 1,300 tokens", for suggestions of one kind.
    pub fn heading<'a>(group: impl IntoIterator<Item = &'a Self>) -> String
    where
        's: 'a,
    {
        let group = Vec::from_iter(group);
        let (title, saved) =
            (group.first().map_or("", |it| it.kind.title()), group.iter().map(|it| it.tokens_saved).sum());
        let saving = if saved > 0 { format!(", saving {} tokens", thousands(saved)) } else { String::new() };
        format!("{title}: {}{saving}", group.len())
    }

    /// The reason, and what stands in the way if something does.
    pub fn summary(&self) -> String {
        let obstacle = self.caution.as_ref().or(self.evidence.first().filter(|_| !self.can_be_applied()));
        obstacle.map_or_else(|| self.reason.clone(), |it| format!("{}; {it}", self.reason))
    }

    /// All that there is to say besides the reason and the diff.
    pub fn details(&self) -> Vec<String> {
        let caution = self.caution.iter().map(|it| format!("take care: {it}"));
        let actions = self.actions().into_iter().map(|it| format!("to accept is to {it}"));
        let saved = (self.tokens_saved > 0)
            .then(|| format!("that saves {} tokens on every prompt", thousands(self.tokens_saved)));
        caution.chain(self.evidence.iter().cloned()).chain(actions).chain(saved).collect()
    }

    pub(super) fn is_rejected(&self) -> bool {
        let id = self.id();
        let rejects = |it: &Decision| matches!(it, Decision::Reject { proposal, .. } if *proposal == id);
        self.skills.iter().flat_map(|it| &it.skill.record.decisions).any(rejects)
    }

    /// What accepting it does, in words.
    pub fn actions(&self) -> Vec<String> {
        let on_demand = self.changes.iter().filter(|it| matches!(it, Change::OnDemand(_))).count();
        let action = |change: &Change| match change {
            Change::Archive { skill, .. } => Some(format!("archive {}", skill.label())),
            Change::Link { copy, source } => {
                Some(format!("archive {}, and put a link to {} in its place", copy.label(), source.label()))
            }
            Change::Accept(_, proposal) => Some(proposal.summary.clone()),
            Change::OnDemand(_) => None,
        };
        let tier = (on_demand > 0).then(|| format!("load {} on demand", count(on_demand, "skill")));
        self.changes.iter().filter_map(action).chain(tier).collect()
    }

    /// Reads files, so it is made only when someone looks.
    pub fn diff(&self) -> Result<String> {
        let mut diff = String::new();
        for [older, newer] in &self.compared {
            diff += &format!("From {} to {}:\n", older.label(), newer.label());
            diff += &diff_files(&older.snapshot.files(older.skill)?, &newer.snapshot.files(newer.skill)?).1;
        }
        for change in &self.changes {
            if let Change::Accept(snapshot, proposal) = change {
                diff += &ops::proposal_diff(snapshot, proposal)?;
            }
        }
        Ok(diff)
    }
}

impl<'s> Change<'s> {
    /// The library that it writes to.
    pub fn snapshot(&self) -> &'s Snapshot<'s> {
        match self {
            Self::Archive { skill, .. } | Self::Link { copy: skill, .. } | Self::OnDemand(skill) => {
                skill.snapshot
            }
            Self::Accept(snapshot, _) => snapshot,
        }
    }

    /// The skills that no agent lists afterwards.
    pub fn removed(&self) -> Vec<Located<'s>> {
        match self {
            Self::Archive { skill, .. } => skill.with_nested().collect(),
            Self::Link { .. } | Self::OnDemand(_) => Vec::new(),
            Self::Accept(snapshot, proposal) => match proposal.change {
                Proposed::Merge | Proposed::Rewrite { .. } => {
                    subjects(snapshot, proposal).skip(1).flat_map(Located::with_nested).collect()
                }
                Proposed::UnusedPlugin { .. } => subjects(snapshot, proposal).collect(),
                Proposed::Disambiguate { .. }
                | Proposed::Describe { .. }
                | Proposed::Improve { .. }
                | Proposed::Conflict { .. }
                | Proposed::Restore { .. }
                | Proposed::Newer(_) => Vec::new(),
            },
        }
    }

    /// The skill that has to stay, because it takes over.
    pub fn kept(&self) -> Option<Located<'s>> {
        match self {
            Self::Archive { kept, .. } => *kept,
            Self::Link { source, .. } => Some(*source),
            Self::OnDemand(_) => None,
            Self::Accept(snapshot, proposal) => {
                subjects(snapshot, proposal).next().filter(|first| !self.removed().contains(first))
            }
        }
    }
}

fn subjects<'s>(snapshot: &'s Snapshot<'s>, proposal: &Proposal) -> impl Iterator<Item = Located<'s>> {
    proposal.subjects.iter().filter_map(move |it| Some(Located { snapshot, skill: snapshot.skill(&it.key)? }))
}
