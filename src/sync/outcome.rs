//! What a sync did, and where a library stands between syncs.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::kept::Cause;
use super::scope::Scope;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{Id, Key, Proposal, Proposed, Record, State, Version};
use crate::observe::{self, Skill, Snapshot};
use crate::store::{Remote, SyncState};
use crate::time::Time;

#[derive(Debug, Default)]
pub struct Synced {
    pub remote: String,
    pub incoming: Vec<Movement>,
    pub outgoing: Vec<Movement>,
    pub conflicts: Vec<Proposal>,
    /// The skills whose changes on the remote were not taken.
    pub refused: Vec<String>,
    /// The skills that were not sent, because of a secret.
    pub held: Vec<String>,
    pub kept_back: Vec<KeptBack>,
    /// The other branches and tags of a remote that has never been pushed to from here. If there are any,
    /// nothing was sent or taken, and the rest says what would be.
    pub other_work: Vec<String>,
    pub notes: Vec<String>,
    pub failures: Vec<Error>,
}

/// A file, or a whole skill, that is private and so stays on this machine.
#[derive(Debug, Serialize)]
pub struct KeptBack {
    /// The skill's.
    pub name: String,
    /// In the library.
    pub path: String,
    pub cause: Cause,
    /// Whether the remote has a copy, from before or from another machine.
    pub on_remote: bool,
}

pub struct Arrival {
    pub key: Key,
    pub remote_key: Key,
    /// In the remote's terms.
    pub shared: Version,
    /// The record that it is to have here, but for its place.
    pub record: Record,
    /// The files that it is to have here.
    pub content: Id,
    /// Whether some of its files here are on no other machine.
    pub has_kept_files: bool,
}

#[derive(Debug, Serialize)]
pub struct Movement {
    pub name: String,
    pub path: String,
    pub changes: Vec<&'static str>,
    /// The files that can be run, and are new or changed.
    pub executables: Vec<String>,
}

impl Synced {
    pub(super) fn refuse(&mut self, name: &str, why: &Error) {
        let error = Error::new(format!("{name} was refused: {why}"));
        self.failures.push(
            error.with_hint("fix it on the machine that sent it, or add it to `exclude` in the policy"),
        );
        self.refused.push(name.to_owned());
    }
}

impl Movement {
    /// `None` if only clocks differ.
    pub(super) fn between(before: Option<&Version>, after: &Version) -> Option<Self> {
        let new = &after.record;
        let blank = Version {
            record: Record { path: new.path.clone(), ..Record::default() },
            content: after.content,
        };
        let old = &before.unwrap_or(&blank).record;
        let became = |state| new.state == state && before.is_none_or(|before| before.record.state != state);
        let mut changes = Vec::new();
        if before.is_none() && new.state != State::Removed {
            changes.push("created");
        }
        if before.is_some_and(|before| before.content != after.content) {
            changes.push("edited");
        }
        if old.path != new.path {
            changes.push("moved");
        }
        if new.state.is_live() && !old.state.is_live() {
            changes.push("restored");
        }
        if became(State::Archived) {
            changes.push("archived");
        }
        if became(State::Removed) {
            changes.push("deleted");
        }
        if new.pinned != old.pinned {
            changes.push(if new.pinned { "pinned" } else { "unpinned" });
        }
        if new.on_demand != old.on_demand {
            changes.push("given another tier");
        }
        if new.decisions != old.decisions {
            changes.push("ruled on");
        }
        (!changes.is_empty()).then(|| Self {
            name: new.name.clone(),
            path: new.path.clone(),
            changes,
            executables: Vec::new(),
        })
    }
}

/// As far as is known without asking the remote.
#[derive(Serialize)]
pub struct SyncStatus {
    pub remote: String,
    pub synced_at: Option<Time>,
    pub shared: usize,
    pub ahead: Vec<String>,
    pub behind: Vec<String>,
    pub conflicts: Vec<String>,
}

impl SyncStatus {
    pub fn of(context: &Context, snapshot: &Snapshot) -> Result<Option<Self>> {
        let Some(sync_state) = snapshot.store.load::<SyncState>()? else { return Ok(None) };
        let scope = Scope::of(&context.policy, snapshot, &sync_state.links, &sync_state.ignored);
        let shared = || snapshot.skills.iter().filter(|skill| scope.has(&skill.key));
        let is_ahead = |skill: &&Skill| {
            let compared = |version: &Version| {
                (version.content, version.record.state.max(State::Stale), version.record.path.clone())
            };
            sync_state.links.get(&skill.key).map(|link| link.local()).is_none_or(|then| {
                let pin_moved = if then.record.pinned { !skill.is_pinned() } else { skill.record.pinned };
                pin_moved || compared(then) != compared(&skill.version())
            })
        };
        let mut proposals = snapshot.proposals.clone().proposals;
        proposals.retain(|proposal| {
            matches!(proposal.change, Proposed::Conflict { .. }) && observe::is_open(snapshot, proposal)
        });
        Ok(Some(Self {
            remote: Remote { url: sync_state.remote.clone(), timeout: None }.shown(),
            synced_at: sync_state.synced_at,
            shared: shared().filter(|skill| skill.state() != State::Removed).count(),
            ahead: shared().filter(is_ahead).map(|skill| skill.name().to_owned()).collect(),
            behind: behind(snapshot, &sync_state, &scope)?.into_iter().collect(),
            conflicts: proposals
                .into_iter()
                .flat_map(|proposal| proposal.subjects)
                .map(|subject| subject.name)
                .collect(),
        }))
    }
}

/// What was refused, and what was fetched by a sync that did not finish.
fn behind(snapshot: &Snapshot, sync_state: &SyncState, scope: &Scope) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::from_iter(sync_state.behind.iter().cloned());
    let Some(history) = observe::history(snapshot)? else { return Ok(names) };
    let unapplied = history.fetched()?.filter(|fetched| !history.leads_to(*fetched, sync_state.tip));
    let bases: HashMap<_, _> = sync_state.links.values().map(|link| (&link.remote_key, &link.base)).collect();
    for (key, version) in history.versions_at(unapplied)? {
        let news = version.ok().filter(|version| scope.admits(&version.record));
        names.extend(
            news.and_then(|version| Movement::between(bases.get(&key).copied(), &version))
                .map(|movement| movement.name),
        );
    }
    Ok(names)
}
