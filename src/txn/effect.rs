//! What one step does on disk, how to tell how far it got, and how to take it back.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::rewrite::Rewrite;
use crate::error::{Error, Result};
use crate::files;
use crate::library::{self, Package, Staging, archive, relocate};
use crate::model::{Action, Blob, Id, Manifest, Mode, Step, Version};
use crate::skill::FILE_NAME;
use crate::store::{History, PendingPart};

/// One library's part of a plan, its files, and the history that their content comes from.
pub struct Disk<'a> {
    pub part: &'a PendingPart,
    pub root: &'a Path,
    pub staging: Staging,
    pub history: &'a History,
}

pub struct Effect<'a> {
    pub step: &'a Step,
    pub disk: &'a Disk<'a>,
    from: Option<PathBuf>,
    to: Option<PathBuf>,
    /// The old and the new content, if files change in a folder that exists.
    rewrite: Option<[Id; 2]>,
    /// Another step's skill is at `to` until that step is taken.
    takes_over: bool,
}

impl<'a> Disk<'a> {
    pub fn new(part: &'a PendingPart, history: &'a History) -> Self {
        Self { part, root: &part.root, staging: Staging::new(&part.root.join(&part.archive)), history }
    }

    pub fn is_committed(&self) -> Result<bool> {
        Ok(self.history.head()? != self.part.base)
    }

    pub fn effects(&'a self) -> Vec<Effect<'a>> {
        let retiring = self.part.steps.iter().filter(|step| step.retires());
        let left: HashSet<_> = retiring.filter_map(|step| step.locations().0).collect();
        let effect = |step: &'a Step| {
            let (from, to) = step.locations();
            let (from, old) = match self.part.leftovers.get(step.key()) {
                Some(leftover) => (to, *leftover),
                None => (from, step.before().content),
            };
            let new = step.after().content;
            let rewrite = (old != new && from.is_some() && to.is_some()).then_some([old, new]);
            let takes_over = from != to && to.is_some_and(|to| left.contains(to));
            let [from, to] = [from, to].map(|path| path.map(|path| self.root.join(path)));
            Effect { step, disk: self, from, to, rewrite, takes_over }
        };
        self.part.steps.iter().map(effect).collect()
    }
}

/// What a deletion left of the skill that a step restores. `None` if a versioned file differs from those
/// to come, since the folder may then be something else.
pub fn leftover_of(step: &Step, root: &Path, history: &History) -> Option<Manifest> {
    let (None, Some(to)) = step.locations() else { return None };
    let is_restored =
        step.note().action == Action::Restore && step.after().record.link.is_none() && !step.is_nested();
    let dir = Some(root.join(to)).filter(|dir| is_restored && !dir.is_symlink())?;
    let (left, whole) =
        (Package::list(&dir).ok()?.manifest(Blob::of).ok()?, history.manifest(step.after().content).ok()?);
    left.0.iter().all(|(path, blob)| whole.0.get(path) == Some(blob)).then_some(left)
}

impl Effect<'_> {
    pub fn is_record_only(&self) -> bool {
        self.from == self.to && self.rewrite.is_none()
    }

    /// The stored contents that it deletes or overwrites a copy of, or takes files from.
    pub fn contents_relied_on(&self) -> Vec<Id> {
        match (&self.from, &self.to, self.rewrite) {
            (.., Some(contents)) => contents.into(),
            (Some(_), None, _) if self.step.before().record.link.is_none() => {
                vec![self.step.before().content]
            }
            (None, Some(_), _) => vec![self.step.after().content],
            _ => Vec::new(),
        }
    }

    /// The folders whose entries it has changed, with all that lead to them in the library.
    pub fn changed_folders(&self) -> Vec<PathBuf> {
        if self.is_record_only() {
            return Vec::new();
        }
        let mut changed: Vec<_> = self.from.iter().chain(&self.to).cloned().collect();
        if let Some(to) = self.to.as_ref().filter(|_| self.from.is_none() || self.rewrite.is_some()) {
            let files =
                self.contents_relied_on().into_iter().flat_map(|content| self.disk.history.manifest(content));
            changed.extend(files.flat_map(|manifest| manifest.0.into_keys()).map(|path| to.join(path)));
        }
        let folders = changed.iter().flat_map(|path| path.ancestors().skip(1));
        folders.filter(|folder| folder.starts_with(self.disk.root)).map(Path::to_owned).collect()
    }

    /// Writes every new file to the staging area, so that a full disk is met before a skill is touched.
    pub fn prepare(&self) -> Result<()> {
        let (Disk { root, staging, history, .. }, Version { record, content }) =
            (self.disk, self.step.after());
        match (&self.from, &self.to, self.rewrite) {
            _ if self.step.is_nested() => Ok(()),
            (Some(from), _, Some(contents)) => self.unedited(from, contents)?.stage(
                staging,
                &self.staged("new"),
                history,
                &record.permissions,
            ),
            (None, Some(_), _) => {
                let (staged, parent) = (self.staged("new"), root.join(&record.path).with_file_name(""));
                // A link whose target is gone comes back as a folder, from the files that it led to.
                if let Some(target) =
                    record.link.as_ref().filter(|target| parent.join(target).join(FILE_NAME).exists())
                {
                    return staging.write(&staged, Mode::Link, target.as_bytes(), None);
                }
                for (path, blob) in &history.manifest(*content)?.0 {
                    let bits = record.permissions.get(&*path.to_string_lossy()).copied();
                    staging.write(&staged.join(path), blob.mode, &history.bytes(blob.id)?, bits)?;
                }
                staging.restrict_folders(&staged, &record.permissions)
            }
            _ => Ok(()),
        }
    }

    /// Fails if someone has changed what the step is about to, since it was validated.
    pub fn require_undisturbed(&self) -> Result<()> {
        if let Some((from, contents)) = self.from.as_ref().zip(self.rewrite) {
            self.unedited(from, contents)?;
        }
        // Validation found the place free, so whatever is there now is someone else's.
        match self.to.as_ref().filter(|_| self.from != self.to && !self.step.is_nested() && self.has_moved())
        {
            Some(to) => Err(changed_meanwhile(to)),
            None => Ok(()),
        }
    }

    /// Does whatever is left of the step. Files that someone has edited since stay as they are.
    pub fn finish(&self) -> Result<()> {
        let Disk { root, staging, history, .. } = self.disk;
        match (&self.from, &self.to) {
            _ if self.step.is_nested() || self.is_done() => return Ok(()),
            (None, Some(to)) => relocate(&staging.path(self.staged("new")), to)?,
            (Some(from), None) => {
                let before = self.step.before();
                if before.record.link.is_none()
                    && Package::list(from)?.manifest(Blob::of)?.id()? != before.content
                {
                    return Err(changed_meanwhile(from));
                }
                relocate(from, &staging.path(self.staged("removed")))?;
            }
            (Some(from), Some(to)) if from != to && !self.has_moved() => relocate(from, to)?,
            _ => {}
        }
        if let Some((to, contents)) = self.to.as_ref().zip(self.rewrite) {
            let rewrite = Rewrite::read(to, contents, history)?;
            rewrite.stage(staging, &self.staged("new"), history, &self.step.after().record.permissions)?;
            rewrite.swap_in(staging, &self.staged("new"))?;
            // Read back, since the steps that follow may retire what it replaces.
            if !self.is_done() {
                return Err(changed_meanwhile(to));
            }
        }
        if let Some(left) = self.step.locations().0.filter(|_| self.from != self.to)
            && let Some(archive) = archive::inside(left).and_then(|inside| left.strip_suffix(inside))
        {
            library::remove_empty_parents(&root.join(left), &root.join(archive));
        }
        Ok(())
    }

    /// Takes back whatever has been done of the step. Files that someone has edited since stay as they are.
    pub fn roll_back(&self) -> Result<()> {
        let Disk { staging, history, .. } = self.disk;
        if self.step.is_nested() || self.is_record_only() || !self.has_moved() {
            return Ok(());
        }
        if let Some((to, [old, new])) = self.to.as_ref().zip(self.rewrite) {
            // An earlier try may have been killed in the middle of a file.
            drop(fs::remove_dir_all(staging.path(self.staged("old"))));
            let rewrite = Rewrite::read(to, [new, old], history)?;
            rewrite.stage(staging, &self.staged("old"), history, &self.step.before().record.permissions)?;
            rewrite.swap_in(staging, &self.staged("old"))?;
        }
        let removed = staging.path(self.staged("removed"));
        match (&self.from, &self.to) {
            (None, Some(to)) if self.is_built_upon() => Err(changed_meanwhile(to)),
            (None, Some(to)) => relocate(to, &staging.path(self.staged("new"))),
            (Some(from), None) if files::occupied(&removed) => relocate(&removed, from),
            (Some(from), Some(to)) if from != to => relocate(to, from),
            _ => Ok(()),
        }
    }

    pub fn is_done(&self) -> bool {
        let is_whole = |rewrite: Rewrite| {
            rewrite.outstanding().is_empty() && rewrite.edited().iter().all(|path| self.was_swapped_in(path))
        };
        self.has_moved() && (self.rewrite.is_none() || self.current_rewrite().is_some_and(is_whole))
    }

    /// Whether someone has edited what the step wrote, so that taking it back would go against them.
    pub fn is_built_upon(&self) -> bool {
        match (&self.from, &self.to) {
            _ if self.step.is_nested() || !self.has_moved() => false,
            (None, Some(to)) => {
                !to.is_symlink()
                    && !Package::list(to).is_ok_and(|package| {
                        package.unversioned.is_empty()
                            && package.manifest(Blob::of).and_then(|manifest| manifest.id())
                                == Ok(self.step.after().content)
                    })
            }
            _ => self.current_rewrite().is_some_and(|rewrite| {
                rewrite
                    .edited()
                    .iter()
                    .any(|path| rewrite.new.0.contains_key(*path) && self.was_swapped_in(path))
            }),
        }
    }

    /// Whether the folder is where the step leaves it.
    fn has_moved(&self) -> bool {
        let is_staged = |part| files::occupied(&self.disk.staging.path(self.staged(part)));
        match (&self.from, &self.to) {
            (from, to) if from == to => true,
            (None, Some(to)) => files::occupied(to) && !is_staged("new"),
            (Some(from), Some(_)) if self.takes_over => !files::occupied(from),
            (_, Some(to)) => files::occupied(to),
            (from, None) => is_staged("removed") || from.as_deref().is_none_or(|from| !files::occupied(from)),
        }
    }

    fn was_swapped_in(&self, path: &Path) -> bool {
        !files::occupied(&self.disk.staging.path(self.staged("new").join(path)))
    }

    fn current_rewrite(&self) -> Option<Rewrite> {
        Rewrite::read(self.to.as_ref()?, self.rewrite?, self.disk.history).ok()
    }

    fn unedited(&self, dir: &Path, contents: [Id; 2]) -> Result<Rewrite> {
        let rewrite = Rewrite::read(dir, contents, self.disk.history)?;
        let edited = rewrite.edited().first().map(|path| changed_meanwhile(&dir.join(path)));
        edited.map_or(Ok(rewrite), Err)
    }

    fn staged(&self, part: &str) -> PathBuf {
        Path::new(part).join(self.step.key().as_str())
    }
}

fn changed_meanwhile(path: &Path) -> Error {
    Error::in_file(path, "changed while the curator was working, so it was left alone").with_hint("try again")
}
