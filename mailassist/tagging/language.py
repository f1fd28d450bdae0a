"""Whether a passage is in English, the one language that the tagger knows."""

from mailassist.tagging.lexicon import TRAITS, lexicon
from mailassist.tagging.passage import Passage
from mailassist.tagging.stopwords import ENGLISH, stop_words

# The lexicon also holds foreign words that Wikipedia quotes, but only as rare ones.
_COMMON = 0.72
_WORDS_CHECKED = 120
_LEAST_SHARE = 0.52
_SAYS_LITTLE = 0.3  # the weight of a name, or of a rare word that may be English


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
