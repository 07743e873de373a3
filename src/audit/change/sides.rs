//! The library before and after the change, as two catalogs in which a skill is known by its new path.

use std::collections::HashMap;
use std::path::Path;

use super::revisions::Revisions;
use crate::audit::finding::Finding;
use crate::catalog::{Catalog, CatalogHit};
use crate::search::Doc;

/// Each with the skill that it is listed under.
pub type Found<'s> = Vec<(CatalogHit<'s>, Finding)>;

pub struct Sides<'a> {
    pub after: Catalog<'a>,
    pub before: Catalog<'a>,
    /// The live skills that are new, back from the archive, or have another SKILL.md.
    rewritten: Vec<Doc>,
    /// For the new path of each changed skill that the base has, its old text in `before`.
    old_versions: HashMap<String, Doc>,
    new_paths: HashMap<Doc, String>,
    /// The names of the commands that the change removes.
    former_commands: Vec<String>,
    /// By path, new or old.
    collections: HashMap<String, String>,
}

impl<'a> Sides<'a> {
    /// `both` has the library and then the old text of its changed skills.
    pub fn new(
        after: Catalog<'a>,
        mut both: Catalog<'a>,
        revisions: &Revisions,
        collections: HashMap<String, String>,
    ) -> Self {
        let mut rewritten = Vec::new();
        let mut old_versions = HashMap::new();
        let mut replaced = Vec::new();
        for (path, revision) in &revisions.changed {
            replaced.extend(find(&both, 0, path).map(|skill| skill.doc));
            let old = revision.origin.as_ref().and_then(|origin| find(&both, 1, &origin.path));
            old_versions.extend(old.map(|old| (path.clone(), old.doc)));
            let text =
                |skill: CatalogHit| skill.document().ok().map(|document| document.text().replace('\r', ""));
            let is_same = |new| old.is_some_and(|old| old.is_live() && text(old) == text(new));
            rewritten.extend(
                find(&after, 0, path)
                    .filter(|skill| skill.is_live() && !is_same(*skill))
                    .map(|skill| skill.doc),
            );
        }
        both.index.leave_out(replaced);
        let new_paths = old_versions.iter().map(|(path, doc)| (*doc, path.clone())).collect();
        let removed = revisions.checkout.changes.iter().filter(|change| change.old != change.new);
        let former_commands = removed.filter_map(|change| command_name(change.old.as_deref()?)).collect();
        Self { after, before: both, rewritten, old_versions, new_paths, former_commands, collections }
    }

    pub fn skill(&self, path: &str) -> Option<CatalogHit<'_>> {
        find(&self.after, 0, path)
    }

    pub fn rewritten(&self) -> Vec<CatalogHit<'_>> {
        self.rewritten.iter().filter_map(|doc| self.after.get(*doc).ok()).collect()
    }

    pub fn collection_of(&self, path: &str) -> &str {
        self.collections.get(path).map_or("", String::as_str)
    }

    /// Whether an agent that has one of them has the other, under a name of the same kind.
    pub fn are_together(&self, a: CatalogHit, b: CatalogHit) -> bool {
        self.collection_of(a.path()) == self.collection_of(b.path())
    }

    /// Whether agents did not have it before, as a skill or as a command.
    pub fn is_new(&self, skill: CatalogHit) -> bool {
        self.old_version(skill.path()).is_none()
            && !self.former_commands.iter().any(|name| skill.goes_by(name))
    }

    /// A skill as it was in the base, if it was live there.
    pub fn old_version(&self, path: &str) -> Option<CatalogHit<'_>> {
        let changed = self.old_versions.get(path).and_then(|doc| self.before.get(*doc).ok());
        changed.or_else(|| find(&self.before, 0, path)).filter(CatalogHit::is_live)
    }

    /// Where a skill of `before` is now. `None` if it is gone.
    pub fn new_path<'s>(&'s self, old: CatalogHit<'s>) -> Option<&'s str> {
        let is_unchanged = old.library.name == self.before.libraries[0].name;
        self.new_paths.get(&old.doc).map(String::as_str).or(is_unchanged.then(|| old.path()))
    }
}

/// The name of a command or subagent, which an agent offers as it does a skill.
pub fn command_name(file: &Path) -> Option<String> {
    let folder = file.parent()?;
    let is_command = folder.ends_with("commands") || folder.ends_with("agents");
    is_command.then_some(file.file_stem()?.to_string_lossy().into_owned())
}

fn find<'c>(catalog: &'c Catalog, library: usize, path: &str) -> Option<CatalogHit<'c>> {
    let is_meant =
        |skill: &CatalogHit| skill.path() == path && skill.library.name == catalog.libraries[library].name;
    catalog.named(path).ok()?.into_iter().find(is_meant)
}
