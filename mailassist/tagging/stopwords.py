"""The words that say nothing, by language, and which language a text is in."""

from collections.abc import Set
from functools import cache
from importlib.resources import files

from mailassist.mail.tokens import tokenize

ENGLISH = "en"


@cache
def stop_words() -> dict[str, frozenset[str]]:
    """Each language's stop words, English first."""
    text = (files("mailassist_models") / "stopwords.txt").read_text(encoding="utf-8")
    lines = (line.partition(":") for line in text.splitlines())
    return {language: frozenset(words.casefold().split()) for language, _, words in lines}


@cache
def stop_tokens() -> frozenset[str]:
    """Those of every language, split as the models' text is: "I'll" gives "ll"."""
    return frozenset(tokenize(" ".join(frozenset[str]().union(*stop_words().values()))))


def language_of(words: Set[str]) -> str:
    """The language with most stop words among these. English wins a tie, and needs two against it."""
    lists = stop_words()
    return max(lists, key=lambda language: len(words & lists[language]) + (language == ENGLISH))
