//! Changes that need the owner's judgement. One type serves every kind.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::{Applied, Skill, Step, Workspace, Writer};
use crate::error::{Error, Result};
use crate::history::{Action, Decision, Id, Key};
use crate::time::Time;

const FILE: &str = "proposals.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// Follows from the change and the skills' content, so the same proposal always has the same id.
    pub id: String,
    pub change: Proposed,
    pub subjects: Vec<Subject>,
    pub summary: String,
    pub evidence: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Proposed {
    /// Fold the other subjects into the first.
    Merge,
    /// Route to the second subject instead of the first, when a task has one of these words.
    Disambiguate { when: Vec<String> },
    /// Give the subject this description.
    Describe { description: String },
    /// Give the subject this SKILL.md.
    Improve { text: String },
    /// Like `Merge`, and then give the first subject this body.
    Rewrite { body: String },
    /// Where this machine and another changed the same lines, take theirs. `merged` is the result.
    Conflict { theirs: Id, merged: Id },
    /// Bring back a skill that has been asked for since it was retired.
    Restore { retired_at: Option<Time> },
}

/// A skill as it was when the proposal was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub key: Key,
    pub name: String,
    pub content: Id,
}

/// The stored proposals of a library.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Docket {
    pub proposals: Vec<Proposal>,
    /// The ids that the last run printed, so that a timer tells of each proposal once.
    pub announced: BTreeSet<String>,
    /// How each live skill was when it was last examined for duplicates.
    pub examined: BTreeMap<Key, u64>,
    /// The duplicates found so far, and why they are.
    pub duplicates: Vec<(Key, Key, String)>,
}

impl Proposed {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Merge => "merge",
            Self::Disambiguate { .. } => "disambiguate",
            Self::Describe { .. } => "describe",
            Self::Improve { .. } => "improve",
            Self::Rewrite { .. } => "rewrite",
            Self::Conflict { .. } => "conflict",
            Self::Restore { .. } => "restore",
        }
    }
}

impl Proposal {
    pub fn new(change: Proposed, skills: &[&Skill], summary: String, evidence: Vec<String>) -> Self {
        let subject = |skill: &&Skill| Subject {
            key: skill.key.clone(),
            name: skill.name().to_owned(),
            content: skill.content,
        };
        let subjects: Vec<_> = skills.iter().map(subject).collect();
        let hash = crate::files::stable_hash(serde_json::json!([change, subjects]).to_string());
        Self { id: format!("{:08x}", hash >> 32), change, subjects, summary, evidence }
    }
}

impl Workspace<'_> {
    pub fn docket(&self) -> Result<Docket> {
        Ok(self.store.load(FILE)?.unwrap_or_default())
    }

    /// Whether it is neither rejected nor overtaken by what has happened since.
    pub fn is_open(&self, proposal: &Proposal) -> bool {
        let rejects = |decision: &Decision| {
            let Decision::Reject { proposal: id, of, contents } = decision else { return false };
            // On another machine the same merge has another id.
            let is_same_merge = proposal.change == Proposed::Merge && of == proposal.change.kind();
            *id == proposal.id
                || is_same_merge
                    && proposal.subjects.iter().all(|it| contents.get(&it.key) == Some(&it.content))
        };
        let has_state = |skill: &Skill| match proposal.change {
            Proposed::Restore { .. } => !skill.is_live(),
            Proposed::Conflict { .. } => true,
            _ => skill.is_live(),
        };
        let is_open = |skill: &Skill| has_state(skill) && !skill.record.decisions.iter().any(rejects);
        // No run makes these again, so an edit, such as accepting one, is the end of them.
        let is_spent = !matches!(proposal.change, Proposed::Merge | Proposed::Disambiguate { .. })
            && self.subjects(proposal).is_err();
        !is_spent && proposal.subjects.iter().all(|subject| self.skill(&subject.key).is_some_and(is_open))
    }

    /// A proposal's first skill and its others, unless one has changed since it was made.
    pub fn subjects(&self, proposal: &Proposal) -> Result<(&Skill, Vec<&Skill>)> {
        let outdated = |name: &str| {
            Error::new(format!("{name} has changed since proposal {} was made", proposal.id))
                .with_hint(format!("`{}` looks at it again", self.library.command(&["run"])))
        };
        let mut skills = proposal.subjects.iter().map(|Subject { key, name, content }| {
            self.skill(key).filter(|skill| skill.content == *content).ok_or_else(|| outdated(name))
        });
        Ok((skills.next().ok_or_else(|| outdated("the library"))??, skills.collect::<Result<_>>()?))
    }
}

impl Writer<'_> {
    pub fn save_docket(&self, docket: &Docket) -> Result<()> {
        if self.docket().is_ok_and(|stored| stored == *docket) {
            Ok(())
        } else {
            self.store.save(FILE, docket)
        }
    }

    /// Stores proposals, each in place of any of its kind about the same skill.
    pub fn stage(&self, proposals: &[Proposal]) -> Result<()> {
        let topic =
            |it: &Proposal| (it.change.kind(), it.subjects.first().map(|subject| subject.key.clone()));
        let (mut docket, replaced) = (self.docket()?, proposals.iter().map(topic).collect::<HashSet<_>>());
        docket.proposals.retain(|old| !replaced.contains(&topic(old)));
        docket.proposals.extend_from_slice(proposals);
        self.save_docket(&docket)
    }

    /// Commits each rejection to its first subject's record, so that it can be undone and shared.
    pub fn reject(&mut self, proposals: &[&Proposal], why: Option<&str>) -> Result<Applied> {
        let why = why.map(|why| format!(": {why}")).unwrap_or_default();
        self.settle(proposals, |writer, proposal| {
            let skills: Vec<_> = proposal.subjects.iter().filter_map(|it| writer.skill(&it.key)).collect();
            let rejection = Decision::Reject {
                proposal: proposal.id.clone(),
                of: proposal.change.kind().to_owned(),
                contents: skills.iter().map(|skill| (skill.key.clone(), skill.content)).collect(),
            };
            let reason = format!("rejected the proposal to {}{why}", proposal.summary);
            let step =
                skills.first().map(|skill| writer.decision_step(skill, Action::Reject, reason, rejection));
            Ok((step.into_iter().collect(), Vec::new()))
        })
    }

    /// Takes the steps of several proposals as one operation. `plan` gives those of one, with any notes.
    pub fn settle(
        &mut self,
        proposals: &[&Proposal],
        plan: impl Fn(&Self, &Proposal) -> Result<(Vec<Step>, Vec<String>)>,
    ) -> Result<Applied> {
        let (mut steps, mut notes, mut touched) = (Vec::new(), Vec::new(), HashSet::new());
        for proposal in proposals {
            if let Some(again) = proposal.subjects.iter().find(|subject| !touched.insert(&subject.key)) {
                return Err(Error::new(format!("two of these proposals are about {}", again.name))
                    .with_hint("settle them one at a time"));
            }
            let planned = plan(self, proposal)?;
            steps.extend(planned.0);
            notes.extend(planned.1);
        }
        Ok(self.apply(steps)?.with_notes(notes))
    }
}
