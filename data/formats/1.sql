-- Format 1, from an empty file.
--
-- Times are Unix seconds. `cell` is a cell's id as it was spelled; `cell_key` is the same for all spellings
-- of one cell (store/records/columns.hpp). Lists and records are JSON. Sets of words, such as outcomes, have no
-- CHECK, because SQLite cannot widen one without copying the table.

CREATE TABLE yard (
  only_row          INTEGER PRIMARY KEY CHECK (only_row = 1),
  id                TEXT NOT NULL,
  created           INTEGER NOT NULL,
  last_build_number INTEGER NOT NULL DEFAULT 0,
  shelf_revision    INTEGER NOT NULL DEFAULT 0,
  work_revision     INTEGER NOT NULL DEFAULT 0,
  queue_revision    INTEGER NOT NULL DEFAULT 0,  -- the work_revision of the queue's last change
  last_arrival      INTEGER NOT NULL DEFAULT 0,
  backup_of         TEXT  -- in a backup: its source's id, until it is given a wheel of its own
) STRICT;
INSERT INTO yard (only_row, id, created) VALUES (1, lower(hex(randomblob(8))), unixepoch());

CREATE TABLE attempts (
  id               INTEGER PRIMARY KEY AUTOINCREMENT,
  cell_key         TEXT NOT NULL,
  cell             TEXT NOT NULL,
  revision         INTEGER NOT NULL,  -- the work_revision of its last change
  spec_key         TEXT NOT NULL,
  test_key         TEXT NOT NULL,
  outcome          TEXT NOT NULL,
  cancel_requested INTEGER NOT NULL DEFAULT 0,
  step             TEXT NOT NULL DEFAULT '',
  files_done       INTEGER NOT NULL DEFAULT 0,
  files_total      INTEGER NOT NULL DEFAULT 0,
  started          INTEGER NOT NULL,
  finished         INTEGER,
  reason           TEXT NOT NULL DEFAULT '',
  diagnosis        TEXT,
  steps            TEXT NOT NULL DEFAULT '[]',
  toolchain        TEXT NOT NULL DEFAULT '{}',
  repairs          TEXT NOT NULL DEFAULT '[]',
  shortcuts        TEXT NOT NULL DEFAULT '{}',
  spec             TEXT NOT NULL  -- the canonical form, whose SHA-256 is spec_key
) STRICT;
CREATE INDEX attempts_by_cell ON attempts (cell_key);
CREATE INDEX attempts_by_revision ON attempts (revision);

CREATE TABLE log_parts (
  id      INTEGER PRIMARY KEY,
  attempt INTEGER NOT NULL REFERENCES attempts,
  start   INTEGER NOT NULL,  -- where its bytes are in the log
  bytes   BLOB NOT NULL,
  UNIQUE (attempt, start)
) STRICT;

CREATE TABLE queue (
  cell_key   TEXT PRIMARY KEY,
  cell       TEXT NOT NULL,
  priority   TEXT NOT NULL,
  arrival    INTEGER NOT NULL,
  queued     INTEGER NOT NULL,
  cost       INTEGER NOT NULL,
  waiting_on TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Kubernetes Jobs that are under way: see store/records/jobs.hpp.
CREATE TABLE jobs (
  name   TEXT PRIMARY KEY,
  terms  TEXT NOT NULL,
  ticket TEXT NOT NULL UNIQUE,
  holder TEXT,
  pod    TEXT NOT NULL DEFAULT '',
  heard  INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TABLE job_cells (
  id       INTEGER PRIMARY KEY,
  job      TEXT NOT NULL REFERENCES jobs,
  cell_key TEXT NOT NULL UNIQUE,
  cell     TEXT NOT NULL,
  spec_key TEXT NOT NULL,
  attempt  INTEGER UNIQUE,
  token    TEXT UNIQUE,
  result   TEXT
) STRICT;
CREATE INDEX job_cells_by_job ON job_cells (job);

CREATE TABLE pins (
  name  TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Gives out wheel ids. An id is here for as long as it may have chunks and is not in `wheels`.
CREATE TABLE unpublished (
  wheel INTEGER PRIMARY KEY AUTOINCREMENT
) STRICT;

CREATE TABLE chunks (
  id       INTEGER PRIMARY KEY,
  wheel    INTEGER NOT NULL,  -- in `unpublished` or in `wheels`
  position INTEGER NOT NULL,  -- from 0; each chunk but the last is 1 MiB
  bytes    BLOB NOT NULL,
  UNIQUE (wheel, position)
) STRICT;

CREATE TABLE wheels (
  id              INTEGER PRIMARY KEY,
  filename        TEXT NOT NULL UNIQUE,
  sha256          TEXT NOT NULL,
  size            INTEGER NOT NULL,
  metadata_sha256 TEXT NOT NULL,
  requires_python TEXT NOT NULL,
  gpus            TEXT NOT NULL,
  published       INTEGER NOT NULL,
  attempt         INTEGER REFERENCES attempts,  -- NULL: imported
  original_sha256 TEXT,                         -- of the imported file
  yanked          TEXT                          -- the reason; NULL: not yanked
) STRICT;
CREATE INDEX wheels_by_original ON wheels (original_sha256) WHERE original_sha256 IS NOT NULL;
CREATE INDEX wheels_by_attempt ON wheels (attempt) WHERE attempt IS NOT NULL;

CREATE TABLE wheel_metadata (
  wheel INTEGER PRIMARY KEY REFERENCES wheels,
  bytes BLOB NOT NULL
) STRICT;

CREATE TABLE provenance (
  wheel     INTEGER PRIMARY KEY REFERENCES wheels,
  sha256    TEXT NOT NULL,  -- of the predicate
  predicate TEXT NOT NULL   -- SLSA v1
) STRICT;

-- The names of wheels that `gc` took, which can never have other bytes.
CREATE TABLE collected (
  filename TEXT PRIMARY KEY,
  sha256   TEXT NOT NULL,
  time     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE fits (
  wheel    INTEGER NOT NULL REFERENCES wheels,
  cell_key TEXT NOT NULL,
  cell     TEXT NOT NULL,
  cxx11abi INTEGER NOT NULL,
  evidence TEXT NOT NULL,
  notes    TEXT NOT NULL,
  spec_key TEXT NOT NULL,  -- empty: imported
  test_key TEXT NOT NULL,
  recorded INTEGER NOT NULL,
  PRIMARY KEY (wheel, cell_key)
) STRICT, WITHOUT ROWID;

CREATE TABLE tokens (
  name    TEXT PRIMARY KEY,
  sha256  TEXT NOT NULL UNIQUE,  -- of the secret
  scope   TEXT NOT NULL,
  created INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE acts (
  id      INTEGER PRIMARY KEY,
  time    INTEGER NOT NULL,
  actor   TEXT NOT NULL,
  action  TEXT NOT NULL,
  subject TEXT NOT NULL
) STRICT;

CREATE TABLE misses (
  wanted    TEXT PRIMARY KEY,
  reason    TEXT NOT NULL,
  count     INTEGER NOT NULL,
  last_seen INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE daily_misses (
  day   INTEGER PRIMARY KEY,  -- since 1970, in UTC
  count INTEGER NOT NULL
) STRICT;

CREATE TABLE downloads (
  wheel INTEGER NOT NULL REFERENCES wheels,
  day   INTEGER NOT NULL,  -- since 1970, in UTC
  count INTEGER NOT NULL,
  PRIMARY KEY (wheel, day)
) STRICT, WITHOUT ROWID;
