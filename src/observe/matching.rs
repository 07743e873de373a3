//! Telling which folder is which known skill: by path, then by content, then by a unique name or description.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;

use super::folders::ScannedFolder;
use crate::error::Result;
use crate::library::{archive, folder_name};
use crate::model::{Key, Record, State, Version};
use crate::store::{History, stored_document};

/// The key of each folder, or `None` for a skill that is new.
pub fn identify(
    scanned: &[ScannedFolder],
    known: &BTreeMap<Key, Version>,
    history: Option<&History>,
) -> Result<Vec<Option<Key>>> {
    let mut matcher = Matcher { scanned, known, keys: vec![None; scanned.len()], claimed: HashSet::new() };
    let on_disk = |version: &Version| version.record.state != State::Removed;
    matcher.pair(|known| known.record.location(), |seen| Some(seen.folder.path.as_str()));
    // Copies keep their own identities when each has kept its folder's name.
    matcher.pair(
        |known| on_disk(known).then(|| (known.content, folder_name(&known.record.path))),
        |seen| Some((seen.content?, folder_name(home_of(seen)))),
    );
    matcher.pair(|known| on_disk(known).then_some(known.content), |seen| seen.content);
    matcher.pair(
        |known| Some((known.content, known.record.shown_path())),
        |seen| Some((seen.content?, &*seen.folder.path)),
    );
    matcher.pair(|known| Some(known.content), |seen| seen.content);
    // Moved and edited. One that is already on record as removed is not.
    matcher.pair_unique(|known| on_disk(known).then_some(&*known.record.name), |seen| Some(name_of(seen)));
    if let Some(history) = history {
        matcher.pair_earlier_versions(history)?;
        // Its folder and its `name` were changed together.
        let description =
            |known: &Version| Some(stored_document(Some(history), known.content, "").ok()?.description());
        matcher.pair_unique(
            |known| on_disk(known).then_some(known).and_then(description),
            |seen| {
                Some(seen.summary.as_ref()?.description.clone()).filter(|description| !description.is_empty())
            },
        );
    }
    Ok(matcher.keys)
}

/// Where a scanned folder lives when it is live, going by its path alone.
pub fn home_of(seen: &ScannedFolder) -> &str {
    if !archive::contains(&seen.folder.path) {
        return &seen.folder.path;
    }
    archive::origin(&seen.folder.path, seen.summary.as_ref().and_then(|summary| summary.name.as_deref())).0
}

pub fn name_of(seen: &ScannedFolder) -> &str {
    seen.summary
        .as_ref()
        .and_then(|summary| summary.name.as_deref())
        .unwrap_or_else(|| folder_name(home_of(seen)))
}

struct Matcher<'a> {
    scanned: &'a [ScannedFolder],
    known: &'a BTreeMap<Key, Version>,
    keys: Vec<Option<Key>>,
    claimed: HashSet<&'a Key>,
}

impl<'a> Matcher<'a> {
    fn pair<T: Eq + Hash>(
        &mut self,
        of_known: impl Fn(&'a Version) -> Option<T>,
        of_seen: impl Fn(&'a ScannedFolder) -> Option<T>,
    ) {
        let mut waiting = self.group_unclaimed(of_known);
        for (position, seen) in self.unmatched() {
            if let Some(key) = of_seen(seen).and_then(|feature| waiting.get_mut(&feature)?.pop()) {
                self.claim(position, key);
            }
        }
    }

    /// Only where one skill with a feature has gone, and one has come.
    fn pair_unique<T: Eq + Hash>(
        &mut self,
        of_known: impl Fn(&'a Version) -> Option<T>,
        of_seen: impl Fn(&'a ScannedFolder) -> Option<T>,
    ) {
        let mut newcomers: HashMap<T, Vec<usize>> = HashMap::new();
        for (position, seen) in self.unmatched() {
            if let Some(feature) = of_seen(seen) {
                newcomers.entry(feature).or_default().push(position);
            }
        }
        // A known skill's feature may have to be read from history.
        if newcomers.is_empty() {
            return;
        }
        let waiting = self.group_unclaimed(of_known);
        for (feature, positions) in newcomers {
            if let (&[position], Some(&[key])) = (&positions[..], waiting.get(&feature).map(Vec::as_slice)) {
                self.claim(position, key);
            }
        }
    }

    /// A removed skill that came back as an older version of itself, as after a rollback.
    fn pair_earlier_versions(&mut self, history: &History) -> Result<()> {
        let removed = |record: &'a Record| (record.state == State::Removed).then_some(record.name.as_str());
        let waiting = self.group_unclaimed(|known| removed(&known.record));
        for (position, seen) in self.unmatched() {
            let Some(keys) = waiting.get(name_of(seen)) else { continue };
            for entry in crate::store::empty_if_damaged(history.entries_of(keys))? {
                let content = crate::store::empty_if_damaged(history.version(entry.id, &entry.note.key))?
                    .map(|version| version.content);
                let key = keys.iter().find(|key| ***key == entry.note.key && !self.claimed.contains(*key));
                if let Some(key) = key.filter(|_| content == seen.content) {
                    self.claim(position, key);
                    break;
                }
            }
        }
        Ok(())
    }

    fn group_unclaimed<T: Eq + Hash>(
        &self,
        feature: impl Fn(&'a Version) -> Option<T>,
    ) -> HashMap<T, Vec<&'a Key>> {
        let mut groups: HashMap<T, Vec<&Key>> = HashMap::new();
        for (key, version) in self.known.iter().filter(|(key, _)| !self.claimed.contains(key)) {
            if let Some(feature) = feature(version) {
                groups.entry(feature).or_default().push(key);
            }
        }
        groups
    }

    fn unmatched(&self) -> Vec<(usize, &'a ScannedFolder)> {
        let waiting = |(position, seen): &(usize, &ScannedFolder)| {
            self.keys[*position].is_none() && !seen.folder.is_external()
        };
        self.scanned.iter().enumerate().filter(waiting).collect()
    }

    fn claim(&mut self, position: usize, key: &'a Key) {
        self.keys[position] = Some(key.clone());
        self.claimed.insert(key);
    }
}
