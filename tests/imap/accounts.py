"""An account in a test's library, with a second mail client on the same server."""

import re
import time
from email.message import EmailMessage

from mailassist.services import filing
from mailassist.services.accounts import credentials_for, save_account
from mailassist.services.folders import create_folder
from mailassist.services.sync.syncer import Syncer, backend_for
from mailassist.sources.imap.server import Server
from mailassist.store.folders import all_folders
from mailassist.store.mail import all_ids, ids_in_folder, summaries
from tests.imap.dovecot import HOST, PASSWORD
from tests.imap.wire import Wire
from tests.mailboxes import mail


def new_mail(*text, **fields):
    return mail(*text, date=time.time(), **fields)


def with_attachment(subject, data):
    message = EmailMessage()
    message["From"], message["Subject"], message["Message-ID"] = (
        "ada@example.org",
        subject,
        "<big@example.org>",
    )
    message.set_content("The plans are enclosed. Grüße")
    message.add_alternative("<p>The <b>plans</b> are enclosed. Grüße</p>", subtype="html")
    message.add_attachment(data, maintype="application", subtype="pdf", filename="plans.pdf")
    message.add_attachment(b"tiny", maintype="application", subtype="octet-stream", filename="note.bin")
    return message.as_bytes()


class Account:
    """mailassist's side."""

    suggest = None

    def __init__(self, library, name, port, certificate, password_command=f"echo {PASSWORD}"):
        self.library, self.name = library, name
        server = Server(HOST, name, port, ca_file=str(certificate), password_command=password_command)
        self.id = save_account(library, name, server, ask=lambda question: PASSWORD)[0].id

    def sync(self, *progress, **how):
        with backend_for(credentials_for(self.library, self.id)) as backend:
            return Syncer(self.library, self.id, backend, self.suggest).sync(*progress, **how)

    def message(self, subject):
        (found,) = (
            each.id
            for each in summaries(self.library, all_ids(self.library))
            if (each.account, each.subject) == (self.id, subject)
        )
        return found

    def file(self, subjects, path):
        target = create_folder(self.library, self.id, path).id
        return filing.file_messages(self.library, [(self.message(each), target) for each in subjects.split()])

    def shown(self):
        """{folder: "subjects in order"}, for the folders that hold mail."""
        return {
            folder.path: " ".join(sorted(m.subject for m in summaries(self.library, ids)))
            for folder in all_folders(self.library)
            if folder.account == self.id and (ids := ids_in_folder(self.library, folder.id))
        }


class DovecotAccount(Account):
    """`other` is the user's usual mail client. mailassist goes through `wire`."""

    def __init__(self, library, dovecot, kind="user", **settings):
        user = dovecot.new_user(kind)
        self.dovecot, self.other, self.wire = dovecot, dovecot.client(user), Wire(dovecot)
        self._prefix, self._separator = ("", "/")
        if self.other.has_capability("NAMESPACE"):
            self._prefix, self._separator = self.other.namespace().personal[0]
        super().__init__(library, user, self.wire.port, dovecot.certificate, **settings)

    def close(self):
        self.wire.is_down = True
        self.wire.close()
        self.other.shutdown()

    def mailbox(self, path):
        return "INBOX" if path == "Inbox" else self._prefix + path.replace("/", self._separator)

    def fill(self, folders):
        """Takes {folder: "subjects"} or {folder: [message]}."""
        for path, messages in folders.items():
            if not self.other.folder_exists(self.mailbox(path)):
                self.other.create_folder(self.mailbox(path))
            for raw in map(mail, messages.split()) if isinstance(messages, str) else messages:
                self.other.append(self.mailbox(path), raw)
        return self

    def select(self, path, subjects):
        """Opens a folder in the other client, and returns the UIDs of these messages."""
        found = self._subjects(self.mailbox(path), "UNDELETED")
        return [uid for uid, subject in found.items() if subject in subjects.split()]

    def move_elsewhere(self, subjects, source, target, expunge=True):
        """As the other client. With no target, it deletes."""
        if uids := self.select(source, subjects):
            if target:
                self.other.copy(uids, self.mailbox(target))
            self.other.delete_messages(uids)
            if expunge:  # Dovecot obeys this even where it does not advertise it
                self.other._imap.uid("EXPUNGE", ",".join(map(str, uids)))

    def on_server(self, which="UNDELETED"):
        """As `shown`. A message that is there twice is listed twice."""
        held = {}
        for flags, _, name in self.other.list_folders():
            if b"\\Noselect" not in flags and (subjects := self._subjects(name, which).values()):
                path = name.removeprefix(self._prefix).replace(self._separator, "/")
                held["Inbox" if name == "INBOX" else path] = " ".join(sorted(subjects))
        return held

    def copies(self):
        """Each undeleted copy's (folder, subject, flags, date of arrival)."""
        found = []
        for attributes, _, name in self.other.list_folders():
            if b"\\Noselect" not in attributes and (subjects := self._subjects(name, "UNDELETED")):
                path = (
                    "Inbox"
                    if name == "INBOX"
                    else name.removeprefix(self._prefix).replace(self._separator, "/")
                )
                for uid, each in self.other.fetch(list(subjects), ["FLAGS", "INTERNALDATE"]).items():
                    flags = {flag.decode() for flag in each[b"FLAGS"]} - {"\\Recent"}
                    found.append((path, subjects[uid], flags, each[b"INTERNALDATE"]))
        return sorted(found, key=lambda copy: (*copy[:2], copy[3]))

    def put(self, path, raw, *flags, date=None):
        self.fill({path: ""}).other.append(self.mailbox(path), raw, flags, date)
        return self

    def _subjects(self, name, which):
        self.other.select_folder(name)
        found = self.other.fetch(self.other.search(which), ["BODY.PEEK[HEADER]"])
        return {
            uid: re.search(rb"Subject: (.*)\r", each[b"BODY[HEADER]"])[1].decode()
            for uid, each in found.items()
            if each[b"BODY[HEADER]"]  # else it has just been moved
        }
