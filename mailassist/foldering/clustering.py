"""Groups unsorted mail by its words, its people and its meaning, and names the groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import dropwhile
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.utils.extmath import randomized_svd

from mailassist.embeddings.texts import embed
from mailassist.embeddings.vectors import unit_rows
from mailassist.mail.addresses import domain_of
from mailassist.mail.digest import Digest
from mailassist.mail.headers import REPLY_PREFIXES
from mailassist.mail.tokens import tokenize

NO_GROUP = -1
_FIELD_WEIGHTS = (1.0, 0.5, 0.6)  # text, subject, people
_MEANING_WEIGHT = 0.5
_MAX_RECIPIENTS = 20
_TOPICS = 100
_MAX_GROUPS = 30
_ALIKE = 0.75  # groups whose centres have this cosine are one
_LEAST_FIT = 0.3  # a message's cosine with its group's centre
# Most of what all the mail shares, such as one sender, is taken away. The rest keeps like mail together.
_TYPICAL_SHARE = 0.9
_SAME_NAME, _SAME_MAIL = 0.6, 0.65  # cosines between a group and an existing folder


class Groups:
    """Found in a sample, whose size sets the time and memory. Any mail can then be assigned."""

    def __init__(self, sample: Sequence[Digest], fineness: float = 1) -> None:
        self._sample_size = len(sample)
        counts = _counts(sample)
        self._weighers = [TfidfTransformer(sublinear_tf=True).fit(field) for field in counts]
        weighted = self._weighted(counts)
        self._shared = np.flatnonzero(weighted.getnnz(axis=0) > 1)
        self._topics = np.zeros((0, 0), np.float32)
        if len(self._shared):
            self._topics = randomized_svd(weighted[:, self._shared], _TOPICS, n_iter=2, random_state=0)[2].T
        features = self._features(sample)
        self._typical = _TYPICAL_SHARE * features.mean(axis=0)
        self._sample = unit_rows(features - self._typical)
        smoothed = self._smoothed(self._sample)
        wanted = round(fineness * min(np.sqrt(len(sample) / 2.5), _MAX_GROUPS))
        wanted = max(1, min(wanted, len(np.unique(smoothed.round(3), axis=0))))
        self._centres = unit_rows(KMeans(wanted, n_init=3, random_state=0).fit(smoothed).cluster_centers_)
        self._merged = np.zeros(1, np.intp)
        if wanted > 1:
            merger = AgglomerativeClustering(
                None, metric="precomputed", linkage="average", distance_threshold=(1 - _ALIKE) / fineness
            )
            self._merged = merger.fit_predict(1 - self._centres @ self._centres.T)

    def assign(self, digests: Sequence[Digest]) -> np.ndarray:
        """Gives each message's group, or NO_GROUP."""
        places = unit_rows(self._features(digests) - self._typical)
        nearest = (self._smoothed(places) @ self._centres.T).argmax(axis=1)
        fit = np.einsum("md,md->m", places, self._centres[nearest])
        return np.where(fit >= _LEAST_FIT, self._merged[nearest], NO_GROUP)

    def _weighted(self, counts: list[sparse.csr_matrix]) -> sparse.csr_matrix:
        fields = zip(_FIELD_WEIGHTS, self._weighers, counts, strict=True)
        return sparse.hstack([weight * weigher.transform(field) for weight, weigher, field in fields], "csr")

    def _features(self, digests: Sequence[Digest]) -> np.ndarray:
        topics = self._weighted(_counts(digests))[:, self._shared] @ self._topics
        meanings = _MEANING_WEIGHT * embed(each.text for each in digests)
        return np.hstack([topics, meanings], dtype=np.float32)

    def _smoothed(self, places: np.ndarray) -> np.ndarray:
        """Moves each place to the mean of its nearest, which draws a thread or a series together."""
        count = int(np.clip(self._sample_size // 60, 2, 15))
        nearest = np.argpartition(-places @ self._sample.T, count, axis=1)[:, :count]
        return unit_rows(sum((self._sample[column] for column in nearest.T), np.zeros_like(places)))


def _counts(digests: Sequence[Digest]) -> list[sparse.csr_matrix]:
    hasher = HashingVectorizer(
        analyzer=str.split, n_features=1 << 18, norm=None, alternate_sign=False, dtype=np.float32
    )
    people = (
        " ".join([f"<{each.sender}", each.sender, domain_of(each.sender), *_recipients(each)])
        for each in digests
    )
    fields = (each.text for each in digests), (each.subject for each in digests), people
    return [hasher.transform(field) for field in fields]


def _recipients(digest: Digest) -> list[str]:
    return digest.recipients.split()[:_MAX_RECIPIENTS]


# Names


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split(", "))


class Kind(Enum):
    """What a name comes from. The value is how readily people name a folder after it."""

    PHRASE = 1.15
    TAG = 1.0
    HEADING = 0.85  # a tag or any of its parents
    SENDER = 0.6


Candidate = tuple[str, Kind]

_LEAST_SUBJECTS = 3  # A phrase from fewer names one conversation, which is no folder.
_TOO_COMMON = 0.5  # of the whole pile
_PLAIN_PHRASE = re.compile(r"[^\W\d_][\w&' -]*")
# These describe a message's form, or half of anyone's mail, and nobody files by them.
_VAGUE_TAGS = frozenset(
    [
        "work",
        "business",
        "technology",
        "software",
        "documents",
        "draft",
        "spreadsheet",
        "notification",
        "scheduling",
        "deadline",
        "contact details",
        "greetings",
        "thanks",
        "internet",
        "email",
        "media",
        "society",
        "management",
        "troubleshooting",
        "configuration",
        "software design",
        "approval",
        "performance",
        "pricing",
        "strategy",
        "culture",
    ]
)
# A folder holds many of these, and is named in the plural.
_COUNTABLE_TAGS = frozenset(
    [
        "presentation",
        "staff announcement",
        "performance review",
        "job interview",
        "internship",
        "meeting",
        "conference call",
        "appointment",
        "report",
        "survey",
        "booking",
        "invitation",
        "conference",
        "webinar",
        "meetup",
        "birthday",
        "horoscope",
        "credit card",
        "payment",
        "invoice",
        "receipt",
        "subscription",
        "audit",
        "budget",
        "proposal",
        "contract",
        "lawsuit",
        "newsletter",
        "special offer",
        "product review",
        "contest",
        "flight",
        "hotel",
        "cruise",
        "restaurant",
        "concert",
        "service notice",
        "sign-in code",
        "password reset",
        "new account",
        "code review",
    ]
)
_FOLDER_FOR_TAG = {
    "delivery": "deliveries",
    "party": "parties",
    "regulation": "regulatory",
    "it support": "IT support",
}
_GENERIC_LISTS = _listed(
    "announce, dev, devel, discuss, general, help, list, members, news, social, talk, users"
)
_NOBODY = _listed("address, admin, do, donotreply, info, mail, mailer, no, noreply, not, reply, root, system")


class Example(NamedTuple):
    """One message of a group, with what it could be named after."""

    digest: Digest
    keywords: list[str]
    terms: list[str]  # the subject's label, and the keywords that are names or more than one word
    tags: list[tuple[str, ...]]  # each followed by its parents


class Name(NamedTuple):
    text: str
    fit: float  # about the share of the group that it describes, less what it also describes elsewhere
    topics: tuple[str, ...] = ()  # For a tag, it and its parents: a folder for any of them would do.


def group_names(groups: Sequence[Sequence[Example]], sizes: Sequence[int], home: str) -> list[Name]:
    """Finds the best name for each group from its examples. `home` is the domain of the user's address."""
    # Neither "Sally" nor the user's own firm is a folder.
    unfit = {word for group in groups for each in group for word in _own_names(each.digest)}
    unfit.add(home.partition(".")[0])
    phrases = [list(_phrases(group, unfit)) for group in groups]
    shares = [_shares(group, {phrase for each in phrases for phrase in each}) for group in groups]
    topics = {
        _folder_for(tag): tuple(_folder_for(each) for each in path[place:] if each not in _VAGUE_TAGS)
        for path in {path for group in groups for each in group for path in each.tags}
        for place, tag in enumerate(path)
    }
    everywhere: dict[Candidate, float] = defaultdict(float)
    for size, found in zip(sizes, shares, strict=True):
        for candidate, share in found.items():
            everywhere[candidate] += share * size

    def names(own_phrases: list[str], size: int, found: dict[Candidate, float]) -> Iterator[Name]:
        yield Name("", 0)
        for (text, kind), share in found.items():
            total = everywhere[text, kind]
            is_everywhere = len(groups) > 3 and total > _TOO_COMMON * sum(sizes)
            if not is_everywhere and (kind is not Kind.PHRASE or text in own_phrases):
                is_tag = kind in (Kind.TAG, Kind.HEADING)
                # Groups with one tag are joined, so it matters less that a tag is also found in others.
                alone = (share * size / total) ** (0.15 if is_tag else 0.5)
                yield Name(text, kind.value * share * alone, topics[text] if is_tag else ())

    return [max(names(*each), key=lambda name: name.fit) for each in zip(phrases, sizes, shares, strict=True)]


def sender_name(digests: Sequence[Digest], home: str) -> str:
    """Names the mail of one bulk sender, by the name that it signs with or else by its address."""
    name, count = Counter(each.sender_name for each in digests).most_common(1)[0]
    if name and "@" not in name and count > len(digests) / 2:
        return name
    address = digests[0].sender
    if domain_of(address) == home:
        words = re.split(r"[._-]+", address.partition("@")[0])
        return "" if _NOBODY.issuperset(words) or not "".join(words).isalpha() else " ".join(words).title()
    return domain_of(address)


def list_title(list_id: str, description: str) -> str:
    """Names a mailing list after its id, spelled as its description spells it."""
    name, _, host = list_id.partition(".")
    if name in _GENERIC_LISTS:
        owner = next((label for label in host.split(".")[:-1] if label not in ("list", "lists", "mail")), "")
        name = f"{owner} {name}".strip()
    elif sum(map(str.isdigit, name)) > 4 and description.strip():
        return description.strip()
    if whole := re.search(r"\b{}\b".format(r"\W".join(re.findall(r"\w+", name))), description, re.IGNORECASE):
        return whole[0]
    spellings = {word.casefold(): word for word in re.findall(r"\w+", description) if not word[1:].islower()}
    return re.sub(r"\w+", lambda word: spellings.get(word[0], word[0]), name)


def _shares(group: Sequence[Example], phrases: set[str]) -> dict[Candidate, float]:
    """Gives the share of a group's messages that each name describes."""
    counts: Counter[Candidate] = Counter()
    spaced = [(phrase, _spaced(phrase)) for phrase in sorted(phrases)]
    for digest, keywords, _, tags in group:
        text = "|".join([f" {digest.subject} ", *map(_spaced, keywords)])
        counts.update((phrase, Kind.PHRASE) for phrase, tokens in spaced if tokens in text)
        for kind, names in ((Kind.TAG, {path[0] for path in tags}), (Kind.HEADING, set().union(*tags))):
            counts.update((_folder_for(tag), kind) for tag in sorted(names - _VAGUE_TAGS))
        if digest.sender_name and "@" not in digest.sender_name:
            counts[digest.sender_name, Kind.SENDER] += 1
    return {name: count / len(group) for name, count in counts.items()}


def _phrases(group: Sequence[Example], unfit: set[str]) -> Iterator[str]:
    """Yields the terms that several of a group's subjects hold, each in its commonest spelling."""
    spellings = Counter(word for each in group for word in each.terms)
    written = {word.casefold(): word for word, _ in reversed(spellings.most_common())}
    topics = {tuple(dropwhile(REPLY_PREFIXES.__contains__, each.digest.subject.split())) for each in group}
    subjects = [f" {' '.join(topic)} " for topic in topics]
    for phrase in written.values():
        tokens = _spaced(phrase)
        is_plain = _PLAIN_PHRASE.fullmatch(phrase) and not unfit.issuperset(tokens.split())
        if is_plain and sum(tokens in each for each in subjects) >= _LEAST_SUBJECTS:
            yield phrase


def _spaced(text: str) -> str:
    return f" {' '.join(tokenize(text))} "


def _own_names(digest: Digest) -> list[str]:
    return tokenize(f"{digest.sender.partition('@')[0]} {digest.sender_name}")


def _folder_for(tag: str) -> str:
    return f"{tag}s" if tag in _COUNTABLE_TAGS else _FOLDER_FOR_TAG.get(tag, tag)


# Likeness to existing folders


def folder_meaning(topics: Sequence[str], folders: Sequence[str]) -> int | None:
    """Finds the folder whose name, in any language, means the same as the first topic that has one."""
    if not topics or not folders:
        return None
    return next(
        (int(row.argmax()) for row in embed(topics) @ embed(folders).T if row.max() >= _SAME_NAME), None
    )


def folders_holding(
    groups: Sequence[Sequence[Digest]], folders: Sequence[Sequence[Digest]]
) -> list[int | None]:
    """Finds for each group the folder whose mail means much the same, if there is one."""
    if not groups or not folders:
        return [None] * len(groups)
    means = np.array([embed(each.text for each in mail).mean(axis=0) for mail in (*groups, *folders)])
    # What all mail has in common would make any two groups look alike.
    means = unit_rows(means - _TYPICAL_SHARE * means.mean(axis=0))
    cosines = means[: len(groups)] @ means[len(groups) :].T
    return [int(row.argmax()) if row.max() >= _SAME_MAIL else None for row in cosines]
