-- The tagger has changed, so all mail is read again. Its old tags show until then, and edits stay.
DELETE FROM tagged;

-- A tag of the user's own that is spelled like a new built-in one, but for its case, gives it that spelling.
WITH added (built_in) AS (
    VALUES ('booking'), ('guns'), ('code review'), ('software design'), ('documentation'), ('performance'),
    ('installation'), ('configuration'), ('build tools'), ('device drivers'), ('virtualization'),
    ('file systems'), ('computer graphics'), ('accessibility'), ('embedded systems'), ('sign-in code'),
    ('password reset'), ('access control'), ('electronics'), ('radio engineering'), ('christianity'),
    ('islam'), ('judaism'), ('atheism'), ('service notice'), ('new account'), ('undelivered mail')
),
own (tag) AS (
    SELECT tag FROM tag_edits UNION SELECT tag FROM tag_renames UNION SELECT tag FROM banned_tags
)
INSERT OR IGNORE INTO tag_renames
SELECT built_in, tag FROM added JOIN own ON lower(tag) = built_in AND tag != built_in;
