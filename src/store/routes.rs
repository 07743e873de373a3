//! The log of routes. It is apart from the usage store, so that tasks' text can be wiped or left behind.

use std::path::Path;

use chrono::{DateTime, TimeDelta};
use rusqlite::{Row, params};

use super::database::{Database, empty_if_damaged};
use crate::error::Result;
use crate::model::Key;
use crate::secret;
use crate::time::Time;

const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE routes (time INTEGER NOT NULL, query TEXT, first TEXT, support TEXT NOT NULL,
                         uncertain INTEGER NOT NULL, chosen TEXT);
    CREATE INDEX routes_with_query ON routes (time) WHERE query IS NOT NULL;
    CREATE INDEX corrections ON routes (time) WHERE chosen IS NOT NULL AND chosen IS NOT first;",
    // The rows so far were stored with their secrets, which the next opening hides.
    "CREATE TABLE upgrade (has_secrets INTEGER NOT NULL);
     INSERT INTO upgrade (has_secrets) SELECT count(query) > 0 FROM routes;",
];

const SELECT: &str = "SELECT time, query, first, support, uncertain, chosen FROM routes";

/// A choice that is reported later than this is about another route.
const CHOICE_WINDOW: TimeDelta = TimeDelta::hours(1);

#[derive(Debug, Clone, Default)]
pub struct Routed {
    pub time: Time,
    /// `None` if it was not stored, or has been forgotten.
    pub query: Option<String>,
    pub primary: Option<Key>,
    pub support: Vec<Key>,
    pub uncertain: bool,
    /// The skill that was really used, if anyone said.
    pub chosen: Option<Key>,
}

pub struct RouteLog {
    database: Database,
}

impl RouteLog {
    pub fn create(file: &Path) -> Result<Self> {
        Self::tuned(Database::create(file, MIGRATIONS)?)
    }

    pub fn open(file: &Path) -> Result<Option<Self>> {
        empty_if_damaged(
            Database::open(file, MIGRATIONS).and_then(|found| found.map(Self::tuned).transpose()),
        )
    }

    pub fn verify(file: &Path) -> Result<()> {
        let Some(database) = Database::open(file, MIGRATIONS)? else { return Ok(()) };
        database.verify()?;
        database.read(|connection| {
            connection.prepare(SELECT)?.query_map([], routed)?.try_for_each(|row| row.map(drop))
        })
    }

    /// A route must not wait for the disk, and forgotten text must not linger in free pages.
    fn tuned(database: Database) -> Result<Self> {
        database.read(|connection| {
            connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
        })?;
        let mut log = Self { database };
        let query = "SELECT has_secrets FROM upgrade";
        if log.database.read(|connection| connection.query_row(query, [], |row| row.get(0)))? {
            log.hide_secrets()?;
            log.database.write(|connection| connection.execute("UPDATE upgrade SET has_secrets = 0", []))?;
        }
        Ok(log)
    }

    pub fn hide_secrets(&mut self) -> Result<()> {
        self.database.hide_secrets("routes", "query")
    }

    /// Wipes the text of the tasks that went to one of these skills, or should have.
    pub fn forget_queries_of(&mut self, keys: &[&Key]) -> Result<()> {
        let forget = "UPDATE routes SET query = NULL WHERE first = ?1 OR chosen = ?1";
        self.database.write(|connection| {
            keys.iter().try_for_each(|key| connection.execute(forget, [key.as_str()]).map(drop))
        })
    }

    /// A route with a choice completes the recent one that it repeats.
    pub fn add(&mut self, routes: &[Routed]) -> Result<()> {
        let complete = "UPDATE routes SET chosen = ?1 WHERE chosen IS NULL AND time >= ?2 AND rowid = (
                            SELECT max(rowid) FROM routes WHERE query IS ?3 AND first IS ?4)";
        self.database.write(|connection| {
            let mut insert = connection.prepare("INSERT INTO routes (time, query, first, support, uncertain, chosen) VALUES (?1, ?2, ?3, ?4, ?5, ?6)")?;
            for Routed { time, query, primary, support, uncertain, chosen } in routes {
                let [primary, chosen] = [primary, chosen].map(|key| key.as_ref().map(Key::as_str));
                let query = query.as_deref().map(secret::hide);
                let recent = params![chosen, (*time - CHOICE_WINDOW).timestamp(), query, primary];
                if chosen.is_none() || connection.execute(complete, recent)? == 0 {
                    let support = support.iter().map(Key::as_str).collect::<Vec<_>>().join(" ");
                    insert.execute(params![time.timestamp(), query, primary, support, uncertain, chosen])?;
                }
            }
            Ok(())
        })
    }

    pub fn forget_queries(&mut self, before: Time) -> Result<()> {
        let forget = "UPDATE routes SET query = NULL WHERE query IS NOT NULL AND time < ?1";
        self.database.read(|connection| connection.execute(forget, [before.timestamp()]).map(drop))
    }

    /// Wipes the text of the tasks that got no choice, once it is too late for one.
    pub fn forget_unanswered_queries(&mut self, now: Time) -> Result<()> {
        let forget =
            "UPDATE routes SET query = NULL WHERE query IS NOT NULL AND chosen IS NULL AND time < ?1";
        self.database
            .read(|connection| connection.execute(forget, [(now - CHOICE_WINDOW).timestamp()]).map(drop))
    }

    /// Oldest first.
    pub fn all(&self) -> Result<Vec<Routed>> {
        self.select("ORDER BY rowid")
    }

    /// The routes after which another skill than the primary was used.
    pub fn corrections(&self) -> Result<Vec<Routed>> {
        self.select("WHERE chosen IS NOT NULL AND chosen IS NOT first ORDER BY time")
    }

    /// The latest route, if a choice may still be about it.
    pub fn awaiting_choice(&self, now: Time) -> Result<Option<Routed>> {
        let latest = self.select("ORDER BY rowid DESC LIMIT 1")?.pop();
        Ok(latest.filter(|route| route.chosen.is_none() && now - route.time <= CHOICE_WINDOW))
    }

    fn select(&self, clauses: &str) -> Result<Vec<Routed>> {
        let query = format!("{SELECT} {clauses}");
        self.database.read_if_sound(|connection| connection.prepare(&query)?.query_map([], routed)?.collect())
    }
}

impl Routed {
    /// Whether a skill was used that the route did not name.
    pub fn is_misroute(&self) -> bool {
        self.chosen
            .as_ref()
            .is_some_and(|chosen| self.primary.as_ref() != Some(chosen) && !self.support.contains(chosen))
    }
}

fn routed(row: &Row) -> rusqlite::Result<Routed> {
    let key = |column| row.get::<_, Option<String>>(column).map(|key| key.map(Key::from));
    Ok(Routed {
        time: DateTime::from_timestamp(row.get("time")?, 0).unwrap_or_default(),
        query: row.get("query")?,
        primary: key("first")?,
        support: row
            .get::<_, String>("support")?
            .split_whitespace()
            .map(|key| key.to_owned().into())
            .collect(),
        uncertain: row.get("uncertain")?,
        chosen: key("chosen")?,
    })
}
