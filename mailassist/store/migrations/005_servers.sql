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
