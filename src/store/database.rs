//! Opening a SQLite file that several processes share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use super::versioning::require_known_format;
use crate::error::{At, Error, Result};
use crate::failpoint;

pub struct Database {
    connection: Connection,
    file: PathBuf,
}

impl Database {
    /// `migrations` is the SQL that takes the file from each format to the next, beginning with an empty file.
    pub fn create(file: &Path, migrations: &[&str]) -> Result<Self> {
        Self::connect(file, OpenFlags::default())?.migrated(migrations)
    }

    /// Asks for write access even to read, since only a writer can roll back a killed transaction.
    pub fn open(file: &Path, migrations: &[&str]) -> Result<Option<Self>> {
        if !file.exists() {
            return Ok(None);
        }
        let database = Self::connect(file, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
        (database.format()? > 0).then(|| database.migrated(migrations)).transpose()
    }

    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        query(&self.connection).map_err(|cause| self.failure(&cause))
    }

    /// The one column of a query.
    pub fn texts(&self, query: &str) -> Result<Vec<String>> {
        self.read(|it| it.prepare(query)?.query_map([], |row| row.get(0))?.collect())
    }

    pub fn write<T>(&mut self, change: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        failpoint::check("write").at(&self.file)?;
        let attempt = || {
            let transaction = self.connection.transaction()?;
            let result = change(&transaction)?;
            transaction.commit().map(|()| result)
        };
        attempt().map_err(|cause| self.failure(&cause))
    }

    fn connect(file: &Path, flags: OpenFlags) -> Result<Self> {
        let mut connection = Connection::open_with_flags(file, flags).at(file)?;
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        connection.busy_timeout(Duration::from_secs(30)).at(file)?;
        Ok(Self { connection, file: file.to_owned() })
    }

    fn migrated(mut self, migrations: &[&str]) -> Result<Self> {
        let format = self.format()?;
        require_known_format(&self.file, format, migrations.len())?;
        if format < migrations.len() {
            failpoint::check("write").at(&self.file)?;
            let migrated =
                Migrations::from_iter(migrations.iter().copied().map(M::up)).to_latest(&mut self.connection);
            // Another process may have been first.
            if let Err(cause) = migrated
                && self.format()? < migrations.len()
            {
                return Err(self.failure(&cause));
            }
        }
        Ok(self)
    }

    fn format(&self) -> Result<usize> {
        self.read(|it| it.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)))
            .map(|it| it as usize)
    }

    fn failure(&self, cause: &dyn std::error::Error) -> Error {
        Error::in_file(&self.file, cause).with_hint(
            "check for a full disk; if the file is damaged, restore it from a backup or move it away",
        )
    }
}
