//! The log, the kept payloads and the alerts that were sent, in one SQLite file.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, bail};
use chrono::Utc;
use dlq_console::app::{Append, Log, ORIGINALS_PREFIX};
use dlq_console::domain::format::time::{DAY, Millis};
use futures_util::future::LocalBoxFuture;
use rusqlite::{Connection, OpenFlags, params};

const FILE: &str = "dlq.sqlite3";
/// Sorts after every character of a key, so it ends the range of a prefix.
const LAST_CHARACTER: char = char::MAX;

/// `user_version` counts those that have been applied. Add to the end, and never change one.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE records (number INTEGER PRIMARY KEY, text TEXT NOT NULL) STRICT;
    CREATE TABLE keyed (key TEXT PRIMARY KEY, stored_at INTEGER NOT NULL, text TEXT NOT NULL) STRICT;
    CREATE TABLE alerts (key TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
"];

/// Reads have a connection of their own, so that pages never hold up a run.
#[derive(Clone)]
pub struct Store {
    writer: Arc<Mutex<Connection>>,
    reader: Arc<Mutex<Connection>>,
    keep_days: usize,
    _lock: Arc<File>,
}

impl Store {
    pub fn open(folder: &Path, keep_days: usize) -> anyhow::Result<Self> {
        let unusable = || format!("{} cannot be used for the log", folder.display());
        DirBuilder::new().recursive(true).mode(0o700).create(folder).with_context(unusable)?;
        let lock = private_file().create(true).open(folder.join("lock")).with_context(unusable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("Another dlq is using {}. A command reaches a running server with --server.", folder.display())
            }
            other => other.with_context(unusable)?,
        }
        // Created here to set its permissions, which SQLite copies to its other files.
        let path = folder.join(FILE);
        private_file().create(true).open(&path).with_context(unusable)?;
        let writer = open_for_writing(&path).with_context(unusable)?;
        let reader = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        Ok(Self {
            writer: Arc::new(Mutex::new(writer)),
            reader: Arc::new(Mutex::new(reader)),
            keep_days,
            _lock: Arc::new(lock),
        })
    }

    pub async fn records(&self, after: u64, most: usize) -> Result<Vec<String>, String> {
        run_blocking(&self.reader, move |database| {
            let mut query =
                database.prepare_cached("SELECT text FROM records WHERE number > ?1 ORDER BY number LIMIT ?2")?;
            query.query_map(params![after, most], |row| row.get(0))?.collect()
        })
        .await
    }

    pub async fn keyed(&self, prefix: String) -> Result<Vec<String>, String> {
        run_blocking(&self.reader, move |database| {
            let mut query =
                database.prepare_cached("SELECT text FROM keyed WHERE key BETWEEN ?1 AND ?2 ORDER BY key")?;
            query.query_map([&prefix, &format!("{prefix}{LAST_CHARACTER}")], |row| row.get(0))?.collect()
        })
        .await
    }

    /// Deletes the payloads that have been kept for `keepDays`.
    pub async fn expire_payloads(&self, now: Millis) -> Result<usize, String> {
        let bounds =
            (ORIGINALS_PREFIX, format!("{ORIGINALS_PREFIX}{LAST_CHARACTER}"), now - self.keep_days as Millis * DAY);
        run_blocking(&self.writer, move |database| {
            database.execute("DELETE FROM keyed WHERE key BETWEEN ?1 AND ?2 AND stored_at <= ?3", bounds)
        })
        .await
    }

    /// Says of each key whether it has been noted.
    pub async fn has_alerts(&self, keys: Vec<String>) -> Result<Vec<bool>, String> {
        run_blocking(&self.reader, move |database| {
            let mut query = database.prepare_cached("SELECT 1 FROM alerts WHERE key = ?1")?;
            keys.iter().map(|key| query.exists([key])).collect()
        })
        .await
    }

    pub async fn note_alerts(&self, keys: Vec<String>) -> Result<(), String> {
        run_blocking(&self.writer, move |database| {
            let transaction = database.transaction()?;
            for key in keys {
                transaction.prepare_cached("INSERT OR IGNORE INTO alerts VALUES (?1)")?.execute([key])?;
            }
            transaction.commit()
        })
        .await
    }
}

impl Log for Store {
    fn read_records(&self, count: u64, most: usize) -> LocalBoxFuture<'_, Result<Vec<String>, String>> {
        Box::pin(self.records(count, most))
    }

    fn read_keyed(&self, prefix: String) -> LocalBoxFuture<'_, Result<Vec<String>, String>> {
        Box::pin(self.keyed(prefix))
    }

    fn append(&self, mut append: Append) -> LocalBoxFuture<'_, Result<bool, String>> {
        append.keyed.retain(|(key, _)| self.keep_days > 0 || !key.starts_with(ORIGINALS_PREFIX));
        Box::pin(run_blocking(&self.writer, move |database| write(database, &append)))
    }

    fn keeps_payloads(&self) -> bool {
        true
    }
}

/// A consistent copy, which needs no lock.
pub fn back_up(folder: &Path, copy: &Path) -> anyhow::Result<()> {
    let database = Connection::open_with_flags(folder.join(FILE), OpenFlags::SQLITE_OPEN_READ_ONLY);
    let database = database.with_context(|| format!("{} has no log", folder.display()))?;
    let file =
        private_file().create_new(true).open(copy).with_context(|| format!("{} cannot be made", copy.display()))?;
    database.execute("VACUUM INTO ?1", [copy.to_string_lossy()]).inspect_err(|_| _ = fs::remove_file(copy))?;
    Ok(file.sync_all()?)
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).mode(0o600);
    options
}

fn open_for_writing(path: &Path) -> anyhow::Result<Connection> {
    let mut database = Connection::open(path)?;
    let version: usize = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let Some(missing) = MIGRATIONS.get(version..) else { bail!("it was written by a newer release of dlq") };
    database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")?;
    for (migration, version) in missing.iter().zip(version + 1..) {
        let transaction = database.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", version)?;
        transaction.commit()?;
    }
    Ok(database)
}

fn write(database: &mut Connection, Append { after, records, keyed, .. }: &Append) -> rusqlite::Result<bool> {
    let transaction = database.transaction()?;
    let count: u64 =
        transaction.prepare_cached("SELECT coalesce(max(number), 0) FROM records")?.query_row([], |row| row.get(0))?;
    if count != *after {
        return Ok(false);
    }
    for (text, number) in records.iter().zip(after + 1..) {
        transaction.prepare_cached("INSERT INTO records VALUES (?1, ?2)")?.execute(params![number, text])?;
    }
    for (key, text) in keyed {
        if text.is_empty() {
            transaction.prepare_cached("DELETE FROM keyed WHERE key = ?1")?.execute([key])?;
        } else {
            transaction.prepare_cached("REPLACE INTO keyed VALUES (?1, ?2, ?3)")?.execute(params![
                key,
                Utc::now().timestamp_millis(),
                text
            ])?;
        }
    }
    transaction.commit().map(|()| true)
}

/// Runs the work on a thread that may wait for the disk.
async fn run_blocking<T: Send + 'static>(
    connection: &Arc<Mutex<Connection>>,
    work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
) -> Result<T, String> {
    let connection = connection.clone();
    let done =
        tokio::task::spawn_blocking(move || work(&mut connection.lock().unwrap_or_else(PoisonError::into_inner))).await;
    done.map_err(|error| error.to_string())?.map_err(|error| format!("the server's disk may be full ({error})"))
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    struct Folder(PathBuf);

    impl Folder {
        fn new() -> Self {
            Self(std::env::temp_dir().join(format!("dlq-{:x}", rand::random::<u64>())))
        }
    }

    impl Drop for Folder {
        fn drop(&mut self) {
            _ = fs::remove_dir_all(&self.0);
        }
    }

    fn append(after: u64) -> Append {
        let keyed = ["original/a/1", "v2/index/head"].map(|key| (key.into(), key.into())).into();
        Append { after, records: vec!["one".into()], keyed, is_durable: true }
    }

    #[tokio::test]
    async fn an_append_on_an_old_count_stores_nothing() {
        let folder = Folder::new();
        let store = Store::open(&folder.0, 30).unwrap();
        assert_eq!([store.append(append(0)).await, store.append(append(0)).await], [Ok(true), Ok(false)]);
        assert_eq!(store.records(0, 10).await.unwrap(), ["one"]);
    }

    #[tokio::test]
    async fn payloads_are_kept_for_their_days_and_no_longer() {
        for (keep_days, days_later, kept) in [(30, 29, 2), (30, 31, 1), (0, -1, 1)] {
            let folder = Folder::new();
            let store = Store::open(&folder.0, keep_days).unwrap();
            store.append(append(0)).await.unwrap();
            store.expire_payloads(Utc::now().timestamp_millis() + days_later * DAY).await.unwrap();
            assert_eq!(store.keyed(String::new()).await.unwrap().len(), kept, "{keep_days} {days_later}");
        }
    }

    #[test]
    fn a_newer_releases_file_is_left_alone() {
        let folder = Folder::new();
        Store::open(&folder.0, 30).unwrap().writer.lock().unwrap().pragma_update(None, "user_version", 99).unwrap();
        assert!(format!("{:#}", Store::open(&folder.0, 30).err().unwrap()).contains("newer release"));
    }
}
