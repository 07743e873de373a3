//! Three-way merges of a skill's files. No result ever has a conflict marker.

use std::path::PathBuf;

use git2::{FileFavor, MergeFileInput, MergeFileOptions};

use super::{Batch, Blob, History, Id, Manifest};
use crate::error::Result;

/// Whose lines stand where both sides changed the same ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Favour {
    Ours,
    Theirs,
}

impl History {
    /// Stores the merge, and names the files in which `favour` had to decide. An edit beats a deletion.
    pub fn merge(
        &self,
        batch: &mut Batch,
        base: Option<Id>,
        [ours, theirs]: [Id; 2],
        favour: Favour,
    ) -> Result<(Id, Vec<PathBuf>)> {
        let base = base.map_or(Ok(Manifest::default()), |base| self.manifest(base))?;
        let (mut merged, incoming, mut clashes) = (self.manifest(ours)?, self.manifest(theirs)?, Vec::new());
        for path in base.differences(&incoming) {
            let [old, own, other] = [&base, &merged, &incoming].map(|manifest| manifest.0.get(path).copied());
            let blob = match own.zip(other) {
                _ if own == old || own == other => other,
                None => own.or(other),
                Some(both) => {
                    let (blob, is_clean) = self.merge_file(batch, old, both, favour)?;
                    clashes.extend((!is_clean).then(|| path.to_owned()));
                    Some(blob)
                }
            };
            match blob {
                Some(blob) => merged.0.insert(path.to_owned(), blob),
                None => merged.0.remove(path),
            };
        }
        // One side has a file where the other has a folder.
        if let Some(path) =
            merged.0.keys().find(|path| path.ancestors().skip(1).any(|it| merged.0.contains_key(it)))
        {
            return Ok((if favour == Favour::Ours { ours } else { theirs }, vec![path.clone()]));
        }
        Ok((batch.store_manifest(&merged)?, clashes))
    }

    fn merge_file(
        &self,
        batch: &mut Batch,
        old: Option<Blob>,
        (own, other): (Blob, Blob),
        favour: Favour,
    ) -> Result<(Blob, bool)> {
        let mode = if old.is_some_and(|old| old.mode == own.mode) { other.mode } else { own.mode };
        let (favoured, favor) =
            if favour == Favour::Ours { (own, FileFavor::Ours) } else { (other, FileFavor::Theirs) };
        let Some(old) = old.filter(|_| ![own.mode, other.mode].contains(&super::Mode::Link)) else {
            return Ok((favoured, own.id == other.id));
        };
        if own.id == old.id || other.id == old.id || own.id == other.id {
            return Ok((Blob { mode, id: if own.id == old.id { other.id } else { own.id } }, true));
        }
        let texts = [self.bytes(old.id)?, self.bytes(own.id)?, self.bytes(other.id)?];
        if texts.iter().any(|text| text.contains(&0)) {
            return Ok((favoured, false));
        }
        let [old, own, other] = texts.each_ref().map(|text| {
            let mut input = MergeFileInput::new();
            input.content(text);
            input
        });
        let is_clean = git2::merge_file(&old, &own, &other, None)?.is_automergeable();
        let merged = git2::merge_file(&old, &own, &other, Some(MergeFileOptions::new().favor(favor)))?;
        Ok((batch.store_file(mode, merged.content())?, is_clean))
    }
}
