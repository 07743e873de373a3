//! Writing a branch again without some skills' past. Only `curator forget` does this.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use git2::{Commit, ObjectType, Sort, Tree};

use super::batch::Batch;
use super::repository::{FILES, History, place_of};
use crate::error::Result;
use crate::model::{Id, Key, Manifest, Mode, Note, Past, TreeListing};
use crate::secret;
use crate::skill::FILE_NAME;

/// A version without a SKILL.md could not be restored.
const ERASED_TEXT: &[u8] = b"This text was erased by `curator forget`.\n";

/// What to erase of one skill.
pub struct Erasure<'a> {
    pub key: &'a Key,
    pub past: &'a Past,
    /// An erased file gives way to the one that is at its path here, if there is one.
    pub today: Manifest,
}

impl History {
    /// Whether a version of a file is part of `past`.
    pub fn is_part_of(&self, past: &Past, blob: Id) -> Result<bool> {
        let has_secret = |bytes: Vec<u8>| {
            secret::in_file(Path::new(""), &bytes).iter().any(|secret| secret.is_among(&past.secrets))
        };
        Ok(past.blobs.contains(&blob) || !past.secrets.is_empty() && has_secret(self.bytes(blob)?))
    }

    /// Stores the commits, moves no branch, and returns the new id of each old one. Every commit stays,
    /// but for those of the `dropped` skills, which get the id of the one before them.
    pub fn rewrite(&self, tip: Id, erasures: &[Erasure], dropped: &BTreeSet<Key>) -> Result<HashMap<Id, Id>> {
        let (new_ids, _) = self.build_on(None, |batch| {
            let (skills, new_ids) = (HashMap::new(), HashMap::new());
            let mut rewriter = Rewriter { history: self, batch, erasures, dropped, skills, new_ids };
            for commit in self.commits(&[tip])? {
                let new = rewriter.commit(&self.repository.find_commit(commit.0)?)?;
                rewriter.new_ids.insert(commit, new);
            }
            Ok(rewriter.new_ids)
        })?;
        Ok(new_ids)
    }

    /// All that lead to one of `tips`, each after its parents.
    pub(super) fn commits(&self, tips: &[Id]) -> Result<Vec<Id>> {
        let mut walk = self.repository.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
        tips.iter().try_for_each(|tip| walk.push(tip.0))?;
        walk.map(|id| Ok(Id(id?))).collect()
    }

    /// Every content that a skill has had on the branches that end at `tips`.
    pub fn contents_of(&self, key: &Key, tips: &[Id]) -> Result<BTreeSet<Id>> {
        let (place, mut contents) = (format!("{}/{FILES}", place_of(key)), BTreeSet::new());
        for commit in self.commits(tips)? {
            contents.extend(self.tree_at(commit, &place)?.map(|tree| Id(tree.id())));
        }
        Ok(contents)
    }
}

struct Rewriter<'a, 'b> {
    history: &'a History,
    batch: &'a mut Batch<'b>,
    erasures: &'a [Erasure<'a>],
    dropped: &'a BTreeSet<Key>,
    /// The new tree for each old tree of a skill.
    skills: HashMap<Id, Id>,
    new_ids: HashMap<Id, Id>,
}

impl Rewriter<'_, '_> {
    fn commit(&mut self, old: &Commit) -> Result<Id> {
        let message = String::from_utf8_lossy(old.message_bytes());
        let parents: Vec<_> = old.parent_ids().map(|parent| self.new_ids[&Id(parent)]).collect();
        let note = Note::parse(&message);
        if let Some(parent) = parents.first()
            && note.as_ref().is_some_and(|note| self.dropped.contains(&note.key))
        {
            return Ok(*parent);
        }
        let mut edits = Vec::new();
        for erasure in self.erasures {
            let place = place_of(erasure.key);
            if let Some(skill) = self.history.tree_at(Id(old.id()), &place)? {
                let is_kept = !self.dropped.contains(erasure.key);
                let new = is_kept.then(|| self.skill(&skill, erasure)).transpose()?;
                edits.extend((new != Some(Id(skill.id()))).then_some((place, new)));
            }
        }
        if edits.is_empty() && parents.iter().map(|parent| parent.0).eq(old.parent_ids()) {
            return Ok(Id(old.id()));
        }
        let edits: Vec<_> = edits.iter().map(|(place, new)| (place.as_str(), *new)).collect();
        let root = self.edited(&old.tree()?, &edits)?.encode();
        let mut text = format!("tree {}\n", self.batch.store(ObjectType::Tree, &root)?);
        text.extend(parents.iter().map(|parent| format!("parent {parent}\n")));
        for field in ["author", "committer"] {
            text += &format!("{field} {}\n", String::from_utf8_lossy(&old.header_field_bytes(field)?));
        }
        text += &match note {
            Some(note) => {
                let undone = note.undoes.and_then(|old| Some((old, *self.new_ids.get(&old)?)));
                format!("\n{}", Note::rewritten(&message, Id(old.id()), undone))
            }
            None => format!("\n{message}"),
        };
        self.batch.store(ObjectType::Commit, text.as_bytes())
    }

    fn skill(&mut self, old: &Tree, Erasure { past, today, .. }: &Erasure) -> Result<Id> {
        if let Some(new) = self.skills.get(&Id(old.id())) {
            return Ok(*new);
        }
        let Some(content) = old.get_name(FILES).map(|entry| Id(entry.id())) else { return Ok(Id(old.id())) };
        let (files, mut kept) = (self.history.manifest(content)?, Manifest::default());
        for (path, blob) in &files.0 {
            let blob = match today.0.get(path) {
                _ if !self.history.is_part_of(past, blob.id)? => Some(*blob),
                None if path == Path::new(FILE_NAME) => Some(self.batch.store_file(Mode::File, ERASED_TEXT)?),
                replacement => replacement.copied(),
            };
            kept.0.extend(blob.map(|blob| (path.clone(), blob)));
        }
        let mut new = Id(old.id());
        if kept != files {
            let content = self.batch.store_manifest(&kept)?;
            let listing = self.edited(old, &[(FILES, Some(content))])?;
            new = self.batch.store(ObjectType::Tree, &listing.encode())?;
        }
        self.skills.insert(Id(old.id()), new);
        Ok(new)
    }

    /// `old` with another folder, or none, at each of some paths.
    fn edited(&mut self, old: &Tree, edits: &[(&str, Option<Id>)]) -> Result<TreeListing> {
        let mut listing = TreeListing::default();
        for entry in old {
            let name = String::from_utf8_lossy(entry.name_bytes());
            let inner = edits
                .iter()
                .filter_map(|(path, new)| Some((path.strip_prefix(&*name)?.strip_prefix('/')?, *new)));
            let inner: Vec<_> = inner.collect();
            let id = match edits.iter().find(|(path, _)| *path == name) {
                Some((_, new)) => *new,
                None if inner.is_empty() => Some(Id(entry.id())),
                None => {
                    let folder =
                        self.edited(&self.history.repository.find_tree(entry.id())?, &inner)?.encode();
                    (!folder.is_empty()).then(|| self.batch.store(ObjectType::Tree, &folder)).transpose()?
                }
            };
            id.into_iter().for_each(|id| listing.insert(entry.name_bytes(), entry.filemode(), id));
        }
        Ok(listing)
    }
}
