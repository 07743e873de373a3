//! The skills of some libraries, as their search indexes have them.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::indexed_skill::IndexedSkill;
use super::refresh::{current_index, trusted_index};
use crate::context::Context;
use crate::error::{At, Error, Result};
use crate::library;
use crate::model::Key;
use crate::observe::{Library, Snapshot, unknown_skill};
use crate::search::meaning::{Meaning, Vector, cosine, gist, go_on_with_words};
use crate::search::{Doc, Index};
use crate::skill::Document;

/// An entry for every skill of some libraries, in every state.
pub struct Catalog<'a> {
    pub context: &'a Context,
    pub libraries: &'a [Library],
    pub index: Index,
    /// Skills that could not be read, and are known only by name.
    pub problems: Vec<Error>,
    skills: Vec<OnceLock<Box<(usize, IndexedSkill)>>>,
    vectors: OnceLock<Option<Vec<Vector>>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Freshness {
    /// Looks at every SKILL.md's size and times, and indexes what has changed.
    Check,
    /// Takes the index as it is, if there is one.
    Trust,
}

impl<'a> Catalog<'a> {
    pub fn open(context: &'a Context, libraries: &'a [Library], freshness: Freshness) -> Result<Self> {
        Self::open_with(context, libraries, freshness, &[])
    }

    /// Like `open`, without observing again the libraries that there are snapshots of.
    pub fn around(context: &'a Context, snapshots: &[Snapshot], libraries: &'a [Library]) -> Result<Self> {
        Self::open_with(context, libraries, Freshness::Check, snapshots)
    }

    fn open_with(
        context: &'a Context,
        libraries: &'a [Library],
        freshness: Freshness,
        observed: &[Snapshot],
    ) -> Result<Self> {
        let index_of = |library: &Library| {
            library::require_root(&library.root)?;
            if freshness == Freshness::Trust
                && let Some(trusted) = trusted_index(context, library)
            {
                return Ok(trusted);
            }
            let snapshot = observed.iter().find(|snapshot| snapshot.library.root == library.root);
            current_index(context, library, snapshot)
        };
        Ok(Self::new(context, libraries, libraries.iter().map(index_of).collect::<Result<_>>()?))
    }

    /// The catalog of a library that has been observed anyway.
    pub fn of(context: &'a Context, snapshot: &'a Snapshot) -> Result<Self> {
        Self::around(context, std::slice::from_ref(snapshot), std::slice::from_ref(&snapshot.library))
    }

    fn new(context: &'a Context, libraries: &'a [Library], parts: Vec<(Index, Vec<Error>)>) -> Self {
        let (indexes, problems): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let index = Index::join(indexes);
        let skills = std::iter::repeat_with(OnceLock::new).take(index.capacity()).collect();
        Self { context, libraries, index, problems: problems.concat(), skills, vectors: OnceLock::new() }
    }

    /// The catalog as it would be if these live skills had these documents. Nothing is written.
    pub fn with_documents(&self, documents: &[(Key, Document)]) -> Result<Self> {
        let mut other = Self::open(self.context, self.libraries, Freshness::Trust)?;
        let replacement = |(key, document): &(Key, Document)| {
            let skill = other.resolve(key.as_str())?;
            Ok((skill.doc, skill.indexed.filled_in(document).entry(document)))
        };
        let replacements = documents.iter().map(replacement).collect::<Result<Vec<_>>>()?;
        other.index = other.index.with_replacements(&replacements)?;
        other.skills.resize_with(other.index.capacity(), OnceLock::new);
        Ok(other)
    }

    /// By `Doc`, if there is a model. Slow the first time, so not for the inside of a parallel loop.
    pub fn vectors(&self) -> Option<&[Vector]> {
        let embed = || {
            let (meaning, skills) =
                (Meaning::of(self.context)?, self.index.docs().map(|doc| self.get(doc).ok()));
            let skills: Vec<_> = skills.collect::<Option<_>>()?;
            let gists: Vec<_> =
                skills.iter().map(|skill| gist(skill.name(), &skill.indexed.description)).collect();
            let mut vectors = vec![Vector::new(); self.index.capacity()];
            skills
                .iter()
                .zip(meaning.try_vectors(&gists)?)
                .for_each(|(skill, vector)| vectors[skill.doc as usize] = vector);
            Some(vectors)
        };
        self.vectors.get_or_init(embed).as_deref()
    }

    /// `None` without a model.
    pub fn embed(&self, texts: &[&str]) -> Option<Vec<Vector>> {
        Meaning::of(self.context)?.embed(texts).map_err(|error| go_on_with_words(&error)).ok()
    }

    /// The skills that are closest in meaning, the closest first.
    pub fn nearest(&self, vector: &[f32], most: usize) -> Vec<(Doc, f32)> {
        let all = self.vectors().into_iter().flatten().zip(0..).filter(|(other, _)| !other.is_empty());
        let mut nearest: Vec<_> = all.map(|(other, doc)| (doc, cosine(vector, other))).collect();
        nearest.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        nearest.truncate(most);
        nearest
    }

    pub fn get(&self, doc: Doc) -> Result<CatalogHit<'_>> {
        let slot = &self.skills[doc as usize];
        let (source, indexed) = match slot.get() {
            Some(known) => &**known,
            None => {
                let (source, bytes) = self.index.payload(doc)?;
                let indexed = serde_json::from_slice(&bytes).at(&self.context.cache_dir())?;
                &**slot.get_or_init(|| Box::new((source, indexed)))
            }
        };
        Ok(CatalogHit { doc, indexed, library: &self.libraries[*source], context: self.context })
    }

    /// Every skill with this name, folder or key, however it is spelt.
    pub fn named(&self, name: &str) -> Result<Vec<CatalogHit<'_>>> {
        self.index.named(name)?.into_iter().map(|doc| self.get(doc)).collect()
    }

    pub fn live_named(&self, name: &str) -> Result<Option<CatalogHit<'_>>> {
        Ok(self.named(name)?.into_iter().filter(|skill| skill.is_live()).min_by_key(|skill| skill.order()))
    }

    /// In order of path.
    pub fn live(&self) -> Result<Vec<CatalogHit<'_>>> {
        let mut skills = self.index.docs().map(|doc| self.get(doc)).collect::<Result<Vec<_>>>()?;
        skills.retain(CatalogHit::is_live);
        skills.sort_by_key(CatalogHit::order);
        Ok(skills)
    }

    /// The one skill that someone means by a name: a live one, or else the last to be retired.
    pub fn resolve(&self, typed: &str) -> Result<CatalogHit<'_>> {
        let mut fitting = self.named(typed)?;
        let rank = |hit: &CatalogHit| {
            (hit.path() == typed, hit.is_live(), !hit.is_external(), hit.indexed.record.retired_at)
        };
        let best = fitting.iter().map(rank).max();
        fitting.retain(|skill| Some(rank(skill)) == best);
        fitting.sort_by_key(CatalogHit::order);
        match fitting[..] {
            [] => Err(self.unknown(typed)),
            [first, second, ..] if first.is_live() && first.indexed.content != second.indexed.content => {
                let places: Vec<_> =
                    fitting.iter().map(|hit| format!("{} in {}", hit.path(), hit.library.name)).collect();
                Err(Error::new(format!("`{typed}` could mean {}", places.join(" or ")))
                    .with_hint("give the path, or `--library`"))
            }
            [first, ..] => Ok(first),
        }
    }

    pub fn unknown(&self, typed: &str) -> Error {
        let names = self.index.docs().filter_map(|doc| Some(self.get(doc).ok()?.name()));
        unknown_skill(typed, crate::words::closest(typed, names), &self.libraries[0])
    }

    /// The skill that a `dependencies` entry stands for today. `None` for what is probably a package.
    pub fn dependency(&self, name: &str) -> Result<Option<CatalogHit<'_>>> {
        let known = self.named(name)?.into_iter().min_by_key(|skill| (!skill.is_live(), skill.order()));
        known.map(|skill| Ok(self.keeper(skill)?.unwrap_or(skill))).transpose()
    }

    /// The skill that does a merged skill's work today.
    pub fn keeper<'c>(&'c self, skill: CatalogHit<'c>) -> Result<Option<CatalogHit<'c>>> {
        let Some(key) = &skill.indexed.keeper else { return Ok(None) };
        Ok(self.named(key.as_str())?.into_iter().find(|keeper| keeper.library.name == skill.library.name))
    }
}

/// An entry, and where it is from.
#[derive(Clone, Copy)]
pub struct CatalogHit<'c> {
    pub doc: Doc,
    pub indexed: &'c IndexedSkill,
    pub library: &'c Library,
    context: &'c Context,
}

impl<'c> CatalogHit<'c> {
    pub fn name(&self) -> &'c str {
        &self.indexed.record.name
    }

    pub fn path(&self) -> &'c str {
        self.indexed.record.shown_path()
    }

    pub fn is_live(&self) -> bool {
        self.indexed.record.state.is_live()
    }

    pub fn is_external(&self) -> bool {
        Path::new(self.path()).is_absolute()
    }

    /// Settles ties the same way however the index was built.
    pub fn order(&self) -> (&'c str, &'c str) {
        (self.path(), &self.library.name)
    }

    pub fn goes_by(&self, name: &str) -> bool {
        let name = crate::skill::plain_name(name);
        self.indexed.names().iter().any(|own| crate::skill::plain_name(own) == name)
    }

    pub fn dir(&self) -> Option<PathBuf> {
        self.indexed.dir.as_ref().map(|dir| self.library.root.join(dir))
    }

    pub fn document(&self) -> Result<Document> {
        self.indexed.document(self.context, self.library)
    }

    pub fn restore_command(&self) -> String {
        self.library.command(&["restore", &self.indexed.handle])
    }
}
