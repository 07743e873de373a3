//! Opening a SQLite file that several processes share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::error::{At, Error, Result};
use crate::{failpoint, files};

const FORMAT: u32 = 1;

pub struct Database {
    connection: Connection,
    file: PathBuf,
}

impl Database {
    pub fn create(file: &Path, schema: &str) -> Result<Self> {
        let mut database = Self::connect(file, OpenFlags::default())?;
        if database.format()? == 0 {
            database.write(|connection| {
                // Another process may have been first.
                if format_of(connection)? == 0 {
                    connection.execute_batch(schema)?;
                    connection.pragma_update(None, "user_version", FORMAT)?;
                }
                Ok(())
            })?;
        }
        Ok(database)
    }

    /// Asks for write access even to read, since only a writer can roll back a killed transaction.
    pub fn open(file: &Path) -> Result<Option<Self>> {
        if !file.exists() {
            return Ok(None);
        }
        let database = Self::connect(file, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
        Ok((database.format()? > 0).then_some(database))
    }

    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        query(&self.connection).map_err(|cause| self.failure(&cause))
    }

    pub fn write<T>(&mut self, change: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        failpoint::check("write").at(&self.file)?;
        let attempt = || {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = change(&transaction)?;
            transaction.commit().map(|()| result)
        };
        attempt().map_err(|cause| self.failure(&cause))
    }

    fn connect(file: &Path, flags: OpenFlags) -> Result<Self> {
        let connection = Connection::open_with_flags(file, flags).at(file)?;
        connection.busy_timeout(Duration::from_secs(30)).at(file)?;
        Ok(Self { connection, file: file.to_owned() })
    }

    fn format(&self) -> Result<u32> {
        let format = self.read(format_of)?;
        files::check_format(&self.file, format, FORMAT).map(|()| format)
    }

    fn failure(&self, cause: &rusqlite::Error) -> Error {
        Error::in_file(&self.file, cause).with_hint(
            "check for a full disk; if the file is damaged, restore it from a backup or move it away",
        )
    }
}

fn format_of(connection: &Connection) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}
