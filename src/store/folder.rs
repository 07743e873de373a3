//! The private folder that the curator keeps for each library, outside the library.

use std::fs::{self, File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::documents::{LocalState, PendingPlan};
use super::history::History;
use super::journal::Journal;
use super::record_copy::RecordCopy;
use super::usage::Usage;
use super::versioning::Stored;
use crate::context::Context;
use crate::error::{At, Error, Result};
use crate::files;

#[derive(Debug, Clone, Default)]
pub struct Store {
    pub dir: PathBuf,
}

impl Store {
    /// The store of the library at `root`, even if the library has moved and left a link.
    pub fn find(context: &Context, root: &Path) -> Self {
        let (usual, real_root) = (Self::usual(context, root), files::real(root));
        if usual.dir.exists() {
            return usual;
        }
        let leads_here = |path: &str| files::real(path.as_ref()) == real_root;
        let has_moved_here = |(_, state): &(Self, LocalState)| {
            leads_here(&state.root) || leads_here(&state.given_root) && !Path::new(&state.root).exists()
        };
        Self::all(context).into_iter().find(has_moved_here).map_or(usual, |(store, _)| store)
    }

    /// Where the store of the library at `root` belongs.
    pub fn usual(context: &Context, root: &Path) -> Self {
        Self { dir: Self::parent(context).join(Self::id(root)) }
    }

    /// The store of every library that a command has written to, in order of root.
    pub fn all(context: &Context) -> Vec<(Self, LocalState)> {
        let stores = fs::read_dir(Self::parent(context))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| Self { dir: entry.path() });
        let mut found: Vec<_> =
            stores.filter_map(|store| store.state().ok().map(|state| (store, state))).collect();
        found.retain(|(_, state)| !state.root.is_empty());
        found.sort_by(|a, b| a.1.root.cmp(&b.1.root));
        found
    }

    /// The stores whose library no longer exists, each with the root that it had.
    pub fn orphans(context: &Context) -> Vec<(Self, PathBuf)> {
        let all = Self::all(context).into_iter().map(|(store, state)| (store, PathBuf::from(state.root)));
        all.filter(|(_, root)| !root.exists()).collect()
    }

    /// The name of a library's folder, here and in the cache.
    pub fn id(root: &Path) -> String {
        let root = files::real(root);
        let folder: String =
            root.file_name().unwrap_or_default().to_string_lossy().chars().take(40).collect();
        format!("{}-{:016x}", folder.trim_start_matches('.'), files::stable_hash(root.as_os_str().as_bytes()))
    }

    /// The plan that has a part in this library, if a command is carrying one out or was killed while it did.
    pub fn pending_plan(&self) -> Option<PendingPlan> {
        let stores = fs::read_dir(self.dir.parent()?).ok()?.flatten();
        stores.map(|entry| Self { dir: entry.path() }).find_map(|holder| {
            // One that cannot be read is damage to the library that holds it.
            let mut plan = holder.load::<PendingPlan>().ok()??;
            plan.parts.first_mut()?.store = holder.dir;
            plan.parts.iter().any(|part| part.store == self.dir).then_some(plan)
        })
    }

    pub fn state(&self) -> Result<LocalState> {
        Ok(self.load()?.unwrap_or_default())
    }

    /// `state` is what is stored now, and stays so.
    pub fn update_state(&self, state: &mut LocalState, update: impl FnOnce(&mut LocalState)) -> Result<()> {
        let mut next = state.clone();
        update(&mut next);
        if next != *state {
            self.save(&next)?;
            *state = next;
        }
        Ok(())
    }

    pub fn load<T: Stored>(&self) -> Result<Option<T>> {
        T::load(&self.dir.join(T::FILE))
    }

    pub fn save<T: Stored>(&self, document: &T) -> Result<()> {
        let is_new = !self.has::<T>();
        document.save(&self.dir.join(T::FILE))?;
        if is_new && T::IS_KEPT {
            RecordCopy::list_stores(&self.record_copy(), &[(T::FILE, 0)])?;
        }
        Ok(())
    }

    pub fn has<T: Stored>(&self) -> bool {
        self.dir.join(T::FILE).exists()
    }

    pub fn remove<T: Stored>(&self) -> Result<()> {
        files::remove(&self.dir.join(T::FILE))
    }

    fn parent(context: &Context) -> PathBuf {
        context.data_dir().join("libraries")
    }

    pub fn history(&self) -> PathBuf {
        self.dir.join(History::FOLDER)
    }

    pub fn record_copy(&self) -> PathBuf {
        self.data_dir().join("records").join(self.name()).with_added_extension("sqlite")
    }

    /// The machine's, which every library shares.
    pub fn journal(&self) -> PathBuf {
        Journal::file(self.data_dir())
    }

    /// Where the stores go that an operation has replaced.
    pub fn set_aside(&self, operation: &str) -> PathBuf {
        self.data_dir().join("set-aside").join(operation).join(self.name())
    }

    /// All that has been set aside of this library, oldest first.
    pub fn all_set_aside(&self) -> Vec<PathBuf> {
        let operations = fs::read_dir(self.data_dir().join("set-aside")).into_iter().flatten().flatten();
        let mut folders: Vec<_> = operations.map(|operation| operation.path().join(self.name())).collect();
        folders.retain(|folder| folder.exists());
        folders.sort();
        folders
    }

    fn name(&self) -> &std::ffi::OsStr {
        self.dir.file_name().unwrap_or_default()
    }

    fn data_dir(&self) -> &Path {
        self.dir.ancestors().nth(2).unwrap_or(&self.dir)
    }

    pub fn usage(&self) -> PathBuf {
        self.dir.join(Usage::FILE)
    }

    pub fn routes(&self) -> PathBuf {
        self.dir.join("routes.sqlite")
    }

    pub fn reports(&self) -> PathBuf {
        self.dir.join("reports")
    }

    pub fn trainings(&self) -> PathBuf {
        self.dir.join("improve")
    }

    pub fn blocked_drafts(&self) -> PathBuf {
        self.dir.join("blocked")
    }

    pub fn page(&self) -> PathBuf {
        self.dir.join("report.html")
    }

    /// Whether a command has ever written to this library.
    pub fn has_begun(&self) -> bool {
        self.dir.exists() || self.record_copy().exists()
    }

    pub fn create(&self) -> Result<()> {
        files::create_private_dir(&self.dir)
    }

    /// Waits until no other command is writing to any library. The lock ends with the file, or with the process.
    pub fn lock_all(context: &Context) -> Result<File> {
        // Every change comes through here, so none can overlook the flag.
        if context.is_dry_run {
            return Err(Error::new("this cannot be previewed")
                .with_hint("nothing was changed; leave out `--dry-run`"));
        }
        files::create_private_dir(&context.data_dir())?;
        let path = context.data_dir().join("lock");
        let file = files::lock_file(&path)?;
        files::make_private(&path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                tracing::info!("waiting for another curator to finish");
                file.lock().at(&path)?;
            }
            other => other.at(&path)?,
        }
        Ok(file)
    }
}
