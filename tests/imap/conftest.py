import os
import webbrowser
from contextlib import ExitStack
from functools import cache

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail

from mailassist.sources.imap import discovery, oauth
from tests.imap.accounts import DovecotAccount
from tests.imap.dovecot import EXECUTABLE, NO_MOVE, OLD_SERVER, Dovecot
from tests.imap.identity import Identity
from tests.imap.other_servers import CLASSIC, MODERN, Courier, Cyrus
from tests.imap.zone import Zone

SERVERS = {"modern": "", "no move": NO_MOVE, "old": OLD_SERVER}
IN_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
OTHER_SERVERS = {
    "Cyrus": (Cyrus, MODERN),
    "classic Cyrus": (Cyrus, CLASSIC),
    "Courier": (Courier,),
}


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self.secrets = {}

    def get_password(self, service, username):
        return self.secrets.get(username)

    def set_password(self, service, username, password):
        self.secrets[username] = password

    def delete_password(self, service, username):
        del self.secrets[username]


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    """The keyring's entries. No test reaches the real one."""
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    memory = MemoryKeyring()
    keyring.set_keyring(memory)
    yield memory.secrets
    keyring.set_keyring(fail.Keyring())


@pytest.fixture
def no_keyring(secrets):
    keyring.set_keyring(fail.Keyring())


@pytest.fixture(scope="session")
def dovecots():
    """Starts each of SERVERS and OTHER_SERVERS when it is first asked for."""
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip

    def start(kind):
        if kind in SERVERS:
            if not EXECUTABLE:
                give_up("Dovecot is not installed (Debian: dovecot-imapd)")
            return running.enter_context(Dovecot(SERVERS[kind], IN_MEMORY))
        server, *settings = OTHER_SERVERS[kind]
        if not server.PROGRAM.exists():
            give_up(f"{kind} is not there (.ci/unpack-mail-servers)")
        return running.enter_context(server(*settings, IN_MEMORY))

    with ExitStack() as running:
        yield cache(start)


@pytest.fixture
def new_account(library, dovecots):
    with ExitStack() as opened:

        def make(server="modern", **settings):
            account = DovecotAccount(library, dovecots(server), **settings)
            opened.callback(account.close)
            return account

        yield make


@pytest.fixture
def account(new_account):
    return new_account()


@pytest.fixture(params=SERVERS)
def any_account(request, new_account):
    return new_account(request.param)


@pytest.fixture(params=[*SERVERS, *OTHER_SERVERS])
def account_anywhere(request, new_account):
    """For tests that use nothing but IMAP, and so can run on every make of server."""
    return new_account(request.param)


@pytest.fixture
def zone(no_lookups, monkeypatch, tmp_path):
    """The names that exist, for a user whose home folder is empty."""
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    with Zone() as served:
        monkeypatch.setattr(discovery, "system_resolver", served.resolver)
        yield served
        served.shutdown()


@pytest.fixture
def identity(dovecots, monkeypatch):
    """Both providers' sign-in services, and the browser, replaced by a stand-in on loopback."""
    service = Identity(dovecots("modern").certificate)
    monkeypatch.setattr(oauth, "GOOGLE_AUTH_URL", f"{service.url}/auth")
    monkeypatch.setattr(oauth, "GOOGLE_TOKEN_URL", f"{service.url}/token")
    monkeypatch.setattr(oauth, "MICROSOFT_AUTHORITY", f"{service.url}/common")
    monkeypatch.setattr(webbrowser, "get", lambda *_: service)
    monkeypatch.setattr(webbrowser, "open", service.open)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(service.certificate))
    monkeypatch.setenv("no_proxy", "*")
    yield service
    service.close()
