//! What a step does on disk, and how to tell afterwards how far it got.

use std::fs;
use std::path::{Path, PathBuf};

use super::sighting::manifest_of;
use super::{Library, Step};
use crate::error::{At, Error, Result};
use crate::files::occupied;
use crate::history::{Action, Blob, History, Manifest, Mode, Version};
use crate::library::{Package, Staging, archive, relocate};
use crate::skill::FILE_NAME;

/// Takes a step, or finishes one that was begun.
pub fn perform(step: &Step, library: &Library, history: &History) -> Result<()> {
    let root = &library.root;
    let (from, to) = (step.before.record.location(), step.after.record.location());
    match (from, to) {
        _ if step.carried => {}
        (None, None) => {}
        (None, Some(to)) => match Rewrite::of_remains(step, &root.join(to), history) {
            Some(rewrite) => rewrite.run(library, history)?,
            None => create(&step.after, library, &root.join(to), history)?,
        },
        (Some(from), None) => delete(&step.before, library, &root.join(from))?,
        (Some(from), Some(to)) => {
            if from != to && occupied(&root.join(from)) {
                relocate(&root.join(from), &root.join(to))?;
            }
            if step.before.content != step.after.content {
                Rewrite::survey(step, &root.join(to), history)?.run(library, history)?;
                // Read back, since the steps that follow may retire what it replaces.
                if !has_landed(step, root, history) {
                    return Err(changed_meanwhile(&root.join(to)));
                }
            }
        }
    }
    if let Some(left) = from.filter(|from| to != Some(from))
        && let Some(archive) = archive::inside(left).and_then(|inside| left.strip_suffix(inside))
    {
        remove_empty_parents(&root.join(left), &root.join(archive));
    }
    Ok(())
}

pub fn has_landed(step: &Step, root: &Path, history: &History) -> bool {
    match (step.before.record.location(), step.after.record.location()) {
        _ if !step.touches_disk() => true,
        (Some(_), Some(to)) if step.before.content != step.after.content => {
            Rewrite::survey(step, &root.join(to), history)
                .is_ok_and(|rewrite| rewrite.outstanding().is_empty())
        }
        (_, Some(to)) => match Rewrite::of_remains(step, &root.join(to), history) {
            Some(rewrite) => rewrite.outstanding().is_empty(),
            None => occupied(&root.join(to)),
        },
        (from, None) => from.is_none_or(|from| !occupied(&root.join(from))),
    }
}

/// Whether a kill left the skill between two versions. Only a rewrite takes more than one rename.
pub fn is_half_done(step: &Step, root: &Path, history: &History) -> bool {
    let (Some(from), Some(to)) = (step.before.record.location(), step.after.record.location()) else {
        return false;
    };
    Rewrite::survey(step, &root.join(to), history).is_ok_and(|rewrite| {
        let (left, all) = (rewrite.outstanding().len(), rewrite.before.differences(&rewrite.after).len());
        left > 0 && (left < all || from != to)
    })
}

/// Whether `dir` is what a deletion left of the skill that a step restores, and only needs filling in.
pub fn is_remains(step: &Step, dir: &Path, history: &History) -> bool {
    Rewrite::of_remains(step, dir, history).is_some()
}

fn create(version: &Version, library: &Library, destination: &Path, history: &History) -> Result<()> {
    let staging = library.staging();
    let staged = Path::new("skill");
    let home = library.root.join(&version.record.path).with_file_name("");
    // A link whose target is gone comes back as a folder, from the files that it led to.
    match version.record.link.as_ref().filter(|target| home.join(target).join(FILE_NAME).exists()) {
        Some(target) => staging.write_link(staged, target.as_bytes())?,
        None => {
            for (path, blob) in &history.manifest(version.content)?.0 {
                stage(&staging, &staged.join(path), blob, history)?;
            }
        }
    }
    relocate(&staging.path(staged), destination)
}

fn delete(version: &Version, library: &Library, dir: &Path) -> Result<()> {
    if version.record.link.is_none() && manifest_of(&Package::list(dir)?, Blob::of)?.id()? != version.content
    {
        return Err(changed_meanwhile(dir));
    }
    let staging = library.staging();
    relocate(dir, &staging.path("purged"))
}

/// Changes a folder's versioned files in place, so that the unversioned ones stay where they are.
struct Rewrite<'a> {
    dir: &'a Path,
    before: Manifest,
    after: Manifest,
    on_disk: Manifest,
    unversioned: Vec<PathBuf>,
}

impl<'a> Rewrite<'a> {
    fn survey(step: &Step, dir: &'a Path, history: &History) -> Result<Self> {
        let package = Package::list(dir)?;
        Ok(Self {
            dir,
            before: history.manifest(step.before.content)?,
            after: history.manifest(step.after.content)?,
            on_disk: manifest_of(&package, Blob::of)?,
            unversioned: package.unversioned,
        })
    }

    /// `None` if a versioned file differs from those to come, since the folder may then be something else.
    fn of_remains(step: &Step, dir: &'a Path, history: &History) -> Option<Self> {
        let revives = step.note.action == Action::Restore && step.before.record.location().is_none();
        if !revives || step.after.record.link.is_some() || !fs::symlink_metadata(dir).ok()?.is_dir() {
            return None;
        }
        let rewrite = Self::survey(step, dir, history).ok()?;
        let is_part = rewrite.on_disk.0.iter().all(|(path, blob)| rewrite.after.0.get(path) == Some(blob));
        is_part.then(|| Self { before: rewrite.on_disk.clone(), ..rewrite })
    }

    fn outstanding(&self) -> Vec<&Path> {
        let mut paths = self.before.differences(&self.after);
        paths.retain(|path| self.on_disk.0.get(*path) != self.after.0.get(*path));
        paths
    }

    fn run(&self, library: &Library, history: &History) -> Result<()> {
        let outstanding = self.outstanding();
        outstanding.iter().try_for_each(|path| self.check_replaceable(path))?;
        let (mut writes, deletions): (Vec<&Path>, Vec<&Path>) =
            outstanding.iter().partition(|path| self.after.0.contains_key(**path));
        writes.iter().try_for_each(|path| self.check_room(path))?;
        // A full disk strikes here, before the skill is touched.
        let staging = library.staging();
        writes.iter().try_for_each(|path| stage(&staging, path, &self.after.0[*path], history))?;

        // SKILL.md goes in after the files that it may link to, and before those it no longer does go.
        writes.sort_by_key(|path| *path == Path::new(FILE_NAME));
        let in_the_way = |old: &&Path| writes.iter().any(|new| new.starts_with(old) || old.starts_with(new));
        let (first, last): (Vec<&Path>, Vec<&Path>) = deletions.into_iter().partition(in_the_way);
        first.into_iter().try_for_each(|path| self.remove(path))?;
        for path in writes {
            remove_empty_folders(&self.dir.join(path));
            staging.swap_in(path, &self.dir.join(path))?;
        }
        last.into_iter().try_for_each(|path| self.remove(path))
    }

    /// Only bytes that history holds may be overwritten.
    fn check_replaceable(&self, path: &Path) -> Result<()> {
        let is_as_committed = self.on_disk.0.get(path) == self.before.0.get(path);
        if is_as_committed { Ok(()) } else { Err(changed_meanwhile(&self.dir.join(path))) }
    }

    /// A file can take the place of a folder, or a folder that of a file, if history holds all that goes.
    fn check_room(&self, path: &Path) -> Result<()> {
        let overlapping = self.unversioned.iter().find(|it| it.starts_with(path) || path.starts_with(it));
        // Where letter case is ignored, it may be another file under another spelling.
        let is_taken = !path.ancestors().any(|it| self.on_disk.0.contains_key(it))
            && fs::symlink_metadata(self.dir.join(path)).is_ok_and(|it| !it.is_dir());
        overlapping.map(PathBuf::as_path).or(is_taken.then_some(path)).map_or(Ok(()), |obstacle| {
            Err(Error::in_file(&self.dir.join(obstacle), "is not versioned, and would be overwritten")
                .with_hint("move it away first"))
        })
    }

    fn remove(&self, path: &Path) -> Result<()> {
        let file = self.dir.join(path);
        fs::remove_file(&file).at(&file)?;
        remove_empty_parents(&file, self.dir);
        Ok(())
    }
}

fn stage(staging: &Staging, path: &Path, blob: &Blob, history: &History) -> Result<()> {
    let bytes = history.bytes(blob.id)?;
    match blob.mode {
        Mode::Link => staging.write_link(path, &bytes),
        mode => staging.write_file(path, &bytes, mode == Mode::Executable),
    }
}

fn remove_empty_parents(path: &Path, limit: &Path) {
    for parent in path.ancestors().skip(1).take_while(|parent| *parent != limit) {
        if fs::remove_dir(parent).is_err() {
            break;
        }
    }
}

fn remove_empty_folders(path: &Path) {
    if fs::symlink_metadata(path).is_ok_and(|it| it.is_dir()) {
        fs::read_dir(path).into_iter().flatten().flatten().for_each(|it| remove_empty_folders(&it.path()));
        drop(fs::remove_dir(path));
    }
}

fn changed_meanwhile(path: &Path) -> Error {
    Error::in_file(path, "changed while the curator was working, so it was left alone").with_hint("try again")
}
