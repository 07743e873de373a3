//! What a scanned folder means for a skill's record: its first, or how it changed outside the curator.

use super::folders::ScannedFolder;
use super::matching::{home_of, name_of};
use crate::host::HostRecord;
use crate::library::archive;
use crate::model::{Action, Origin, Record, State, Version};
use crate::skill::Summary;
use crate::store::{History, stored_document};
use crate::time::Time;

/// A change made outside the curator, and its description.
pub type Change = (Action, String);

/// What is known about a skill at the moment it is first seen.
pub struct FirstSight<'a> {
    pub now: Time,
    /// When the library was last looked at; `None` on the first run.
    pub last_observed: Option<Time>,
    pub host_record: Option<&'a HostRecord>,
    pub installed: bool,
}

pub fn first_record(seen: &ScannedFolder, sight: &FirstSight) -> (Record, Change) {
    let (origin, since) = sight.origin();
    let mut record = Record {
        name: name_of(seen).to_owned(),
        path: home_of(seen).to_owned(),
        link: seen.folder.link.clone(),
        origin,
        since,
        modified_at: seen.modified_at.min(sight.now),
        permissions: seen.permissions.clone(),
        ..Record::default()
    };
    let path = &seen.folder.path;
    if archive::contains(path) {
        record = record.archived(path.clone(), sight.now, "found in the archive");
        let stamped = archive::origin(path, Some(&record.name)).1;
        record.retired_at = stamped.or(sight.host_record.and_then(|host| host.archived_at));
    } else if sight.last_observed.is_none() && sight.host_record.is_some_and(|host| host.stale) {
        record.state = State::Stale;
    }
    match sight.last_observed {
        None => (record, (Action::Adopt, format!("found at {path} by the first run"))),
        Some(_) => (record, (Action::Create, format!("appeared at {path}"))),
    }
}

impl FirstSight<'_> {
    fn origin(&self) -> (Origin, Time) {
        let created_at = self.host_record.and_then(|host| host.created_at);
        let born_unless_installed = if self.installed { Origin::Recorded } else { Origin::Born };
        if let Some(last_observed) = self.last_observed {
            // An older record belongs to an earlier skill of the same name.
            let own = created_at.filter(|created_at| (last_observed..=self.now).contains(created_at));
            return (born_unless_installed, own.unwrap_or(self.now));
        }
        let readings = self.host_record.into_iter().flat_map(|host| &host.readings);
        match (created_at, readings.map(|reading| reading.time).min()) {
            (Some(created_at), Some(first)) if first < created_at => (Origin::Recorded, first),
            (Some(created_at), _) => (born_unless_installed, created_at),
            (None, Some(first)) => (Origin::Recorded, first),
            (None, None) => (Origin::Found, self.now),
        }
    }
}

/// The record of a known skill, given how it looks now.
pub fn next_record(
    before: &Version,
    seen: &ScannedFolder,
    history: Option<&History>,
    now: Time,
) -> (Record, Option<Change>) {
    let (old, path) = (&before.record, &seen.folder.path);
    let left_from_archive = old.archive_path.is_some();
    let (mut record, mut change) = match (old.state, archive::contains(path)) {
        _ if old.location() == Some(path) => (old.clone(), None),
        (State::Removed, true) => (
            old.archived(path.clone(), now, "came back to the archive"),
            Some((Action::Return, "came back to")),
        ),
        (State::Removed, false) if !left_from_archive => {
            (old.revived(), Some((Action::Return, "came back to")))
        }
        (State::Archived | State::Removed, false) => {
            (old.restored(now), Some((Action::Restore, "restored to")))
        }
        (State::Archived, true) => {
            (Record { archive_path: Some(path.clone()), ..old.clone() }, Some((Action::Move, "moved to")))
        }
        (_, true) => (
            old.archived(path.clone(), now, "archived outside the curator"),
            Some((Action::Archive, "archived to")),
        ),
        (_, false) => (old.clone(), Some((Action::Move, "moved to"))),
    };
    if record.state.is_live() {
        record.path.clone_from(path);
    }
    if seen.summary.is_some() {
        record.name = match seen.summary.as_ref().and_then(|summary| summary.name.clone()) {
            Some(name) => name,
            None => crate::library::folder_name(&record.path).to_owned(),
        };
    }
    record.link.clone_from(&seen.folder.link);
    if seen.content.is_some_and(|content| content != before.content) || record.link != old.link {
        record.edited_at = Some(now);
    }
    if record != *old || seen.content.is_some_and(|content| content != before.content) {
        change = change.or(Some((Action::Edit, "edited in")));
    }
    if has_lost_its_pin(before, seen, history) {
        record.pinned = true;
    }
    if seen.content.is_some() {
        // What has become less private can wait for the next commit.
        let is_stricter = seen.permissions.iter().any(|(path, bits)| old.permissions.get(path) != Some(bits));
        change = change.or(is_stricter.then_some((Action::Edit, "permissions changed in")));
        record.permissions.clone_from(&seen.permissions);
    }
    (record, change.map(|(action, verb)| (action, format!("{verb} {path} outside the curator"))))
}

pub fn last_record(old: &Record, now: Time) -> (Record, Change) {
    let reason = format!("deleted from {} outside the curator", old.shown_path());
    (old.removed(now, &reason), (Action::Delete, reason))
}

/// Whether a pinned SKILL.md has been emptied, as by a failed write. Nobody meant that to unpin it.
fn has_lost_its_pin(before: &Version, seen: &ScannedFolder, history: Option<&History>) -> bool {
    let is_blank =
        |summary: &Summary| summary.name.is_none() && summary.description.is_empty() && !summary.pinned;
    seen.content != Some(before.content)
        && seen.summary.as_ref().is_some_and(is_blank)
        && stored_document(history, before.content, "").is_ok_and(|old| Summary::from(&old).pinned)
}
