"""Nothing leaves the machine except to the user's own mail server."""

import os
import subprocess
import sys

import pytest

from tests.imap.dovecot import HOST, PASSWORD
from tests.mailboxes import filed_by_topic, mail, write_mboxes

# Python runs this in every process that it starts.
WITNESS = """
import os, sys

def witness(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        target = arguments[1]
    elif event.startswith(("socket.getaddrinfo", "socket.gethostby", "socket.getnameinfo")):
        target = arguments[:2]
    elif event == "import" and arguments[0] == "PySide6.QtNetwork":
        target = "Qt's own sockets"
    else:
        return
    with open(os.environ["CONTACTS"], "a") as log:
        print(target, file=log)

sys.addaudithook(witness)
"""
JOB = """
import sys
from mailassist.cli.main import cli

for command in sys.argv[1:]:
    cli(command.split("|"), standalone_mode=False)
"""
WINDOW = """
import time
from pathlib import Path
from mailassist.gui.app import Windows, application

app, windows = application(), Windows(Path("library"))
windows.open_own()
end = time.monotonic() + 1.5
while time.monotonic() < end:
    app.processEvents()
    time.sleep(0.01)
windows.close()
"""
LURE = b'From: a@b.example\nContent-Type: text/html\n\n<img src="http://x.invalid/a">Flight, hotel\n'


@pytest.fixture
def contacts(tmp_path):
    """Runs commands and then the window. Returns what they printed, and whom they tried to reach."""
    (tmp_path / "sitecustomize.py").write_text(WITNESS)
    log = tmp_path / "contacts"
    log.touch()
    settings = {"PYTHONPATH": str(tmp_path), "CONTACTS": str(log), "MAILASSIST_LIBRARY": "library"}

    def run(*commands, within=()):
        arguments = [*within, sys.executable, "-c", JOB + WINDOW, *commands]
        done = subprocess.run(
            arguments, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout, set(log.read_text().splitlines())

    return run


def test_the_whole_job_is_done_with_no_network_and_asks_for_none(contacts, tmp_path):
    namespace = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run(" ".join([*namespace, "true"]), shell=True, capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This machine cannot make a network namespace")
    write_mboxes(tmp_path / "mail", filed_by_topic() | {"Inbox": [LURE]})
    job = [
        "import|mail",
        "train",
        "suggest",
        "list|--full",
        "tags",
        "search|hotel",
        "file|1|--to|Travel",
        "undo",
    ]
    output, reached = contacts(*job, "export|out", within=namespace)
    assert "%  Travel" in output and (tmp_path / "out" / "Travel.mbox").exists()
    assert reached == set()


def test_with_an_account_only_its_server_is_contacted(contacts, dovecots):
    server = dovecots("modern")
    user = server.new_user("user")
    with server.client(user) as client:
        client.append("INBOX", mail("From the server"))
    add = f"account|add|Work|--host|{HOST}|--port|{server.port}|--user|{user}|--ca-file|{server.certificate}"
    output, reached = contacts(f"{add}|--password-command|echo {PASSWORD}", "sync", "train", "suggest")
    assert "From the server" in output
    assert reached == {str((HOST, server.port))}
