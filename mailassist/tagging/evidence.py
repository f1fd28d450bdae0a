"""What the tagger notices in one message: its meaning, its cue words and its manner."""

import math
import re
from typing import NamedTuple

import numpy as np

from mailassist.tagging.cues import Hit, find_cues
from mailassist.tagging.meaning import Meaning, WordVectors
from mailassist.tagging.passage import Passage, read
from mailassist.tagging.taxonomy import taxonomy

# The columns of Evidence.cues.
CUE_SIGNALS = SURE, SURE_RARE, SURE_IN_SUBJECT, HINT, HINT_RARE, HINT_IN_SUBJECT, DISTINCT = range(7)

_VOICES = [
    frozenset(words.split())
    for words in (
        "i i'm i've i'll me my",
        "you your",
        "we our us",
        "he she his her said",
        "please thank thanks",
    )
]
_PRICE = re.compile("[$£€]")


class Evidence(NamedTuple):
    passage: Passage
    meaning: Meaning
    hits: list[Hit]
    cues: np.ndarray  # a row for each tag
    manner: list[float]  # tells a newsletter from a note, whatever they are about


def evidence_of(subject: str, body: str, vectors: WordVectors) -> Evidence:
    passage = read(subject, body)
    hits = find_cues(passage)
    cues = np.zeros((len(taxonomy()), len(CUE_SIGNALS)), np.float32)
    for hit in hits:
        row, column = cues[hit.cue.topic], SURE if hit.cue.is_sure else HINT
        row[column] += hit.strength
        row[column + 1] += hit.strength * hit.cue.rare**2
        row[column + 2] += hit.start < passage.subject_length
        row[DISTINCT] += 1
    return Evidence(passage, vectors.meaning(passage), hits, cues, _manner(subject, body, passage))


def _manner(subject: str, body: str, passage: Passage) -> list[float]:
    length = len(passage.words) + 5
    subject, body, marks = (
        subject.lower(),
        (body[:10_000] + body[10_000:][-3_000:]).lower(),
        "".join(passage.gaps),
    )
    initials = "".join([word[0] for word in passage.written])
    return [
        subject.startswith("re:"),
        subject.startswith("fw"),
        "unsubscribe" in body,
        math.sqrt(min(body.count("http"), 20)) / 3,
        math.log(length) / 4,
        *(3 * math.sqrt(sum(map(voice.__contains__, passage.words)) / length) for voice in _VOICES),
        *(2 * math.sqrt(sum(map(kind, initials)) / length) for kind in (str.isdigit, str.isupper)),
        "?" in marks,
        "!" in marks,
        bool(_PRICE.search(marks)),
    ]
