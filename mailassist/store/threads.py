"""What ties messages into threads."""

from typing import NamedTuple

from mailassist.store.library import Library

_YEAR = 366 * 86400


class Link(NamedTuple):
    id: int
    message_id: str | None
    references: str
    subject: str
    sender: str
    recipients: str


def links_near(library: Library, message: int, folder: int, limit: int) -> list[Link]:
    """The folder's messages within a year of this one, nearest in time first."""
    rows = library.db.execute(
        """WITH own AS (SELECT date FROM messages WHERE id = ?1), near AS (
               SELECT message FROM own CROSS JOIN placements AS p
               WHERE folder = ?2 AND p.date BETWEEN own.date - ?3 AND own.date + ?3
               ORDER BY abs(p.date - own.date) LIMIT ?4)
           SELECT m.id, message_id, thread, m.subject, sender, recipients
           FROM (SELECT message FROM near UNION SELECT ?1) AS wanted
           CROSS JOIN messages AS m ON m.id = wanted.message CROSS JOIN digests AS d ON d.message = m.id""",
        (message, folder, _YEAR, limit),
    )
    return [Link(*row) for row in rows]
