CREATE TABLE servers (
    account INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    settings TEXT NOT NULL,  -- JSON, and never a secret
    delimiter TEXT NOT NULL DEFAULT '',  -- between the levels of a folder's name
    synced_at INTEGER
);

-- The folders that the server has. One made here gets its row when mail is first filed in it.
CREATE TABLE mailboxes (
    folder INTEGER PRIMARY KEY REFERENCES folders ON DELETE CASCADE,
    name TEXT NOT NULL,
    validity INTEGER,
    status TEXT,  -- JSON: as it was when last read to the end
    gone INTEGER NOT NULL DEFAULT 0  -- its folder stays until its mail has been looked for elsewhere
);

-- Where the server has confirmed a message to be. Placements run ahead of this while moves are open.
CREATE TABLE locations (
    folder INTEGER NOT NULL REFERENCES mailboxes ON DELETE CASCADE,
    uid INTEGER NOT NULL,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (folder, uid)
) WITHOUT ROWID;
CREATE INDEX locations_by_message ON locations (message);

-- Messages whose placements have yet to follow their locations.
CREATE TABLE unsettled (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    renumbered INTEGER NOT NULL DEFAULT 0  -- lost with a UIDVALIDITY, which is no evidence of deletion
);

-- Originals of confirmed copies, between being flagged and being expunged.
CREATE TABLE leftovers (
    folder INTEGER NOT NULL REFERENCES mailboxes ON DELETE CASCADE,
    uid INTEGER NOT NULL,
    copy_folder INTEGER NOT NULL REFERENCES mailboxes ON DELETE CASCADE,
    copy_validity INTEGER NOT NULL,
    copy_uid INTEGER NOT NULL,
    PRIMARY KEY (folder, uid)
) WITHOUT ROWID;

-- What the server could not deliver.
CREATE TABLE skipped (
    folder INTEGER NOT NULL REFERENCES mailboxes ON DELETE CASCADE,
    uid INTEGER NOT NULL,
    PRIMARY KEY (folder, uid)
) WITHOUT ROWID;

CREATE TABLE gmail_ids (
    account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    gmail_id TEXT NOT NULL,  -- unsigned, so too large for an INTEGER
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (account, gmail_id)
) WITHOUT ROWID;
CREATE INDEX gmail_ids_by_message ON gmail_ids (message);

-- Messages whose original lacks its large attachments.
CREATE TABLE trimmed (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    whole_size INTEGER NOT NULL
);

ALTER TABLE moves ADD COLUMN attempts INTEGER NOT NULL DEFAULT 0;
CREATE INDEX open_moves ON moves (id) WHERE state IN ('pending', 'started');

-- In words, since a move often fails just because its message or folder is gone.
CREATE TABLE failed_moves (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    message INTEGER NOT NULL,
    subject TEXT NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    reason TEXT NOT NULL
);

CREATE TABLE automatic_folders (folder INTEGER PRIMARY KEY REFERENCES folders ON DELETE CASCADE);

-- New inbox mail that automatic filing has yet to look at.
CREATE TABLE arrivals (message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
