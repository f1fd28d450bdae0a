"""A stand-in for Gmail, after Google's page on its IMAP extensions: folders are labels on one store.

It advertises what Gmail does, and answers the part of that which a client like mailassist uses.
"""

import re
import threading
import time
from dataclasses import dataclass, field
from itertools import count

from imapclient.response_parser import parse_response

from tests.imap.wire import LoopbackServer

ALL, TRASH = "[Google Mail]/Alles", "[Google Mail]/Weg"
_SYSTEM = {ALL: r"\All", TRASH: r"\Trash", "[Google Mail]/Markiert": r"\Flagged"}
_SYSTEM |= {"[Google Mail]/Wichtig": r"\Important"}
_FIRST_ID = 2**64 - 1000  # It is too large for a signed integer.
_BEFORE_SIGN_IN = "IMAP4rev1 UNSELECT IDLE NAMESPACE QUOTA ID XLIST CHILDREN X-GM-EXT-1"
_WAYS_IN = "SASL-IR AUTH=XOAUTH2 AUTH=PLAIN AUTH=OAUTHBEARER"
_AFTER_SIGN_IN = (
    "UIDPLUS COMPRESS=DEFLATE ENABLE MOVE CONDSTORE ESEARCH UTF8=ACCEPT LIST-EXTENDED LIST-STATUS LITERAL- "
    "SPECIAL-USE APPENDLIMIT=35651584"
)


class _No(Exception):
    pass


@dataclass
class Message:
    raw: bytes
    received: float = field(default_factory=time.time)
    flags: set = field(default_factory=set)  # Every label shows the same ones.
    modseq: int = 0


class Gmail(LoopbackServer):
    def __init__(self, certificate):
        super().__init__(certificate)
        self.labels = {name: {} for name in ("INBOX", *_SYSTEM)}  # each {UID: index into self.messages}
        self.messages, self.downloads, self.commands = [], [], []
        self.modseq = 1  # Gmail has one for the whole account, so any change shows in every folder's status.
        self._next_uid, self._validity, self._validities = {}, {}, count(1)
        self._lock = threading.RLock()

    def deliver(self, raw, *labels, flags=()):
        with self._lock:
            self.messages.append(Message(raw.replace(b"\n", b"\r\n"), flags=set(flags)))
            for label in (*labels, ALL):
                self.label(len(self.messages) - 1, label)

    def label(self, message, label):
        if label == TRASH:
            for other in self.labels:
                self.unlabel(message, other)
        elif message in self.labels[TRASH].values():
            self.unlabel(message, TRASH)
            self.label(message, ALL)
        held = self.labels.setdefault(label, {})
        if message not in held.values():
            uid = self._next_uid.get(label, 1)
            held[uid], self._next_uid[label] = message, uid + 1
            self._touch(message)
        return next(uid for uid in held if held[uid] == message)

    def unlabel(self, message, label):
        self.labels[label] = {uid: each for uid, each in self.labels[label].items() if each != message}
        self._touch(message)

    def labels_of(self, message):
        return sorted(label for label, held in self.labels.items() if message in held.values())

    def set_flags(self, message, flags):
        self.messages[message].flags = set(flags)
        self._touch(message)

    def _touch(self, message):
        self.modseq += 1
        self.messages[message].modseq = self.modseq

    def talk(self, connection):
        connection.sendall(b"* OK Gimap ready for requests\r\n")
        state, lines = {}, connection.makefile("rb")
        for line in lines:
            tag, *words = _texts(parse_response([line.strip()]))
            verb, *arguments = words[1:] if words[0] == "UID" else words
            self.commands.append(verb)
            if verb == "IDLE":
                connection.sendall(b"+ idling\r\n")
                lines.readline()
            answer, verdict = [], "OK Success"
            try:
                with self._lock:
                    answer = list(getattr(self, f"_{verb.lower()}")(state, *arguments) or [])
            except _No as refusal:
                verdict = f"NO {refusal} (Failure)"
            untagged = (b"* %s\r\n" % (each if isinstance(each, bytes) else each.encode()) for each in answer)
            connection.sendall(b"".join(untagged) + f"{tag} {verdict}\r\n".encode())

    def _capability(self, state):
        return [f"CAPABILITY {_BEFORE_SIGN_IN} {_AFTER_SIGN_IN if 'user' in state else _WAYS_IN}"]

    def _login(self, state, user, password):
        state["user"] = user
        return self._capability(state)

    def _logout(self, state):
        return ["BYE LOGOUT Requested"]

    def _id(self, state, fields):
        return ['ID ("name" "GImap" "vendor" "Google, Inc.")']

    def _enable(self, state, *extensions):
        return ["ENABLED CONDSTORE"]

    def _namespace(self, state):
        return ['NAMESPACE (("" "/")) NIL NIL']

    def _noop(self, state, *arguments):
        pass

    _idle = _lsub = _subscribe = _unsubscribe = _noop

    def _list(self, state, reference, pattern, keyword=None, returned=()):
        for name in self.labels:
            if pattern in ("*", name) or (pattern.endswith("*") and name.startswith(pattern[:-1])):
                yield f'LIST ({_SYSTEM.get(name, "")}) "/" "{name}"'
                yield from self._status(state, name, returned[1]) if returned else []
        if pattern == "*":
            yield r'LIST (\HasChildren \Noselect) "/" "[Google Mail]"'

    def _figures(self, name):
        if name not in self.labels:
            raise _No(f"[NONEXISTENT] Unknown Mailbox: {name}")
        return {
            "MESSAGES": len(self.labels[name]),
            "UNSEEN": sum(r"\Seen" not in self.messages[each].flags for each in self.labels[name].values()),
            "UIDVALIDITY": self._validity.setdefault(name, next(self._validities)),
            "UIDNEXT": self._next_uid.get(name, 1),
            "HIGHESTMODSEQ": self.modseq,
        }

    def _status(self, state, name, items):
        figures = self._figures(name)
        return [f'STATUS "{name}" ({" ".join(f"{item} {figures[item]}" for item in items)})']

    def _select(self, state, name, *options):
        figures, state["open"] = self._figures(name), name
        codes = [f"OK [{item} {figures[item]}]" for item in ("UIDVALIDITY", "UIDNEXT", "HIGHESTMODSEQ")]
        flags = r"OK [PERMANENTFLAGS (\Answered \Flagged \Draft \Deleted \Seen \*)] Flags permitted."
        return [flags, f"{figures['MESSAGES']} EXISTS", *codes]

    _examine = _select

    def _unselect(self, state):
        del state["open"]

    def _create(self, state, name):
        if name in self.labels:
            raise _No(f"[ALREADYEXISTS] Duplicate folder name {name}")
        self.labels[name] = {}

    def _rename(self, state, old, new):
        self._figures(old)
        self._create(state, new)
        for name in [each for each in self.labels if each == old or each.startswith(f"{old}/")]:
            for table in (self.labels, self._next_uid, self._validity):
                if name in table:
                    table[new + name.removeprefix(old)] = table.pop(name)

    def _delete(self, state, name):
        self._figures(name)
        del self.labels[name], self._validity[name]

    def _search(self, state, *criteria):
        keys, found = list(criteria), set(self.labels[state["open"]])
        while keys:
            found &= self._matching(state, keys)
        modseqs = [self.messages[self.labels[state["open"]][uid]].modseq for uid in found]
        highest = [f"(MODSEQ {max(modseqs)})"] if found and "MODSEQ" in criteria else []
        return [" ".join(["SEARCH", *map(str, sorted(found)), *highest])]

    def _matching(self, state, keys):
        """Takes one search key, with its arguments, off the list."""
        key, held = (
            keys.pop(0),
            {uid: self.messages[each] for uid, each in self.labels[state["open"]].items()},
        )
        if key == "ALL":
            return set(held)
        if key == "OR":
            return self._matching(state, keys) | self._matching(state, keys)
        if key == "NOT":
            return set(held) - self._matching(state, keys)
        if key == "UID":
            return set(self._named(state, keys.pop(0)))
        if key == "MODSEQ":
            least = int(keys.pop(0))
            return {uid for uid, each in held.items() if each.modseq >= least}
        if not key.isalpha():
            return {sorted(held)[number - 1] for number in _among(range(1, len(held) + 1), key)}
        flag = "\\" + key.removeprefix("UN").title()
        assert flag in (r"\Seen", r"\Flagged", r"\Answered", r"\Deleted"), key
        return {uid for uid, each in held.items() if (flag in each.flags) != key.startswith("UN")}

    def _fetch(self, state, uids, items, modifiers=("CHANGEDSINCE", 0)):
        numbers = {uid: number for number, uid in enumerate(sorted(self.labels[state["open"]]), 1)}
        for uid, index in self._named(state, uids).items():
            message = self.messages[index]
            if message.modseq <= int(modifiers[1]):
                continue
            values = {
                "X-GM-MSGID": _FIRST_ID + index,
                "RFC822.SIZE": len(message.raw),
                "FLAGS": f"({' '.join(sorted(message.flags))})",
                "INTERNALDATE": time.strftime('"%d-%b-%Y %H:%M:%S +0000"', time.gmtime(message.received)),
            }
            told = "".join(f" {item} {values[item]}" for item in items if item in values)
            line = f"{numbers[uid]} FETCH (UID {uid} MODSEQ ({message.modseq}){told}".encode()
            for item in (each for each in items if each.startswith("BODY.PEEK[")):
                part = (
                    message.raw
                    if item == "BODY.PEEK[]"
                    else message.raw.partition(b"\r\n\r\n")[0] + b"\r\n\r\n"
                )
                self.downloads += [index] * (item == "BODY.PEEK[]")
                line += b" %s {%d}\r\n%s" % (item.replace(".PEEK", "").encode(), len(part), part)
            yield line + b")"

    def _store(self, state, uids, how, flags):
        assert r"\Deleted" not in flags, "Depending on a setting, Gmail would put the message in the trash."
        for message in self._named(state, uids).values():
            before = self.messages[message].flags
            self.set_flags(message, before - set(flags) if how.startswith("-") else before | set(flags))

    def _copy(self, state, uids, target):
        if target not in self.labels:
            raise _No(f"[TRYCREATE] No folder {target}")
        named, validity = self._named(state, uids), self._figures(target)["UIDVALIDITY"]
        new = [self.label(message, target) for message in named.values()]
        return [f"OK [COPYUID {validity} {','.join(map(str, named))} {','.join(map(str, new))}]"] * bool(new)

    def _move(self, state, uids, target):
        named, answer = self._named(state, uids), self._copy(state, uids, target)
        for message in named.values() if state["open"] != ALL else []:
            self.unlabel(message, state["open"])
        return answer

    def _named(self, state, uids):
        held = self.labels[state["open"]]
        return {uid: held[uid] for uid in _among(sorted(held), uids)}


def _among(numbers, wanted):
    """Those of the numbers that a set such as "1,4:*" names."""
    runs = [
        list(map(int, run.split(":")))
        for run in re.sub(r"\*", str(max(numbers, default=0)), wanted).split(",")
    ]
    return [number for number in numbers if any(min(run) <= number <= max(run) for run in runs)]


def _texts(items):
    return [
        _texts(each) if isinstance(each, tuple) else each.decode() if isinstance(each, bytes) else str(each)
        for each in items
    ]
