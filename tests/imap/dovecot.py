"""A real Dovecot on loopback, for tests and benchmarks."""

import getpass
import os
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from imapclient import IMAPClient

EXECUTABLE = shutil.which("dovecot", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))
HOST = "127.0.0.1"
PASSWORD = "open-sesame"
ODD_PASSWORD = 'pä"ß\\wörd✓'
# Laid out like Courier, too: every folder is below the inbox, with dots between the levels.
OLD_SERVER = """
imap_capability = IMAP4rev1 LITERAL+ IDLE NAMESPACE
namespace inbox {
  prefix = INBOX.
  separator = .
}
"""
NO_MOVE = "imap_capability = IMAP4rev1 LITERAL+ UIDPLUS ENABLE CONDSTORE"
# Users are named kind0, kind1 and so on.
_USERS = {
    "user": (PASSWORD, ""),
    "odd": (ODD_PASSWORD, ""),
    "full": (PASSWORD, "userdb_quota_rule=*:messages=2"),
}


def make_certificate(folder, names="DNS:localhost,IP:127.0.0.1"):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    command += f" -addext subjectAltName={names} -keyout key.pem -out cert.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


def serving_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    return context


class Dovecot:
    def __init__(self, extra_settings="", parent=None):
        self._parent = parent
        self._extra_settings = extra_settings
        self._numbers = iter(range(500))

    def __enter__(self):
        import grp

        self.folder = Path(
            tempfile.mkdtemp(prefix="imap", dir=self._parent)
        )  # short, since it holds Unix sockets
        self.folder.chmod(0o755)
        self.certificate = make_certificate(self.folder)
        self.context = ssl.create_default_context(cafile=self.certificate)
        with socket.create_server((HOST, 0)) as first, socket.create_server((HOST, 0)) as second:
            self.port, self.starttls_port = first.getsockname()[1], second.getsockname()[1]
        me, group = getpass.getuser(), grp.getgrgid(os.getgid()).gr_name
        self.owner, group, login = ("dovecot", "dovecot", "dovenull") if os.getuid() == 0 else (me, group, me)
        values = {"DIR": self.folder, "PORT": self.port, "STARTTLS_PORT": self.starttls_port}
        values |= {"USER": self.owner, "GROUP": group, "LOGIN_USER": login}
        settings = Path(__file__).with_name("dovecot.conf").read_text() + self._extra_settings + "\n"
        for name, value in values.items():
            settings = settings.replace(f"@{name}@", str(value))
        (self.folder / "dovecot.conf").write_text(settings)
        users = (
            f"{kind}{number}:{{PLAIN}}{password}::::::{extra}\n"
            for kind, (password, extra) in _USERS.items()
            for number in range(500)
        )
        (self.folder / "users").write_text("".join(users), encoding="utf-8")
        (self.folder / "users").chmod(0o644)
        (self.folder / "home").mkdir()
        shutil.chown(self.folder / "home", self.owner)
        self._process = subprocess.Popen(
            [EXECUTABLE, "-F", "-c", self.folder / "dovecot.conf"], process_group=0
        )
        for _ in range(500):
            with socket.socket() as probe:
                if probe.connect_ex((HOST, self.port)) == 0:
                    return self
            if self._process.poll() is not None:
                break
            time.sleep(0.02)
        self.__exit__()
        raise RuntimeError("Dovecot did not start")

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)  # asked politely, it takes seconds
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def new_user(self, kind="user"):
        return f"{kind}{next(self._numbers)}"

    def maildir(self, user):
        return self.folder / "home" / user / "Maildir"

    def client(self, user):
        client = IMAPClient(HOST, self.port, ssl_context=self.context, timeout=60)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.plain_login(user, ODD_PASSWORD if user.startswith("odd") else PASSWORD)
        return client
