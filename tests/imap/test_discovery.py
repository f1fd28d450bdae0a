import pytest

from mailassist.errors import UserError
from mailassist.sources.imap.discovery import find_server, thunderbird_accounts
from mailassist.sources.imap.server import Server
from mailassist.store.accounts import all_accounts
from tests.imap.dovecot import HOST, PASSWORD

ADDRESS = "ana@own.example"
PREFERENCES = """
user_pref("mail.account.account1.identities", "id1,id2");
user_pref("mail.account.account1.server", "server1");
user_pref("mail.account.account2.server", "server2");
user_pref("mail.account.account3.server", "server3");
user_pref("mail.identity.id1.useremail", "Ana@own.example");
user_pref("mail.server.server1.hostname", "old.own.example");
user_pref("mail.server.server1.realhostname", "mail.own.example");
user_pref("mail.server.server1.socketType", 3);
user_pref("mail.server.server1.type", "imap");
user_pref("mail.server.server1.userName", "u123");
user_pref("mail.server.server2.hostname", "pop.own.example");
user_pref("mail.server.server2.type", "pop3");
user_pref("mail.server.server2.userName", "bo@own.example");
user_pref("mail.server.server3.hostname", "plain.example");
user_pref("mail.server.server3.type", "imap");
user_pref("mail.server.server3.userName", "cy@plain.example");
user_pref("mail.server.server3.name", "broken \\q");
"""


def found(address=ADDRESS):
    server = find_server(address).server
    return server.host, server.port, server.starttls


def test_srv_records_go_by_priority_and_prefer_tls(zone):
    zone.records["_imap._tcp.own.example. SRV"] = ["0 1 143 plain.own.example."]
    zone.records["_imaps._tcp.own.example. SRV"] = ["0 0 0 ."]
    assert found() == ("plain.own.example", 143, True)
    zone.records["_imaps._tcp.own.example. SRV"] = [
        "9 1 993 spare.own.example.",
        "1 1 9993 Mail.own.example.",
    ]
    assert found() == ("mail.own.example", 9993, False)
    assert not any("ana" in name for name in zone.asked)


@pytest.mark.parametrize(
    ("exchanger", "host"),
    [
        ("aspmx.l.google.com.", "imap.gmail.com"),
        ("own-example.mail.protection.outlook.com.", "outlook.office365.com"),
        ("in1-smtp.messagingengine.com.", "imap.fastmail.com"),
    ],
)
def test_an_mx_record_names_the_provider(zone, exchanger, host):
    zone.records["own.example. MX"] = ["5 filter.example.", f"10 {exchanger}"]
    assert found() == (host, 993, False)


@pytest.mark.parametrize("address", [ADDRESS, "ana", "ana@", "ana@a..b", f"ana@{'a' * 300}.example"])
def test_nothing_is_guessed(zone, address):
    zone.records["own.example. MX"] = ["10 mx.notgoogle.com.", "20 google.com.own.example."]
    with pytest.raises(UserError, match=r"No server was found.*--host"):
        find_server(address)


def test_thunderbirds_settings_come_first_and_never_lack_encryption(zone, tmp_path):
    profile = tmp_path / ".thunderbird" / "abc.default"
    (profile / "ImapMail").mkdir(parents=True)
    (profile.parent / "profiles.ini").write_text("[Profile0]\nName=default\nPath=abc.default\n")
    (profile / "prefs.js").write_text(PREFERENCES)
    assert thunderbird_accounts() == [
        ("Ana@own.example", Server("mail.own.example", "u123")),
        ("cy@plain.example", Server("plain.example", "cy@plain.example", 143, starttls=True)),
    ]
    assert find_server(ADDRESS).server.user == "u123" and zone.asked == []


def test_the_server_is_shown_before_any_password_is_sent(zone, account, library, command):
    zone.records["_imaps._tcp.own.example. SRV"] = [f"0 1 {account.wire.port} {HOST}."]
    options = ["--ca-file", account.dovecot.certificate, "--password-command", f"echo {PASSWORD}"]
    adding = ["account", "add", ADDRESS, "--user", account.name, *options]
    account.wire.commands.clear()
    assert (
        f"Found {HOST}:{account.wire.port} (TLS) in own.example's SRV" in command(*adding, fails=True).stderr
    )
    assert account.wire.commands == []
    command(*adding, "--yes")
    assert all_accounts(library)[-1].name == ADDRESS
