import errno
import logging
import re
import socket
import socketserver
import subprocess
import threading

import keyring
import pytest
from click.testing import CliRunner

from mailassist.cli.main import cli
from mailassist.log import LOG_NAME
from mailassist.services import accounts
from mailassist.sources.imap.credentials import read_secret, write_secret
from mailassist.sources.imap.providers import provider_of
from mailassist.sources.imap.server import Server, SignInFailed, Unreachable
from mailassist.store.accounts import all_accounts
from mailassist.store.mail import message_count
from tests.imap.dovecot import HOST, ODD_PASSWORD, PASSWORD, make_certificate
from tests.imap.wire import LoopbackServer
from tests.mailboxes import add_mail, mail


@pytest.fixture
def typing(library):
    """Runs a command with `typed` on standard input."""

    def run(typed, *arguments):
        arguments = ["--library", str(library.folder), *map(str, arguments)]
        return CliRunner().invoke(cli, arguments, input=f"{typed}\n", catch_exceptions=False)

    return run


@pytest.fixture
def dovecot(dovecots):
    return dovecots("modern")


def adding(dovecot, kind="user", **changed):
    options = {
        "host": HOST,
        "port": dovecot.port,
        "user": dovecot.new_user(kind),
        "ca_file": dovecot.certificate,
    }
    pairs = ((f"--{name.replace('_', '-')}", value) for name, value in (options | changed).items() if value)
    return ["account", "add", "Work", *(word for pair in pairs for word in pair)]


def test_the_password_goes_to_the_keyring_and_nowhere_else(
    dovecot, typing, command, library, secrets, caplog
):
    caplog.set_level(logging.DEBUG)
    assert typing(PASSWORD, *adding(dovecot)).exit_code == 0
    command("sync")
    assert PASSWORD in "".join(secrets.values())
    assert PASSWORD not in caplog.text + str(command("account", "list", "--json"))
    assert not any(PASSWORD.encode() in file.read_bytes() for file in library.folder.iterdir())
    command("account", "remove", "Work", "--yes")
    assert (secrets, all_accounts(library)) == ({}, [])


def test_without_a_keyring_it_asks_each_time(dovecot, typing, no_keyring):
    assert "asked each time" in typing(ODD_PASSWORD, *adding(dovecot, "odd")).stderr
    assert "nothing new" in typing(ODD_PASSWORD, "sync").stderr
    assert "no terminal to ask on" in typing("", "sync").stderr


def test_a_long_secret_is_kept_in_pieces(secrets):
    for length in (2000, 2500, 10):
        assert write_secret("entry", "x" * length)
        assert read_secret("entry") == "x" * length
        assert max(map(len, secrets.values())) <= 1000
    assert len(secrets) == 1


def test_starttls_with_a_password_command(dovecot, command, secrets):
    command(*adding(dovecot, port=dovecot.starttls_port, password_command=f"echo {PASSWORD}"), "--starttls")
    assert command("sync", "--json")[0]["added"] == 0
    assert secrets == {}


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"password_command": "echo wrong"}, ["refused the password", "Check the user name"]),
        ({"password_command": "exit 3"}, ["failed with status 3", "Run it in a terminal"]),
        ({"ca_file": None}, ["certificate", "not trusted", "--ca-file"]),
        ({"ca_file": "missing.pem"}, ["CA file", "No such file"]),
        ({"ca_file": __file__}, ["no PEM certificate"]),
        ({"host": f"{HOST}:993"}, ["name alone"]),
        ({"fingerprint": "AB:CD"}, ["64 hexadecimal digits"]),
        ({"host": None}, ["--host"]),
    ],
)
def test_a_mistake_names_its_cause_and_remedy_and_saves_nothing(dovecot, typing, library, changed, words):
    result = typing(PASSWORD, *adding(dovecot, **changed))
    assert result.exit_code == 1 and result.stderr.count("\n") == 1
    assert all(word in result.stderr for word in words), result.stderr
    assert all_accounts(library) == []


def test_a_certificate_for_another_name(dovecot, typing, tmp_path):
    server = LoopbackServer(make_certificate(tmp_path, "DNS:mail.example.org"))
    error = typing(PASSWORD, *adding(dovecot, port=server.port, ca_file=server.certificate)).stderr
    server.close()
    assert "issued for another name" in error


def test_the_systems_certificates_are_trusted(dovecot, typing, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(dovecot.certificate))
    assert typing(PASSWORD, *adding(dovecot, ca_file=None)).exit_code == 0


@pytest.mark.parametrize("starttls", [False, True])
def test_a_private_certificate_is_trusted_by_its_fingerprint(dovecot, typing, starttls):
    port, how = (dovecot.starttls_port, "--starttls") if starttls else (dovecot.port, "--tls")
    line = [*adding(dovecot, ca_file=None, port=port), how]
    showing = ["openssl", "x509", "-noout", "-sha256", "-fingerprint", "-in", dovecot.certificate]
    printed = subprocess.check_output(showing, text=True)
    assert re.search(r"--fingerprint: (\S+)", typing(PASSWORD, *line).stderr)[1] in printed
    assert typing(PASSWORD, *line, "--fingerprint", printed).exit_code == 0
    assert typing("", "sync").exit_code == 0


def test_another_certificate_than_the_trusted_one_gets_no_password(account, command):
    account.wire.commands.clear()
    error = command("account", "edit", account.name, "--fingerprint", "0" * 64, fails=True).stderr
    assert "not the one that you trusted" in error
    assert set(account.wire.commands) <= {"CAPABILITY"}


def test_a_password_command_that_has_worked_may_fail_for_a_while(tmp_path):
    file = tmp_path / "password"
    credentials = accounts.Credentials(Server(HOST, "ana", password_command=f"cat {file}"))
    with pytest.raises(SignInFailed):
        credentials.secret()
    file.write_text(PASSWORD)
    assert credentials.secret() == PASSWORD
    file.unlink()
    with pytest.raises(Unreachable):
        credentials.secret()


@pytest.mark.parametrize("deleting", [lambda *_: None, lambda *_: 1 / 0], ids=["ignores", "fails"])
@pytest.mark.parametrize(
    ("words", "told"),
    [(["remove", "--yes"], "is removed"), (["edit", "--password-command", f"echo {PASSWORD}"], "is saved")],
)
def test_a_secret_that_is_not_erased_is_reported(dovecot, typing, command, deleting, words, told):
    typing(PASSWORD, *adding(dovecot))
    keyring.get_keyring().delete_password = deleting
    error = command("account", words[0], "Work", *words[1:], fails=True).stderr
    assert told in error and "did not erase" in error


def test_without_a_keyring_removal_does_not_claim_to_have_erased_the_secret(dovecot, typing, no_keyring):
    typing(PASSWORD, *adding(dovecot))
    result = typing("y", "account", "remove", "Work")
    assert result.exit_code == 0 and "No keyring answered" in result.stderr


def test_a_check_and_the_log_change_nothing_and_hold_no_mail(account, library, command):
    account.fill({"Inbox": [mail("zqxjkvw", "zqxjkvw", "zqxjkvw@example.org")], "Outgoing": "", "Work": ""})
    (found,) = command("account", "check", account.name, "--json")
    assert "MOVE" in found["capabilities"] and found["faults"] == []
    assert {(each["folder"], each["role"], each["messages"]) for each in found["folders"]} == {
        ("Inbox", "inbox", 1),
        ("Outgoing", "sent", 0),
        ("Work", None, 0),
    }
    command("sync")
    account.wire.before = lambda sent: "NO Not today" if "Work" in sent else None
    shown = command("account", "check", account.name, fails=True).stdout
    logged = (library.folder / LOG_NAME).read_text()
    assert "Work does not open" in shown and "refused EXAMINE: 'Not today'" in logged
    assert not any(word in shown + logged for word in ("zqxjkvw", PASSWORD))
    assert account.wire.changes() == []
    command("account", "remove", account.name, "--yes")
    assert not (library.folder / LOG_NAME).exists()


def test_tls_on_a_starttls_port(dovecot, typing):
    assert "choose STARTTLS" in typing(PASSWORD, *adding(dovecot, port=dovecot.starttls_port)).stderr


def test_no_password_is_sent_without_encryption(dovecot, typing):
    heard = []

    class Plain(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"* OK\r\n")
            for line in self.rfile:
                heard.append(line.split()[1])
                self.wfile.write(b"* CAPABILITY IMAP4rev1\r\n%s OK done\r\n" % line.split()[0])

    with socketserver.TCPServer((HOST, 0), Plain) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        error = typing(PASSWORD, *adding(dovecot, port=server.server_address[1]), "--starttls").stderr
    assert "offers no encryption" in error
    assert set(heard) == {b"CAPABILITY"}


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        (socket.gaierror(-2, "Name not known"), "Cannot find the server 127.0.0.1. Check its spelling"),
        (OSError(errno.EHOSTUNREACH, "No route to host"), "No route to host. Check your network"),
        (ConnectionRefusedError(), "refused the connection. Check the port"),
        (TimeoutError(), "does not answer. Check your network"),
    ],
)
def test_no_way_to_the_server(dovecot, typing, monkeypatch, trouble, words):
    def fail(*_, **__):
        raise trouble

    monkeypatch.setattr(socket, "create_connection", fail)
    assert words in typing(PASSWORD, *adding(dovecot)).stderr


@pytest.mark.parametrize(
    ("arguments", "expected", "hint"),
    [
        (["Ana@GMail.com"], ("imap.gmail.com", 993, False, ""), "app password"),
        (["ana@gmail.com", "--client-id", "x"], ("imap.gmail.com", 993, False, "google"), ""),
        (["Home", "--user", "ana@hotmail.co.uk"], ("outlook.office365.com", 993, False, "microsoft"), ""),
        (["ana@pm.me"], ("127.0.0.1", 1143, True, ""), "Bridge"),
        (["ana@example.org", "--host", "example.org", "--port", 143], ("example.org", 143, True, ""), ""),
    ],
)
def test_an_address_fills_in_the_settings(command, monkeypatch, arguments, expected, hint):
    saved = []

    def save(library, name, server, ask):
        saved.append((server.host, server.port, server.starttls, server.oauth))
        return None, accounts.Credentials(server)

    monkeypatch.setattr("mailassist.cli.accounts.save_account", save)
    assert hint in command("account", "add", *arguments).stderr
    assert saved == [expected]


def test_a_look_alike_domain_is_no_provider():
    assert [provider_of(each) for each in ("a@notgmail.com", "a@live.example.org", "gmail.com")] == [None] * 3


def test_editing_keeps_the_mail_and_a_failed_edit_changes_nothing(account, command):
    account.fill({"Inbox": "a"}).sync()
    command("account", "edit", account.name, "--password-command", "echo wrong", fails=True)
    command("account", "edit", account.name, "--name", "Office")
    assert [each["account"] for each in command("list", "--json")] == ["Office"]
    assert "Office: nothing new" in command("sync").stderr


def test_the_stored_password_is_not_offered_to_another_user(dovecot, typing):
    typing(PASSWORD, *adding(dovecot))
    assert "is needed" in typing("", "account", "edit", "Work", "--user", dovecot.new_user()).stderr
    assert typing("", "sync").exit_code == 0


def test_uids_are_not_trusted_on_another_server(new_account, command):
    first, second = (
        new_account().fill({"Inbox": "a", "Work": ""}),
        new_account().fill({"Inbox": "z", "Work": ""}),
    )
    first.sync()
    validity = second.other.folder_status("INBOX")[b"UIDVALIDITY"]
    first.library.db.execute("UPDATE mailboxes SET validity = ? WHERE name = 'INBOX'", (validity,))
    first.file("a", "Work")
    command("account", "edit", first.name, "--user", second.name)
    first.sync()
    assert second.on_server() == {"Inbox": "z"}


def test_one_accounts_trouble_does_not_stop_another(new_account, command):
    down, up = new_account().fill({"Inbox": "a"}), new_account().fill({"Inbox": "b"})
    down.wire.is_down = True
    assert f"Error: {down.name}: " in command("sync", fails=True).stderr
    assert up.shown() == {"Inbox": "b"}


def test_removing_an_account_asks_first_and_leaves_its_server_alone(account, library, typing):
    add_mail(library, {"Inbox": [mail()]})
    account.fill({"Inbox": "a", "Work": ""}).sync()
    account.file("a", "Work")
    assert "1 move not yet sent" in typing("n", "account", "remove", account.name).stderr
    assert message_count(library) == 2
    typing("y", "account", "remove", account.name)
    assert (message_count(library), account.on_server()) == (1, {"Inbox": "a"})
    typing("y", "account", "remove", "Local")
    assert all_accounts(library) == []
