-- Each is NULL where the source does not say.
ALTER TABLE messages ADD COLUMN unread INTEGER;
ALTER TABLE messages ADD COLUMN flagged INTEGER;
ALTER TABLE messages ADD COLUMN answered INTEGER;

-- Mail that the user has chosen to leave in the inbox.
CREATE TABLE kept (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    until INTEGER  -- NULL when it has no end
);

-- One of records.Chooser.
ALTER TABLE batches ADD COLUMN chooser TEXT NOT NULL DEFAULT 'user';
UPDATE batches SET chooser = 'automatic' WHERE automatic;
-- For the model's own filings: inbox mail older than this date had been passed over by then.
ALTER TABLE batches ADD COLUMN passed_over_until INTEGER;

UPDATE folders SET role = 'archive' WHERE role IS NULL AND role_of(path) = 'archive';

-- Mail that looked misfiled, and that the user has said is right where it is.
CREATE TABLE well_filed (
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    folder INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE,
    PRIMARY KEY (message, folder)
) WITHOUT ROWID;
