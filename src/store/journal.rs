//! The loads that hooks and transcripts have seen on this machine, before any library claims them,
//! and the drafts that the gate has seen. It holds names, paths and times, and no text of a conversation.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use chrono::DateTime;
use rusqlite::{Row, params};

use super::database::{Database, checksum, parsed, require_checksum};
use crate::error::Result;
use crate::host::{Bookmark, Bookmarks, HostKind, Load};
use crate::{files, secret};

/// A skill counts once a day in each session, which is what lets a hook and a transcript agree.
const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE loads (id INTEGER PRIMARY KEY, host TEXT NOT NULL, session TEXT NOT NULL,
                        day INTEGER NOT NULL, name TEXT NOT NULL, path TEXT NOT NULL, kind TEXT NOT NULL,
                        time INTEGER NOT NULL, total INTEGER NOT NULL,
                        UNIQUE (host, session, day, name, path, kind));
    CREATE TABLE bookmarks (log TEXT NOT NULL, file TEXT NOT NULL, stamp INTEGER NOT NULL,
                            offset INTEGER NOT NULL, tail INTEGER NOT NULL,
                            PRIMARY KEY (log, file)) WITHOUT ROWID;",
    // Every path in a skill counts now, so the logs are read once more.
    "
    CREATE TABLE new_loads (id INTEGER PRIMARY KEY, host TEXT NOT NULL, session TEXT NOT NULL,
                            day INTEGER NOT NULL, name TEXT NOT NULL, path TEXT NOT NULL,
                            kind TEXT NOT NULL, time INTEGER NOT NULL, total INTEGER NOT NULL,
                            route TEXT NOT NULL DEFAULT '', entry TEXT NOT NULL DEFAULT '',
                            batch INTEGER NOT NULL DEFAULT 0, source TEXT NOT NULL DEFAULT '',
                            UNIQUE (host, session, day, name, path, kind, route, entry, batch, source));
    INSERT INTO new_loads (id, host, session, day, name, path, kind, time, total)
        SELECT id, host, session, day, name, path, kind, time, total FROM loads;
    DROP TABLE loads;
    ALTER TABLE new_loads RENAME TO loads;
    DELETE FROM bookmarks;",
    "
    ALTER TABLE loads ADD COLUMN checksum INTEGER;
    CREATE TRIGGER secret_hidden AFTER UPDATE OF name, path ON loads
    BEGIN UPDATE loads SET checksum = NULL WHERE id = NEW.id; END;
    CREATE TABLE identity AS SELECT random() AS number;",
    // The logs are read once more, for their days.
    "
    CREATE TABLE work (host TEXT NOT NULL, home TEXT NOT NULL, day INTEGER NOT NULL,
                       PRIMARY KEY (host, home, day)) WITHOUT ROWID;
    DELETE FROM bookmarks;",
    "
    CREATE TABLE questions (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, session TEXT NOT NULL,
                            name TEXT NOT NULL, terms TEXT NOT NULL, root TEXT NOT NULL, shown TEXT NOT NULL,
                            is_umbrella INTEGER NOT NULL, passed_as TEXT);
    CREATE TABLE passed_drafts (name TEXT PRIMARY KEY) WITHOUT ROWID;",
];

pub struct Journal {
    pub(super) database: Database,
}

impl Journal {
    pub const FILE: &str = "journal.sqlite";

    pub fn file(data_dir: &Path) -> PathBuf {
        data_dir.join(Self::FILE)
    }

    pub fn create(file: &Path) -> Result<Self> {
        file.parent().map_or(Ok(()), files::create_private_dir)?;
        Ok(Self { database: Database::create(file, MIGRATIONS)? })
    }

    pub fn open(file: &Path) -> Result<Option<Self>> {
        Ok(Database::open(file, MIGRATIONS)?.map(|database| Self { database }))
    }

    pub fn identity(&self) -> Result<i64> {
        self.database.identity()
    }

    pub fn verify(&self) -> Result<()> {
        self.database.verify()?;
        self.since(0, &[])?;
        self.work()?;
        self.bookmarks(Path::new("")).map(drop)
    }

    pub fn add(&mut self, loads: &[Load]) -> Result<()> {
        if loads.is_empty() {
            return Ok(());
        }
        self.database.write(|connection| {
            // Numbers start at the real time, so that a journal that was started again is not taken as read.
            let mut insert = connection.prepare(
                "INSERT OR IGNORE INTO loads
                     (id, host, session, day, name, path, kind, time, total, route, entry, batch, source, checksum)
                 VALUES ((SELECT coalesce(max(id) + 1, unixepoch() * 1000000) FROM loads),
                     ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?;
            for load @ Load { host, session, time, kind, name, path, total, route, entry, batch, source } in
                loads
            {
                let (host, path, kind) = (host.to_string(), path.to_string_lossy(), kind.to_string());
                let (day, time, batch, source) =
                    (load.day(), time.timestamp(), batch.cast_signed(), source.to_string_lossy());
                // These are as the user or the agent wrote them.
                let [name, path, entry] = [name, &*path, entry].map(secret::hide);
                let sum = checksum(&[&host, &name, &path, &kind, &time]);
                insert.execute(params![
                    host, session, day, name, path, kind, time, total, route, entry, batch, source, sum
                ])?;
            }
            Ok(())
        })
    }

    pub fn hide_secrets(&mut self) -> Result<()> {
        ["name", "path", "entry"]
            .into_iter()
            .try_for_each(|column| self.database.hide_secrets("loads", column))
    }

    /// The loads after number `read`, with all that share a session and day with those or with `unsaved`.
    /// Oldest first.
    pub fn since(&self, read: i64, unsaved: &[Load]) -> Result<Vec<(i64, Load)>> {
        let query =
            "SELECT id, host, session, time, kind, name, path, total, route, entry, batch, source, checksum
             FROM loads
             WHERE (host, session, day) IN (SELECT host, session, day FROM loads WHERE id > ?1 UNION
                                            SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(?2))
             ORDER BY id";
        let sessions: Vec<_> = unsaved.iter().map(|load| (load.host, &load.session, load.day())).collect();
        let values = params![read, serde_json::to_string(&sessions).unwrap_or_default()];
        self.database
            .read(|connection| connection.prepare(query)?.query_map(values, numbered_load)?.collect())
    }

    pub fn of_session(&self, host: HostKind, session: &str) -> Result<Vec<Load>> {
        let query =
            "SELECT id, host, session, time, kind, name, path, total, route, entry, batch, source, checksum
                     FROM loads WHERE host = ?1 AND session = ?2";
        let values = params![host.to_string(), session];
        let rows: Vec<_> = self
            .database
            .read(|connection| connection.prepare(query)?.query_map(values, numbered_load)?.collect())?;
        Ok(rows.into_iter().map(|(_, load)| load).collect())
    }

    /// The numbers of the days on which each agent was seen at work, by the folder of its settings.
    pub fn work(&self) -> Result<BTreeMap<(HostKind, PathBuf), BTreeSet<i64>>> {
        self.database.read(|connection| {
            let mut work = BTreeMap::<_, BTreeSet<i64>>::new();
            let mut query = connection.prepare("SELECT host, home, day FROM work")?;
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                let home: String = row.get("home")?;
                work.entry((parsed(row, "host")?, home.into())).or_default().insert(row.get("day")?);
            }
            Ok(work)
        })
    }

    pub fn add_work(&mut self, host: HostKind, home: &Path, days: &BTreeSet<i64>) -> Result<()> {
        if days.is_empty() {
            return Ok(());
        }
        self.database.write(|connection| {
            let mut insert =
                connection.prepare("INSERT OR IGNORE INTO work (host, home, day) VALUES (?, ?, ?)")?;
            days.iter().try_for_each(|day| {
                insert.execute(params![host.to_string(), home.to_string_lossy(), day]).map(drop)
            })
        })
    }

    pub fn bookmarks(&self, log: &Path) -> Result<Bookmarks> {
        let bookmark = |row: &Row| {
            let number = |column| row.get(column).map(i64::cast_unsigned);
            Ok((
                row.get::<_, String>("file")?.into(),
                Bookmark { stamp: number("stamp")?, offset: number("offset")?, tail: number("tail")? },
            ))
        };
        let query = "SELECT file, stamp, offset, tail FROM bookmarks WHERE log = ?1";
        self.database.read(|connection| {
            connection.prepare(query)?.query_map([log.to_string_lossy()], bookmark)?.collect()
        })
    }

    pub fn replace_bookmarks(&mut self, log: &Path, bookmarks: &Bookmarks) -> Result<()> {
        self.database.write(|connection| {
            connection.execute("DELETE FROM bookmarks WHERE log = ?1", [log.to_string_lossy()])?;
            let mut insert = connection
                .prepare("REPLACE INTO bookmarks (log, file, stamp, offset, tail) VALUES (?, ?, ?, ?, ?)")?;
            for (file, bookmark) in bookmarks {
                let [stamp, offset, tail] =
                    [bookmark.stamp, bookmark.offset, bookmark.tail].map(u64::cast_signed);
                insert.execute(params![
                    log.to_string_lossy(),
                    file.to_string_lossy(),
                    stamp,
                    offset,
                    tail
                ])?;
            }
            Ok(())
        })
    }
}

fn numbered_load(row: &Row) -> rusqlite::Result<(i64, Load)> {
    let text = |column| row.get::<_, String>(column);
    let seconds: i64 = row.get("time")?;
    require_checksum(row, &[&text("host")?, &text("name")?, &text("path")?, &text("kind")?, &seconds])?;
    let time = DateTime::from_timestamp(seconds, 0).unwrap_or_default();
    let load = Load {
        host: parsed(row, "host")?,
        session: text("session")?,
        time,
        kind: parsed(row, "kind")?,
        name: text("name")?,
        path: text("path")?.into(),
        total: row.get("total")?,
        route: text("route")?,
        entry: text("entry")?,
        batch: row.get::<_, i64>("batch")?.cast_unsigned(),
        source: text("source")?.into(),
    };
    Ok((row.get("id")?, load))
}
