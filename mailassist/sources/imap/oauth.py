"""Browser sign-in and token refresh, through Google's and Microsoft's own libraries."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import requests

from mailassist.sources.imap.server import Server, SignInFailed, Unreachable

GOOGLE_AUTH_URL = "https://accounts.google.com/o/oauth2/v2/auth"
GOOGLE_TOKEN_URL = "https://oauth2.googleapis.com/token"
GOOGLE_SCOPE = "https://mail.google.com/"
MICROSOFT_AUTHORITY = "https://login.microsoftonline.com/common"
MICROSOFT_SCOPE = "https://outlook.office.com/IMAP.AccessAsUser.All"
_BROWSER_SECONDS = 300
_REQUEST_SECONDS = 30


class Tokens(NamedTuple):
    access: str
    refresh: str


def sign_in(server: Server, client_secret: str) -> Tokens:
    """Opens the provider's page in the browser, and waits for the answer."""
    with _explained(server):
        if server.oauth == "microsoft":
            application = _microsoft(server)
            answer = application.acquire_token_interactive(
                [MICROSOFT_SCOPE], login_hint=server.user, timeout=_BROWSER_SECONDS
            )
            return _microsoft_tokens(server, answer)
        from google_auth_oauthlib.flow import InstalledAppFlow

        client = {"client_id": server.client_id, "client_secret": client_secret}
        client |= {"auth_uri": GOOGLE_AUTH_URL, "token_uri": GOOGLE_TOKEN_URL}
        granted = InstalledAppFlow.from_client_config({"installed": client}, [GOOGLE_SCOPE]).run_local_server(
            host="127.0.0.1",
            port=0,
            authorization_prompt_message="",
            timeout_seconds=_BROWSER_SECONDS,
            login_hint=server.user,
            prompt="consent",  # without it, only the first sign-in ever brings a refresh token
        )
        return Tokens(granted.token, granted.refresh_token or "")


def refresh(server: Server, client_secret: str, token: str) -> Tokens:
    with _explained(server):
        if server.oauth == "microsoft":
            answer = _microsoft(server).acquire_token_by_refresh_token(token, [MICROSOFT_SCOPE])
            tokens = _microsoft_tokens(server, answer)
            return Tokens(tokens.access, tokens.refresh or token)
        from google.auth.transport.requests import Request
        from google.oauth2.credentials import Credentials

        granted = Credentials(
            None, token, token_uri=GOOGLE_TOKEN_URL, client_id=server.client_id, client_secret=client_secret
        )
        granted.refresh(Request())
        return Tokens(str(granted.token), granted.refresh_token or token)


def _microsoft(server: Server) -> Any:
    from msal import PublicClientApplication

    return PublicClientApplication(
        server.client_id, authority=MICROSOFT_AUTHORITY, instance_discovery=False, timeout=_REQUEST_SECONDS
    )


def _microsoft_tokens(server: Server, answer: dict[str, str]) -> Tokens:
    if "access_token" not in answer:
        raise _declined(server, answer.get("error_description") or answer.get("error", "no reason given"))
    return Tokens(answer["access_token"], answer.get("refresh_token", ""))


def _declined(server: Server, reason: object) -> SignInFailed:
    return SignInFailed(
        f"{server.oauth.title()} did not sign in {server.user} ({str(reason).splitlines()[0][:200]}). "
        "Check the client ID, and edit the account to sign in again."
    )


@contextmanager
def _explained(server: Server) -> Iterator[None]:
    from google.auth.exceptions import GoogleAuthError, TransportError

    try:
        yield
    except SignInFailed:
        raise
    except Exception as error:  # the libraries share no base class, and raise built-in errors too
        passing = isinstance(error, GoogleAuthError) and error.retryable
        if passing or isinstance(error, (requests.RequestException, TransportError)):
            raise Unreachable(
                f"Cannot reach {server.oauth.title()}'s sign-in service. Check your network connection."
            ) from error
        raise _declined(server, error.args[0] if error.args else type(error).__name__) from error
