"""Says in one true line why a folder or an action is suggested."""

import re
from collections.abc import Container, Iterator, Sequence

import numpy as np

from mailassist.foldering import names
from mailassist.foldering.features import KEYS, Field, text_of
from mailassist.foldering.history import DEPTH
from mailassist.foldering.index import NONE
from mailassist.foldering.signals import NAME, SHIPPED, Evidence, Pool
from mailassist.mail.addresses import domain_of
from mailassist.mail.digest import Digest

_WORDS_SHOWN = 3
_WORD = re.compile(r"[^\d_]{2,}")
_CONVINCING = 0.3  # A weaker fact gives way to shared words.
# A count informs only if the folder has this much more of the key's mail than of all mail.
_LEAST_EXCESS = 0.1
# Most mail goes to the user, so recipients say something only when they are unusual.
_USUAL_AUDIENCE = 0.15  # A share of all mail.
_KEYS = {
    Field.SENDER: (1.0, "from this sender"),
    Field.DOMAIN: (0.7, "from {domain}"),
    Field.AUDIENCE: (0.55, "to {recipients}"),
    Field.CHANNEL: (0.8, "from this sender to the same people"),
    Field.TOPIC: (1.0, "with this subject"),
    Field.SERIES: (0.9, "like this from this sender"),
    Field.THREAD: (1.8, "in this thread"),
}
_KEY_WEIGHTS = np.array([_KEYS[key][0] for key in KEYS])
_AUDIENCE, _CHANNEL = KEYS.index(Field.AUDIENCE), KEYS.index(Field.CHANNEL)
_PLACES = (
    (0.5, "in the subject"),
    (0.3, "in the text"),
    (0.15, "in the text"),
    (0.4, "in the sender's name or address"),
    (0.2, "in a recipient's address"),
)
_PLACE_WEIGHTS = np.array([weight for weight, _ in _PLACES])
_WHERE = {
    Pool.INBOX: "in the inbox",
    Pool.ARCHIVE: "archived",
    Pool.TRASH: "in the trash",
    Pool.EXCLUDED: "in excluded folders",
}
_NEAR_IN_MEANING = 0.25  # A cosine.


class Reasons:
    """Weighs the facts of a whole batch at once, and words only those that are asked for."""

    def __init__(
        self, evidence: Evidence, digests: Sequence[Digest], paths: Sequence[str], stop_words: Container[str]
    ) -> None:
        self._evidence, self._digests, self._paths, self._stop_words = evidence, digests, paths, stop_words
        from_list = np.array([bool(digest.list_id) for digest in digests])
        weights = np.tile(_KEY_WEIGHTS, (len(digests), 1))
        weights[:, _AUDIENCE] *= evidence.audience_share < _USUAL_AUDIENCE
        weights[from_list, _AUDIENCE], weights[from_list, _CHANNEL] = 1.1, 0
        totals = evidence.key_totals[:, None]
        usual = (evidence.sizes / np.maximum(evidence.lessons[:, None], 1))[:, :, None]
        informs = evidence.key_counts >= totals * (usual + _LEAST_EXCESS * (1 - usual)) - 1e-6
        counted = weights[:, None] * evidence.key_counts / (totals + 1) * informs
        named = evidence.signals[:, :, NAME : NAME + len(_PLACES)] * _PLACE_WEIGHTS
        strengths = np.concatenate([counted, named], axis=2)
        self._facts, self._strengths = strengths.argmax(axis=2).tolist(), strengths.max(axis=2).tolist()
        self._words: tuple[int, list[str]] = (NONE, [])

    def of_folder(self, which: int, slot: int, column: int) -> str:
        if reason := self._best_fact(which, slot, "here", self._paths[column]):
            return reason
        size, shipped = int(self._evidence.sizes[which, slot]), self._evidence.signals[which, slot, SHIPPED:]
        if shipped[2] > _NEAR_IN_MEANING:
            return f"Its text is near “{self._paths[column].rpartition('/')[2]}” in meaning"
        if shipped[0] > _NEAR_IN_MEANING:
            return "Mail here is near it in meaning"
        if size == 0:
            return "A guess: nothing is filed here yet"
        return f"A guess: {size:,} of your messages {'is' if size == 1 else 'are'} here"

    def of_pool(self, which: int, pool: Pool, is_likely: bool) -> str:
        if not is_likely:
            return "It is unlike the mail in your folders"
        reason = self._best_fact(which, pool, _WHERE[pool], "")
        return reason or f"No folder fits, and mail like it is usually {_WHERE[pool]}"

    def _best_fact(self, which: int, slot: int, where: str, path: str) -> str:
        fact, strength = self._facts[which][slot], self._strengths[which][slot]
        if strength < _CONVINCING and (words := self._shared_words(which, slot)):
            mail = "Archived mail" if where == "archived" else f"Mail {where}"
            return f"{mail} shares its words: {', '.join(words)}"
        if not strength:
            return ""
        if fact < len(KEYS):
            return self._count(which, slot, fact, where)
        place, name = fact - len(KEYS), path.rpartition("/")[2]
        if strength < 0.99 * _PLACES[place][0]:
            name = " ".join(self._name_found(which, place, path)) or name
            return f"“{name}”, from the folder's name, is {_PLACES[place][1]}"
        return f"The folder's name, “{name}”, is {_PLACES[place][1]}"

    def _count(self, which: int, slot: int, key: int, where: str) -> str:
        digest = self._digests[which]
        here, total = (
            self._evidence.key_counts.item(which, slot, key),
            self._evidence.key_totals.item(which, key),
        )
        if KEYS[key] is Field.THREAD and here == total < DEPTH:
            return f"The rest of this thread is {where}"
        kind = "from this list" if key == _AUDIENCE and digest.list_id else _KEYS[KEYS[key]][1]
        if "{" in kind:
            first, _, others = digest.recipients.partition(" ")
            kind = kind.format(
                domain=domain_of(digest.sender), recipients="the same people" if others else first
            )
        if total == 1:
            return f"The one earlier message {kind} is {where}"
        return (
            f"{here} of {'the last ' * (total == DEPTH)}{total} {kind} {'is' if here == 1 else 'are'} {where}"
        )

    def _shared_words(self, which: int, slot: int) -> list[str]:
        places = [place for place in self._evidence.telling[which, slot].tolist() if place != NONE]
        if places and self._words[0] != which:
            self._words = which, text_of(self._digests[which]).split()
        words = [self._words[1][place] for place in places]
        return [word for word in words if word not in self._stop_words and _WORD.fullmatch(word)][
            :_WORDS_SHOWN
        ]

    def _name_found(self, which: int, place: int, path: str) -> Iterator[str]:
        present = set(names.words_at(self._digests[which], place))
        return (word for word in names.name_words(path) if not present.isdisjoint(names.forms(word)))
