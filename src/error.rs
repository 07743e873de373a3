//! The one error type: what went wrong, and what to do about it.

use std::fmt;
use std::path::Path;

pub(crate) const REPAIR_HINT: &str = "run `curator doctor --repair`; nothing is archived until then";

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, worded for the person who has to fix it.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Error {
    message: String,
    hint: Option<String>,
    /// The line of the file that is at fault, and a line that marks the place.
    #[serde(skip)]
    excerpt: Vec<String>,
    #[serde(skip)]
    cause: Cause,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Cause {
    #[default]
    Other,
    /// The disk is at fault, and not just the one file.
    Disk,
    /// One of the curator's own stores is missing or broken.
    Damage,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None, excerpt: Vec::new(), cause: Cause::Other }
    }

    /// A failure that is about one file, which the message names first.
    pub(crate) fn in_file(path: &Path, what: impl fmt::Display) -> Self {
        Self::new(format!("{}: {what}", path.display()))
    }

    pub(crate) fn damaged(store: &Path, what: impl fmt::Display) -> Self {
        Self::in_file(store, format!("damaged: {what}")).into_damage()
    }

    pub(crate) fn into_damage(self) -> Self {
        Self { cause: Cause::Damage, ..self }.with_hint(REPAIR_HINT)
    }

    /// Names the store in an error that says that it is damaged.
    pub(crate) fn in_store(self, store: &Path) -> Self {
        if self.is_damage() && !self.message.starts_with(&*store.to_string_lossy()) {
            return Self { message: format!("{}: {}", store.display(), self.message), ..self };
        }
        self
    }

    pub(crate) fn is_damage(&self) -> bool {
        self.cause == Cause::Damage
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub(crate) fn with_excerpt(self, lines: [String; 2]) -> Self {
        Self { excerpt: lines.into(), ..self }
    }

    pub(crate) fn excerpt(&self) -> &[String] {
        &self.excerpt
    }

    /// Notes whether the disk is at fault, and not just the one file.
    pub(crate) fn caused_by(self, cause: &std::io::Error) -> Self {
        use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        const EIO: i32 = 5;
        let is_full = matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge | ReadOnlyFilesystem);
        if is_full || cause.raw_os_error() == Some(EIO) { Self { cause: Cause::Disk, ..self } } else { self }
    }

    pub(crate) fn is_disk_failure(&self) -> bool {
        self.cause == Cause::Disk
    }

    /// The next step to take, often a command.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the file in errors that do not do so themselves.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let error = Error::in_file(path, &cause);
            (&cause as &dyn std::error::Error).downcast_ref().into_iter().fold(error, Error::caused_by)
        })
    }
}
