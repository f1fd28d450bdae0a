"""What providers have been seen to answer. Each test names where that was reported."""

import base64
import re

import pytest

from mailassist.errors import UserError
from mailassist.log import LOG_NAME, start_log
from mailassist.records import Role
from mailassist.services.accounts import save_account
from mailassist.services.diagnosis import check_account
from mailassist.sources.imap import providers
from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.mailboxes import read_layout
from mailassist.sources.imap.server import Refused, Server, SignInFailed, Throttled, Unreachable
from mailassist.sources.imap.session import ImapSession
from mailassist.store.accounts import all_accounts
from tests.imap.dovecot import HOST, PASSWORD, make_certificate
from tests.imap.wire import LoopbackServer


class Scripted(LoopbackServer):
    """Gives the answer of the first pattern that matches a command. Its last line is the tagged one."""

    def __init__(self, certificate):
        super().__init__(certificate)
        self.greeting, self.capabilities = "OK Ready", "MOVE"
        self.folders = ['() "/" INBOX']
        self.answers, self.commands = {}, []

    def session(self, **settings):
        server = Server(
            HOST, "ana@example.org", self.port, ca_file=str(self.certificate), keyring_entry="ana", **settings
        )
        return ImapSession(Credentials(server, lambda question: PASSWORD), keeps_secret=False)

    def talk(self, connection):
        connection.sendall(f"* {self.greeting}\r\n".encode())
        for line in (lines := connection.makefile("r", encoding="latin-1")):
            tag, _, command = line.strip().partition(" ")
            if command.startswith("AUTHENTICATE"):
                connection.sendall(b"+ \r\n")
                command += f" {lines.readline().strip()}"
            self.commands.append(command)
            usual = {
                "CAPABILITY": f"CAPABILITY IMAP4rev1 {self.capabilities}\nOK Done",
                "LIST": "".join(f"LIST {each}\n" for each in self.folders) + "OK Done",
                "EXAMINE|SELECT": "0 EXISTS\nOK [UIDVALIDITY 1] Valid\nOK Done",
                "": "OK Done",
            }
            script = (*self.answers.items(), *usual.items())
            answer = next(answer for pattern, answer in script if re.match(pattern, command))
            *untagged, verdict = (answer(command) if callable(answer) else answer).split("\n")
            connection.sendall(
                ("".join(f"* {each}\r\n" for each in untagged) + f"{tag} {verdict}\r\n").encode()
            )


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture
def server(certificate):
    scripted = Scripted(certificate)
    yield scripted
    scripted.close()


def outcome_of(server, verb, answer):
    server.answers[f"UID {verb}"] = answer
    with server.session() as session, pytest.raises(UserError) as raised:
        session.open("INBOX", writable=True)
        session.ask("UID", verb, "1", "Work" if verb == "MOVE" else "BODY.PEEK[]")
    return raised.value


@pytest.mark.parametrize(
    "answer",
    [
        "NO Server Unavailable. 15",  # Microsoft, lefcha/imapfilter#146
        "NO [UNAVAILABLE] Mailbox does not exist on this backend",
        "NO [INUSE] Mailbox is locked",
        "NO [SERVERBUG] Internal error occurred",
        "NO [LIMIT] Too many keywords",
        "NO Words that nobody has seen before",
        "BAD Command Error. 12",
    ],
)
def test_a_refusal_is_temporary_unless_known_to_be_final(server, answer):
    error = outcome_of(server, "MOVE", answer)
    assert isinstance(error, Refused) and not error.is_final
    assert str(error) == f"The server refused for now: {re.sub(r'^[A-Z]+ (.[A-Z]+] )?', '', answer)}."


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ("NO [TRYCREATE] Mailbox doesn't exist: Bandwidth", "no longer exists"),
        ("NO Mailbox does not exist", "no longer exists"),
        ("NO [NOPERM] Denied", "for access"),
        ("NO Permission denied", "for access"),
        ("NO [CANNOT] Not into a view", "Not into a view"),
        ("NO [OVERQUOTA] Quota exceeded (mailbox for user is full)", "Delete some mail"),
    ],
)
def test_a_final_refusal_says_what_to_do(server, answer, advice):
    error = outcome_of(server, "MOVE", answer)
    assert error.is_final and advice in str(error)


@pytest.mark.parametrize(
    ("verb", "answer", "seconds"),
    [
        # Microsoft, ikvk/imap_tools#135
        ("MOVE", "NO Request is throttled. Suggested Backoff Time: 2500 milliseconds", 2.5),
        # Gmail, ljmerza/ha-email-sensor#16
        ("MOVE", "NO [OVERQUOTA] Account exceeded command or bandwidth limits.", 0),
        ("FETCH", "BYE [OVERQUOTA] Account exceeded command or bandwidth limits.\nNO Bye", 0),
        ("FETCH", "NO [OVERQUOTA] Enough for today", 0),
        ("FETCH", "NO [LIMIT] Try again in 5 minutes", 300),
    ],
)
def test_throttling_concerns_the_account_and_never_advises_deleting_mail(server, verb, answer, seconds):
    error = outcome_of(server, verb, answer)
    assert isinstance(error, Throttled) and error.seconds == seconds
    assert "limiting this account" in str(error) and "delete" not in str(error).lower()


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ("NO [AUTHENTICATIONFAILED] Invalid credentials (Failure)", SignInFailed),
        ("NO LOGIN failed.", SignInFailed),
        ("NO [ALERT] Application-specific password required", SignInFailed),
        ("BYE Wrong password\nNO Bye", SignInFailed),
        ("NO [ALERT] Account exceeded command or bandwidth limits. (Failure)", Throttled),
        ("NO [ALERT] Too many simultaneous connections. (Failure)", Throttled),
        ("NO [UNAVAILABLE] Temporary authentication failure.", Unreachable),
        ("NO Server Unavailable. 15", Unreachable),
        ("NO Words that nobody has seen before", Unreachable),
    ],
)
def test_only_a_sign_in_that_blames_the_secret_signs_the_user_out(server, answer, kind):
    server.answers["LOGIN"] = answer
    session = server.session()
    with pytest.raises(kind) as raised:
        session.connect()
    assert ("Check the user name" in str(raised.value)) == (kind is SignInFailed)
    session.credentials.ask = lambda question: "asked again"
    assert (session.credentials.secret() == PASSWORD) == (kind is not SignInFailed)


def test_a_server_that_says_goodbye_at_once_is_not_blamed_on_the_network(server):
    server.greeting = "BYE Down for maintenance"
    with pytest.raises(Unreachable, match=r"turning connections away \(Down for maintenance\)"):
        server.session().connect()


@pytest.mark.parametrize("offered", ["", "AUTH=PLAIN LOGINDISABLED"])
def test_a_secret_that_the_server_echoes_is_neither_shown_nor_logged(server, tmp_path, offered):
    start_log(tmp_path)
    server.capabilities, server.answers["LOGIN|AUTH"] = offered, lambda command: f"NO Invalid: {command}"
    with pytest.raises(SignInFailed) as raised:
        server.session().connect()
    told = str(raised.value) + (tmp_path / LOG_NAME).read_text()
    assert told.count("Invalid: ") >= 2
    assert (
        PASSWORD not in told
        and base64.b64encode(f"\0ana@example.org\0{PASSWORD}".encode()).decode() not in told
    )


def test_icloud_may_refuse_plain_and_want_the_name_without_its_domain(server, monkeypatch):
    """See jstedfast/MailKit#295 and thunderbird/autoconfig#61."""
    icloud = providers.provider_of("ana@icloud.com")._replace(host=HOST, port=server.port)
    monkeypatch.setattr(providers, "PROVIDERS", [icloud])
    server.capabilities = "AUTH=PLAIN"
    server.answers["AUTHENTICATE|LOGIN ana@"] = "NO [AUTHENTICATIONFAILED] Authentication Failed"
    with server.session() as session:
        session.connect()
    assert f'LOGIN ana "{PASSWORD}"' in server.commands


def test_a_server_without_the_login_command_gets_plain(server):
    server.capabilities, server.answers["LOGIN"] = "AUTH=PLAIN", "BAD Unknown command"
    with server.session() as session:
        session.open("INBOX")


def test_netease_opens_no_folder_before_id(server):
    """See pimalaya/himalaya#651."""
    server.capabilities = "ID"
    with server.session() as session:
        session.open("INBOX")
    verbs = [command.split()[0] for command in server.commands]
    assert verbs.index("LOGIN") < verbs.index("ID") < verbs.index("EXAMINE")


def test_a_refused_extra_does_not_stop_the_sign_in(server):
    server.capabilities, server.answers["ID|ENABLE"] = "ID ENABLE CONDSTORE", "BAD Unknown command"
    with server.session() as session:
        assert session.open("INBOX").validity == 1


@pytest.mark.parametrize(
    ("command", "answer", "words"),
    [
        # Microsoft, jstedfast/MailKit#1494
        ("LIST|EXAMINE", "BAD User is authenticated but not connected.", "IMAP is turned on"),
        ("EXAMINE", "NO Unsafe Login", "inbox does not open"),
        ("EXAMINE", "many EXISTS\nOK [UIDNEXT soon] Later\nOK Done", "lost|does not understand"),
        ("LIST", "OK Nothing to list", "lists no inbox"),
    ],
)
def test_an_account_whose_inbox_does_not_open_is_not_added(server, library, secrets, command, answer, words):
    server.answers[command] = answer
    with pytest.raises(UserError, match=words):
        save_account(library, "Work", server.session().credentials.server, lambda question: PASSWORD)
    assert (all_accounts(library), secrets) == ([], {})


@pytest.mark.parametrize(
    ("answer", "found"),
    [("SEARCH (MODSEQ 1)\nOK Done", set()), ("SEARCH 4\nSEARCH 7 (MODSEQ 90)\nOK Done", {4, 7})],
)
def test_cyrus_adds_a_modseq_even_to_an_empty_search(server, answer, found):
    server.answers["UID SEARCH"] = answer
    with server.session() as session:
        session.open("INBOX")
        assert session.search("MODSEQ", 5) == found


def test_what_a_failed_search_left_behind_is_not_taken_for_the_next_answer(server):
    server.answers = {"UID SEARCH DELETED": "SEARCH 4\nBAD Oops", "UID SEARCH": "SEARCH 5\nOK Done"}
    with server.session() as session:
        session.open("INBOX")
        with pytest.raises(Refused):
            session.search("DELETED")
        assert session.search("UNDELETED") == {5}


def test_an_answer_that_makes_no_sense_is_a_temporary_refusal(server):
    server.folders = ['(\\Broken "/" INBOX']
    with server.session() as session, pytest.raises(Refused, match="does not understand") as raised:
        read_layout(session)
    assert not raised.value.is_final


def test_yahoo_takes_only_so_many_messages_in_a_command(server):
    """It advertises the MESSAGELIMIT of RFC 9738, as recorded in Foundry376/Mailspring-Sync."""

    def search(command):
        low, high = re.search(r"(\d+):(\d+)|$", command).groups()
        wanted = list(range(int(low or 1), int(high or 25) + 1))
        code = f"[MESSAGELIMIT 10 {wanted[-10]}] " if len(wanted) > 10 else ""
        return f"SEARCH {' '.join(map(str, wanted[-10:]))}\nOK {code}Done"

    server.capabilities, server.answers["UID SEARCH"] = "MESSAGELIMIT=10 UIDONLY", search
    with server.session() as session:
        session.open("INBOX")
        assert session.search_all(25, "UNDELETED") == session.search("ALL") == set(range(1, 26))
        session.fetch(range(1, 26), ["FLAGS"])
        assert session.visible_limit == 10_000
    assert [each.count(",") + 1 for each in server.commands if "FETCH" in each] == [10, 10, 5]


def synced(server, *names, **settings):
    server.folders += [f'() "/" "{name}"' for name in names]
    with server.session(**settings) as session:
        return [each.path for each in read_layout(session).mailboxes][1:]


@pytest.mark.parametrize(
    ("not_mail", "own"),
    [
        (["Calendar", "Calendar/Birthdays", "Contacts", "Sync Issues/Conflicts"], ["Agenda", "Work/Tasks"]),
        (["Kalender", "Kontakte", "Aufgaben"], ["Tasks"]),
    ],
)
def test_exchange_lists_folders_that_hold_no_mail(server, not_mail, own):
    """See OfflineIMAP/offlineimap#62."""
    assert synced(server, *not_mail, *own) == not_mail + own
    server.greeting = "OK The Microsoft Exchange IMAP4 service is ready."
    assert synced(server) == own
    assert synced(server, folders="all") == not_mail + own


def test_other_peoples_and_shared_namespaces_are_left_out(server):
    server.capabilities = "NAMESPACE"
    server.answers["NAMESPACE"] = (
        'NAMESPACE (("" "/")) (("Others/" "/" "X-EXT" ("a"))) (("#public/" "/"))\nOK Done'
    )
    assert synced(server, "Others/bo/INBOX", "#public/News", "Others and me") == ["Others and me"]
    assert len(synced(server, folders="shared")) == 3


def test_proton_makes_folders_only_below_folders_or_labels(server):
    """See connector.go in ProtonMail/proton-bridge."""
    server.greeting = "OK Proton Mail Bridge 03.12.00 - gluon session ID 1"
    server.folders += [r'(\Noselect) "/" Folders', '() "/" Folders/Work', '() "/" "Labels/Deleted Items"']
    server.folders += [r'(\Archive) "/" Kept', r'(\All) "/" "All Mail"', r'(\Flagged) "/" Starred']
    with server.session() as session:
        layout = read_layout(session)
    assert [(each.path, each.role, each.is_label) for each in layout.mailboxes][1:] == [
        ("Folders/Work", None, False),
        ("Labels/Deleted Items", None, True),
        ("Kept", Role.ARCHIVE, False),
        ("All Mail", Role.ALL, False),
    ]
    paths = ["New", "Folders/Work/New", "Labels/New", "Inbox/New"]
    assert list(map(layout.name_for, paths)) == ["Folders/New", *paths[1:3], "Folders/Inbox/New"]


def test_a_check_names_what_is_left_out_what_is_lacking_and_what_fails(server):
    server.greeting, server.capabilities = "OK The Microsoft Exchange IMAP4 service is ready.", ""
    server.folders += ['() "/" Calendar', '() "/" Locked']
    server.answers = {
        'EXAMINE "Locked': "NO [NOPERM] Denied",
        "EXAMINE": "3 EXISTS\nOK Done",
        "UID SEARCH": "SEARCH 9\nOK Done",
        "UID FETCH": "NO Not now",
    }
    found = check_account(server.session().credentials)
    assert [(each.path, each.size) for each in found.folders] == [
        ("Inbox", 3),
        ("Locked", None),
        ("Calendar", None),
    ]
    assert [each.partition(".")[0] for each in found.faults] == [
        "Mail cannot be downloaded",
        "Locked does not open",
    ]
    assert "Without MOVE and UIDPLUS" in found.limits[0] and "It holds no mail" in str(found)
