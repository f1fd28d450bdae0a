-- Ids are never reused, because scripts and trained models hold on to them.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
-- Trained models carry this mark, and are thrown away when it differs.
INSERT INTO settings VALUES ('cache_mark', json_quote(hex(randomblob(8))));

CREATE TABLE accounts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    remote INTEGER NOT NULL DEFAULT 0  -- filings must also reach a server
);

CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    path TEXT NOT NULL,
    role TEXT,
    excluded INTEGER NOT NULL DEFAULT 0,
    size INTEGER NOT NULL DEFAULT 0,  -- kept by triggers
    imported_as TEXT,  -- its name in imported files, which outlives a rename
    UNIQUE (account, path),
    UNIQUE (account, imported_as)
);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    fingerprint BLOB NOT NULL,
    message_id TEXT,
    date INTEGER,
    sender TEXT NOT NULL,
    sender_name TEXT NOT NULL,
    subject TEXT NOT NULL,
    preview TEXT NOT NULL,
    has_attachments INTEGER NOT NULL,
    problem TEXT,
    UNIQUE (account, fingerprint)
);
CREATE INDEX messages_by_sender ON messages (sender);

CREATE TABLE packed_originals (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    packed BLOB NOT NULL  -- one Zstandard frame
);
-- The two functions are those of packing.py.
CREATE VIEW originals AS SELECT message, unpack(packed) AS raw FROM packed_originals;
CREATE TRIGGER original_replaced INSTEAD OF UPDATE OF raw ON originals BEGIN
    UPDATE packed_originals SET packed = pack(new.raw) WHERE message = old.message;
END;

-- What the models read. Each column is a space-separated list.
CREATE TABLE digests (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    recipients TEXT NOT NULL,
    thread TEXT NOT NULL,
    list_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL
);

CREATE VIRTUAL TABLE search USING fts5(
    subject, people, body, content = '', columnsize = 0, tokenize = 'unicode61 remove_diacritics 2'
);
-- Merging less often than the default saves a third of the work of indexing.
INSERT INTO search (search, rank) VALUES ('automerge', 16), ('crisismerge', 64), ('pgsz', 8000);

-- The folders in which a message is shown.
CREATE TABLE placements (
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    date INTEGER,  -- the message's, so that one index lists a folder in order
    automatic INTEGER NOT NULL DEFAULT 0,  -- filed by the model, so nothing to learn from
    PRIMARY KEY (message, folder)
) WITHOUT ROWID;
CREATE INDEX placements_by_folder ON placements (folder, date);

-- Lets a model in any process catch up with filings made in any other.
CREATE TABLE placement_changes (id INTEGER PRIMARY KEY AUTOINCREMENT, message INTEGER NOT NULL);

CREATE TRIGGER placement_added AFTER INSERT ON placements BEGIN
    UPDATE folders SET size = size + 1 WHERE id = new.folder;
    INSERT INTO placement_changes (message) VALUES (new.message);
END;
CREATE TRIGGER placement_removed AFTER DELETE ON placements BEGIN
    UPDATE folders SET size = size - 1 WHERE id = old.folder;
    INSERT INTO placement_changes (message) VALUES (old.message);
END;
CREATE TRIGGER placement_confirmed AFTER UPDATE OF automatic ON placements BEGIN
    INSERT INTO placement_changes (message) VALUES (new.message);
END;

CREATE TABLE pins (
    account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    sender TEXT NOT NULL,
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    PRIMARY KEY (account, sender)
) WITHOUT ROWID;

-- The journal: one batch for each gesture.
CREATE TABLE batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made_at INTEGER NOT NULL,
    automatic INTEGER NOT NULL DEFAULT 0,
    undone INTEGER NOT NULL DEFAULT 0,
    reverses INTEGER REFERENCES batches ON DELETE CASCADE  -- set on the batch that an undo appends
);
CREATE INDEX batches_by_reversed ON batches (reverses);

CREATE TABLE moves (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    source INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    target INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    leaves_source INTEGER NOT NULL,  -- not so for All Mail
    joins_target INTEGER NOT NULL,  -- not so when it was there already
    was_automatic INTEGER NOT NULL,  -- how it had come to be in the source, for undo
    state TEXT NOT NULL CHECK (state IN ('pending', 'started', 'done', 'failed', 'cancelled')),
    error TEXT
);
CREATE INDEX moves_by_batch ON moves (batch);
CREATE INDEX moves_by_message ON moves (message);

-- A path that the user imported, and how far each mailbox below it has been read.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    path BLOB NOT NULL,  -- file names need not be valid Unicode
    UNIQUE (account, path)
);

CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    import INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
    key BLOB NOT NULL,
    stamp TEXT NOT NULL DEFAULT '',
    messages_read INTEGER NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL DEFAULT 0,
    UNIQUE (import, key)
);

-- Where the imported files hold a message, or held it before it was moved there.
CREATE TABLE sightings (
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    current INTEGER NOT NULL,
    PRIMARY KEY (message, folder, source)
) WITHOUT ROWID;
CREATE INDEX sightings_by_source ON sightings (source, current);
