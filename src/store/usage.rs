//! The SQLite store of uses and outcomes. Anyone may add to it at any time, without the library's lock.

use std::path::Path;

use chrono::DateTime;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::database::Database;
use crate::error::Result;
use crate::model::{Event, Key, Kind, Tallies, Tally};

/// `events` is the log. `tallies` sums it up, so that reading stays as fast after years of use.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE events (key TEXT NOT NULL, source TEXT NOT NULL, kind TEXT NOT NULL,
                         time INTEGER NOT NULL, count INTEGER NOT NULL, detail TEXT);
    CREATE INDEX events_with_detail ON events (key, time) WHERE detail IS NOT NULL;
    CREATE TABLE tallies (key TEXT NOT NULL, source TEXT NOT NULL, kind TEXT NOT NULL,
                          count INTEGER NOT NULL, reading INTEGER NOT NULL, times TEXT NOT NULL,
                          PRIMARY KEY (key, source, kind)) WITHOUT ROWID;
    CREATE TABLE progress (journal_read INTEGER NOT NULL);
    INSERT INTO progress (journal_read) VALUES (0);"];

const SELECT_TALLIES: &str = "SELECT key, source, kind, count, reading, times FROM tallies";

pub struct Usage {
    database: Database,
}

impl Usage {
    pub fn create(file: &Path) -> Result<Self> {
        Ok(Self { database: Database::create(file, MIGRATIONS)? })
    }

    /// `None` if nothing has been recorded yet.
    pub fn open(file: &Path) -> Result<Option<Self>> {
        Ok(Database::open(file, MIGRATIONS)?.map(|database| Self { database }))
    }

    pub fn tallies(&self) -> Result<Tallies> {
        self.database.read(|connection| select(connection, SELECT_TALLIES, []))
    }

    /// The number of the last load of the machine's journal that is counted here.
    pub fn journal_read(&self) -> Result<i64> {
        self.database.read(|connection| {
            connection.query_row("SELECT journal_read FROM progress", [], |row| row.get("journal_read"))
        })
    }

    pub fn tallies_of(&self, keys: &[&Key]) -> Result<Tallies> {
        self.database.read(|connection| select_keys(connection, keys))
    }

    pub fn events(&self) -> Result<Vec<Event>> {
        let event = |row: &Row| {
            let (key, source, kind): (String, String, String) =
                (row.get("key")?, row.get("source")?, row.get("kind")?);
            let (time, count, detail) =
                (DateTime::from_timestamp(row.get("time")?, 0), row.get("count")?, row.get("detail")?);
            let event =
                |(kind, time)| Event { count, detail, ..Event::once(&key.into(), &source, kind, time) };
            Ok(kind.parse().ok().zip(time).map(event))
        };
        let query = "SELECT key, source, kind, time, count, detail FROM events WHERE count > 0";
        self.database
            .read(|it| it.prepare(query)?.query_map([], event)?.filter_map(Result::transpose).collect())
    }

    /// The kinds of event that only a later release knows.
    pub fn newer_kinds(&self) -> Result<Vec<String>> {
        let mut kinds = self.database.texts("SELECT DISTINCT kind FROM tallies")?;
        kinds.retain(|kind| kind.parse::<Kind>().is_err());
        Ok(kinds)
    }

    pub fn last_error(&self, key: &Key) -> Result<Option<String>> {
        let query =
            "SELECT detail FROM events WHERE key = ?1 AND detail IS NOT NULL ORDER BY time DESC, rowid DESC";
        self.database.read(|connection| {
            connection.query_row(query, [key.as_str()], |row| row.get("detail")).optional()
        })
    }

    pub fn record(&mut self, events: &[Event]) -> Result<()> {
        self.database.write(|connection| insert(connection, events))
    }

    /// Puts totals that were counted elsewhere in place of the same sources' earlier ones.
    pub fn replace(&mut self, totals: &[(Key, String, Kind, Tally)]) -> Result<()> {
        self.database.write(|connection| {
            totals
                .iter()
                .try_for_each(|(key, source, kind, tally)| put(connection, key, source, *kind, tally))
        })
    }

    /// Deletes the errors that were reported of `keys`, and all that is known of the `dropped` skills.
    pub fn erase(&mut self, keys: &[&Key], dropped: &[&Key]) -> Result<()> {
        self.database.write(|connection| {
            for key in keys {
                connection.execute("UPDATE events SET detail = NULL WHERE key = ?1", [key.as_str()])?;
            }
            for key in dropped {
                connection.execute("DELETE FROM events WHERE key = ?1", [key.as_str()])?;
                connection.execute("DELETE FROM tallies WHERE key = ?1", [key.as_str()])?;
            }
            Ok(())
        })?;
        // Deleted text stays in the file's free pages until then.
        self.database.read(|connection| connection.execute_batch("VACUUM"))
    }

    /// In one transaction, so that a load is neither lost nor counted twice.
    pub fn record_collected(&mut self, events: &[Event], journal_read: i64) -> Result<()> {
        if events.is_empty() && journal_read == self.journal_read()? {
            return Ok(());
        }
        self.database.write(|connection| {
            connection.execute("UPDATE progress SET journal_read = ?1", [journal_read])?;
            insert(connection, events)
        })
    }
}

fn insert(connection: &Connection, events: &[Event]) -> rusqlite::Result<()> {
    let mut log = connection.prepare(
        "INSERT INTO events (key, source, kind, time, count, detail) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
    )?;
    let keys: std::collections::BTreeSet<_> = events.iter().map(|event| &event.key).collect();
    let mut tallies = select_keys(connection, &Vec::from_iter(keys))?;
    for event in events {
        let (key, source, kind) = (event.key.as_str(), &event.source, event.kind.to_string());
        log.execute(params![key, source, kind, event.time.timestamp(), event.count, event.detail])?;
        put(connection, &event.key, source, event.kind, tallies.add(event))?;
    }
    Ok(())
}

fn put(connection: &Connection, key: &Key, source: &str, kind: Kind, tally: &Tally) -> rusqlite::Result<()> {
    let times: Vec<_> = tally.times.iter().map(|time| time.timestamp().to_string()).collect();
    let values = params![key.as_str(), source, kind.to_string(), tally.count, tally.reading, times.join(" ")];
    connection
        .prepare_cached(
            "REPLACE INTO tallies (key, source, kind, count, reading, times) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        )?
        .execute(values)
        .map(drop)
}

fn select_keys(connection: &Connection, keys: &[&Key]) -> rusqlite::Result<Tallies> {
    let keys = serde_json::Value::from_iter(keys.iter().map(|key| key.as_str())).to_string();
    select(connection, &format!("{SELECT_TALLIES} WHERE key IN (SELECT value FROM json_each(?1))"), [keys])
}

fn select(connection: &Connection, query: &str, values: impl rusqlite::Params) -> rusqlite::Result<Tallies> {
    let mut tallies = Tallies::default();
    let mut statement = connection.prepare_cached(query)?;
    let mut rows = statement.query(values)?;
    while let Some(row) = rows.next()? {
        if let Ok(kind) = row.get::<_, String>("kind")?.parse() {
            *tallies.entry(&row.get::<_, String>("key")?.into(), &row.get::<_, String>("source")?, kind) =
                tally_in(row)?;
        }
    }
    Ok(tallies)
}

fn tally_in(row: &Row) -> rusqlite::Result<Tally> {
    let times: String = row.get("times")?;
    let times = times.split(' ').filter_map(|seconds| DateTime::from_timestamp(seconds.parse().ok()?, 0));
    Ok(Tally { count: row.get("count")?, reading: row.get("reading")?, times: times.collect() })
}
