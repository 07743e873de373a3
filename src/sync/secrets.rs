//! Keeping secrets from leaving by a sync, and what was forgotten from coming back by one.

use std::collections::{BTreeSet, HashSet};

use super::outcome::{Arrival, Synced};
use super::reconcile::Sides;
use crate::config::Policy;
use crate::error::{Error, Result};
use crate::model::{Id, Key, Proposed, State};
use crate::observe::{Prefer, Snapshot};
use crate::secret;
use crate::store::{Forgotten, History, PendingErasure};
use crate::txn::Transaction;
use crate::words::shell_word;

/// Why a skill may not be sent, if a version that the remote lacks has a secret.
pub fn hold(policy: &Policy, snapshot: &Snapshot, history: &History, sides: &Sides) -> Result<Option<Error>> {
    let skill = sides.skill;
    let allowed = &policy.secrets.allow;
    let today = &sides.privacy.today;
    let mut contents = vec![(skill.content, today)];
    for entry in &sides.unsent {
        if let Some(version) = history.version(entry.id, &skill.key)?
            && let Some(kept) = sides.privacy.at(entry.id, version.content, skill)
        {
            contents.push((version.content, kept));
        }
    }
    let on_remote = sides.theirs.into_iter().chain(sides.link.map(|link| &link.base));
    let mut seen: HashSet<Id> =
        on_remote.map(|version| today.shared_id(history, version.content)).collect::<Result<_>>()?;
    for (content, kept) in contents {
        if !seen.insert(kept.shared_id(history, content)?) {
            continue;
        }
        for (path, blob) in history.manifest(content)?.0 {
            if kept.has(&path) || !seen.insert(blob.id) {
                continue;
            }
            let found = secret::in_file(&path, &history.bytes(blob.id)?);
            let Some(found) = found.iter().find(|secret| !secret.is_among(allowed)) else { continue };
            let forget = snapshot.library.command(&["forget", snapshot.handle(skill, Prefer::Live)]);
            let (holder, first) = if content == skill.content && skill.state() != State::Removed {
                ("it", "move it to a .env file, then ")
            } else {
                ("an earlier version", "")
            };
            let why = format!("{} was not synced, as {holder} has a secret: {found}", skill.name());
            return Ok(Some(Error::new(why).with_hint(format!(
                "{first}run `{forget}`; if it is no secret, add \"{}\" to `allow` under [secrets] in the policy",
                found.id
            ))));
        }
    }
    Ok(None)
}

/// A fetch may bring forgotten objects back, so this has them erased again when the sync is over.
pub fn erase_afterwards(transaction: &Transaction) -> Result<bool> {
    let snapshot = transaction.snapshot();
    let history = transaction.history();
    let Some(stored) = snapshot.store.load::<Forgotten>()? else { return Ok(false) };
    // What the owner has written again is no longer forgotten.
    let mut forgotten = stored.clone();
    for (key, past) in &mut forgotten.skills {
        if let Some(skill) = snapshot.skill(key).filter(|skill| skill.state() != State::Removed) {
            history.manifest(skill.content)?.0.values().for_each(|blob| _ = past.blobs.remove(&blob.id));
        }
    }
    if forgotten != stored {
        transaction.save(&forgotten)?;
    }
    transaction.save(&PendingErasure::default()).map(|()| true)
}

/// Takes out the arrivals and conflicts that would put something forgotten into the library.
pub fn refuse_forgotten(
    snapshot: &Snapshot,
    history: &History,
    arrivals: &mut Vec<Arrival>,
    synced: &mut Synced,
) -> Result<()> {
    let Some(forgotten) = snapshot.store.load::<Forgotten>()? else { return Ok(()) };
    let brings_back = |key: &Key, remote_key: &Key, content: Id| {
        if snapshot.skill(key).is_some_and(|skill| skill.content == content) {
            return Ok(false);
        }
        let pasts = forgotten
            .skills
            .iter()
            .filter(|(own, past)| *own == key || past.remote_keys.contains(remote_key));
        for (_, past) in pasts {
            for blob in history.manifest(content)?.0.into_values() {
                if history.is_part_of(past, blob.id)? {
                    return Ok(true);
                }
            }
        }
        Ok::<_, Error>(false)
    };
    let mut refused = BTreeSet::new();
    let why = Error::new("it holds what was forgotten here");
    for Arrival { key, remote_key, content, record, .. } in &*arrivals {
        if brings_back(key, remote_key, *content)? {
            refused.insert(key.clone());
            if snapshot.skill(key).is_some() {
                synced.refuse(&record.name, &why);
            }
        }
    }
    arrivals.retain(|arrival| !refused.contains(&arrival.key));
    for conflict in std::mem::take(&mut synced.conflicts) {
        let subject = &conflict.subjects[0];
        match conflict.change {
            Proposed::Conflict { merged, .. } if brings_back(&subject.key, &subject.key, merged)? => {
                synced.refuse(&subject.name, &why)
            }
            _ => synced.conflicts.push(conflict),
        }
    }
    Ok(())
}

/// A host may keep deleted commits, which is why a new repository is safer.
pub fn how_to_clean(remote: &str) -> String {
    format!(
        "sync and run the same `curator forget` on your other machines, then replace the repository with an \
         empty one (or delete the branch `curator` of {}), and sync",
        shell_word(remote)
    )
}
