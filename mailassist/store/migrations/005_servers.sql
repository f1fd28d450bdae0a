-- A deleted folder is only hidden, so that undo, or its return to a server's list, brings all of it back.
ALTER TABLE folders ADD COLUMN removed_at INTEGER;
ALTER TABLE folders ADD COLUMN merged_into INTEGER REFERENCES folders ON DELETE SET NULL;
ALTER TABLE folders ADD COLUMN made_for_filing INTEGER NOT NULL DEFAULT 0;  -- until that filing is recorded
ALTER TABLE folders ADD COLUMN is_label INTEGER NOT NULL DEFAULT 0;  -- mail filed here also stays where it was
ALTER TABLE folders ADD COLUMN is_view INTEGER NOT NULL DEFAULT 0;  -- it only shows mail that other folders hold
CREATE INDEX merged_folders ON folders (merged_into) WHERE merged_into NOT NULL;
CREATE TRIGGER folder_with_mail_is_shown AFTER UPDATE OF size ON folders
WHEN new.removed_at NOT NULL AND new.size > old.size BEGIN
    UPDATE folders SET removed_at = NULL, merged_into = NULL WHERE id = new.id;
END;

-- The journal's changes to folders. A server gets them in order.
CREATE TABLE folder_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('create', 'rename', 'delete')),
    old_path TEXT NOT NULL,
    new_path TEXT NOT NULL,
    merged_into INTEGER,
    pins TEXT NOT NULL,  -- JSON: the senders whose pins a merge took along
    state TEXT NOT NULL CHECK (state IN ('pending', 'started', 'done', 'failed', 'cancelled'))
);
CREATE INDEX folder_changes_by_batch ON folder_changes (batch);
CREATE INDEX folder_changes_by_folder ON folder_changes (folder);
CREATE INDEX open_folder_changes ON folder_changes (id) WHERE state IN ('pending', 'started');

ALTER TABLE servers ADD COLUMN why_folders_stay TEXT;  -- set if none may be renamed or deleted

-- The role that the server last gave it, or '' for none. Only a change overrides the user's choice.
ALTER TABLE mailboxes ADD COLUMN listed_role TEXT;
UPDATE mailboxes SET listed_role = 'archive' WHERE folder IN (SELECT id FROM folders WHERE role = 'archive');

ALTER TABLE mailboxes ADD COLUMN refusals INTEGER NOT NULL DEFAULT 0;  -- syncs in a row that could not read it
-- Set while it is unknown whether the server has carried out its creation, or a deletion since withdrawn.
ALTER TABLE mailboxes ADD COLUMN uncertain INTEGER NOT NULL DEFAULT 0;
CREATE INDEX mailboxes_by_name ON mailboxes (name);

-- Each copy's own flags. Forgetting the statuses has the next sync read them.
ALTER TABLE locations ADD COLUMN unread INTEGER;
ALTER TABLE locations ADD COLUMN flagged INTEGER;
ALTER TABLE locations ADD COLUMN answered INTEGER;
UPDATE mailboxes SET status = NULL;
-- A mailbox that is gone keeps its locations, in case it is listed again.
CREATE VIEW live_locations AS SELECT locations.* FROM locations JOIN mailboxes USING (folder) WHERE NOT gone;

ALTER TABLE leftovers RENAME TO removals;
ALTER TABLE moves ADD COLUMN refusals INTEGER NOT NULL DEFAULT 0;
ALTER TABLE moves ADD COLUMN copies TEXT;  -- JSON: each [folder, UID] of the message when the move was first tried
ALTER TABLE moves ADD COLUMN replaced_twin INTEGER NOT NULL DEFAULT 0;  -- so undo has to make a copy

-- Marks that the user has made and a server has yet to confirm.
CREATE TABLE flag_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    flag TEXT NOT NULL CHECK (flag IN ('unread', 'flagged')),
    wanted INTEGER NOT NULL,
    UNIQUE (message, flag)
);

-- Mail that its server no longer shows. It has no placements, and is erased 30 days later.
CREATE TABLE gone (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    since INTEGER NOT NULL,
    automatic_in INTEGER,  -- the folder that the model had filed it in, where it would still be no lesson
    tags TEXT NOT NULL  -- JSON: the rows that it had in message_tags
);
CREATE TRIGGER gone_mail_has_no_tags BEFORE INSERT ON message_tags
WHEN new.message IN (SELECT message FROM gone) BEGIN
    SELECT RAISE(IGNORE);
END;

ALTER TABLE automatic_folders ADD COLUMN since INTEGER NOT NULL DEFAULT 0;  -- when it was turned on
ALTER TABLE automatic_folders ADD COLUMN also_unread INTEGER NOT NULL DEFAULT 0;
ALTER TABLE automatic_folders ADD COLUMN delay_days INTEGER NOT NULL DEFAULT 0;
UPDATE automatic_folders SET since = unixepoch();
ALTER TABLE arrivals ADD COLUMN arrived_at INTEGER NOT NULL DEFAULT 0;
-- The folder for which it is waiting to be read or to grow old enough, once the model has been asked.
ALTER TABLE arrivals ADD COLUMN folder INTEGER REFERENCES folders ON DELETE SET NULL;
DELETE FROM arrivals;
