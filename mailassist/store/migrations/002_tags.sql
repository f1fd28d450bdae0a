-- Tags go by the name that the user sees.

CREATE TABLE message_tags (
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    tag TEXT NOT NULL,
    date INTEGER,  -- the message's, so that one index lists a tag in order
    rank INTEGER,  -- NULL when it is only the parent of a tag that is shown
    because TEXT NOT NULL,  -- the words that led to it, a line each
    PRIMARY KEY (message, tag)
) WITHOUT ROWID;
CREATE INDEX message_tags_by_tag ON message_tags (tag, date);

CREATE TABLE tag_sizes (tag TEXT PRIMARY KEY, size INTEGER NOT NULL) WITHOUT ROWID;
CREATE TRIGGER tag_given AFTER INSERT ON message_tags BEGIN
    INSERT INTO tag_sizes VALUES (new.tag, 1) ON CONFLICT (tag) DO UPDATE SET size = size + 1;
END;
CREATE TRIGGER tag_taken AFTER DELETE ON message_tags BEGIN
    UPDATE tag_sizes SET size = size - 1 WHERE tag = old.tag;
    DELETE FROM tag_sizes WHERE tag = old.tag AND size = 0;
END;

-- The messages that the tagger has read, whether or not it found a tag.
CREATE TABLE tagged (message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);

-- What the user added and removed. Unlike the tables above, this cannot be rebuilt.
CREATE TABLE tag_edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    tag TEXT NOT NULL,
    wanted INTEGER NOT NULL,
    UNIQUE (message, tag)
);
CREATE INDEX tag_edits_by_tag ON tag_edits (tag, wanted);

CREATE TABLE tag_renames (built_in TEXT PRIMARY KEY, tag TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE banned_tags (tag TEXT PRIMARY KEY) WITHOUT ROWID;
