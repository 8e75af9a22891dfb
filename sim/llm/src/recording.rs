//! The recording: every reply ever received, by key, in a SQLite file that processes may share.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use prelaunch_wire::Api;
use reqwest::Url;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, TransactionBehavior, params};

use crate::call::TimedReply;
use crate::warnings::ModelName;
use crate::{CachedReplies, Identity, LlmError};

/// Kept in SQLite's `user_version`.
const FORMAT: u32 = 1;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"PRLN");
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
/// Enough for a mean.
const LATEST_REPLIES: u32 = 200;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS replies (
        key TEXT PRIMARY KEY NOT NULL,
        model TEXT NOT NULL,
        revision TEXT,
        reported_model TEXT,
        vault TEXT NOT NULL,
        number INTEGER NOT NULL,
        latency_ms INTEGER NOT NULL,
        response TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS replies_by_model ON replies (model, revision) WHERE reported_model IS NOT NULL;
    CREATE TABLE IF NOT EXISTS doubted (
        key TEXT PRIMARY KEY NOT NULL,
        latency_ms INTEGER NOT NULL,
        response TEXT NOT NULL
    );
";

pub(crate) struct Recording {
    path: PathBuf,
    read_only: bool,
    /// Opened on first use.
    connection: Option<Connection>,
}

impl Recording {
    pub fn new(path: PathBuf, read_only: bool) -> Self {
        Self { path, read_only, connection: None }
    }

    pub fn get(&mut self, key: &str, api: Api) -> Result<Option<TimedReply>, LlmError> {
        let found = self.select(key, api);
        if self.read_only && !matches!(found, Ok(Some(_))) {
            // A reader that takes no locks does not notice another process's writes until it reopens.
            self.connection = None;
            return self.select(key, api);
        }
        found
    }

    /// Returns the stored reply, which is another process's if that came first. It takes the place of an outage.
    pub fn insert(
        &mut self,
        key: &str,
        model: &ModelName,
        who: &Identity,
        TimedReply { reply, latency_ms }: &TimedReply,
        api: Api,
    ) -> Result<TimedReply, LlmError> {
        let (reported, response) = (&reply.model, reply.body.to_string());
        let latency_ms = latency_ms.cast_signed();
        let outage = self.select(key, api)?.filter(|found| found.reply.is_outage());
        self.with(|db| {
            if let Some(outage) = outage {
                // By its text, so as not to remove a reply that another process has just put there.
                let row = params![key, outage.reply.body.to_string()];
                db.execute("DELETE FROM replies WHERE key = ? AND response = ?", row)?;
            }
            db.prepare_cached("INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?
                .execute(params![
                    key,
                    model.name,
                    model.revision,
                    reported,
                    who.vault,
                    who.number,
                    latency_ms,
                    response
                ])
                .map(Some)
        })?;
        self.select(key, api)?.ok_or_else(|| unusable(&self.path, "a reply vanished as it was stored"))
    }

    /// Keeps a reply whose prompt may have been cut where no replay finds it, until that is settled.
    pub fn quarantine(&mut self, key: &str, received: &TimedReply) -> Result<(), LlmError> {
        let row = params![key, received.latency_ms.cast_signed(), received.reply.body.to_string()];
        self.with(|db| db.execute("INSERT OR REPLACE INTO doubted VALUES (?, ?, ?)", row).map(Some)).map(drop)
    }

    pub fn quarantined(&mut self, key: &str, api: Api) -> Result<Option<TimedReply>, LlmError> {
        self.reply("SELECT response, latency_ms FROM doubted WHERE key = ?", key, api)
    }

    pub fn end_quarantine(&mut self, key: &str) -> Result<(), LlmError> {
        self.with(|db| db.execute("DELETE FROM doubted WHERE key = ?", [key]).map(Some)).map(drop)
    }

    /// What the server called this model in the oldest reply that says.
    pub fn first_reported(&mut self, model: &ModelName) -> Result<Option<String>, LlmError> {
        let query = "SELECT reported_model FROM replies \
                     WHERE model = ? AND revision IS ? AND reported_model IS NOT NULL ORDER BY rowid LIMIT 1";
        self.with(|db| {
            db.prepare_cached(query)?
                .query_row(params![model.name, model.revision], |row| row.get(0))
                .optional()
        })
    }

    pub fn cached_replies(&mut self, model: &ModelName, api: Api) -> Result<CachedReplies, LlmError> {
        const OF_MODEL: &str = "FROM replies WHERE model = ? AND revision IS ?";
        let cached = self.with(|db| {
            let of_model = params![model.name, model.revision];
            let by_decision = db
                .prepare(&format!("SELECT vault, number, count(*) {OF_MODEL} GROUP BY vault, number"))?
                .query_map(of_model, |row| Ok(((row.get(0)?, row.get(1)?), row.get::<_, u32>(2)?.into())))?
                .collect::<Result<_, _>>()?;
            let latest = db
                .prepare(&format!(
                    "SELECT latency_ms, response {OF_MODEL} ORDER BY rowid DESC LIMIT {LATEST_REPLIES}"
                ))?
                .query_map(of_model, |row| {
                    let (latency_ms, response): (i64, String) = row.try_into()?;
                    let reply = api.decode(serde_json::from_str(&response).unwrap_or_default());
                    Ok(TimedReply { reply, latency_ms: latency_ms.cast_unsigned() })
                })?
                .collect::<Result<_, _>>()?;
            Ok(Some(CachedReplies { by_decision, latest }))
        })?;
        Ok(cached.unwrap_or_default())
    }

    /// Folds SQLite's side files back in, unless another process still has the recording open.
    pub fn close(&mut self) {
        self.connection = None;
    }

    fn select(&mut self, key: &str, api: Api) -> Result<Option<TimedReply>, LlmError> {
        self.reply("SELECT response, latency_ms FROM replies WHERE key = ?", key, api)
    }

    fn reply(&mut self, query: &str, key: &str, api: Api) -> Result<Option<TimedReply>, LlmError> {
        let row: Option<(String, i64)> =
            self.with(|db| db.prepare_cached(query)?.query_row([key], |row| row.try_into()).optional())?;
        let Some((response, latency_ms)) = row else { return Ok(None) };
        let body = serde_json::from_str(&response).map_err(|error| unusable(&self.path, error))?;
        Ok(Some(TimedReply { reply: api.decode(body), latency_ms: latency_ms.cast_unsigned() }))
    }

    fn with<T>(
        &mut self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<Option<T>>,
    ) -> Result<Option<T>, LlmError> {
        if self.connection.is_none() {
            self.connection =
                if self.read_only { open_to_read(&self.path)? } else { Some(open_to_write(&self.path)?) };
        }
        self.connection.as_ref().map_or(Ok(None), query).map_err(|error| unusable(&self.path, error))
    }
}

/// `None` when nothing has been recorded there.
fn open_to_read(path: &Path) -> Result<Option<Connection>, LlmError> {
    let real = match path.canonicalize() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        real => real.map_err(|error| unusable(path, error))?,
    };
    let mut uri = Url::from_file_path(&real).map_err(|()| unusable(path, "its path cannot be opened"))?;
    // Even a read-only connection creates side files, unless it is told that nobody is writing.
    let mut log = real.into_os_string();
    log.push("-wal");
    if !Path::new(&log).exists() {
        uri.set_query(Some("immutable=1"));
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let db = Connection::open_with_flags(uri.as_str(), flags).map_err(|error| unusable(path, error))?;
    Ok(is_set_up(&db, path)?.then_some(db))
}

fn open_to_write(path: &Path) -> Result<Connection, LlmError> {
    if crate::replies::names_replies(path) {
        return Err(LlmError::file(
            path,
            "a file of replies is never written to. Add --offline to replay it",
        ));
    }
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|error| unusable(path, error))?;
    }
    // SQLite gives special meanings to some relative names, such as `:memory:`.
    let absolute = std::path::absolute(path).map_err(|error| unusable(path, error))?;
    let mut db = Connection::open(absolute).map_err(|error| unusable(path, error))?;
    is_set_up(&db, path)?;
    // The busy timeout does not cover two processes that both switch a new file to WAL.
    (|| set_up(&mut db))
        .retry(ConstantBuilder::new().with_delay(Duration::from_millis(50)).with_max_times(5).with_jitter())
        .sleep(std::thread::sleep)
        .when(|error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
        .call()
        .map_err(|error| unusable(path, error))?;
    Ok(db)
}

/// Always writes, so that a recording that cannot be written is found out before a reply is paid for.
fn set_up(db: &mut Connection) -> rusqlite::Result<()> {
    db.pragma_update(None, "journal_mode", "WAL")?;
    db.pragma_update(None, "synchronous", "NORMAL")?;
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    transaction.execute_batch(SCHEMA)?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", FORMAT)?;
    transaction.commit()
}

/// False for an empty database, and an error for one that is not ours to read.
fn is_set_up(db: &Connection, path: &Path) -> Result<bool, LlmError> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    let header: (i32, u32, i64) = db
        .busy_timeout(BUSY_TIMEOUT)
        .and_then(|()| db.query_row(query, [], |row| row.try_into()))
        .map_err(|error| unusable(path, error))?;
    match header {
        (APPLICATION_ID, format, _) => LlmError::check_format(path, format, FORMAT).map(|()| true),
        (0, 0, 0) => Ok(false),
        _ => Err(unusable(path, "it is another program's database")),
    }
}

fn unusable(path: &Path, reason: impl Display) -> LlmError {
    let advice = "Check the file and the free space on its disk and run the command again, or choose another \
                  with --recording";
    LlmError::file(path, format!("cannot use this as a recording: {reason}. {advice}"))
}
