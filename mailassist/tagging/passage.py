"""A message's subject and prose, split into words once for keywords and tags."""

import re
import struct
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mailassist.embeddings.multilingual import folded, shipped_table
from mailassist.mail.tokens import MAX_WORD_LENGTH
from mailassist.tagging.prose import MAX_CHARACTERS_READ, bare_subject, prose
from mailassist.tagging.words import ENGLISH, TRAITS, language_of, lexicon, stop_words

_UNSPACED = r"\u0e01-\u0e4e\u1000-\u109f\u3041-\u309f\u3400-\u9fff"  # Thai, Burmese, hiragana and Han
_KATAKANA = r"\u30a1-\u30fa\u30fc"
_MARKS = r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"(?:[^\W_{_UNSPACED}{_KATAKANA}]|[{_MARKS}])"
_SPACED = rf"[ldLD](?=')|{_LETTER}+(?:(?:['&.-]|(?<=\d)[,:/](?=\d)){_LETTER}+)*"
_WORD = re.compile(rf"({_SPACED}|[{_UNSPACED}]+|[{_KATAKANA}]+)")
_RUN = re.compile(rf"[{_UNSPACED}]")
_GRAMMAR = re.compile(r"[\u3041-\u309f]+")  # Japanese writes its endings and particles in hiragana.
_COMMON_ENGLISH = 10_000  # the lexicon's first rows
_LEAST_WEIGHT = 0.1  # Below this weight in the multilingual table, a word is too common to say anything.
_ASCII_WORD = re.compile(r"([A-Za-z0-9]+(?:(?:['&.-]|(?<=\d)[,:/](?=\d))[A-Za-z0-9]+)*)")

# The lexicon also holds foreign words that Wikipedia quotes, but only as rare ones.
_COMMON = 0.72
_WORDS_CHECKED = 120
_LEAST_SHARE = 0.52
_SAYS_LITTLE = 0.3  # the weight of a name, or of a rare word that may be English


# What is known of a word as written. It is kept as bytes, so that a passage's words join into one array.
_FACTS = np.dtype(
    [
        ("row", "i4"),  # in the lexicon, or -1
        ("traits", "f4", len(TRAITS)),
        ("english", "f4"),  # up to 1 for an English word, and down to -1 for another
        ("empty", "?"),
        ("capital", "?"),
        ("acronym", "?"),
        ("number", "?"),
    ]
)
_pack_facts = struct.Struct(f"=i{len(TRAITS) + 1}f4?").pack


@dataclass(frozen=True)
class Passage:
    written: list[str]  # each word as the message has it
    gaps: list[str]  # what stands before each word, and after the last
    words: tuple[str, ...]  # case-folded, without a possessive ending
    stems: tuple[str, ...]  # the same, without a plural ending
    facts: np.ndarray  # of _FACTS
    subject_length: int  # the first words are the subject's
    language: str
    empty: np.ndarray  # stop words, numbers and codes
    content: list[int]  # the places of the other words

    def text(self, start: int, end: int) -> str:
        """Words `start` to `end` as written."""
        rest = (self.gaps[i] + self.written[i] for i in range(start + 1, end))
        return self.written[start] + "".join(rest)


def read(subject: str, body: str) -> Passage:
    return _read(subject, body[:MAX_CHARACTERS_READ])


@lru_cache(maxsize=100)  # Keywords ask for a batch, and then tags.
def _read(subject: str, body: str) -> Passage:
    subject = _plain(bare_subject(subject))
    pieces = _pieces(f"{subject}\n{_plain(prose(body))}")
    written = pieces[1::2]
    spelled, words, stems, packed = zip(*map(_word, written), strict=True) if written else ((), (), (), ())
    facts, language = np.frombuffer(b"".join(packed), _FACTS), language_of(set(spelled))
    empty = facts["empty"].copy()
    if language != ENGLISH:
        empty |= np.fromiter(map(stop_words()[language].__contains__, spelled), bool, len(spelled))
    subject_length, content = len(_pieces(subject)) // 2, np.flatnonzero(~empty).tolist()
    return Passage(written, pieces[::2], words, stems, facts, subject_length, language, empty, content)


@lru_cache(maxsize=20_000)
def _word(written: str) -> tuple[str, str, str, bytes]:
    """Gives a word case-folded, then without a possessive, then without a plural, and then its facts."""
    spelled = written.casefold()
    word, is_capital = spelled.removesuffix("'s"), written[0].isupper()
    row, vote = lexicon().rows.get(word, -1), _vote_for_english(word)
    facts = _pack_facts(
        row,
        *lexicon().traits[row].tolist(),
        -_SAYS_LITTLE if vote < 0 and is_capital else vote,
        spelled in stop_words()[ENGLISH] or _says_nothing(spelled),
        is_capital,
        written.isupper(),
        written[0].isdigit(),
    )
    return spelled, word, word.removesuffix("s"), facts


def split_words(text: str) -> list[str]:
    """Splits text into words as `read` does."""
    return _pieces(text)[1::2]


def _pieces(text: str) -> list[str]:
    """Cuts text into gaps and words by turns, with a gap at each end."""
    if text.isascii():
        return _ASCII_WORD.split(text)
    pieces = _WORD.split(text)
    if not _RUN.search(text):
        return pieces
    cut = pieces[:1]
    for word, gap in zip(pieces[1::2], pieces[2::2], strict=True):
        spans = shipped_table().spans(word) if _RUN.match(word) else [(0, len(word), 0)]
        done = 0
        for start, end, _ in spans:
            cut[-1] += word[done:start]
            cut += [word[start:end], ""]
            done = end
        cut[-1] += word[done:] + gap
    return cut


def _plain(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("’", "'")


def _says_nothing(word: str) -> bool:
    """Tells numbers, codes, and the commonest words of languages that have no list of stop words."""
    if not 1 < len(word) <= MAX_WORD_LENGTH or not (word.isalpha() or _is_compound(word)):
        return True
    if word.isascii() and lexicon().rows.get(word, _COMMON_ENGLISH) < _COMMON_ENGLISH:
        return False
    table = shipped_table()
    row = table.row(folded(word))
    return bool(_GRAMMAR.fullmatch(word)) or (row is not None and table.weight(row) < _LEAST_WEIGHT)


def _is_compound(word: str) -> bool:
    """Whether a word with more than letters in it reads as a word: "e-mail" and "mp3", not "4:15pm"."""
    digits = sum(map(str.isdigit, word))
    return digits <= 2 and not word[0].isdigit() and len(word.replace(".", "")) > 2


def is_english(passage: Passage) -> bool:
    """Tells English from other languages, which show by their stop words or their unknown words."""
    votes = passage.facts["english"][:_WORDS_CHECKED]
    known, unknown = votes[votes > 0].sum(), -votes[votes < 0].sum()
    return passage.language == ENGLISH and bool(0 < known >= _LEAST_SHARE * (known + unknown))


def _vote_for_english(word: str) -> float:
    """Gives up to 1 for an English word and down to -1 for another. Numbers, codes and file names get 0."""
    if word in stop_words()[ENGLISH]:
        return len(word) > 1
    if not word.isascii():
        return -1
    if not word.isalpha():
        return 0
    if lexicon().trait(word, "rare") < _COMMON and len(word) > 2:
        return 1
    return -_SAYS_LITTLE if len(word) > 4 and word in lexicon().rows else -1
