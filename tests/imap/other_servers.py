"""A real Cyrus and a real Courier on loopback, with the methods of `Dovecot` that a round trip needs.

`.ci/unpack-mail-servers` fetches both.
"""

import getpass
import os
import select
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from imapclient import IMAPClient

from tests.imap.dovecot import HOST, PASSWORD, make_certificate
from tests.imap.wire import LoopbackServer, receive

UNPACKED = Path(os.environ.get("MAILASSIST_TEST_SERVERS", "/usr/local/lib/mailassist-test-servers"))
_LIBRARIES = [*UNPACKED.glob("**/lib/*-linux-*"), UNPACKED / "usr/lib"]
_ENVIRONMENT = {"LD_LIBRARY_PATH": os.pathsep.join(map(str, _LIBRARIES))}
CLASSIC = "altnamespace: no\nunixhierarchysep: no"  # Every folder is below "INBOX.".
MODERN = "altnamespace: yes\nunixhierarchysep: yes"


class _Server:
    def __init__(self, parent):
        self.folder = Path(tempfile.mkdtemp(prefix="imap", dir=parent))
        self.certificate = make_certificate(self.folder)
        self.context = ssl.create_default_context(cafile=self.certificate)
        self._numbers = count()

    def new_user(self, kind="user"):
        return f"{kind}{next(self._numbers)}"

    def client(self, user):
        client = IMAPClient(HOST, self.port, ssl_context=self.context, timeout=60)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.login(user, PASSWORD)
        return client


class Cyrus(_Server):
    """It takes any password, and makes a user's inbox at the first sign-in."""

    PROGRAM = UNPACKED / "usr/lib/cyrus/bin/master"

    def __init__(self, layout, parent=None):
        super().__init__(parent)
        self._layout = layout

    def __enter__(self):
        folder, programs = self.folder, self.PROGRAM.parent
        with socket.create_server((HOST, 0)) as probe:
            self.port = probe.getsockname()[1]
        for name in ("db", "socket", "proc", "lock", "mail"):
            (folder / name).mkdir()
        (folder / "imapd.conf").write_text(
            f"configdirectory: {folder}\npartition-default: {folder}/mail\ntemp_path: {folder}\n"
            "defaultpartition: default\nservername: localhost\nallowplaintext: yes\n"
            "sasl_pwcheck_method: alwaystrue\nsasl_mech_list: PLAIN\nautocreate_quota: 0\n"
            f"tls_server_cert: {self.certificate}\ntls_server_key: {folder}/key.pem\n"
            f"tls_session_timeout: 0\nimapidlepoll: 1\n{self._layout}\n"
        )
        settings = f"-C {folder}/imapd.conf"
        (folder / "cyrus.conf").write_text(
            f'START {{\n  recover cmd="{programs}/ctl_cyrusdb {settings} -r"\n}}\n'
            f'SERVICES {{\n  imaps cmd="{programs}/imapd {settings} -s" listen="{HOST}:{self.port}" '
            'proto="tcp4"\n}\n'
        )
        owner = "nobody" if os.getuid() == 0 else getpass.getuser()
        for path in (folder, *folder.iterdir()):
            shutil.chown(path, owner)
        self._process = subprocess.Popen(
            [self.PROGRAM, *settings.split(), "-M", folder / "cyrus.conf", "-p", folder / "pid", "-D"],
            env=_ENVIRONMENT | {"CYRUS_USER": owner},
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        for _ in range(500):
            with suppress(ConnectionError):
                self.client("first").logout()
                return self
            if self._process.poll() is not None:
                break
            time.sleep(0.02)
        self.__exit__()
        raise RuntimeError("Cyrus did not start")

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


class Courier(_Server):
    """Its imapd speaks on standard streams to a user who has signed in, so TLS and sign-in are done here."""

    PROGRAM = UNPACKED / "usr/bin/imapd"

    def __enter__(self):
        # Without its file watcher, it waits a second for one at every step.
        self._watchers = [
            subprocess.Popen([program, "--notimeout"], env=self._environment)
            for program in UNPACKED.glob("usr/**/gam_server")
        ]
        self._front = LoopbackServer(self.certificate)
        self._front.talk, self.port = self._talk, self._front.port
        return self

    def __exit__(self, *_):
        self._front.close()
        for watcher in self._watchers:
            watcher.kill()
            watcher.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def _environment(self):
        return _ENVIRONMENT | {"GAM_CLIENT_ID": self.folder.name, "IMAP_KEYWORDS": "1"}

    def _talk(self, client):
        client.sendall(b"* OK Courier-IMAP ready.\r\n")
        with client.makefile("r") as lines:
            for tag, verb, *arguments in map(str.split, lines):
                if verb == "LOGIN":
                    self._serve(client, tag, arguments[0])
                    return
                client.sendall(f"* CAPABILITY IMAP4rev1\r\n{tag} OK Done\r\n".encode())

    def _serve(self, client, tag, user):
        for name in ("cur", "new", "tmp"):
            (self.folder / user / "Maildir" / name).mkdir(parents=True, exist_ok=True)
        settings = {"AUTHENTICATED": user, "IMAPLOGINTAG": tag, "MAILDIR": "Maildir", "IMAP_USELOCKS": "1"}
        settings |= {"AUTHADDR": user, "PROTOCOL": "IMAP", "TCPREMOTEIP": HOST, "TCPREMOTEPORT": "1"}
        settings["IMAP_CAPABILITY"] = "IMAP4rev1 UIDPLUS CHILDREN NAMESPACE SORT QUOTA IDLE"
        ours, its = socket.socketpair()
        with its:
            process = subprocess.Popen(
                [self.PROGRAM, "Maildir"],
                cwd=self.folder / user,
                env=self._environment | settings,
                stdin=its,
                stdout=its,
                stderr=subprocess.DEVNULL,
            )
        with process, ours:
            while True:
                for side in select.select([client, ours], [], [])[0]:
                    if (data := receive(side)) == b"":
                        return
                    (ours if side is client else client).sendall(data or b"")
