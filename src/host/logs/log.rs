//! One place where a host leaves a trace of each use.

use std::path::PathBuf;

use rusqlite::Connection;

use super::delta::LogDelta;
use super::rows::Rows;
use super::table::Table;
use super::{folder, table};
use crate::host::load::Bookmarks;
use crate::host::recorder::Recorder;
use crate::progress::Progress;
use crate::time;

pub struct Log {
    pub path: PathBuf,
    pub(in crate::host) format: Format,
    /// Where its sessions work, if its rows do not say.
    pub(in crate::host) folder: PathBuf,
}

pub enum Format {
    /// A folder of transcripts, at any depth.
    Files(&'static Rows),
    /// Transcripts in a SQLite file.
    Tables(&'static [Table]),
    /// Running totals in a SQLite file.
    Totals(fn(&Connection, &mut Recorder) -> rusqlite::Result<()>),
}

impl Log {
    pub(in crate::host) fn new(path: PathBuf, format: Format) -> Self {
        Self { path, format, folder: PathBuf::new() }
    }

    pub(in crate::host) fn read(
        &self,
        known: &Bookmarks,
        mut recorder: Recorder,
        progress: &Progress,
    ) -> LogDelta {
        recorder.next.source.clone_from(&self.path);
        recorder.folder.clone_from(&self.folder);
        let delta = match self.format {
            Format::Files(rows) => folder::read(&self.path, rows, known, &recorder, progress),
            Format::Tables(tables) => table::read_transcripts(&self.path, tables, known, recorder),
            Format::Totals(read) => table::read_totals(&self.path, read, recorder),
        };
        delta.unwrap_or_else(|fault| {
            let changed = self
                .path
                .metadata()
                .and_then(|metadata| metadata.modified())
                .map_or_else(|_| time::now(), Into::into);
            LogDelta { fault: Some((fault, changed)), bookmarks: known.clone(), ..LogDelta::default() }
        })
    }
}
