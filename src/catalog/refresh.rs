//! Bringing one library's index up to date, with work that follows the size of the change.
//!
//! A few skills that were edited or pinned are read again by themselves. Any other change may bear on other
//! skills, so the whole library is observed.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::indexed_skill::{IndexedSkill, blank_entries};
use super::listing::{Listing, Stamp};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{Blob, Id, Key, Version};
use crate::observe::{Library, Skill, Snapshot};
use crate::search::{Cache, Cached, Doc, Entry, Index};
use crate::store::{History, Store, empty_if_damaged};
use crate::{files, library};

/// What the library was like just before its index was last brought up to date.
#[derive(PartialEq, Serialize, Deserialize)]
struct Basis {
    /// A hash of which skills there are, and of whether a command is moving some.
    folders: u64,
    /// Of each SKILL.md, in the order of the listing.
    stamps: Vec<Stamp>,
    head: Option<Id>,
}

/// The index as it is, if there is one, and the skills that could not be read.
pub fn trusted_index(context: &Context, library: &Library) -> Option<(Index, Vec<Error>)> {
    Cache::new(cache_dir(context, library)).open::<Basis>()?.finish().ok()
}

/// `observed` saves observing the library again, if it comes to that.
pub fn current_index(
    context: &Context,
    library: &Library,
    observed: Option<&Snapshot>,
) -> Result<(Index, Vec<Error>)> {
    let cache = Cache::new(cache_dir(context, library));
    let cached = cache.open::<Basis>().filter(|cached| cached.basis().is_some());
    if let (None, Some(snapshot)) = (&cached, observed) {
        return index_all(context, &cache, snapshot, None);
    }
    let look = Look::at(context, library)?;
    if let Some(mut cached) = cached
        && let Some(entries) = look.changed_entries(&cached)
        && cached.replace(entries)
    {
        cache.save(&mut cached, look.basis);
        return cached.finish();
    }
    match observed {
        // The snapshot is older than the look, so that cannot stand for it.
        Some(snapshot) => index_all(context, &cache, snapshot, None),
        None => index_all(context, &cache, &Snapshot::read_without_logs(context, library)?, Some(look.basis)),
    }
}

fn cache_dir(context: &Context, library: &Library) -> PathBuf {
    context.cache_dir().join(Store::id(&library.root))
}

fn index_all(
    context: &Context,
    cache: &Cache,
    snapshot: &Snapshot,
    basis: Option<Basis>,
) -> Result<(Index, Vec<Error>)> {
    let library = &snapshot.library;
    let problems = &snapshot.faults.unreadable;
    let skills = blank_entries(snapshot);
    let fingerprint = |(indexed, skill): (&IndexedSkill, &Skill)| {
        files::quick_hash((serde_json::to_vec(indexed).unwrap_or_default(), skill.stamp))
    };
    let fingerprints: Vec<_> = skills.iter().zip(&snapshot.skills).map(fingerprint).collect();
    let entry = |position: usize| {
        (context.progress)("Indexing skills", position + 1, skills.len());
        let document = skills[position].document(context, library).unwrap_or_default();
        skills[position].filled_in(&document).entry(&document)
    };
    Ok((cache.refresh(basis, problems, &fingerprints, entry)?, problems.clone()))
}

/// A quick look at a library, which reads no skill.
struct Look<'a> {
    context: &'a Context,
    library: &'a Library,
    history: Option<History>,
    /// The path of each skill.
    paths: Vec<String>,
    basis: Basis,
}

impl<'a> Look<'a> {
    fn at(context: &'a Context, library: &'a Library) -> Result<Self> {
        let store = library.store(context);
        let history = empty_if_damaged(History::open(&store.history()))?;
        let head = empty_if_damaged(history.as_ref().map_or(Ok(None), History::head))?;
        let file = cache_dir(context, library).join("listing.json");
        let listing =
            Listing::current(&library.root, &library.host.to_string(), &library.layout(context), &file)?;
        let basis = Basis {
            folders: files::quick_hash((&listing.skills, listing.problems, store.pending_plan().is_some())),
            stamps: listing.stamps_of_skills(&library.root)?,
            head,
        };
        Ok(Self { context, library, history, paths: listing.skills, basis })
    }

    /// A new entry for each skill that has changed. `None` if the library has to be observed, which also
    /// reports whatever cannot be read here.
    fn changed_entries(&self, cached: &Cached<Basis>) -> Option<Vec<(Doc, Entry)>> {
        let old = cached.basis()?;
        if old.folders != self.basis.folders {
            return None;
        }
        let mut edited = Vec::new();
        for ((path, stamp), old_stamp) in self.paths.iter().zip(&self.basis.stamps).zip(&old.stamps) {
            if stamp.is_none() || stamp != old_stamp {
                edited.push(path);
            }
        }
        let committed = self.committed_since(old.head)?;
        if edited.len().max(committed.len()) > cached.most_replacements() {
            return None;
        }

        let mut changed = BTreeMap::new();
        for path in edited {
            let (doc, skill) = find(cached, path, |skill| skill.dir.as_ref() == Some(path))?;
            changed.insert(doc, skill);
        }
        for (key, version) in committed {
            let (doc, skill) = find(cached, key.as_str(), |skill| skill.key == key)?;
            changed.insert(doc, skill.with_record(&version.record)?);
        }
        let entry = |(doc, skill)| Some((doc, self.read_again(skill, cached.problems())?));
        changed.into_iter().map(entry).collect()
    }

    /// `None` unless history has only gone on from that commit.
    fn committed_since(&self, old: Option<Id>) -> Option<Vec<(Key, Version)>> {
        if old == self.basis.head {
            return Some(Vec::new());
        }
        let history = self.history.as_ref()?;
        if !history.leads_to(old?, self.basis.head) {
            return None;
        }
        history.changed_versions(old, self.basis.head?).ok()
    }

    /// `None` unless it is still the same live skill, and could be read both then and now.
    fn read_again(&self, skill: IndexedSkill, problems: &[Error]) -> Option<Entry> {
        let dir = self.library.root.join(skill.dir.as_ref()?);
        let was_unreadable = problems.iter().any(|error| error.to_string().contains(&*dir.to_string_lossy()));
        let is_same_link = fs::read_link(&dir).ok() == skill.record.link.as_ref().map(PathBuf::from);
        if was_unreadable || !is_same_link || !skill.record.state.is_live() {
            return None;
        }
        let content = library::Package::list(&dir).ok()?.manifest(Blob::of).ok()?.id().ok()?;
        let document = skill.document(self.context, self.library).ok()?;
        let name = document.name().unwrap_or_else(|| library::folder_name(&skill.record.path).to_owned());
        // A SKILL.md that was emptied may have lost a pin.
        if name != skill.record.name || document.description().is_empty() {
            return None;
        }
        Some(IndexedSkill { content, ..skill }.filled_in(&document).entry(&document))
    }
}

fn find(
    cached: &Cached<Basis>,
    name: &str,
    is_meant: impl Fn(&IndexedSkill) -> bool,
) -> Option<(Doc, IndexedSkill)> {
    for (doc, payload) in cached.named(name).ok()? {
        let skill = serde_json::from_slice(&payload).ok()?;
        if is_meant(&skill) {
            return Some((doc, skill));
        }
    }
    None
}
