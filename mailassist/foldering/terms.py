"""What a message is compared by: its words, its people, and the keys that it shares with related mail."""

import re
from enum import IntEnum
from functools import lru_cache

from mailassist.mail.digest import Digest


class Field(IntEnum):
    # Compared by cosine.
    TEXT = 0
    SUBJECT = 1
    PEOPLE = 2
    # Looked up exactly, for the history of where such mail went.
    SENDER = 3
    DOMAIN = 4
    AUDIENCE = 5  # the mailing list, or else the set of recipients
    CHANNEL = 6  # the mailing list, or else this sender to these recipients
    TOPIC = 7  # the subject without "Re:"
    SERIES = 8  # this sender and the subject's opening, as in daily reports and receipts
    THREAD = 9


COSINE_FIELDS = 3
MAX_RECIPIENTS = 20
_MAX_REFERENCES = 8
_REPLY_MARKS = re.compile(r"(?:(?:re|fwd?|aw|wg|sv|vs|tr|rv|res|enc|antw|odp|ответ|回复|答复|转发)(?: |$))+")
_NUMBERS = re.compile(r"\S*\d\S*|_\w+_")


def is_reply(digest: Digest) -> bool:
    return bool(digest.thread or _REPLY_MARKS.match(digest.subject))


def topic_of(digest: Digest) -> str:
    marks = _REPLY_MARKS.match(digest.subject)
    return digest.subject[marks.end() :] if marks else digest.subject


@lru_cache(maxsize=1)  # each of a message's reasons asks
def text_words(digest: Digest) -> list[str]:
    """The terms of Field.TEXT, in the order that the index finds them."""
    return list(dict.fromkeys(f"{topic_of(digest)} {digest.body}".split()))


def domain_of(address: str) -> str:
    """Without the host, so that alerts.bank.example and mail.bank.example are one."""
    labels = address.partition("@")[2].split(".")
    under_country = len(labels) > 2 and len(labels[-1]) == 2 and len(labels[-2]) <= 3  # as in co.uk
    return ".".join(labels[-3 if under_country else -2 :])


def term_lines(digest: Digest) -> bytes:
    """One line of space-separated terms for each field, in order."""
    topic = topic_of(digest)
    sender, mailing_list = _one_term(digest.sender), _one_term(digest.list_id)
    domain = domain_of(sender)
    recipients = digest.recipients.split()[:MAX_RECIPIENTS]
    audience = ",".join(sorted(recipients))
    opening = ",".join(_NUMBERS.sub("", topic).split()[:2])
    references = digest.thread.split()
    lines = (
        f"{topic} {digest.body}",
        topic,
        " ".join([sender and f"<{sender}", sender, domain, mailing_list, *recipients]),
        sender,
        domain,
        mailing_list or audience,
        mailing_list or (sender and f"{sender}>{audience}"),
        _one_term(topic),
        opening and f"{sender}:{opening}",
        " ".join([_one_term(digest.message_id or ""), *references[:1], *references[-_MAX_REFERENCES:]]),
    )
    return "\n".join(lines).encode(errors="replace") + b"\n"


def _one_term(text: str) -> str:
    return ",".join(text.split())
