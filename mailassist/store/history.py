"""Past filings in brief, without reading each of their moves."""

import json
from typing import NamedTuple

from mailassist.store.library import Library


class PastFiling(NamedTuple):
    batch: int
    made_at: int
    automatic: bool
    undone: bool
    messages: int
    first_message: int
    subject: str  # the first message's
    sources: list[int]
    targets: list[int]
    waiting: int  # moves that a server has yet to confirm
    failed: int


def past_filings(library: Library, limit: int) -> list[PastFiling]:
    """Newest first."""
    rows = library.db.execute(
        """WITH brief AS (
               SELECT b.id, made_at, automatic, undone, count(DISTINCT message) AS messages,
                   min(message) AS first,
                   json_group_array(DISTINCT source) AS sources, json_group_array(DISTINCT target) AS targets,
                   sum(state IN ('pending', 'started')) AS waiting, sum(state = 'failed') AS failed
               FROM (SELECT * FROM batches WHERE reverses IS NULL ORDER BY id DESC LIMIT ?) AS b
               CROSS JOIN moves ON batch = b.id GROUP BY b.id)
           SELECT brief.id, made_at, automatic, undone, messages, first, subject,
               sources, targets, waiting, failed
           FROM brief CROSS JOIN messages AS m ON m.id = first ORDER BY brief.id DESC""",
        (limit,),
    )
    return [PastFiling._make((*row[:7], json.loads(row[7]), json.loads(row[8]), *row[9:])) for row in rows]
