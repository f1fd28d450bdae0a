"""Proposes folders for unsorted mail: the user's own where they fit, and new ones for the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from mailassist.foldering.clustering import (
    NO_GROUP,
    Example,
    Groups,
    folder_meaning,
    folders_holding,
    group_names,
    list_title,
    sender_name,
)
from mailassist.mail.addresses import domain_of
from mailassist.mail.digest import Digest
from mailassist.mail.headers import REPLY_PREFIXES
from mailassist.mail.parsing import list_name, parse_message
from mailassist.mail.roles import role_of
from mailassist.parallel import batches
from mailassist.progress import Progress, reported, silent
from mailassist.records import MOST_STEPS, Action, Folder, Proposal
from mailassist.services.folders import suggestible
from mailassist.services.suggestions import Suggester
from mailassist.services.tags import Describer
from mailassist.store.accounts import delimiter_of
from mailassist.store.folders import all_folders, folder_by_id
from mailassist.store.lessons import digests
from mailassist.store.library import Library
from mailassist.store.mail import ids_in_folder, original_or_empty, unmarked_in_folder
from mailassist.tagging.keywords import terms_in
from mailassist.tagging.prose import list_label

Item = TypeVar("Item")

LEAST_MESSAGES = 20
_STEP = 1.5
_USUAL_NEW_FOLDERS = 12
_LEAST_IN_FOLDER = 4
_LEAST_SHARE = 0.005  # of the pile, for a new folder that is not a mailing list's
_LEAST_NAME_FIT = 0.55
_LIKELY = 0.6  # The folder model's confidence at which mail is offered to an existing folder.
# A sender of this much mail, who hardly replies or is written to, sends in bulk whatever the headers say.
# One who wrote most of the pile does not count, since then the user wants that mail sorted.
_ONE_WAY = 6
_STRAY = 0.05  # replies and messages to such a sender, as a share of their mail
_LEAST_POSTERS = 3  # With fewer, a list's id may only mark a newsletter.
_SAMPLE, _PAGE, _EXAMPLES = 4000, 1000, 40


def propose(library: Library, folder: int, steps: int = 0, progress: Progress = silent) -> list[Proposal]:
    """Proposes folders for one folder's mail, existing ones first and then the largest. Changes nothing.

    `steps` below zero asks for fewer folders, and above it for more. A list or a bulk sender is never split.
    Mail that is flagged or kept, or that fits nowhere, is left out.
    """
    bulk = unmarked_in_folder(library, folder)
    if len(bulk) < LEAST_MESSAGES:
        return []
    steps = max(-MOST_STEPS, min(steps, MOST_STEPS))
    pile = _Pile(library, folder_by_id(library, folder), bulk, _STEP ** max(steps, 0), progress)
    pile.offer_to_existing_folders()
    pile.place_lists()
    most = max(
        round(_USUAL_NEW_FOLDERS * _STEP ** max(steps, 0)), sum(not each.exists for each in pile.placed())
    )
    pile.place_groups()
    existing, new = ([each for each in pile.placed() if each.exists == exists] for exists in (True, False))
    found = [*existing, *new[:most]]
    for _ in range(-steps):
        largest = sorted(found, key=lambda each: -len(each.messages))[: max(1, int(len(found) / _STEP))]
        found = [each for each in found if each in largest]
    return [pile.with_keywords(each) for each in reported(found, "Finding keywords", len(found), progress, 1)]


class _Pile:
    """Unsorted mail, in bundles that stay together. Each step places some of those that are left."""

    def __init__(
        self,
        library: Library,
        folder: Folder,
        bulk: dict[int, str | None],
        fineness: float,
        progress: Progress,
    ) -> None:
        self._library, self._fineness, self._progress = library, fineness, progress
        self._delimiter = delimiter_of(library, folder.account)
        self._folders = {
            each.id: each
            for each in suggestible(all_folders(library))
            if each.account == folder.account and each.id != folder.id
        }
        self._own_name = folder.path.casefold()
        self._order = {message: place for place, message in enumerate(bulk)}
        self._least = max(_LEAST_IN_FOLDER, _LEAST_SHARE * len(bulk) / fineness)
        self._describer = Describer(library)
        self._read: dict[int, Example] = {}
        self._placed: dict[str, Proposal] = {}
        # A bundle goes by its list's id, its bulk sender's address, or the id of its one message.
        self._bundles: dict[str | int, list[int]] = defaultdict(list)
        self._home = ""  # the domain that most of this mail is addressed to
        sources = self._sources(bulk)
        for message in bulk:
            self._bundles[sources.get(message) or message].append(message)

    def placed(self) -> list[Proposal]:
        """Lists the proposals so far, largest first."""
        enough = (each for each in self._placed.values() if len(each.messages) > 1)
        return sorted(enough, key=lambda each: (-len(each.messages), each.name))

    def offer_to_existing_folders(self) -> None:
        if not any(each.size for each in self._folders.values()):
            return
        suggester = Suggester(self._library)
        asked = {message: key for key, ids in self._bundles.items() for message in _spread(ids, _EXAMPLES)}
        totals: dict[str | int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for page in self._pages("Looking at your folders", list(asked)):
            for message, verdict in suggester.suggest(page, self._progress, with_reasons=False).items():
                for each in verdict.suggestions[:1] if verdict.action is Action.FILE else ():
                    totals[asked[message]][each.folder] += each.confidence
        for key, confidences in totals.items():
            best = max(confidences, key=confidences.__getitem__)
            if best in self._folders and confidences[best] >= _LIKELY * min(
                len(self._bundles[key]), _EXAMPLES
            ):
                self._place([key], self._folders[best].path, exists=True)

    def place_lists(self) -> None:
        taken = set()
        for key, ids in sorted(self._bundles.items(), key=lambda bundle: -len(bundle[1])):
            if isinstance(key, str) and "@" not in key and len(ids) >= _LEAST_IN_FOLDER:
                raw = original_or_empty(self._library, ids[0])
                description = f"{list_name(raw)} {list_label(parse_message(raw).subject)}"
                name = self._as_name(list_title(key, description))
                if not name or name.casefold() in taken:
                    name = self._as_name(key)
                taken.add(name.casefold())
                self._place_by_name([key], name)

    def place_groups(self) -> None:
        """Places the groups that have a good name, and then the large bulk senders that are left."""
        groups = self._groups()
        examples = []
        for done, keys in enumerate(groups):
            self._progress("Naming folders", done, len(groups))
            examples.append(self._examples(self._messages(keys)))
        names = group_names(examples, [len(self._messages(keys)) for keys in groups], self._home)
        by_name: dict[tuple[str, tuple[str, ...]], list[str | int]] = defaultdict(list)
        for keys, name, folder in zip(groups, names, self._folders_holding(examples), strict=True):
            if folder:
                self._place(keys, folder.path, exists=True)
            elif name.fit >= _LEAST_NAME_FIT / self._fineness:
                by_name[self._as_name(name.text), name.topics] += keys
        for (text, topics), keys in by_name.items():
            if len(self._messages(keys)) >= self._least:
                self._place_by_name(keys, text, topics)
        for key, ids in list(self._bundles.items()):
            if len(ids) >= 2 * self._least:
                signed = sender_name(self._digests(_spread(ids, _EXAMPLES)), self._home)
                self._place_by_name([key], self._as_name(signed))

    def with_keywords(self, proposal: Proposal) -> Proposal:
        """Puts its mail in order, and adds the keywords that most of it shares."""
        ids = sorted(proposal.messages, key=self._order.__getitem__)
        known = [self._read[message] for message in ids if message in self._read]
        known = known or self._examples(ids, with_tags=False)
        spellings = Counter(word for each in known for word in each.keywords)
        written = {word.casefold(): word for word, _ in reversed(spellings.most_common())}
        counts = Counter(word.casefold() for word in spellings.elements())
        return proposal._replace(messages=ids, keywords=[written[word] for word, _ in counts.most_common(5)])

    def _sources(self, bulk: dict[int, str | None]) -> dict[int, str | None]:
        """Gives each message's list or bulk sender, including those that only the whole pile shows up."""
        origins: dict[int, tuple[str, str]] = {}
        posters: dict[str, set[str]] = defaultdict(set)
        conversing, domains = Counter[str](), Counter[str]()
        for page in self._pages("Reading the mail", list(bulk)):
            for message, digest in digests(self._library, page):
                list_id = digest.list_id.replace("@", ".")
                origins[message] = list_id, digest.sender
                posters[list_id].add(digest.sender)
                domains.update(map(domain_of, digest.recipients.split()[:1]))
                conversing.update(set(digest.recipients.split()) - {digest.sender})
                if digest.thread or digest.subject.partition(" ")[0] in REPLY_PREFIXES:
                    conversing[digest.sender] += 1
        self._home = max(domains, key=domains.__getitem__, default="")
        sent = Counter(sender for _, sender in origins.values())

        def source(message: int, list_id: str, sender: str) -> str | None:
            if list_id and len(posters[list_id]) >= _LEAST_POSTERS:
                return list_id
            is_one_way = (
                _ONE_WAY <= sent[sender] <= len(bulk) / 2
                and conversing[sender] <= _STRAY * sent[sender]
                and "@" in sender
            )
            return bulk[message] or (sender if is_one_way else None)

        return {message: source(message, *origin) for message, origin in origins.items()}

    def _groups(self) -> list[list[str | int]]:
        """Sorts the bundles into groups, each bundle going where most of its mail does."""
        keys = {message: key for key, ids in self._bundles.items() for message in _spread(ids, _EXAMPLES)}
        if len(keys) < _LEAST_IN_FOLDER:
            return []
        self._progress("Finding groups", 0, 0)
        found = Groups(self._digests(_spread(list(keys), _SAMPLE)), self._fineness)
        votes: dict[str | int, Counter[int]] = defaultdict(Counter)
        for page in self._pages("Sorting mail into groups", list(keys)):
            read = dict(digests(self._library, page))
            for message, group in zip(read, found.assign(list(read.values())).tolist(), strict=True):
                votes[keys[message]][group] += 1
        groups = defaultdict(list)
        for key, counts in votes.items():
            groups[counts.most_common(1)[0][0]].append(key)
        return [members for group, members in groups.items() if group != NO_GROUP]

    def _folders_holding(self, groups: list[list[Example]]) -> list[Folder | None]:
        folders = [each for each in self._folders.values() if each.size >= _LEAST_IN_FOLDER]
        theirs = [self._digests(_spread(ids_in_folder(self._library, one.id), _EXAMPLES)) for one in folders]
        places = folders_holding([[each.digest for each in group] for group in groups], theirs)
        return [None if place is None else folders[place] for place in places]

    def _place_by_name(self, keys: list[str | int], name: str, topics: Sequence[str] = ()) -> None:
        """Places bundles in a new folder, unless the user has one of that name or for one of its topics."""
        folders = list(self._folders.values())
        same = [each for each in folders if each.name.casefold() == name.casefold()]
        if not same and (place := folder_meaning(topics, [each.name for each in folders])) is not None:
            same = [folders[place]]
        if same:
            self._place(keys, max(same, key=lambda each: each.size).path, exists=True)
        elif name and name.casefold() != self._own_name and not role_of(name):
            self._place(keys, name, exists=False)

    def _place(self, keys: Iterable[str | int], name: str, exists: bool) -> None:
        proposal = self._placed.setdefault(name.casefold(), Proposal(name, [], [], exists))
        for key in keys:
            proposal.messages.extend(self._bundles.pop(key))

    def _examples(self, ids: list[int], with_tags: bool = True) -> list[Example]:
        read = dict(digests(self._library, _spread(ids, _EXAMPLES)))
        for message, (each, keywords, tags) in self._describer.describe(read, with_tags=with_tags):
            terms = [*terms_in(keywords), *filter(None, [list_label(message.subject)])]
            self._read[each] = Example(
                read[each], keywords, terms, [(tag.name, *tag.parents) for tag in tags]
            )
        return [self._read[each] for each in read]

    def _as_name(self, text: str) -> str:
        """Makes a folder's name of text from the mail, without anything that would make a subfolder."""
        plain = "".join(c if c.isprintable() and c not in ("/", self._delimiter) else " " for c in text)
        name = " ".join(plain.split())[:60].strip()
        return name.title() if name.isupper() and len(name) > 6 else name[:1].upper() + name[1:]

    def _messages(self, keys: Iterable[str | int]) -> list[int]:
        return [message for key in keys for message in self._bundles[key]]

    def _digests(self, ids: list[int]) -> list[Digest]:
        return [digest for _, digest in digests(self._library, ids)]

    def _pages(self, title: str, ids: list[int]) -> Iterator[list[int]]:
        for number, page in enumerate(batches(ids, _PAGE)):
            self._progress(title, number * _PAGE, len(ids))
            yield page


def _spread(items: list[Item], count: int) -> list[Item]:
    return items if len(items) <= count else [items[len(items) * each // count] for each in range(count)]
