"""A message's keywords: TF-IDF phrases, weighed by their place and grammar, and shown as written."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import repeat

import numpy as np

from mailassist.embeddings.multilingual import folded, shipped_table
from mailassist.tagging.passage import Passage, read
from mailassist.tagging.words import ENGLISH, Rarity, lexicon

MAX_WORDS = 4
_LINKS = frozenset(["of", "de"])  # the stop words that may stand inside a phrase
_JOINS = frozenset(["", " "])


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DETERMINERS = _words("the a an my our your his her their its this these some any")
_BEFORE_VERBS = _words("to i we you they he she it will would can could should please not i'll don't")
_PREPOSITIONS = _words("of for on in at with about from regarding")
_CALENDAR = _words(
    "monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat"
    " january february march april june july august september october november december"
    " jan feb mar apr jun jul aug sep sept oct nov dec today tomorrow yesterday tonight noon"
    " day days week weeks month months year years morning afternoon evening night time hour hours minutes"
    " next last"
)
_DETERMINER, _BEFORE_VERB, _PREPOSITION, _CALENDAR_WORD = range(1, 5)
_KINDS = {
    word: kind
    for kind, words in enumerate((_DETERMINERS, _BEFORE_VERBS, _PREPOSITIONS, _CALENDAR), _DETERMINER)
    for word in words
}
# These are never a keyword, nor either end of one.
_CHATTER = _words(
    "gmt utc est edt cst cdt mst mdt pst pdt cet cest bst ist jst aest pm a.m p.m"
    " howdy hiya heya greetings folks guys cheers thanx thx lol btw imho imo fwiw afaik iirc fyi asap pls plz"
    " yep yup nope yeah hmm hmmm wow oops okay snip wrote writes gonna wanna gotta dont didnt doesnt"
    " cant thats anybody anyone anything somebody someone something everybody everyone everything stuff"
)
_FILE_ENDINGS = _words("doc docx xls xlsx ppt pptx pdf txt csv zip jpg jpeg png gif htm html")
# A word alone is a keyword only if it is mostly a noun, or rare enough to be a term.
_LEAST_NOUN, _RARE_ENOUGH = 0.35, 0.85
_LEAST_FOREIGN_WEIGHT = 0.35  # in the multilingual table, where a language's commonest words weigh little


@dataclass(frozen=True)
class Phrases:
    """One entry for each place where a phrase occurs."""

    passage: Passage
    starts: np.ndarray
    ends: np.ndarray
    stems: list[tuple[str, ...]]  # equal for spellings that differ by case or plural
    signals: dict[str, np.ndarray]


def phrases(passage: Passage, rarity: Rarity) -> Phrases:
    words, content = passage.words, ~passage.empty
    joined = _among(passage.gaps, _JOINS)  # to the word before
    joined[0] = joined[-1] = False
    kinds = np.fromiter(map(_KINDS.get, words, repeat(0)), int, len(words))
    starts, ends = _spans(content, joined, _among(words, _LINKS))
    lasts, lengths, word_stems = ends - 1, ends - starts, passage.stems
    stems = list(map(word_stems.__getitem__, map(slice, starts.tolist(), ends.tolist())))

    rare, noun, verb, adjective, adverb, name = passage.facts["traits"].T.astype(float)
    capital, acronym = passage.facts["capital"] & content, passage.facts["acronym"] & content
    proper = capital & (joined[:-1] | (name > 0.5))
    noun = np.maximum(noun, proper) * content
    verb = verb * ~proper
    idf = np.log(rarity.shares(words) + 0.004) / math.log(0.004)
    averaged = {
        "tf-idf": np.log(_counts(word_stems)) * content * idf,
        "rare in the library": idf,
        "rare in English": rare,
        "words in the subject": _among(word_stems, frozenset(word_stems[: passage.subject_length])) & content,
        "verbs": verb,
        "adverbs": adverb,
        "names": name,
        "capitals": proper,
        "acronyms": acronym,
        "calendar words": kinds == _CALENDAR_WORD,
    }
    totals = np.zeros((len(averaged), len(words) + 1))
    np.cumsum(list(averaged.values()), axis=1, out=totals[:, 1:])
    before, after, is_inside, goes_on = starts - 1, ends % len(words), joined[starts], joined[ends]
    kind_before, is_lone, repeats = kinds[before] * is_inside, lengths == 1, np.log(_counts(stems))
    signals = dict(zip(averaged, (totals[:, ends] - totals[:, starts]) / lengths, strict=True)) | {
        "last word rare": rare[lasts],
        "word repeats": repeats * is_lone,
        "phrase repeats": repeats * ~is_lone,
        "stands in the subject": starts < passage.subject_length,
        "late": np.log1p(starts / 20),
        "two words": lengths == 2,
        "three words": lengths == 3,
        "four words": lengths == 4,
        "ends in a noun": noun[lasts],
        "starts with a verb": verb[starts],
        "lone name": name[starts] * is_lone,
        "after a determiner": kind_before == _DETERMINER,
        "after a preposition": kind_before == _PREPOSITION,
        "where a verb would be": (kind_before == _BEFORE_VERB) * verb[starts],
        "cut from a modifier": ((noun + adjective) * content)[before] * is_inside,
        "cut from a noun": noun[after] * goes_on,
        "cuts a name": (proper[before] & is_inside & proper[starts])
        | (proper[after] & goes_on & proper[lasts]),
        "opens a clause": ~is_inside,
        "closes a clause": ~goes_on,
    }
    return Phrases(passage, starts, ends, stems, signals)


def _spans(content: np.ndarray, joined: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every run of words that punctuation and stop words leave unbroken."""
    continues = np.append((content | links) & joined[:-1], False)
    starts = np.flatnonzero(content)
    all_starts, all_ends = [], []
    for length in range(1, MAX_WORDS + 1):
        whole = starts[content[starts + length - 1]]
        all_starts.append(whole)
        all_ends.append(whole + length)
        starts = starts[continues[starts + length]]
    return np.concatenate(all_starts), np.concatenate(all_ends)


def _among(words: Sequence[str], wanted: frozenset[str]) -> np.ndarray:
    return np.fromiter(map(wanted.__contains__, words), bool, len(words))


def _counts(items: list[tuple[str, ...]] | tuple[str, ...]) -> np.ndarray:
    return np.fromiter(map(Counter(items).__getitem__, items), float, len(items))


def keywords(subject: str, body: str, rarity: Rarity, count: int = 5) -> list[str]:
    """Picks up to `count` phrases of the message, best first."""
    passage = read(subject, body)
    return best_phrases(phrases(passage, rarity), shipped_weights(), count) if passage.content else []


def best_phrases(found: Phrases, weights: Mapping[str, float], count: int) -> list[str]:
    scores = np.array([weights[name] for name in found.signals]) @ np.array(list(found.signals.values()))
    chosen: list[str] = []
    taken: list[set[str]] = []
    for index in np.argsort(-scores, kind="stable").tolist():
        if len(chosen) == count:
            break
        stems, start, end = set(found.stems[index]), found.starts.item(index), found.ends.item(index)
        if not any(_repeats(stems, other) for other in taken) and _is_telling(found.passage, start, end):
            taken.append(stems)
            chosen.append(found.passage.text(start, end).removesuffix("'s"))
    return chosen


def terms_in(keywords: list[str]) -> Iterator[str]:
    """Yields the keywords that are proper names, and the proper names within the others."""
    for keyword in keywords:
        yield from [keyword] if _is_term(keyword) else filter(_is_term, keyword.split())


def _is_term(keyword: str) -> bool:
    """Tells a proper name from ordinary words, even where those have capitals."""
    word = keyword.casefold()
    if " " in word:
        first, *_, last = keyword.split()
        return not (first.islower() or last.islower() or last.casefold() in _CALENDAR | {"date"})
    is_unusual = word not in lexicon().rows or lexicon().trait(word, "name") > 0.8
    return len(word) > 2 and not keyword.islower() and is_unusual


def _is_telling(passage: Passage, start: int, end: int) -> bool:
    """Rules out dates, chatter and lone verbs, adjectives and adverbs, however well they score."""
    words = passage.words[start:end]
    if words[0] in _CHATTER or words[-1] in _CHATTER or _CALENDAR.issuperset(words):
        return False
    if len(words) > 1 or words[0] in _FILE_ENDINGS:
        return len(words) > 1
    if passage.language != ENGLISH or words[0] not in lexicon().rows:
        row = shipped_table().row(folded(words[0]))
        return row is None or shipped_table().weight(row) >= _LEAST_FOREIGN_WEIGHT
    rare, noun, _, _, adverb, name = passage.facts["traits"][start].tolist()
    is_name = name > 0.5 and passage.written[start][0].isupper()
    return adverb < 0.5 and (noun >= _LEAST_NOUN or rare >= _RARE_ENOUGH or is_name)


@cache
def shipped_weights() -> dict[str, float]:
    return json.loads((files("mailassist_models") / "keywords.json").read_bytes())


def _repeats(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= min(2, len(one), len(other))
