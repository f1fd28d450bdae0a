"""The model-labelled messages. Public mail is listed by a hash of its bytes, never by its text."""

import hashlib
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from mailboxes import unpack

from mailassist.mail.parsing import parse_message
from mailassist.mail.tokens import tokenize
from mailassist.sources.find import find_sources
from mailassist.tagging.taxonomy import taxonomy
from mailassist.tagging.words import Rarity

LABELS = Path(__file__).parent / "tag_labels"
ENRON, INTERNET, LISTS = "Enron", "Internet mail", "Software lists"
NOTICES, INVENTED = "Orders and notices", "Invented"
_COUNTED_FOR_RARITY = 3000


class Labelled(NamedTuple):
    key: str
    mailbox: str
    subject: str
    body: str
    fit: set[str]
    unfit: set[str]  # judged not to fit; only held-out messages list these

    @property
    def corpus(self) -> str:
        return {
            "internet-mail": INTERNET,
            "lists-2021": LISTS,
            "transactional": NOTICES,
            "sample": INVENTED,
        }.get(self.mailbox, ENRON)


class Corpora:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._mailboxes: dict[str, dict[str, bytes]] = {}

    def development(self) -> list[Labelled]:
        """With every tag that fits, parents implied."""
        invented = [
            Labelled(
                "", "sample", subject, body.replace(" Unsubscribe", "\n\nUnsubscribe"), _names(tags), set()
            )
            for tags, subject, body in _rows("invented.txt")
        ]
        return [*self._labelled("development.txt"), *invented]

    def held_out(self) -> list[Labelled]:
        """With a verdict on each tag that any method offered."""
        return list(self._labelled("held-out.txt"))

    def rarity(self, mailbox: str) -> Rarity:
        raws = self.mailbox(mailbox)
        messages = (parse_message(raws[key]) for key in sorted(raws)[:_COUNTED_FOR_RARITY])
        return Rarity.count(" ".join(tokenize(f"{each.subject}\n{each.body}")) for each in messages)

    def mailbox(self, name: str) -> dict[str, bytes]:
        if name not in self._mailboxes:
            with tempfile.TemporaryDirectory() as scratch:
                sample = Path(str(files("mailassist_resources") / "sample"))
                path = sample if name == "sample" else unpack(self._data, name, Path(scratch))
                raws = (stored.raw for source in find_sources(path) for stored in source.read())
                self._mailboxes[name] = {hashlib.sha256(raw).hexdigest()[:12]: raw for raw in raws}
        return self._mailboxes[name]

    def _labelled(self, file: str) -> Iterator[Labelled]:
        for mailbox, key, fit, *unfit in _rows(file):
            if mailbox == "sample" and key not in self.mailbox(mailbox):
                continue  # the sample has been edited since
            message = parse_message(self.mailbox(mailbox)[key])
            yield Labelled(key, mailbox, message.subject, message.body, _names(fit), _names("".join(unfit)))


def without_parents(tags: list[str]) -> list[str]:
    parents = {parent for topic in taxonomy() if topic.name in tags for parent in topic.parents}
    return [tag for tag in tags if tag not in parents]


def _rows(file: str) -> list[list[str]]:
    lines = (LABELS / file).read_text(encoding="utf-8").splitlines()
    return [[cell.strip() for cell in line.split("|")] for line in lines if not line.startswith("#")]


def _names(cell: str) -> set[str]:
    return set(filter(None, cell.split(", ")))
