//! A user's own git checkout, and how it differs from the commit that its branch started at. It only reads.

use std::path::{Path, PathBuf};

use git2::{Delta, DiffFindOptions, DiffOptions, ErrorCode, Oid, Repository, Tree};

use crate::error::{Error, Result};
use crate::files;
use crate::words::shell_word;

/// Enough to follow a whole library that is moved and edited in one change.
const MOST_RENAME_CANDIDATES: usize = 20_000;

pub struct Checkout {
    /// With its links resolved. Every other path here is relative to it.
    pub top: PathBuf,
    /// `None` before the first commit.
    pub base: Option<String>,
    /// Committed or not, but without what git ignores.
    pub changes: Vec<FileChange>,
    repository: Repository,
    base_tree: Option<Oid>,
}

/// A file's path before and after. One is missing if it was added or deleted.
pub struct FileChange {
    pub old: Option<PathBuf>,
    pub new: Option<PathBuf>,
}

impl Checkout {
    /// The top folder of the checkout that `dir` is in.
    pub fn top_of(dir: &Path) -> Option<PathBuf> {
        Repository::discover(dir).ok()?.workdir().map(files::real)
    }

    pub fn compare(dir: &Path, reference: &str) -> Result<Self> {
        let no_checkout = |cause: &str| {
            Error::in_file(dir, format!("cannot read a git checkout here: {cause}"))
                .with_hint("`--base` compares a checkout with one of its commits; run it inside one")
        };
        let repository = Repository::discover(dir).map_err(|cause| no_checkout(cause.message()))?;
        let top = files::real(repository.workdir().ok_or_else(|| no_checkout("the repository is bare"))?);
        let base = branching_point(&repository, reference)?;
        let base_tree = base.map(|id| repository.find_commit(id).map(|it| it.tree_id())).transpose()?;
        let base = base.map(|id| id.to_string());
        let checkout = Self { top, base, changes: Vec::new(), repository, base_tree };
        Ok(Self { changes: checkout.diff().map_err(unreadable)?, ..checkout })
    }

    /// Every file that git tracks, or would add.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let index = self.repository.index()?;
        let tracked = index.iter().map(|entry| PathBuf::from(&*String::from_utf8_lossy(&entry.path)));
        Ok(tracked.chain(self.changes.iter().filter_map(|it| it.new.clone())).collect())
    }

    pub fn removes_files(&self) -> bool {
        self.changes.iter().any(|it| it.old.is_some() && it.old != it.new)
    }

    /// Whether the base has a file or a folder there.
    pub fn had(&self, path: &Path) -> bool {
        self.base_tree().ok().flatten().is_some_and(|tree| tree.get_path(path).is_ok())
    }

    /// A file as it is in the base.
    pub fn old_bytes(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let entry = self.base_tree()?.and_then(|tree| tree.get_path(path).ok());
        let blob = entry.filter(|it| it.kind() == Some(git2::ObjectType::Blob));
        let read = |entry: git2::TreeEntry| Ok(self.repository.find_blob(entry.id())?.content().to_vec());
        blob.map(read).transpose().map_err(unreadable)
    }

    fn base_tree(&self) -> Result<Option<Tree<'_>>, git2::Error> {
        self.base_tree.map(|id| self.repository.find_tree(id)).transpose()
    }

    fn diff(&self) -> Result<Vec<FileChange>, git2::Error> {
        let mut options = DiffOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).include_typechange(true);
        options.ignore_submodules(true);
        let tree = self.base_tree()?;
        let mut diff = self.repository.diff_tree_to_workdir_with_index(tree.as_ref(), Some(&mut options))?;
        let mut renames = DiffFindOptions::new();
        renames.renames(true).for_untracked(true).rename_limit(MOST_RENAME_CANDIDATES);
        diff.find_similar(Some(&mut renames))?;
        let change = |delta: git2::DiffDelta| {
            let is_added = matches!(delta.status(), Delta::Added | Delta::Untracked);
            FileChange {
                old: delta.old_file().path().filter(|_| !is_added).map(Path::to_owned),
                new: delta.new_file().path().filter(|_| delta.status() != Delta::Deleted).map(Path::to_owned),
            }
        };
        Ok(diff.deltas().map(change).collect())
    }
}

/// What `reference` gained after that commit is no part of the change.
fn branching_point(repository: &Repository, reference: &str) -> Result<Option<Oid>> {
    let head = match repository.head() {
        Err(cause) if cause.code() == ErrorCode::UnbornBranch && reference == "HEAD" => return Ok(None),
        head => head.and_then(|it| it.peel_to_commit()).map(|it| it.id()),
    };
    let named = repository.revparse_single(reference).and_then(|it| it.peel_to_commit()).map(|it| it.id());
    let shown = shell_word(reference);
    match (named, head) {
        (Ok(named), Ok(head)) if let Ok(base) = repository.merge_base(named, head) => Ok(Some(base)),
        _ if repository.is_shallow() => Err(Error::new(format!(
            "this clone is shallow, and lacks the commit that it shares with {shown}"
        ))
        .with_hint(
            "run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`; \
                     in GitHub Actions, give actions/checkout `fetch-depth: 0`",
        )),
        (Err(_), _) => Err(Error::new(format!("this checkout has no commit called {shown}"))
            .with_hint("fetch it, and name a remote's branch in full, as in `--base origin/main`")),
        _ => Err(Error::new(format!("HEAD shares no commit with {shown}"))
            .with_hint("name the branch that this one started from")),
    }
}

fn unreadable(cause: git2::Error) -> Error {
    Error::new(format!("cannot compare the checkout with its base: {}", cause.message()))
        .with_hint("a clone made with `--filter` lacks the base's files; clone without it")
}
