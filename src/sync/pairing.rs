//! Which skill here is which on the remote, and saying a record in the other side's terms.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::scope::{Scope, replacements};
use crate::config::Policy;
use crate::model::{Decision, Key, Permissions, Pin, Protection, Record, State, Version};
use crate::observe::{Skill, Snapshot};
use crate::store::Link;

pub struct Pairing<'w> {
    pub scope: Scope<'w>,
    /// From local keys to the remote's, for every skill that is shared or is about to arrive.
    pub outward: BTreeMap<Key, Key>,
    pub inward: BTreeMap<Key, Key>,
}

impl<'w> Pairing<'w> {
    /// Skills that are not linked yet are paired by name.
    pub fn new(
        policy: &'w Policy,
        snapshot: &'w Snapshot,
        links: &BTreeMap<Key, Link>,
        remote: &BTreeMap<Key, Version>,
        damaged: &HashSet<Key>,
        ignored: &BTreeSet<Key>,
    ) -> Self {
        let mut pairing = Self {
            scope: Scope::of(policy, snapshot, links, ignored),
            outward: BTreeMap::new(),
            inward: BTreeMap::new(),
        };
        let mut claimed: HashSet<_> = links.values().map(|link| &link.remote_key).collect();
        let mut unlinked: HashMap<&str, Vec<&Skill>> = HashMap::new();
        for skill in snapshot.skills.iter().filter(|skill| !skill.is_external()) {
            match links.get(&skill.key) {
                Some(link) => pairing.pair(&skill.key, &link.remote_key),
                None if pairing.scope.was_deleted_unshared(&skill.key) => {}
                None => unlinked.entry(skill.name()).or_default().push(skill),
            }
        }
        let mut candidates = Vec::new();
        for (key, theirs) in remote.iter().filter(|(key, _)| !claimed.contains(key)) {
            // As on one machine, other content under the name of a deleted skill is another skill.
            let may_be_it = |ours: &&&Skill| {
                ours.content == theirs.content
                    || ![ours.state(), theirs.record.state].contains(&State::Removed)
            };
            for ours in unlinked.get(theirs.record.name.as_str()).into_iter().flatten().filter(may_be_it) {
                let likeness = [
                    ours.content == theirs.content,
                    ours.is_live() == theirs.record.state.is_live(),
                    ours.record.path == theirs.record.path,
                    ours.key == *key,
                ];
                candidates.push((std::cmp::Reverse(likeness), &ours.key, key));
            }
        }
        candidates.sort();
        for (_, ours, theirs) in candidates {
            if !pairing.outward.contains_key(ours) && claimed.insert(theirs) {
                pairing.pair(ours, theirs);
            }
        }
        for skill in &snapshot.skills {
            if pairing.scope.has(&skill.key) && !pairing.outward.contains_key(&skill.key) {
                let is_taken = |key: &Key| {
                    remote.contains_key(key) || damaged.contains(key) || pairing.inward.contains_key(key)
                };
                pairing.pair(&skill.key, &free(&skill.key, &skill.record, is_taken));
            }
        }
        for (key, theirs) in remote {
            if !pairing.inward.contains_key(key) && pairing.scope.admits(&theirs.record) {
                let is_taken = |key: &Key| snapshot.skill(key).is_some() || pairing.outward.contains_key(key);
                pairing.pair(&free(key, &theirs.record, is_taken), key);
            }
        }
        // A skill that stays here keeps its namesake away, and is otherwise unknown to the sync.
        pairing.outward.retain(|key, _| snapshot.skill(key).is_none() || pairing.scope.has(key));
        pairing.inward.retain(|_, key| pairing.outward.contains_key(key));
        pairing
    }

    /// A skill as it is now. A pin in the host or the policy travels as one of the curator's.
    pub fn exported(&self, skill: &Skill) -> Version {
        let mut version = self.export(&skill.version());
        version.record.pinned |= skill
            .protections
            .iter()
            .any(|protection| matches!(protection, Protection::Pinned(Pin::Host | Pin::Pattern(_))));
        version
    }

    /// Staleness, permissions and the place in the archive are each machine's own.
    pub fn export(&self, version: &Version) -> Version {
        let mut record = translated(&version.record, &self.outward);
        record.archive_path = None;
        record.permissions.clear();
        record.state = if record.state.is_live() { State::Active } else { record.state };
        record.retired_because =
            record.retired_because.map(|because| self.scope.without_private_names(&because));
        record.decisions.retain(|decision| match decision {
            Decision::Allow { name, reason } => {
                !self.scope.names_private_skill(name) && self.scope.without_private_names(reason) == *reason
            }
            Decision::Yield { to, .. } => !self.scope.names_private_skill(to),
            Decision::Reject { of, .. } => of != "conflict",
            Decision::Settle { .. } => false,
        });
        Version { record, content: version.content }
    }

    pub fn import(&self, record: &Record) -> Record {
        Record {
            link: None,
            archive_path: None,
            permissions: Permissions::new(),
            ..translated(record, &self.inward)
        }
    }

    fn pair(&mut self, local: &Key, remote: &Key) {
        self.outward.insert(local.clone(), remote.clone());
        self.inward.insert(remote.clone(), local.clone());
    }
}

/// A skill that was deleted and written again in its place is, to the other machines, that skill edited.
pub fn relink_replacements(snapshot: &Snapshot, links: &mut BTreeMap<Key, Link>) {
    for (old, new) in replacements(snapshot) {
        let remote_key = |key| links.get(key).map(|link| &link.remote_key);
        if remote_key(new).is_none_or(|key| Some(key) == remote_key(old))
            && let Some(link) = links.remove(old)
        {
            links.entry(new.clone()).or_insert(Link { sent: None, ..link });
        }
    }
}

fn free(wanted: &Key, record: &Record, is_taken: impl Fn(&Key) -> bool) -> Key {
    if is_taken(wanted) { Key::mint(&record.path, is_taken) } else { wanted.clone() }
}

/// Leaves out whatever is about a skill that the other side does not know.
fn translated(record: &Record, keys: &BTreeMap<Key, Key>) -> Record {
    let decision = |decision: &Decision| match decision.clone() {
        Decision::Reject { proposal, of, contents } => {
            let contents =
                contents.into_iter().map(|(key, content)| Some((keys.get(&key)?.clone(), content)));
            Some(Decision::Reject { proposal, of, contents: contents.collect::<Option<_>>()? })
        }
        other @ (Decision::Allow { .. } | Decision::Yield { .. } | Decision::Settle { .. }) => Some(other),
    };
    Record {
        absorbed_into: record.absorbed_into.as_ref().and_then(|keeper| keys.get(keeper).cloned()),
        decisions: record.decisions.iter().filter_map(decision).collect(),
        ..record.clone()
    }
}
