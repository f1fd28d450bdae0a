"""Invented mail, and the steps by which commit 2379186 made `format-3.sqlite.xz` from it.

To make the file again: python -m tests.imap.format_3 THAT_COMMITS_MAILASSIST_COMMAND
"""

import base64
import json
import lzma
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.imap.dovecot import HOST, PASSWORD, Dovecot

LIBRARY = Path(__file__).with_name("format-3.sqlite.xz")
PLANS = bytes(range(256)) * 1600


def _mail(day, subject, body, sender="ada@example.org", kind="text/plain; charset=utf-8", has_id=True):
    lines = [f"From: {sender}", "To: me@example.org", f"Subject: {subject}"]
    lines += [f"Date: {day} Mar 2024 09:00:00 +0000", "MIME-Version: 1.0", f"Content-Type: {kind}"]
    lines += [f"Message-ID: <{day}@example.org>"] * has_id
    return "\n".join([*lines, "", body, ""]).encode()


def _parts(day, subject, kind, *parts):
    body = "".join(f"--b\nContent-Type: {part}\n" for part in parts) + "--b--"
    return _mail(day, subject, body, kind=f"multipart/{kind}; boundary=b")


FILES = {
    "Inbox": [
        _mail(1, "gas", "The invoice for gas is overdue.", "bills@gas.example"),
        _mail(2, "ferry", "Your ferry to Łódź is booked, and the hotel too."),
        _mail(3, "undone", "Compost and mulch."),
        _mail(4, "nameless", "It has no Message-ID.", has_id=False),
        _parts(
            5,
            "newsletter",
            "alternative",
            "text/plain\n\nView this email in your browser.",
            "text/html\n\n<p>Seedlings want light, warmth and patience in March.</p>",
        ),
    ],
    "Money": [_mail(6, "rent", "The rent was paid by transfer.")],
    "Trips": [_mail(7, "rome", "The flight to Rome leaves at noon.")],
}
SERVER = {
    "Inbox": [
        _mail(11, "sent", "This move reached the server."),
        _mail(12, "unsent", "This move is still to be sent."),
        _parts(
            13,
            "plans",
            "mixed",
            "text/plain\n\nThe drawings are enclosed.",
            "application/pdf; name=plans.pdf\nContent-Transfer-Encoding: base64\n\n"
            + base64.encodebytes(PLANS).decode().strip(),
        ),
    ],
    "Work": [_mail(14, "minutes", "The meeting agreed on a budget.", "bo@example.org")],
}


def write_files(root):
    root.mkdir()
    for name, messages in FILES.items():
        framed = (b"From ada@example.org Fri Mar  1 09:00:00 2024\n" + raw + b"\n" for raw in messages)
        (root / f"{name}.mbox").write_bytes(b"".join(framed))
    return root


def fill_server(client):
    client.create_folder("Work")
    for name, messages in SERVER.items():
        for raw in messages:
            client.append(name, raw)


def set_places(db, files, **server):
    """The file names no real path and no server, so a test says where its own are."""
    db.execute("UPDATE imports SET path = ?", (str(files).encode(),))
    db.execute("UPDATE servers SET settings = json_patch(settings, ?)", (json.dumps(server),))


def _make(command, scratch, dovecot):
    def run(*words):
        line = [command, "--library", scratch / "library", *map(str, words)]
        return subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout

    fill_server(dovecot.client(user := dovecot.new_user()))
    run("import", write_files(scratch / "mail"), "--account", "Files")
    where = ("--host", HOST, "--port", dovecot.port, "--ca-file", dovecot.certificate)
    run("account", "add", "Home", *where, "--user", user, "--password-command", f"echo {PASSWORD}")
    run("sync")
    ids = {row["subject"]: row["id"] for row in map(json.loads, run("list", "--json").splitlines())}
    run("folders", "rename", "Trips", "Travel", "--account", "Files")
    run("folders", "exclude", "Travel", "--account", "Files")
    run("folders", "pin", "bills@gas.example", "Money", "--account", "Files")
    run("folders", "pin", "bo@example.org", "Work", "--account", "Home")
    run("automatic", "on", "Work", "--yes")
    run("tags", "update")
    run("tags", "add", "mine", ids["ferry"], ids["unsent"])
    run("tags", "add", "mistake", ids["rome"])
    run("tags", "remove", "mistake", ids["rome"])
    run("tags", "remove", "Travel", ids["rome"])
    run("tags", "add", "unwanted", ids["rent"])
    run("tags", "ban", "unwanted")
    run("tags", "rename", "Travel", "Journeys")
    run("file", ids["undone"], "--to", "Money")
    run("undo")
    run("file", ids["gas"], "--to", "Money")
    run("file", ids["sent"], "--to", "Work")
    run("sync")
    run("folders", "create", "Later", "--account", "Home")
    run("file", ids["unsent"], "--to", "Later")
    with closing(sqlite3.connect(scratch / "library" / "library.sqlite", isolation_level=None)) as db:
        set_places(db, "mail", port=993, ca_file="")
        db.execute("VACUUM")
    LIBRARY.write_bytes(lzma.compress((scratch / "library" / "library.sqlite").read_bytes()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Dovecot() as server:
        _make(sys.argv[1], Path(folder), server)
