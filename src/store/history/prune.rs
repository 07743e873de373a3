//! Moving branches to their rewritten commits, and deleting every object that is then unused.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use super::repository::{BRANCH, History};
use super::rewrite::Erasure;
use super::shared::{ERASED, SHARED, lost_name};
use super::transport::FETCHED;
use crate::error::{At, Result};
use crate::failpoint;
use crate::model::Id;

/// A reference, and where it is to point. `None` deletes it.
pub struct Move(String, Option<Id>);

impl History {
    /// The tips of all that has come from a remote, or gone to one.
    pub fn shared_tips(&self) -> Result<Vec<Id>> {
        Ok(self.references("refs/sync/*")?.into_iter().map(|(_, tip)| tip).collect())
    }

    /// Whether the remote had something forgotten when it was last asked.
    pub fn remote_has_forgotten(&self) -> Result<bool> {
        Ok(self.reference(ERASED)?.is_some())
    }

    /// What takes a past out of the copies of the shared branch. A rewritten copy is no longer the
    /// remote's branch, so it gets another name, and the next sync fetches that branch whole.
    pub fn shared_moves(&self, erasures: &[Erasure]) -> Result<Vec<Move>> {
        let (mut moves, is_fresh) = (Vec::new(), self.reference(SHARED)?.is_some());
        for (name, old) in self.references("refs/sync/*")? {
            if name == ERASED && is_fresh {
                continue;
            }
            let new = self.rewrite(old, erasures, &BTreeSet::new())?[&old];
            match name.as_str() {
                SHARED if new != old => moves.extend([Move(ERASED.into(), Some(new)), Move(name, None)]),
                // The remote has been cleaned, and so has lost other machines' versions.
                SHARED => {
                    if let Some(copy) = self.reference(ERASED)? {
                        let copy = self.rewrite(copy, erasures, &BTreeSet::new())?[&copy];
                        moves.extend([Move(lost_name(copy), Some(copy)), Move(ERASED.into(), None)]);
                    }
                }
                _ if new == old => {}
                FETCHED => moves.push(Move(name, None)),
                _ => moves.push(Move(name, Some(new))),
            }
        }
        Ok(moves)
    }

    pub fn move_branch(&self, tip: Id) -> Result<()> {
        self.move_references(&[Move(BRANCH.into(), Some(tip))])
    }

    pub fn move_references(&self, moves: &[Move]) -> Result<()> {
        for Move(name, tip) in moves {
            failpoint::check("commit").at(&self.dir)?;
            // Only a killed writer can have left it.
            drop(fs::remove_file(self.dir.join(format!("{name}.lock"))));
            match tip {
                Some(tip) => drop(self.repository.reference(name, tip.0, true, "curator")?),
                None => self.repository.find_reference(name)?.delete()?,
            }
        }
        Ok(())
    }

    /// Packs all that a reference or one of the `kept` trees leads to, and only then deletes the other
    /// files, so the history is whole at every moment.
    pub fn prune(self, kept: &[Id]) -> Result<()> {
        let tips: Vec<_> = self.references("refs/*")?.into_iter().map(|(_, tip)| tip).collect();
        let (mut pack, mut trees) =
            (self.repository.packbuilder()?, Vec::from_iter(kept.iter().map(|id| id.0)));
        for commit in self.commits(&tips)? {
            pack.insert_object(commit.0, None)?;
            trees.push(self.repository.find_commit(commit.0)?.tree_id());
        }
        let mut seen = HashSet::new();
        while let Some(tree) = trees.pop() {
            if !seen.insert(tree) {
                continue;
            }
            pack.insert_object(tree, None)?;
            for entry in &self.repository.find_tree(tree)? {
                match entry.kind() {
                    Some(git2::ObjectType::Tree) => trees.push(entry.id()),
                    Some(git2::ObjectType::Blob) => pack.insert_object(entry.id(), entry.name().ok())?,
                    _ => {}
                }
            }
        }
        let (objects, packs) = (self.dir.join("objects"), self.dir.join("objects/pack"));
        failpoint::check("write").at(&self.dir)?;
        pack.set_threads(0);
        pack.write(&packs, 0)?;
        let name = pack.name()?.map(|name| format!("pack-{name}"));
        let mut others: Vec<_> = self.pack_files().collect();
        others.retain(|file| name.as_ref().is_some_and(|name| file.file_stem() != Some(name.as_ref())));
        // An index without its pack is damage; a pack without its index is only ignored.
        others.sort_by_key(|file| file.extension().is_some_and(|extension| extension == "pack"));
        for file in others {
            failpoint::check("remove").and_then(|()| fs::remove_file(&file)).at(&file)?;
        }
        let is_loose = |entry: &fs::DirEntry| entry.file_name().len() == 2;
        for folder in fs::read_dir(&objects).at(&objects)?.flatten().filter(is_loose) {
            failpoint::check("remove").and_then(|()| fs::remove_dir_all(folder.path())).at(&objects)?;
        }
        // Plain git may have left these, which name the old commits.
        for file in ["FETCH_HEAD", "objects/info/commit-graph", "objects/info/packs"] {
            drop(fs::remove_file(self.dir.join(file)));
        }
        Ok(())
    }

    fn references(&self, pattern: &str) -> Result<Vec<(String, Id)>> {
        let mut found = Vec::new();
        for reference in self.repository.references_glob(pattern)? {
            let reference = reference?;
            let name = String::from_utf8_lossy(reference.name_bytes()).into_owned();
            found.push((name, Id(reference.peel_to_commit()?.id())));
        }
        Ok(found)
    }
}
