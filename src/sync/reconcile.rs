//! Deciding, for one skill, what the remote and this machine should both end up with.

use super::pairing::Pairing;
use super::records;
use super::totals::Exchange;
use crate::error::Result;
use crate::model::{Action, Authority, Decision, Entry, Id, Key, Proposal, Proposed, Record, State, Version};
use crate::observe::{Skill, Snapshot};
use crate::store::{Batch, History, Link, Side};
use crate::words::some_of;

pub struct SkillMerger<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub history: &'a History,
    pub pairing: &'a Pairing<'a>,
    pub totals: &'a Exchange,
    pub tip: Option<Id>,
}

/// One shared skill as both sides have it. All versions are in the remote's terms.
pub struct Sides<'a> {
    pub skill: &'a Skill,
    pub remote_key: &'a Key,
    pub link: Option<&'a Link>,
    pub theirs: Option<&'a Version>,
    /// The local commits that the remote does not have, oldest first.
    pub unsent: Vec<Entry>,
}

pub enum Agreement {
    Reached { ours: Box<Version>, merged: Box<Version> },
    Conflict(Proposal),
}

impl Sides<'_> {
    /// A local version, less what is only this machine's way of keeping the skill.
    pub fn as_shared(&self, local: Version) -> Version {
        let record = match (self.link, self.theirs) {
            (Some(link), _) => records::with_changes(&link.local().record, &local.record, &link.base.record),
            (None, Some(theirs)) => {
                let Record { path, origin, since, modified_at, .. } = theirs.record.clone();
                Record { path, origin, since, modified_at, ..local.record }
            }
            (None, None) => local.record,
        };
        Version { record, ..local }
    }
}

impl SkillMerger<'_> {
    pub fn agree(&self, batch: &mut Batch, sides: &Sides) -> Result<Agreement> {
        let (skill, ours) = (sides.skill, sides.as_shared(self.pairing.exported(sides.skill)));
        let Some(theirs) = sides.theirs else {
            return Ok(Agreement::Reached { merged: ours.clone().into(), ours: ours.into() });
        };
        let ancestor = self.ancestor(sides, theirs)?;
        let content = match ancestor {
            _ if ours.content == theirs.content || ancestor == Some(theirs.content) => ours.content,
            _ if ancestor == Some(ours.content) => theirs.content,
            _ if skill.record.decisions.contains(&Decision::Settle { theirs: theirs.content }) => {
                ours.content
            }
            _ => {
                let both = [ours.content, theirs.content];
                let (files, clashes) = self.history.merge(ancestor, both, Side::Ours)?;
                let content = batch.store_files(&files)?;
                let merged = match clashes.is_empty() {
                    true => content,
                    false => batch.store_files(&self.history.merge(ancestor, both, Side::Theirs)?.0)?,
                };
                let proposal =
                    conflict(skill, Proposed::Conflict { theirs: theirs.content, merged }, &clashes);
                // Rejecting the proposal keeps this machine's lines.
                if !clashes.is_empty() && self.snapshot.is_open(&proposal) {
                    return Ok(Agreement::Conflict(proposal));
                }
                content
            }
        };
        let base = Version {
            record: sides.link.map_or_else(
                || records::assumed_base(&ours.record, &theirs.record),
                |it| it.base.record.clone(),
            ),
            content: ancestor.unwrap_or_default(),
        };
        let last_wanted = skill.activity.last_wanted().max(self.totals.last_wanted(&skill.key));
        let mut record = records::merged(&base, &ours, theirs, last_wanted);
        // Joining deletes nothing.
        if sides.link.is_none() && record.state == State::Removed && ours.record.state != State::Removed {
            record =
                if skill.is_live() { record.revived() } else { Record { state: State::Archived, ..record } };
        }
        if skill.is_live()
            && !record.state.is_live()
            && skill.protections.iter().any(|it| it.stops(Authority::Remote))
        {
            record = record.restored(self.snapshot.context.now);
        }
        Ok(Agreement::Reached { ours: ours.into(), merged: Version { record, content }.into() })
    }

    /// The content that both sides started from, if they have one.
    fn ancestor(&self, sides: &Sides, theirs: &Version) -> Result<Option<Id>> {
        // A sync that was killed may have written its changes, but not its links.
        // Without a link that arrival may be years old, and more than the remote still has.
        let arrived = sides.unsent.iter().rfind(|entry| entry.note.action == Action::Sync);
        if let Some(arrived) = arrived.filter(|_| sides.link.is_some()) {
            return Ok(self.history.version(arrived.id, &sides.skill.key)?.map(|version| version.content));
        }
        if sides.link.is_some() || sides.skill.content == theirs.content {
            return Ok(Some(sides.link.map_or(theirs.content, |link| link.base.content)));
        }
        let mut known = vec![theirs.content];
        for entry in self.history.shared_entries(self.tip) {
            let entry = entry?;
            if entry.note.key == *sides.remote_key {
                known.extend(
                    self.history.version(entry.id, sides.remote_key).ok().flatten().map(|it| it.content),
                );
            }
        }
        let earlier =
            sides.unsent.iter().rev().filter_map(|it| self.history.version(it.id, &sides.skill.key).ok()?);
        Ok([sides.skill.content]
            .into_iter()
            .chain(earlier.map(|it| it.content))
            .find(|it| known.contains(it)))
    }
}

fn conflict(skill: &Skill, change: Proposed, clashes: &[std::path::PathBuf]) -> Proposal {
    let files: Vec<_> = clashes.iter().map(|file| file.to_string_lossy()).collect();
    let evidence = vec![
        format!("this machine and another changed the same lines of {}", some_of(&files, 5)),
        "accepting takes the other's lines there, and rejecting keeps these; then sync again".to_owned(),
        "to combine them, edit the skill, sync, and reject the new proposal; `curator log` keeps both"
            .to_owned(),
    ];
    Proposal::new(change, &[skill], format!("take another machine's lines in {}", skill.name()), evidence)
}
