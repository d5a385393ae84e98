//! Reads a SQLite database that its client may be writing, and leaves no trace.
//!
//! Even a read-only connection makes `-wal` and `-shm` files where there are none. So SQLite's locks are used only
//! where the files for them exist. Otherwise the database is read without locks, and again if it changed meanwhile.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use assize_text::file;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params, Result};
use serde_json::Value;

use crate::source::Source;

const SIDE_FILES: [&str; 3] = ["-wal", "-shm", "-journal"];
/// A larger database is not read whole on every run.
const MOST_DIGESTED_BYTES: i64 = 64 << 20;
const MOST_ATTEMPTS: u32 = 8;
const PAUSE: Duration = Duration::from_millis(20);
const LONGEST_WAIT_FOR_WRITER: Duration = Duration::from_secs(2);

pub(crate) fn is_database(_: &Path, opening: &[u8]) -> bool {
    opening.starts_with(b"SQLite format 3\0")
}

/// Whether the file is SQLite's own, beside a database.
pub(crate) fn is_sidecar(file: &Path) -> bool {
    let name = file.to_string_lossy();
    SIDE_FILES.iter().filter_map(|ending| name.strip_suffix(ending)).any(|database| Path::new(database).is_file())
}

/// What `read` makes of one committed state of the database. It may be called more than once.
pub(crate) fn snapshot<T>(source: &Source, read: impl Fn(&Database) -> Result<T>) -> Result<T, String> {
    let path = source.path().ok_or("a database cannot be read from a pipe: name its file")?;
    // The side files lie beside the real file, not beside a link to it.
    let path = path.canonicalize().map_err(|error| error.to_string())?;
    if let Some(ending) = SIDE_FILES.iter().find(|ending| file::is_special(&beside(&path, ending))) {
        return Err(format!("the database cannot be read: its `{ending}` file is {}", file::NOT_REGULAR));
    }
    let mut before = Files::of(&path);
    for attempt in 0..MOST_ATTEMPTS {
        let access = before.access(&path, attempt);
        let found = Database::open(&path, access).and_then(|database| read(&database));

        if Files::of(&path) == before || found.is_ok() && matches!(access, Access::BesideClient | Access::Locked) {
            return found.map_err(|error| describe(&error));
        }
        std::thread::sleep(PAUSE * attempt);
        before = Files::of(&path);
    }
    Err("the database changed each time that it was read: try again".to_owned())
}

fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn describe(error: &rusqlite::Error) -> String {
    let cause = match error.sqlite_error() {
        Some(failure) if failure.extended_code.get() == rusqlite::ffi::SQLITE_READONLY_ROLLBACK => {
            "its client stopped in the middle of a write, and will repair it when it next starts".to_owned()
        }
        _ => assize_text::clip(&assize_secrets::mask(&error.to_string()), 160).to_owned(),
    };
    format!("the database cannot be read: {cause}")
}

#[derive(Clone, Copy)]
enum Access {
    /// The main file is all there is.
    Unlocked,
    /// With a log and its index, as a running or crashed client has them. The index is not written.
    BesideClient,
    /// With a log that was copied without its index, which is then built in memory.
    CopiedLog,
    /// Without a log. A writer must wait for this, so it is the last resort.
    Locked,
}

/// The size and time of a database's files.
#[derive(PartialEq)]
struct Files {
    main: Option<(u64, SystemTime)>,
    log: Option<(u64, SystemTime)>,
    index: Option<(u64, SystemTime)>,
    journal: Option<(u64, SystemTime)>,
}

impl Files {
    fn of(path: &Path) -> Files {
        let state = |ending: &str| {
            let metadata = beside(path, ending).metadata().ok()?;
            Some((metadata.len(), metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)))
        };
        let [log, index, journal] = SIDE_FILES.map(state);
        Files { main: state(""), log, index, journal }
    }

    fn access(&self, path: &Path, attempt: u32) -> Access {
        let has_content = |file: Option<(u64, SystemTime)>| file.is_some_and(|(size, _)| size > 0);
        // SQLite refuses to open a database that uses a log without locks, and makes no file in refusing.
        let never_has_log = || connect(path, "nolock=1").and_then(|probe| probe.execute_batch("PRAGMA schema_version"));
        if self.log.is_some() && self.index.is_some() {
            Access::BesideClient
        } else if has_content(self.log) {
            Access::CopiedLog
        } else if has_content(self.journal) || attempt > 0 && never_has_log().is_ok() {
            Access::Locked
        } else {
            Access::Unlocked
        }
    }
}

fn connect(path: &Path, options: &str) -> Result<Connection> {
    let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("file:{name}?{options}"), flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    // A view in a table's place can compute rows without end.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    connection.busy_timeout(LONGEST_WAIT_FOR_WRITER)?;
    Ok(connection)
}

pub(crate) struct Database(Connection);

/// What the rows of one session add up to.
#[derive(Default)]
pub(crate) struct Tally {
    pub bytes: u64,
    digest: blake3::Hasher,
}

impl Tally {
    /// Changes when a row is added, removed or changed.
    pub fn stamp(&self) -> String {
        self.digest.finalize().to_string()
    }
}

impl Database {
    fn open(path: &Path, access: Access) -> Result<Database> {
        let connection = connect(
            path,
            match access {
                Access::Unlocked => "immutable=1",
                Access::BesideClient => "readonly_shm=1",
                Access::CopiedLog => assize_platform::SQLITE_WITHOUT_LOCKS,
                Access::Locked => "",
            },
        )?;
        if matches!(access, Access::CopiedLog) {
            connection.pragma_update(None, "locking_mode", "exclusive")?;
        }
        // Sorting in a file would put unmasked text on disk.
        connection.execute_batch("PRAGMA temp_store = memory; BEGIN")?;
        Ok(Database(connection))
    }

    /// Whether there is such a table with these columns. A view is no table, since it could compute for ever.
    pub fn has(&self, table: &str, columns: &[&str]) -> Result<bool> {
        let query = "SELECT own.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS own
            WHERE tables.type = 'table' AND tables.name = ?";
        let own = self.rows(query, [table])?;
        Ok(columns.iter().all(|column| own.iter().any(|row| row["name"] == *column)))
    }

    /// Each row as an object, so that a column that a version lacks reads as null. Blobs are read as text.
    pub fn rows(&self, query: &str, parameters: impl Params) -> Result<Vec<Value>> {
        let mut statement = self.0.prepare_cached(query)?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let object = |row: &rusqlite::Row| {
            names.iter().enumerate().map(|(index, name)| Ok((name.clone(), cell(row.get_ref(index)?)))).collect()
        };
        statement.query_map(parameters, object)?.collect()
    }

    /// The bytes of a query's one column, which may be text or not.
    pub fn blobs(&self, query: &str, parameters: impl Params) -> Result<Vec<Vec<u8>>> {
        let bytes = |row: &rusqlite::Row| Ok(row.get_ref(0)?.as_bytes().unwrap_or_default().to_vec());
        self.0.prepare(query)?.query_map(parameters, bytes)?.collect()
    }

    /// Adds up `rows` by session. The three expressions give a row's session, its content, and a number that changes
    /// when its client changes it.
    pub fn tally(&self, rows: &str, columns: [&str; 3], tallies: &mut BTreeMap<String, Tally>) -> Result<()> {
        let [session, content, version] = columns;
        let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        // Others change rows too, and only the content shows that. `octet_length` does not read it.
        let read = if self.0.query_row(size, [], |row| row.get::<_, i64>(0))? <= MOST_DIGESTED_BYTES {
            content
        } else {
            "NULL"
        };
        let mut statement =
            self.0.prepare(&format!("SELECT {session}, octet_length({content}), {version}, {read} FROM {rows}"))?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let Value::String(session) = cell(row.get_ref(0)?) else { continue };
            let number = |index: usize| row.get::<_, i64>(index).map_or(0, i64::unsigned_abs);
            let tally = tallies.entry(session).or_default();
            tally.bytes = tally.bytes.saturating_add(number(1));
            tally.digest.update(&number(1).to_le_bytes()).update(&number(2).to_le_bytes());
            tally.digest.update(row.get_ref(3)?.as_bytes().unwrap_or_default());
        }
        Ok(())
    }
}

fn cell(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    }
}
