"""Says in one true line why a folder is suggested."""

import re
from collections.abc import Container, Iterator

import numpy as np

from mailassist.foldering.history import COUNT, DEPTH, KEYS
from mailassist.foldering.index import kernel
from mailassist.foldering.memory import Memory
from mailassist.foldering.names import PLACES
from mailassist.foldering.signals import Evidence
from mailassist.foldering.terms import Field, domain_of, text_words

_WORDS_SHOWN = 3
_WORD = re.compile(r"[^\d_]{2,}")
_NAMED_IN = {
    "subject": (0.5, "the subject"),
    "sender": (0.4, "the sender's name or address"),
    "opening": (0.3, "the text"),
    "text": (0.15, "the text"),
    "recipients": (0.2, "a recipient's address"),
}


def reason(memory: Memory, evidence: Evidence, column: int, folder: int, stop_words: Container[str]) -> str:
    """The folder is at `column` of those on offer, and at `folder` in the memory."""
    strength, text = max([(0.0, ""), *_histories(evidence, folder), *_names(evidence, column)])
    if strength < 0.3:
        words = [word for word in _shared_words(memory, evidence, folder) if word not in stop_words]
        if words:
            return f"Mail here shares its words: {', '.join(words[:_WORDS_SHOWN])}"
    if text:
        return text
    size = int(memory.folder_sizes[folder])
    if size == 0:
        return "A guess: nothing is filed here yet"
    return (
        f"A guess: {size:,} of your {memory.documents:,} filed messages {'is' if size == 1 else 'are'} here"
    )


def _histories(evidence: Evidence, folder: int) -> Iterator[tuple[float, str]]:
    digest = evidence.digest
    kinds = {
        Field.THREAD: (1.8, "in this thread"),
        Field.SENDER: (1.0, "from this sender"),
        Field.TOPIC: (1.0, "with this subject"),
        Field.AUDIENCE: (1.1, "from this list") if digest.list_id else (0.55, "to the same people"),
        Field.CHANNEL: (0.0 if digest.list_id else 0.8, "from this sender to the same people"),
        Field.DOMAIN: (0.7, f"from {domain_of(digest.sender)}"),
    }
    counts, totals = evidence.past.tallies[:, COUNT, folder].tolist(), evidence.past.messages.tolist()
    for key, here, total in zip(KEYS, map(int, counts), totals, strict=True):
        weight, kind = kinds.get(key, (0.0, ""))
        if not (here and weight):
            continue
        if key is Field.THREAD and here == total < DEPTH:
            text = "The rest of this thread is here"
        elif total == 1:
            text = f"The one other filed message {kind} is here"
        else:
            whole = f"the last {total}" if total == DEPTH else total
            text = f"{here} of {whole} {kind} {'is' if here == 1 else 'are'} here"
        yield weight * here / (total + 1), text


def _names(evidence: Evidence, column: int) -> Iterator[tuple[float, str]]:
    for place, share in zip(PLACES, evidence.named[:, column].tolist(), strict=True):
        if share:
            weight, where = _NAMED_IN[place]
            yield weight * share, f"{'Its name' if share > 0.99 else 'Part of its name'} is in {where}"


def _shared_words(memory: Memory, evidence: Evidence, folder: int) -> list[str]:
    """Those that most made this folder's nearest messages count."""
    query, near = evidence.query, evidence.near
    shares = np.zeros(len(query.all_terms), np.float32)
    _share_out(query.all_terms, near.rows, near.votes[1], folder, memory.terms, memory.entries, shares)
    shares[query.kept] *= query.weights
    words = text_words(evidence.digest)
    telling = [each for each in query.kept[np.argsort(-shares[query.kept])[:12]].tolist() if shares[each] > 0]
    return [words[each] for each in telling if each < len(words) and _WORD.fullmatch(words[each])]


@kernel
def _share_out(
    query_terms: np.ndarray,
    rows: np.ndarray,
    votes: np.ndarray,
    folder: int,
    terms: np.ndarray,
    entries: np.ndarray,
    shares: np.ndarray,
) -> None:
    for position in range(len(query_terms)):
        terms[query_terms[position]].scratch = position
    for neighbour in range(len(rows)):
        if rows[neighbour].folder == folder and votes[neighbour] > 0:
            for entry in entries[rows[neighbour].start : rows[neighbour].stop]:
                if terms[entry.term].scratch >= 0:
                    shares[terms[entry.term].scratch] += votes[neighbour] * entry.weight
    for term in query_terms:
        terms[term].scratch = -1
