"""A message's subject and prose, split into words once for keywords and tags."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mailassist.embeddings.multilingual import folded, shipped_table
from mailassist.mail.tokens import MAX_WORD_LENGTH
from mailassist.tagging.prose import bare_subject, prose
from mailassist.tagging.words import ENGLISH, language_of, lexicon, stop_words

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


@dataclass(frozen=True)
class Passage:
    written: list[str]  # each word as the message has it
    gaps: list[str]  # what stands before each word, and after the last
    words: list[str]  # case-folded, without a possessive ending
    subject_length: int  # the first words are the subject's
    language: str
    empty: np.ndarray  # stop words, numbers and codes
    content: list[int]  # the places of the other words
    rows: np.ndarray  # in the lexicon; -1 for unknown words

    def text(self, start: int, end: int) -> str:
        """Words `start` to `end` as written."""
        rest = (self.gaps[i] + self.written[i] for i in range(start + 1, end))
        return self.written[start] + "".join(rest)


@lru_cache(maxsize=1)  # keywords ask, and then tags
def read(subject: str, body: str) -> Passage:
    subject = _plain(bare_subject(subject))
    pieces = _pieces(f"{subject}\n{_plain(prose(body))}")
    written = pieces[1::2]
    words = list(map(str.casefold, written))
    distinct = set(words)
    language = language_of(distinct)
    rows = lexicon().rows
    nothing = distinct & stop_words()[ENGLISH] | distinct & stop_words()[language]
    nothing.update(filter(_says_nothing, distinct - nothing))
    empty = list(map(nothing.__contains__, words))
    words = [word.removesuffix("'s") for word in words]
    return Passage(
        written=written,
        gaps=pieces[::2],
        words=words,
        subject_length=len(_pieces(subject)) // 2,
        language=language,
        empty=np.array(empty, bool),
        content=[place for place, is_empty in enumerate(empty) if not is_empty],
        rows=np.array([rows.get(word, -1) for word in words], int),
    )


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


@lru_cache(maxsize=20_000)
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
    return passage.language == ENGLISH and english_share(passage) >= _LEAST_SHARE


def english_share(passage: Passage) -> float:
    known = unknown = 0.0
    for word, written in zip(passage.words[:_WORDS_CHECKED], passage.written, strict=False):
        vote = _vote_for_english(word)
        if vote >= 0:
            known += vote
        else:
            unknown += _SAYS_LITTLE if written[0].isupper() else -vote
    return known / (known + unknown) if known else 0


@lru_cache(maxsize=20_000)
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
