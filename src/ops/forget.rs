//! Deciding what `curator forget` erases, and what it cannot reach.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::library::below;
use crate::model::{Blob, Files, Id, Key, Mode, Past, State};
use crate::observe::{self, Prefer, Skill, Snapshot};
use crate::secret::{self, Secret};
use crate::store::{History, PendingErasure, PendingPushes, Remote, SyncState};

#[derive(Default)]
pub struct Forgetting {
    pub name: String,
    /// How many versions are erased of each file, by its path in the library.
    pub files: BTreeMap<String, usize>,
    pub secrets: Vec<Secret>,
    /// The paths of the deleted skills that can no longer be restored.
    pub dropped: Vec<String>,
    /// The remote, if it may have been sent any of it.
    pub pushed_to: Option<String>,
    /// Where the same content stays, each with the next step.
    pub remains: Vec<String>,
    pub erasure: PendingErasure,
}

/// What is on disk stays. All that differs from it goes, in the whole skill or at one path in it.
pub fn forget(
    snapshot: &Snapshot,
    name: &str,
    file: Option<&Path>,
    allowed: &[String],
) -> Result<Forgetting> {
    let target = snapshot.resolve(name, Prefer::Live)?;
    let history = if target.is_external() { None } else { observe::history(snapshot)? };
    let history = &history.ok_or_else(|| {
        Error::new(format!("{} has no history here", target.name())).with_hint("there is nothing to forget")
    })?;
    let today =
        if target.state() == State::Removed { Files::new() } else { observe::files(snapshot, target)? };
    let is_meant = |path: &Path| file.is_none_or(|file| path.starts_with(file));
    if let Some(found) = secret::in_files(today.iter().filter(|(path, _)| is_meant(path)), allowed).first() {
        return Err(Error::new(format!("{} still has a secret: {found}", target.name()))
            .with_hint("take it out of that file first, since history always holds what is on disk"));
    }
    let sync_state = snapshot.store.load::<SyncState>()?.unwrap_or_default();
    let stored = Stored { history, sync_state: &sync_state };
    let mut namesakes = snapshot.named(name);
    namesakes.retain(|skill| skill.key == target.key || skill.state() == State::Removed);

    let mut forgetting = Forgetting { name: target.name().into(), ..Default::default() };
    let mut past = Past::default();
    let mut files = BTreeMap::new();
    for skill in &namesakes {
        files.extend(
            stored.files(skill)?.into_keys().filter(|(path, _)| is_meant(path)).map(|(path, id)| (id, path)),
        );
    }
    if let Some(file) = file
        && files.is_empty()
        && !today.keys().any(|path| is_meant(path))
    {
        return Err(Error::new(format!("no version of {} has {}", target.name(), file.display()))
            .with_hint("give the path inside the skill, as in `--file scripts/deploy.sh`"));
    }
    for (mode, bytes) in today.values().chain([&(Mode::File, Vec::new())]) {
        files.remove(&Blob::of(*mode, bytes)?.id);
    }
    let still_there: BTreeSet<_> =
        secret::in_files(&today, &[]).into_iter().map(|secret| secret.id).collect();
    for (blob, path) in &files {
        past.blobs.insert(*blob);
        let found = secret::in_file(path, &history.bytes(*blob)?).into_iter();
        forgetting.secrets.extend(
            found.filter(|secret| !secret.is_among(&still_there) && past.secrets.insert(secret.id.clone())),
        );
    }

    // A skill inside another is stored twice: on its own, and among the other's files.
    let is_inside = |inner: &Skill, outer: &Skill| below(&inner.record.path, &outer.record.path).is_some();
    let mut is_pushed = snapshot.store.has::<PendingPushes>() && !past.blobs.is_empty();
    for skill in &snapshot.skills {
        let is_named = namesakes.iter().any(|namesake| namesake.key == skill.key);
        if !is_named && !is_inside(skill, target) && !is_inside(target, skill) {
            continue;
        }
        for ((path, blob), is_shared) in stored.files(skill)? {
            if history.is_part_of(&past, blob)? {
                *forgetting.files.entry(format!("{}/{}", skill.path(), path.display())).or_default() += 1;
                is_pushed |= is_shared;
            }
        }
        let erasure = &mut forgetting.erasure;
        if file.is_none() && skill.state() == State::Removed && !is_inside(target, skill) {
            erasure.dropped.insert(skill.key.clone());
            forgetting.dropped.push(skill.path().to_owned());
        }
        if is_named {
            erasure.names.insert(skill.name().to_owned());
        }
        let remote_keys = BTreeSet::from([stored.remote_key(skill).clone()]);
        erasure.skills.insert(skill.key.clone(), Past { remote_keys, ..past.clone() });
    }
    let remote = Remote { url: sync_state.remote.clone(), timeout: None }.shown();
    forgetting.pushed_to =
        is_pushed.then(|| if remote.is_empty() { "the remote".to_owned() } else { remote });
    forgetting.remains = remains(snapshot, history, &forgetting.erasure, &past)?;
    forgetting.remains.extend(snapshot.links_to(target).iter().map(|link| {
        format!("The library that has the link {link} keeps its own history; forget the skill there too.")
    }));
    for folder in snapshot.store.all_set_aside() {
        let folder = folder.display();
        forgetting
            .remains
            .push(format!("A repair has set old stores aside, which may hold it; delete {folder}."));
    }
    Ok(forgetting)
}

struct Stored<'a> {
    history: &'a History,
    sync_state: &'a SyncState,
}

impl Stored<'_> {
    /// Every version of every file of a skill, with whether the shared branch has it.
    fn files(&self, skill: &Skill) -> Result<BTreeMap<(PathBuf, Id), bool>> {
        let local = (&skill.key, Vec::from_iter(self.history.head()?), false);
        let mut files = BTreeMap::new();
        for (key, tips, is_shared) in [local, (self.remote_key(skill), self.history.shared_tips()?, true)] {
            for content in self.history.contents_of(key, &tips)? {
                let manifest = self.history.manifest(content)?.0.into_iter();
                files.extend(manifest.map(|(path, blob)| ((path, blob.id), is_shared)));
            }
        }
        Ok(files)
    }

    fn remote_key<'k>(&'k self, skill: &'k Skill) -> &'k Key {
        self.sync_state.links.get(&skill.key).map_or(&skill.key, |link| &link.remote_key)
    }
}

/// The other skills that have, or once had, one of the secrets: after a merge or a copy, for example.
fn remains(
    snapshot: &Snapshot,
    history: &History,
    erasure: &PendingErasure,
    past: &Past,
) -> Result<Vec<String>> {
    if past.secrets.is_empty() {
        return Ok(Vec::new());
    }
    let secrets = Past { secrets: past.secrets.clone(), ..Past::default() };
    let mut seen = HashSet::new();
    let mut others = BTreeSet::new();
    for entry in history.entries() {
        let entry = entry?;
        let skill = snapshot.skill(&entry.note.key).filter(|skill| !erasure.skills.contains_key(&skill.key));
        let Some((skill, version)) = skill.zip(history.version(entry.id, &entry.note.key)?) else { continue };
        for blob in history.manifest(version.content)?.0.into_values() {
            if seen.insert((&skill.key, blob.id)) && history.is_part_of(&secrets, blob.id)? {
                others.insert((skill.name(), snapshot.handle(skill, Prefer::Live)));
            }
        }
    }
    let advice = |(name, handle)| {
        let command = snapshot.library.command(&["forget", handle]);
        format!("{name} has or had the same secret; take it out there, and run `{command}`.")
    };
    Ok(others.into_iter().map(advice).collect())
}
