"""What a message is compared by: its words, its people, and the keys that it shares with related mail."""

import re
from enum import IntEnum

from mailassist.mail.addresses import domain_of
from mailassist.mail.digest import Digest
from mailassist.mail.headers import REPLY_PREFIXES


class Field(IntEnum):
    # These are compared by cosine.
    TEXT = 0
    SUBJECT = 1
    PEOPLE = 2
    # These are looked up exactly, for the history of where such mail went.
    SENDER = 3
    DOMAIN = 4
    AUDIENCE = 5  # The mailing list, or else the set of recipients.
    CHANNEL = 6  # The mailing list, or else this sender to these recipients.
    TOPIC = 7  # The subject without "Re:".
    SERIES = 8  # This sender and the subject's opening, as in daily reports and receipts.
    THREAD = 9
    # These are only searched for folders' names.
    SENDER_WORDS = 10
    RECIPIENT_WORDS = 11


FIELDS = len(Field)
COSINE_FIELDS = int(Field.SENDER)
KEYS = list(Field)[COSINE_FIELDS : Field.SENDER_WORDS]
MAX_RECIPIENTS = 20
_MAX_REFERENCES = 8
MAX_THREAD_TERMS = _MAX_REFERENCES + 2
_MAX_ADDRESS_CHARACTERS = 300
# Tokens have lost their colons, so a single letter is more likely a word than a prefix.
_PREFIXES = re.compile(f"(?:(?:{'|'.join(each for each in REPLY_PREFIXES if len(each) > 1)})(?: |$))+")
_NUMBER = re.compile(r"\d|^_\w+_$")
_ADDRESS_WORD = re.compile(r"[^\W_]+")


def topic_of(digest: Digest) -> str:
    prefixes = _PREFIXES.match(digest.subject)
    return digest.subject[prefixes.end() :] if prefixes else digest.subject


def is_reply(digest: Digest) -> bool:
    return bool(digest.thread or _PREFIXES.match(digest.subject))


def text_of(digest: Digest) -> str:
    return f"{topic_of(digest)} {digest.body}"


def term_lines(digest: Digest) -> tuple[str, ...]:
    """Gives a line of space-separated terms for each field. A mark keeps each key apart from the others."""
    topic = topic_of(digest)
    sender, mailing_list = digest.sender.replace(" ", ","), digest.list_id.replace(" ", ",")
    domain = domain_of(sender)
    recipients = digest.recipients.split(None, MAX_RECIPIENTS)[:MAX_RECIPIENTS]
    audience = mailing_list or ",".join(sorted(recipients))
    opening = ",".join([word for word in topic.split() if word.isalpha() or not _NUMBER.search(word)][:2])
    references = digest.thread.split()
    thread = [*(digest.message_id or "").split()[:1], *references[:1], *references[1:][-_MAX_REFERENCES:]]
    people = [*[sender and f"<{sender}"] * 2, sender, domain, mailing_list, *recipients]
    return (
        f"{topic} {digest.body}",
        topic,
        " ".join([f"p|{each}" for each in people if each]),
        sender and f"s|{sender}",
        domain and f"d|{domain}",
        audience and f"a|{audience}",
        f"c|{mailing_list}" if mailing_list else sender and f"c|{sender}>{audience}",
        topic and f"t|{topic.replace(' ', ',')}",
        opening and f"o|{sender}:{opening}",
        " ".join([f"r|{each}" for each in thread]),
        " ".join(_ADDRESS_WORD.findall(f"{sender} {digest.sender_name} {mailing_list}".casefold())),
        " ".join(_ADDRESS_WORD.findall(digest.recipients[:_MAX_ADDRESS_CHARACTERS])),
    )
