//! The private folder that the curator keeps for each library, outside the library.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Library;
use crate::context::Context;
use crate::error::{At, Error, Result};
use crate::files;
use crate::history::Key;
use crate::time::Time;

const FORMAT: u32 = 1;
const LEDGER: &str = "state.json";

#[derive(Debug, Clone)]
pub struct Store {
    pub dir: PathBuf,
}

/// What has to be remembered about a library on this machine, and is no part of its history.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub root: String,
    pub last_observed: Option<Time>,
    /// When the interval last began anew.
    pub last_run: Option<Time>,
    /// When the timer last called, whether or not a run was due.
    pub last_scheduled: Option<Time>,
    /// Whether the first scheduled run, which only previews, has been.
    pub previewed: bool,
    pub paused: bool,
    /// The skills whose pin in the host's records is our copy, not the host's own.
    pub pins_told: BTreeSet<Key>,
    /// The skills that the host has been told are on demand.
    pub tiers_told: BTreeSet<Key>,
}

#[derive(Deserialize)]
struct FormatMarker {
    format: u32,
}

#[derive(Serialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

impl Store {
    pub fn of(context: &Context, library: &Library) -> Self {
        Self { dir: Self::parent(context).join(Self::id(library)) }
    }

    /// The name of a library's folder, here and in the cache.
    pub fn id(library: &Library) -> String {
        let root = library.real_root();
        let folder: String =
            root.file_name().unwrap_or_default().to_string_lossy().chars().take(40).collect();
        format!("{}-{:016x}", folder.trim_start_matches('.'), files::stable_hash(root.as_os_str().as_bytes()))
    }

    pub fn parent(context: &Context) -> PathBuf {
        context.data_dir().join("libraries")
    }

    pub fn history(&self) -> PathBuf {
        self.dir.join("history.git")
    }

    pub fn usage(&self) -> PathBuf {
        self.dir.join("usage.sqlite")
    }

    pub fn routes(&self) -> PathBuf {
        self.dir.join("routes.sqlite")
    }

    pub fn reports(&self) -> PathBuf {
        self.dir.join("reports")
    }

    pub fn page(&self) -> PathBuf {
        self.dir.join("report.html")
    }

    pub fn create(&self) -> Result<()> {
        files::create_private_dir(&self.dir)
    }

    /// Waits until no other command is writing. The lock ends with the file, or with the process.
    pub fn lock(&self) -> Result<File> {
        self.create()?;
        let path = self.dir.join("lock");
        let file = files::lock_file(&path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                tracing::info!("waiting for another curator to finish");
                file.lock().at(&path)?;
            }
            other => other.at(&path)?,
        }
        Ok(file)
    }

    pub fn ledger(&self) -> Result<Ledger> {
        Ok(self.load(LEDGER)?.unwrap_or_default())
    }

    pub fn save_ledger(&self, ledger: &Ledger) -> Result<()> {
        self.save(LEDGER, ledger)
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let file = self.dir.join(name);
        let text = match std::fs::read(&file) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            other => other.at(&file)?,
        };
        let marker: FormatMarker = parse(&file, &text)?;
        files::check_format(&file, marker.format, FORMAT)?;
        parse(&file, &text).map(Some)
    }

    pub fn save(&self, name: &str, contents: &impl Serialize) -> Result<()> {
        let file = self.dir.join(name);
        files::replace(&file, &serde_json::to_vec(&Versioned { format: FORMAT, contents }).at(&file)?)
    }
}

fn parse<T: DeserializeOwned>(file: &Path, text: &[u8]) -> Result<T> {
    serde_json::from_slice(text).map_err(|cause| {
        Error::in_file(file, format!("damaged: {cause}"))
            .with_hint("move it away; it holds no skill's content")
    })
}
