//! Erasing a past from all that the curator keeps. Nothing changes until the erasure is stored; from then
//! on every step can be repeated, so the next command finishes one that was cut short.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::Result;
use crate::model::{Key, Manifest, Past, Proposed, State};
use crate::observe::Library;
use crate::store::{
    Erasure, Forgotten, History, Link, PendingErasure, PendingPushes, ProposalFile, RecordCopy, RouteLog,
    SkillIndex, Store, SyncState, Usage,
};
use crate::{files, secret};

/// Writes the new history beside the old, and stores what is left to do.
pub fn prepare(history: &History, store: &Store, mut pending: PendingErasure) -> Result<()> {
    if let Some(head) = history.head()? {
        let erasures = erasures(history, &pending.skills, |key, _| vec![key])?;
        let new_ids = history.rewrite(head, &erasures, &pending.dropped)?;
        pending.branch = Some((head, new_ids[&head]));
        update_links(store, |links| {
            let sent = links.values().filter_map(|link| link.sent);
            pending.new_ids.extend(sent.filter_map(|old| Some((old, *new_ids.get(&old)?))));
        })?;
    }
    store.save(&PendingErasure { has_garbage: true, ..pending })
}

/// The caller holds the lock.
pub fn finish(context: &Context, library: &Library, store: &Store) -> Result<()> {
    let Some(mut pending) = store.load::<PendingErasure>()? else { return Ok(()) };
    let (history, mut forgotten) =
        (History::prepare(&store.history())?, store.load::<Forgotten>()?.unwrap_or_default());
    if let Some((old, new)) = pending.branch
        && history.head()? == Some(old)
    {
        history.move_branch(new)?;
    }
    pending.skills.iter().for_each(|(key, past)| forgotten.skills.entry(key.clone()).or_default().add(past));
    for (key, link) in store.load::<SyncState>()?.unwrap_or_default().links {
        forgotten.skills.entry(key).and_modify(|past| _ = past.remote_keys.insert(link.remote_key));
    }
    store.save(&forgotten)?;
    if !pending.skills.is_empty() {
        update_links(store, |links| {
            links.retain(|key, _| !pending.dropped.contains(key));
            for sent in links.values_mut().filter_map(|link| link.sent.as_mut()) {
                *sent = pending.new_ids.get(sent).copied().unwrap_or(*sent);
            }
        })?;
        erase_from_store(store, &pending)?;
        erase_caches(context, library)?;
        RecordCopy::discard(&store.record_copy())?;
    }

    let moves = history
        .shared_moves(&erasures(&history, &forgotten.skills, |_, past| Vec::from_iter(&past.remote_keys))?)?;
    if !moves.is_empty() && !pending.has_garbage {
        pending.has_garbage = true;
        store.save(&pending)?;
    }
    history.move_references(&moves)?;
    if pending.has_garbage {
        // No branch leads to the result of a conflict that is still open.
        let mut kept = Vec::new();
        for proposal in store.load::<ProposalFile>()?.unwrap_or_default().proposals {
            if let Proposed::Conflict { merged, .. } = proposal.change {
                kept.extend(history.has(merged).then_some(merged));
            }
        }
        history.prune(&kept)?;
    }
    store.remove::<PendingErasure>()
}

/// `keys` gives what a skill is called on the branch that is to be rewritten.
fn erasures<'a>(
    history: &History,
    skills: &'a BTreeMap<Key, Past>,
    keys: impl Fn(&'a Key, &'a Past) -> Vec<&'a Key>,
) -> Result<Vec<Erasure<'a>>> {
    let (head, mut erasures) = (history.head()?, Vec::new());
    for (key, past) in skills {
        let latest = head.map(|head| history.version(head, key)).transpose()?.flatten();
        let on_disk = latest.filter(|version| version.record.state != State::Removed);
        let today = on_disk.map_or(Ok(Manifest::default()), |version| history.manifest(version.content))?;
        erasures.extend(keys(key, past).into_iter().map(|key| Erasure { key, past, today: today.clone() }));
    }
    Ok(erasures)
}

pub fn update_links(store: &Store, mut update: impl FnMut(&mut BTreeMap<Key, Link>)) -> Result<()> {
    if let Some(mut state) = store.load::<SyncState>()? {
        update(&mut state.links);
        store.save(&state)?;
    }
    if let Some(mut pending) = store.load::<PendingPushes>()? {
        pending.pushes.iter_mut().for_each(|(_, links)| update(links));
        store.save(&pending)?;
    }
    Ok(())
}

fn erase_from_store(
    store: &Store,
    PendingErasure { skills, names, dropped, .. }: &PendingErasure,
) -> Result<()> {
    if let Some(mut file) = store.load::<ProposalFile>()? {
        file.proposals
            .retain(|proposal| !proposal.subjects.iter().any(|subject| skills.contains_key(&subject.key)));
        store.save(&file)?;
    }
    if let Some(mut usage) = Usage::open(&store.usage())? {
        usage.erase(&Vec::from_iter(skills.keys()), &Vec::from_iter(dropped))?;
    }
    if let Some(mut routes) = RouteLog::open(&store.routes())? {
        routes.forget_queries_of(&Vec::from_iter(skills.keys()))?;
    }
    files::remove(&store.page())?;
    for report in files_in(&store.reports()) {
        let (text, of_skill) = (fs::read_to_string(&report).unwrap_or_default(), |line: &&str| {
            line.split([' ', ',', ':', '\n']).any(|word| names.contains(word))
        });
        let kept: String =
            text.split_inclusive('\n').filter(|line| !(line.starts_with('-') && of_skill(line))).collect();
        if kept != text {
            files::replace(&report, kept.as_bytes())?;
        }
    }
    let drafts: BTreeSet<_> = names.iter().map(|name| Key::mint(name, |_| false)).collect();
    for file in files_in(&store.trainings()).chain(files_in(&store.blocked_drafts())) {
        let key = Key::from(file.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        let found = secret::in_file(&file, &fs::read(&file).unwrap_or_default());
        let has_secret =
            found.iter().any(|secret| skills.values().any(|past| secret.is_among(&past.secrets)));
        if has_secret || skills.contains_key(&key) || drafts.contains(&key) {
            files::remove(&file)?;
        }
    }
    Ok(())
}

/// The vectors are shared by all libraries, and cannot be told apart.
fn erase_caches(context: &Context, library: &Library) -> Result<()> {
    SkillIndex::of(context).discard()?;
    let is_ours = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name == Store::id(&library.root) || name.starts_with("vectors-")
    };
    files_in(&context.cache_dir()).filter(is_ours).try_for_each(|path| files::remove(&path))
}

fn files_in(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}
