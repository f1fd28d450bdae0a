import pytest

from mailassist.services.accounts import credentials_for, save_account
from mailassist.sources.imap import oauth
from mailassist.sources.imap.server import Server, SignInFailed, Throttled, Unreachable
from mailassist.sources.imap.session import ImapSession
from tests.imap.dovecot import HOST

SCOPES = {"google": oauth.GOOGLE_SCOPE, "microsoft": oauth.MICROSOFT_SCOPE}


@pytest.fixture(params=SCOPES)
def server(request, dovecots):
    dovecot = dovecots("modern")
    settings = {"ca_file": str(dovecot.certificate), "oauth": request.param, "client_id": "my-client"}
    return Server(HOST, dovecot.new_user(), dovecot.port, **settings)


def add(library, server):
    return save_account(library, "Work", server, ask=lambda question: "client-secret")[0]


def test_one_browser_sign_in_and_then_refreshes(library, server, identity, command):
    add(library, server)
    command("sync")
    command("sync")
    (page,) = identity.pages
    assert (page["client_id"], page["login_hint"]) == ("my-client", server.user)
    assert SCOPES[server.oauth] in page["scope"]
    assert identity.grants == ["authorization_code", "refresh_token", "refresh_token"]
    stored = b"".join(file.read_bytes() for file in library.folder.iterdir())
    assert b"refresh-" not in stored and b"client-secret" not in stored


def test_a_revoked_token_asks_for_a_new_sign_in(library, server, identity, command):
    account = add(library, server)
    identity.refresh_token = "revoked"
    error = command("sync", fails=True).stderr
    assert "expired or revoked" in error and "sign in again" in error
    save_account(library, "Work", server, lambda question: "secret", account=account.id, new_secret=True)
    command("sync")
    assert len(identity.pages) == 2


def test_the_user_declines(library, server, identity):
    identity.user_agrees = False
    with pytest.raises(SignInFailed, match="access_denied"):
        add(library, server)


def test_a_service_out_of_reach_is_no_reason_to_sign_in_again(library, server, identity):
    account = add(library, server)
    identity.talk = lambda connection: None
    with pytest.raises(Unreachable, match="sign-in service"):
        credentials_for(library, account.id).secret()


@pytest.mark.parametrize(
    ("status", "answer", "seconds"),
    [
        (503, b"<h1>Service Unavailable</h1>", 7),
        (429, {"error": "invalid_request"}, 7),
        (400, {"error": "never_seen_before"}, 0),
        (200, b"<h1>Log in to this hotel's network</h1>", 0),
    ],
)
def test_a_service_in_trouble_does_not_sign_the_user_out(library, server, identity, status, answer, seconds):
    session = ImapSession(credentials_for(library, add(library, server).id))
    for methods in (["GET", "POST"], ["POST"]):
        identity.trouble = dict.fromkeys(methods, (status, answer))
        with pytest.raises(Throttled, match="not working for now") as raised:
            session.connect()
        assert raised.value.seconds == seconds
    identity.trouble = {}
    with session:
        session.connect()
    assert len(identity.pages) == 1


def test_a_new_refresh_token_is_kept_even_if_the_mail_server_is_not_reached(library, server, identity):
    account = add(library, server)
    for _ in range(2):
        assert credentials_for(library, account.id).secret()
