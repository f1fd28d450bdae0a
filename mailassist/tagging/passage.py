"""A message's subject and prose, split into words once for keywords and tags."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from mailassist.mail.tokens import MAX_WORD_LENGTH
from mailassist.tagging.prose import bare_subject, prose
from mailassist.tagging.words import ENGLISH, TRAITS, language_of, lexicon, stop_words

_HAN = r"\u3400-\u9fff"
_KANA = r"\u3040-\u30ff"
_MARKS = r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0e4e"
_LETTER = rf"(?:[^\W_{_HAN}{_KANA}]|[{_MARKS}])"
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
    rows: np.ndarray  # in the lexicon; -1 for unknown words

    def text(self, start: int, end: int) -> str:
        """Words `start` to `end` as written."""
        rest = (self.gaps[i] + self.written[i] for i in range(start + 1, end))
        return self.written[start] + "".join(rest)


@lru_cache(maxsize=1)  # keywords ask, and then tags
def read(subject: str, body: str) -> Passage:
    subject = _plain(bare_subject(subject))
    text = f"{subject}\n{_plain(prose(body))}"
    pattern = _ASCII_WORD if text.isascii() else _any_word()
    pieces = pattern.split(text)
    written = pieces[1::2]
    words = [word.casefold() for word in written]
    language = language_of(set(words))
    stop = stop_words()[language] | stop_words()[ENGLISH] if language != ENGLISH else stop_words()[ENGLISH]
    empty = [word in stop or not (word.isalpha() or _is_compound(word)) or _is_filler(word) for word in words]
    words = [word.removesuffix("'s") for word in words]
    rows = lexicon().rows
    return Passage(
        written=written,
        gaps=pieces[::2],
        words=words,
        subject_length=len(pattern.findall(subject)),
        language=language,
        empty=np.array(empty, bool),
        rows=np.array([rows.get(word, -1) for word in words], int),
    )


def split_words(text: str) -> list[str]:
    """As `read` would split them."""
    pattern = _ASCII_WORD if text.isascii() else _any_word()
    return pattern.findall(text)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("’", "'")


@cache
def _any_word() -> re.Pattern[str]:
    """Chinese and Japanese have no spaces, so stop words and changes of script mark their words."""
    stop = "|".join(sorted(stop_words()["zh"], key=lambda word: (-len(word), word)))
    han = rf"(?=[{_HAN}])(?:{stop}|(?:(?!{stop})[{_HAN}]){{1,2}}(?:(?!{stop})[{_HAN}](?![{_HAN}]))?)"
    spaced = rf"(?:[ldLD](?=')|{_LETTER}+(?:(?:['&.-]|(?<=\d)[,:/](?=\d)){_LETTER}+)*)"
    return re.compile(rf"({spaced}|{han}|[\u30a1-\u30fa\u30fc]+)")


def _is_compound(word: str) -> bool:
    """Whether a word with more than letters in it reads as a word: "e-mail" and "mp3", not "4:15pm"."""
    digits = sum(map(str.isdigit, word))
    return digits <= 2 and not word[0].isdigit() and len(word.replace(".", "")) > 2


def _is_filler(word: str) -> bool:
    return not 1 < len(word) <= MAX_WORD_LENGTH


def is_english(passage: Passage) -> bool:
    """Other languages show by their stop words or, if we have no list of those, by their unknown words."""
    return passage.language == ENGLISH and english_share(passage) >= _LEAST_SHARE


def english_share(passage: Passage) -> float:
    stop, rare = (
        stop_words()[ENGLISH],
        lexicon().traits[passage.rows[:_WORDS_CHECKED], TRAITS.index("rare")].tolist(),
    )
    known = unknown = 0.0
    for word, written, rarity in zip(passage.words, passage.written, rare, strict=False):
        if word in stop:
            known += len(word) > 1
        elif word.isascii() and not word.isalpha():
            continue  # numbers, codes and file names
        elif rarity < _COMMON and len(word) > 2 and word.isascii():
            known += 1
        else:
            may_be_english = len(word) > 4 and word.isascii() and word in lexicon().rows
            unknown += _SAYS_LITTLE if written[0].isupper() or may_be_english else 1
    return known / (known + unknown) if known else 0
