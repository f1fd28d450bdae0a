"""A stand-in for Gmail, after Google's page on its IMAP extensions: folders are labels on one store."""

import shlex
from itertools import count

from tests.imap.wire import LoopbackServer

ALL, TRASH = "[Google Mail]/Alles", "[Google Mail]/Weg"
_SYSTEM = {ALL: r"\All", TRASH: r"\Trash", "[Google Mail]/Markiert": r"\Flagged"}
_SYSTEM |= {"[Google Mail]/Wichtig": r"\Important"}
_FIRST_ID = 2**64 - 1000  # too large for a signed integer


class Gmail(LoopbackServer):
    def __init__(self, certificate):
        super().__init__(certificate)
        self.labels = {name: {} for name in ("INBOX", *_SYSTEM)}  # each {UID: index into self.messages}
        self.messages, self.downloads, self.commands = [], [], []
        self._uids = count(1)
        self._next_uid = {}

    def deliver(self, raw, *labels):
        self.messages.append(raw.replace(b"\n", b"\r\n"))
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
            uid = next(self._uids)
            held[uid], self._next_uid[label] = message, uid + 1
        return next(uid for uid in held if held[uid] == message)

    def unlabel(self, message, label):
        self.labels[label] = {uid: each for uid, each in self.labels[label].items() if each != message}

    def labels_of(self, message):
        return sorted(label for label, held in self.labels.items() if message in held.values())

    def talk(self, connection):
        connection.sendall(b"* OK Gimap ready\r\n")
        state = {}
        for line in connection.makefile("rb"):
            tag, *words = shlex.split(line.decode())
            verb, *arguments = words[1:] if words[0] == "UID" else words
            self.commands.append(verb)
            answer = getattr(self, f"_{verb.lower()}")(state, *arguments) or []
            lines = [each if isinstance(each, bytes) else each.encode() for each in answer]
            connection.sendall(
                b"".join(b"* %s\r\n" % each for each in lines) + f"{tag} OK Success\r\n".encode()
            )

    def _capability(self, state):
        return ["CAPABILITY IMAP4rev1 X-GM-EXT-1 UIDPLUS MOVE"]

    def _login(self, state, user, password):
        pass

    def _logout(self, state):
        return ["BYE"]

    def _list(self, state, *pattern):
        names = [(_SYSTEM.get(name, ""), name) for name in self.labels] + [(r"\Noselect", "[Google Mail]")]
        return [f'LIST ({attribute}) "/" "{name}"' for attribute, name in names]

    def _create(self, state, name):
        self.labels[name] = {}

    _subscribe = staticmethod(lambda state, name: None)

    def _select(self, state, name):
        state["open"] = name
        next_uid = self._next_uid.get(name, 1)
        return [f"{len(self.labels[name])} EXISTS", "OK [UIDVALIDITY 1]", f"OK [UIDNEXT {next_uid}]"]

    _examine = _select

    def _search(self, state, *criteria):
        uids = [] if criteria == ("DELETED",) else self.labels[state["open"]]
        return [
            " ".join(["SEARCH", *map(str, self._named(state, criteria[1]) if "UID" in criteria else uids)])
        ]

    def _fetch(self, state, uids, *items):
        for uid, message in self._named(state, uids).items():
            raw = self.messages[message]
            if "BODY.PEEK[]" in " ".join(items):
                self.downloads.append(message)
                yield b"1 FETCH (UID %d BODY[] {%d}\r\n%s)" % (uid, len(raw), raw)
            else:
                yield f"1 FETCH (X-GM-MSGID {_FIRST_ID + message} UID {uid} RFC822.SIZE {len(raw)})"

    def _copy(self, state, uids, target):
        named = self._named(state, uids)
        new = [self.label(message, target) for message in named.values()]
        return [f"OK [COPYUID 1 {','.join(map(str, named))} {','.join(map(str, new))}]"]

    def _move(self, state, uids, target):
        named, answer = self._named(state, uids), self._copy(state, uids, target)
        for message in named.values() if state["open"] != ALL else []:
            self.unlabel(message, state["open"])
        return answer

    def _named(self, state, uids):
        return {
            uid: message for uid, message in self.labels[state["open"]].items() if str(uid) in uids.split(",")
        }
