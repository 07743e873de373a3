//! Deciding, for one skill, what the remote and this machine should both end up with.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::pairing::Pairing;
use super::privacy::SkillPrivacy;
use super::records;
use super::totals::Exchange;
use crate::error::{Error, Result};
use crate::model::{
    Action, Authority, Decision, Entry, Id, Key, Manifest, Proposal, Proposed, Record, State, Version,
};
use crate::observe::{self, Skill, Snapshot};
use crate::store::{Batch, History, Link, Side};
use crate::words::some_of;

pub struct SkillMerger<'a> {
    pub snapshot: &'a Snapshot,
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
    pub privacy: &'a SkillPrivacy,
}

pub enum Agreement {
    Reached(Box<Agreed>),
    Conflict(Proposal),
    Refused(Error),
}

pub struct Agreed {
    /// This machine's version and the result. At the paths that are kept back, both have the remote's files.
    pub ours: Version,
    pub merged: Version,
    /// The files of the result, with this machine's own at those paths.
    pub content_here: Id,
    pub diverged: BTreeSet<String>,
}

impl Sides<'_> {
    pub fn their_files(&self, history: &History) -> Result<Manifest> {
        self.theirs.map_or(Ok(Manifest::default()), |theirs| history.manifest(theirs.content))
    }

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
        let Sides { skill, link, privacy, .. } = *sides;
        let history = self.history;
        let kept = &privacy.today;
        let local = sides.as_shared(self.pairing.exported(skill));
        let our_files = history.manifest(local.content)?;
        let their_files = sides.their_files(history)?;
        let Some(content) = kept.join(batch, history, &our_files, &their_files)? else {
            return Ok(in_the_way());
        };
        let ours = Version { content, ..local };
        let Some(theirs) = sides.theirs else {
            let content_here = skill.content;
            let diverged = BTreeSet::new();
            return Ok(Agreement::Reached(
                Agreed { merged: ours.clone(), ours, content_here, diverged }.into(),
            ));
        };

        let ancestor = self.ancestor(sides, theirs)?;
        let ancestor = ancestor.map(|content| self.without_diverged(sides, content)).transpose()?;
        let shared_base = ancestor.map(|content| kept.shared_id(history, content)).transpose()?;
        let shared_ours = kept.shared_id(history, skill.content)?;
        let shared_theirs = kept.shared_id(history, theirs.content)?;
        let files = if shared_ours == shared_theirs || shared_base == Some(shared_theirs) {
            our_files.clone()
        } else if shared_base == Some(shared_ours) {
            their_files.clone()
        } else if skill.record.decisions.contains(&Decision::Settle { theirs: theirs.content }) {
            our_files.clone()
        } else {
            let both = [skill.content, theirs.content];
            let (files, mut clashes) = history.merge(ancestor, both, Side::Ours)?;
            clashes.retain(|path| !kept.has(path));
            if !clashes.is_empty() {
                let (files, _) = history.merge(ancestor, both, Side::Theirs)?;
                let files = Manifest::of(&files, |mode, bytes| batch.store_file(mode, bytes))?;
                let Some(merged) = kept.join(batch, history, &files, &our_files)? else {
                    return Ok(in_the_way());
                };
                let proposal =
                    conflict(skill, Proposed::Conflict { theirs: theirs.content, merged }, &clashes);
                // Rejecting the proposal keeps this machine's lines.
                if observe::is_open(self.snapshot, &proposal) {
                    return Ok(Agreement::Conflict(proposal));
                }
            }
            Manifest::of(&files, |mode, bytes| batch.store_file(mode, bytes))?
        };
        let content = kept.join(batch, history, &files, &their_files)?;
        let content_here = kept.join(batch, history, &files, &our_files)?;
        let Some((content, content_here)) = content.zip(content_here) else { return Ok(in_the_way()) };

        let base_record = match link {
            Some(link) => link.base.record.clone(),
            None => records::assumed_base(&ours.record, &theirs.record),
        };
        let record = self.merged_record(
            sides,
            &Version { record: base_record, content: shared_base.unwrap_or_default() },
            &Version { record: ours.record.clone(), content: shared_ours },
            &Version { record: theirs.record.clone(), content: shared_theirs },
        );
        let base_files = match link {
            Some(link) if !kept.0.is_empty() && history.has(link.base.content) => {
                history.manifest(link.base.content)?
            }
            _ => Manifest::default(),
        };
        let before = link.map(|link| link.diverged.clone()).unwrap_or_default();
        let diverged = kept.diverged(&before, [&base_files, &our_files, &their_files]);
        let merged = Version { record, content };
        Ok(Agreement::Reached(Agreed { ours, merged, content_here, diverged }.into()))
    }

    fn merged_record(&self, sides: &Sides, base: &Version, ours: &Version, theirs: &Version) -> Record {
        let skill = sides.skill;
        let last_wanted = skill.activity.last_wanted().max(self.totals.last_wanted(&skill.key));
        let mut record = records::merged(base, ours, theirs, last_wanted);
        // Joining deletes nothing.
        if sides.link.is_none() && record.state == State::Removed && ours.record.state != State::Removed {
            record =
                if skill.is_live() { record.revived() } else { Record { state: State::Archived, ..record } };
        }
        if skill.is_live()
            && !record.state.is_live()
            && skill.protections.iter().any(|protection| protection.stops(Authority::Remote))
        {
            record = record.restored(self.snapshot.now);
        }
        record
    }

    /// A file that diverged while it was kept back has no version in common once it no longer is.
    fn without_diverged(&self, sides: &Sides, ancestor: Id) -> Result<Id> {
        let diverged = sides.link.iter().flat_map(|link| &link.diverged);
        let released: Vec<_> = diverged.filter(|path| !sides.privacy.today.has(path.as_ref())).collect();
        if released.is_empty() {
            return Ok(ancestor);
        }
        let mut files = self.history.manifest(ancestor)?;
        files.0.retain(|path, _| !released.iter().any(|name| **name == path.to_string_lossy()));
        Ok(self.history.build_on(None, |batch| batch.store_manifest(&files))?.0)
    }

    /// The content that both sides started from, if they have one.
    fn ancestor(&self, sides: &Sides, theirs: &Version) -> Result<Option<Id>> {
        // A sync that was killed may have written its changes, but not its links.
        // Without a link that arrival may be years old, and more than the remote still has.
        let arrived = sides.unsent.iter().rfind(|entry| entry.note.action == Action::Sync);
        if let Some(arrived) = arrived
            && sides.link.is_some()
        {
            return Ok(self.history.version(arrived.id, &sides.skill.key)?.map(|version| version.content));
        }
        if sides.link.is_some() || sides.skill.content == theirs.content {
            return Ok(Some(sides.link.map_or(theirs.content, |link| link.base.content)));
        }
        let shared_id = |content| sides.privacy.today.shared_id(self.history, content).unwrap_or(content);
        let mut known = vec![shared_id(theirs.content)];
        for entry in self.history.shared_entries(self.tip) {
            let entry = entry?;
            if entry.note.key == *sides.remote_key
                && let Ok(Some(version)) = self.history.version(entry.id, sides.remote_key)
            {
                known.push(shared_id(version.content));
            }
        }
        let earlier = sides
            .unsent
            .iter()
            .rev()
            .filter_map(|entry| self.history.version(entry.id, &sides.skill.key).ok()?);
        Ok([sides.skill.content]
            .into_iter()
            .chain(earlier.map(|version| version.content))
            .find(|content| known.contains(&shared_id(*content))))
    }
}

fn in_the_way() -> Agreement {
    Agreement::Refused(Error::new("one of its files would take the place of one that is kept back here"))
}

fn conflict(skill: &Skill, change: Proposed, clashes: &[PathBuf]) -> Proposal {
    let files: Vec<_> = clashes.iter().map(|file| file.to_string_lossy()).collect();
    let evidence = vec![
        format!("this machine and another changed the same lines of {}", some_of(&files, 5)),
        "accepting takes the other machine's lines (+), and rejecting keeps this machine's (-); then sync again".to_owned(),
        "to combine them, edit the skill, sync, and reject the new proposal; `curator log` keeps both"
            .to_owned(),
    ];
    Proposal::new(change, &[skill], format!("take another machine's lines in {}", skill.name()), evidence)
}
