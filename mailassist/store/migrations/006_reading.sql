-- The list's id or the sender's address, for mail that was sent in bulk.
ALTER TABLE messages ADD COLUMN bulk TEXT;
CREATE INDEX messages_by_bulk ON messages (account, bulk, date, unread) WHERE bulk IS NOT NULL;
-- Lists all mail in order, and finds a message's other copies.
CREATE INDEX messages_by_date ON messages (date, message_id);
CREATE INDEX unread_messages ON messages (id) WHERE unread;
CREATE INDEX flagged_messages ON messages (id) WHERE flagged;

-- Case and accents are folded before the text gets here.
DROP TABLE search;
CREATE VIRTUAL TABLE search USING fts5(
    subject, sender, recipients, files, body, content = '', columnsize = 0, tokenize = 'ascii'
);
-- Flushing and merging less often than the default saves much of the work of indexing.
INSERT INTO search (search, rank)
VALUES ('automerge', 32), ('crisismerge', 64), ('pgsz', 8000), ('hashsize', 8000000);

-- Deleted messages whose words are still in the search index.
CREATE TABLE to_purge (message INTEGER PRIMARY KEY);
CREATE TRIGGER message_deleted AFTER DELETE ON messages BEGIN
    INSERT OR IGNORE INTO to_purge VALUES (old.id);
END;

-- Messages that an earlier version parsed. Opening the library reads them again.
CREATE TABLE outdated (message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
INSERT INTO outdated SELECT id FROM messages;

ALTER TABLE sightings RENAME TO file_copies;
DROP INDEX sightings_by_source;
CREATE INDEX file_copies_by_source ON file_copies (source, current);
-- Unread, flagged and answered as the file last had them, a character each: 1, 0, or - where it does not say.
ALTER TABLE file_copies ADD COLUMN flags TEXT NOT NULL DEFAULT '---';
-- While an import is unfinished, the highest folder id from before it.
ALTER TABLE imports ADD COLUMN last_old_folder INTEGER;
-- The next refresh reads every source again, for the flags and attachments that only the files have.
UPDATE sources SET stamp = '';
