//! Opening the repository, and reading records and changes from it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::DateTime;
use git2::{ErrorCode, Repository, Tree};

use crate::error::{Error, Result};
use crate::model::{Entry, Id, Key, Note, Version};
use crate::store::versioning::unreadable;

pub(super) const BRANCH: &str = "refs/heads/main";
const SKILLS: &str = "skills";
pub(super) const RECORD: &str = "record.toml";
pub(super) const FILES: &str = "files";

pub struct History {
    pub(super) repository: Repository,
    pub(super) dir: PathBuf,
}

impl From<git2::Error> for Error {
    fn from(cause: git2::Error) -> Self {
        Self::new(format!("the history failed: {}", cause.message())).with_hint(
            "check for a full disk, then run `git fsck` in the history that `curator status` names",
        )
    }
}

impl History {
    /// `None` until a command has written to this library.
    pub fn open(dir: &Path) -> Result<Option<Self>> {
        if !dir.exists() {
            return Ok(None);
        }
        let repository = Repository::open_bare(dir).map_err(|cause| {
            Error::in_file(dir, cause.message())
                .with_hint("restore it from a backup, or move it away to start again")
        })?;
        let history = Self { repository, dir: dir.to_owned() };
        history.local_format()?;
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
        let (skills, mut versions) =
            (commit.map(|it| self.tree_at(it, SKILLS)).transpose()?.flatten(), Vec::new());
        // Someone may have committed a stray file to the remote.
        let folders = |tree: &Tree| -> Result<Vec<(String, Tree)>> {
            let entries = tree.iter().filter(|entry| entry.kind() == Some(git2::ObjectType::Tree));
            entries
                .map(|it| {
                    Ok((
                        String::from_utf8_lossy(it.name_bytes()).into_owned(),
                        self.repository.find_tree(it.id())?,
                    ))
                })
                .collect()
        };
        for (_, outer) in skills.as_ref().map_or(Ok(Vec::new()), folders)? {
            for (_, inner) in folders(&outer)? {
                versions.extend(
                    folders(&inner)?.into_iter().map(|(key, skill)| (key.into(), self.version_in(&skill))),
                );
            }
        }
        Ok(versions)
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
            unreadable(
                &self.dir,
                &format!("a record has {}", cause.message()),
                "restore the history from a backup",
            )
        })?;
        Ok(Version { record, content: Id(skill.get_path(Path::new(FILES))?.id()) })
    }
}

pub(super) fn absent_as_none<T>(result: Result<T, git2::Error>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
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
