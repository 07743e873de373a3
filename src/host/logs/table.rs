//! Transcripts that a host keeps in SQLite. Its files are only ever opened for reading.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::delta::LogDelta;
use super::rows::Rows;
use crate::error::Result;
use crate::host::load::{Bookmark, Bookmarks};
use crate::host::recorder::Recorder;
use crate::host::settings::damaged;
use crate::time::{self, Time};
use crate::{files, library};

const LARGEST_ROW: usize = 16 << 20;

/// A table with a `session_id` column and one JSON value in each row.
pub struct Table {
    pub name: &'static str,
    /// The column with the time of a row's last change.
    pub time: &'static str,
    /// The columns that may hold the JSON, as text or compressed with zstd.
    pub content: &'static [&'static str],
    /// A query for each session and its working folder.
    pub folders: &'static str,
    /// Whether a file without this table is in a format that we do not know.
    pub is_required: bool,
    pub rows: &'static Rows,
}

pub fn open_database(file: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(Duration::from_secs(5)).map(|()| connection)
}

pub fn has_table(connection: &Connection, name: &str) -> rusqlite::Result<bool> {
    connection.prepare("SELECT 1 FROM sqlite_master WHERE name = ?1")?.exists([name])
}

/// The first two columns of a query, as text.
pub fn select(connection: &Connection, query: &str) -> rusqlite::Result<Vec<(String, String)>> {
    let text =
        |row: &rusqlite::Row, column| row.get::<_, Option<String>>(column).map(Option::unwrap_or_default);
    connection.prepare(query)?.query_map([], |row| Ok((text(row, 0)?, text(row, 1)?)))?.collect()
}

pub fn read_totals(
    file: &Path,
    read: fn(&Connection, &mut Recorder) -> rusqlite::Result<()>,
    mut recorder: Recorder,
) -> Result<LogDelta> {
    open_database(file)
        .and_then(|connection| read(&connection, &mut recorder))
        .map_err(|cause| damaged(file, cause))?;
    Ok(LogDelta { loads: recorder.loads, ..LogDelta::default() })
}

pub fn read_transcripts(
    file: &Path,
    tables: &[Table],
    known: &Bookmarks,
    mut recorder: Recorder,
) -> Result<LogDelta> {
    // New rows may be in the write-ahead log only.
    let parts = [file.to_owned(), format!("{}-wal", file.display()).into()];
    let parts: Vec<_> =
        parts.iter().filter_map(|part| part.metadata().ok()).filter(|metadata| metadata.len() > 0).collect();
    let stamp = files::quick_hash(parts.iter().map(library::stamp).collect::<Vec<_>>());
    let changed = parts.iter().filter_map(|metadata| metadata.modified().ok()).max().map(Time::from);
    let mut bookmarks = known.clone();
    if changed.is_some() && (known.is_empty() || known.values().any(|bookmark| bookmark.stamp != stamp)) {
        bookmarks.clear();
        let connection = open_database(file).map_err(|cause| damaged(file, cause))?;
        for table in tables {
            let key = file.join(table.name);
            let next = table.read(&connection, known.get(&key).copied().unwrap_or_default(), &mut recorder);
            let next = next.map_err(|cause| damaged(file, cause))?;
            bookmarks.extend(next.map(|next| (key, Bookmark { stamp, ..next })));
        }
    }
    let span = if bookmarks.is_empty() { None } else { changed.map(|time| (time, time)) };
    Ok(LogDelta { loads: recorder.loads, days: recorder.days, bookmarks, span, ..LogDelta::default() })
}

impl Table {
    /// Goes by number and by time, since a host changes rows in place and SQLite reuses numbers.
    fn read(
        &self,
        connection: &Connection,
        from: Bookmark,
        recorder: &mut Recorder,
    ) -> rusqlite::Result<Option<Bookmark>> {
        if !self.is_required && !has_table(connection, self.name)? {
            return Ok(None);
        }
        let Self { name, time, .. } = self;
        // Older releases of a host do not store the folder.
        let folders: HashMap<_, _> =
            select(connection, self.folders).unwrap_or_default().into_iter().collect();
        let mut query = connection.prepare(&format!(
            "SELECT rowid, session_id, {time}, * FROM {name} WHERE rowid > ?1 OR {time} >= ?2"
        ))?;
        let columns: Vec<_> =
            self.content.iter().filter_map(|column| query.column_index(column).ok()).collect();
        if columns.is_empty() {
            return Err(rusqlite::Error::InvalidColumnName(self.content.join(" or ")));
        }
        let patterns = self.rows.patterns();
        let start = recorder.folder.clone();
        let mut next = from;
        let mut rows = query.query([from.offset.cast_signed(), from.tail.cast_signed()])?;
        while let Some(row) = rows.next()? {
            let number = row.get::<_, f64>(2).ok();
            next.offset = next.offset.max(row.get::<_, i64>(0)?.cast_unsigned());
            next.tail = next.tail.max(number.unwrap_or_default() as u64);
            let written = || time::parse(&row.get::<_, String>(2).ok()?);
            if let Some(time) = number.map_or_else(written, time::from_epoch) {
                recorder.set_time(time);
            }
            let content = columns.iter().find_map(|column| json_in(row.get_ref(*column).ok()?));
            let Some(content) =
                content.filter(|content| patterns.iter().any(|pattern| pattern.is_match(content)))
            else {
                continue;
            };
            let session = row.get::<_, String>(1).unwrap_or_default();
            if session != recorder.next.session {
                recorder.folder = folders.get(&session).map_or_else(|| start.clone(), Into::into);
                recorder.next.session = session;
                recorder.entered = None;
            }
            if let Ok(row) = serde_json::from_slice(&content) {
                self.rows.read(&row, recorder);
            }
        }
        Ok(Some(next))
    }
}

fn json_in(value: ValueRef<'_>) -> Option<Cow<'_, [u8]>> {
    match value {
        ValueRef::Text(text) => Some(text.into()),
        ValueRef::Blob(bytes) => {
            Some(zstd::bulk::decompress(bytes, LARGEST_ROW).map_or(bytes.into(), Cow::Owned))
        }
        _ => None,
    }
}
