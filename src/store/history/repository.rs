//! Opening the repository, and reading records and changes from it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::DateTime;
use git2::{ErrorClass, ErrorCode, Repository, Tree};

use crate::error::{Error, Result};
use crate::model::{Entry, Id, Key, Note, Version};

pub(super) const BRANCH: &str = "refs/heads/main";
const SKILLS: &str = "skills";
pub(super) const RECORD: &str = "record.toml";
pub(super) const FILES: &str = "files";
pub(super) const WRITE_HINT: &str = "check for a full disk, and that you may write to the data folder";

pub struct History {
    pub(super) repository: Repository,
    pub(super) dir: PathBuf,
}

impl From<git2::Error> for Error {
    fn from(cause: git2::Error) -> Self {
        if matches!(cause.class(), ErrorClass::Os | ErrorClass::NoMemory | ErrorClass::Filesystem) {
            return Self::new(format!("the history failed: {}", cause.message())).with_hint(WRITE_HINT);
        }
        Self::new(format!("the history is damaged: {}", cause.message())).into_damage()
    }
}

impl History {
    pub const FOLDER: &str = "history.git";

    /// `None` until a command has written to this library.
    pub fn open(dir: &Path) -> Result<Option<Self>> {
        if !dir.exists() {
            return Ok(None);
        }
        let repository = Repository::open_bare(dir).map_err(|cause| Error::damaged(dir, cause.message()))?;
        // Plain git needs it.
        if repository
            .find_reference("HEAD")
            .ok()
            .is_none_or(|head| head.symbolic_target_bytes() != Some(BRANCH.as_bytes()))
        {
            return Err(Error::damaged(dir, "its HEAD does not name its branch"));
        }
        let history = Self { repository, dir: dir.to_owned() };
        history.local_format().map_err(|error| error.in_store(dir))?;
        Ok(Some(history))
    }

    pub fn head(&self) -> Result<Option<Id>> {
        self.reference(BRANCH)
    }

    /// The latest version of every skill ever seen.
    pub fn latest(&self) -> Result<BTreeMap<Key, Version>> {
        self.versions_at(self.head()?)?.into_iter().map(|(key, version)| Ok((key, version?))).collect()
    }

    pub fn versions_at(&self, commit: Option<Id>) -> Result<Vec<(Key, Result<Version>)>> {
        commit.map_or(Ok(Vec::new()), |commit| self.versions_since(None, commit))
    }

    /// The versions at `new` that differ from those at `old`. It reads no others.
    pub fn changed_versions(&self, old: Option<Id>, new: Id) -> Result<Vec<(Key, Version)>> {
        self.versions_since(old, new)?.into_iter().map(|(key, version)| Ok((key, version?))).collect()
    }

    fn versions_since(&self, old: Option<Id>, new: Id) -> Result<Vec<(Key, Result<Version>)>> {
        const DEPTH_OF_SKILLS: usize = 3;
        let mut versions = Vec::new();
        let Some(new) = self.tree_at(new, SKILLS)? else { return Ok(versions) };
        let old = old.map(|old| self.tree_at(old, SKILLS)).transpose()?.flatten();
        let mut pending = vec![(old, new, 1)];
        while let Some((old, new, depth)) = pending.pop() {
            // Someone may have committed a stray file to the remote.
            for entry in new.iter().filter(|entry| entry.kind() == Some(git2::ObjectType::Tree)) {
                let before = old.as_ref().and_then(|old| old.get_name_bytes(entry.name_bytes()));
                let before = before.map(|before| before.id());
                if before == Some(entry.id()) {
                    continue;
                }
                let tree = self.repository.find_tree(entry.id())?;
                if depth == DEPTH_OF_SKILLS {
                    let key = String::from_utf8_lossy(entry.name_bytes()).into_owned();
                    versions.push((key.into(), self.version_in(&tree)));
                } else {
                    let before = before.map(|id| self.repository.find_tree(id)).transpose()?;
                    pending.push((before, tree, depth + 1));
                }
            }
        }
        Ok(versions)
    }

    /// `None` for a commit that is about no skill.
    pub(super) fn entry(&self, commit: Id) -> Result<Option<Entry>> {
        Ok(entry_of(&self.repository.find_commit(commit.0)?))
    }

    /// A skill as it was just after `commit`.
    pub fn version(&self, commit: Id, key: &Key) -> Result<Option<Version>> {
        self.tree_at(commit, &place_of(key))?.map(|tree| self.version_in(&tree)).transpose()
    }

    /// Every change, newest first.
    pub fn entries(&self) -> impl Iterator<Item = Result<Entry>> {
        self.entries_from(self.head())
    }

    pub(super) fn entries_from(&self, commit: Result<Option<Id>>) -> impl Iterator<Item = Result<Entry>> {
        let mut next = commit.transpose();
        std::iter::from_fn(move || {
            loop {
                let commit = match next.take()?.and_then(|id| Ok(self.repository.find_commit(id.0)?)) {
                    Ok(commit) => commit,
                    Err(error) => return Some(Err(error)),
                };
                next = commit.parent_ids().next().map(|parent| Ok(Id(parent)));
                if let Some(entry) = entry_of(&commit) {
                    return Some(Ok(entry));
                }
            }
        })
    }

    /// The changes to some skills, newest first.
    pub fn entries_of(&self, keys: &[&Key]) -> Result<Vec<Entry>> {
        let concerns = |entry: &Entry| keys.contains(&&entry.note.key);
        self.entries().filter(|entry| entry.as_ref().map_or(true, concerns)).collect()
    }

    pub(super) fn reference(&self, name: &str) -> Result<Option<Id>> {
        Ok(absent_as_none(self.repository.refname_to_id(name))?.map(Id))
    }

    pub fn has(&self, object: Id) -> bool {
        self.repository.odb().is_ok_and(|objects| objects.exists(object.0))
    }

    pub fn bytes(&self, blob: Id) -> Result<Vec<u8>> {
        Ok(self.repository.find_blob(blob.0)?.content().to_vec())
    }

    pub(super) fn tree_at(&self, commit: Id, path: &str) -> Result<Option<Tree<'_>>> {
        let root = self.repository.find_commit(commit.0)?.tree()?;
        if path.is_empty() {
            return Ok(Some(root));
        }
        let entry = absent_as_none(root.get_path(Path::new(path)))?;
        Ok(entry.map(|entry| self.repository.find_tree(entry.id())).transpose()?)
    }

    fn version_in(&self, skill: &Tree) -> Result<Version> {
        let record = self.bytes(Id(skill.get_path(Path::new(RECORD))?.id()))?;
        let record = toml::from_slice(&record).map_err(|cause| {
            // Its bytes match their hash, so it was written like this.
            Error::in_file(&self.dir, format!("written by a newer curator: a record has {}", cause.message()))
                .with_hint("upgrade curator")
        })?;
        Ok(Version { record, content: Id(skill.get_path(Path::new(FILES))?.id()) })
    }
}

pub(super) fn absent_as_none<T>(result: Result<T, git2::Error>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code() == ErrorCode::NotFound && error.class() != ErrorClass::Odb => Ok(None),
        other => Ok(Some(other?)),
    }
}

/// Sharded by the last two digits, because every commit rewrites the trees above it.
pub(super) fn place_of(key: &Key) -> String {
    let mut digits = key.as_str().chars().rev();
    let (inner, outer) = (digits.next().unwrap_or('0'), digits.next().unwrap_or('0'));
    format!("{SKILLS}/{outer}/{inner}/{key}")
}

/// `None` for a commit that is about no skill, such as the first.
fn entry_of(commit: &git2::Commit) -> Option<Entry> {
    Some(Entry {
        id: Id(commit.id()),
        parent: commit.parent_ids().next().map(Id),
        time: DateTime::from_timestamp(commit.time().seconds(), 0)?,
        former_ids: Note::former_ids(commit.message().ok()?),
        note: Note::parse(commit.message().ok()?)?,
    })
}
