"""Browser sign-in and token refresh, through Google's and Microsoft's own libraries."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import requests
import truststore
from requests.adapters import HTTPAdapter

from mailassist.errors import UserError
from mailassist.sources.imap.server import Server, SignInFailed, Throttled, Unreachable

_log = logging.getLogger(__name__)

GOOGLE_AUTH_URL = "https://accounts.google.com/o/oauth2/v2/auth"
GOOGLE_TOKEN_URL = "https://oauth2.googleapis.com/token"
GOOGLE_SCOPE = "https://mail.google.com/"
MICROSOFT_AUTHORITY = "https://login.microsoftonline.com/common"
MICROSOFT_SCOPE = "https://outlook.office.com/IMAP.AccessAsUser.All"
_BROWSER_SECONDS = 300
_REQUEST_SECONDS = 30
# Only these errors, of RFC 6749 and OpenID Connect, say that the user must sign in again.
_FINAL = {"invalid_grant", "invalid_client", "unauthorized_client", "invalid_scope", "access_denied"}
_FINAL |= {"interaction_required", "consent_required", "login_required", "deleted_client", "disabled_client"}
_FINAL |= {"admin_policy_enforced"}


class Tokens(NamedTuple):
    access: str
    refresh: str


class _Adapter(HTTPAdapter):
    """Trusts the system's certificates, and turns the service's own trouble into an error that passes."""

    def __init__(self, server: Server) -> None:
        self._server = server
        super().__init__()

    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        super().init_poolmanager(*arguments, ssl_context=context, **options)

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return super().proxy_manager_for(proxy, ssl_context=context, **options)

    def send(self, request: Any, *arguments: Any, **options: Any) -> requests.Response:
        options["timeout"] = _REQUEST_SECONDS
        response = super().send(request, *arguments, **options)
        if response.status_code >= 500 or response.status_code in (408, 429):
            response.close()
            pause = response.headers.get("Retry-After", "")
            error = _out_of_service(self._server, f"HTTP {response.status_code}")
            error.seconds = int(pause) if pause.isdecimal() else 0
            raise error
        return response


def sign_in(server: Server, client_secret: str) -> Tokens:
    """Opens the provider's page in the browser, and waits for the answer."""
    with _explained(server, is_asking=True):
        if server.oauth == "microsoft":
            application = _microsoft(server)
            answer = application.acquire_token_interactive(
                [MICROSOFT_SCOPE], login_hint=server.user, timeout=_BROWSER_SECONDS
            )
            return _microsoft_tokens(answer)
        from google_auth_oauthlib.flow import InstalledAppFlow

        client = {"client_id": server.client_id, "client_secret": client_secret}
        client |= {"auth_uri": GOOGLE_AUTH_URL, "token_uri": GOOGLE_TOKEN_URL}
        flow = InstalledAppFlow.from_client_config(
            {"installed": client}, [GOOGLE_SCOPE], autogenerate_code_verifier=True
        )
        flow.oauth2session.mount("https://", _Adapter(server))
        granted = flow.run_local_server(
            host="127.0.0.1",
            port=0,
            authorization_prompt_message="",
            timeout_seconds=_BROWSER_SECONDS,
            login_hint=server.user,
            prompt="consent",  # without it, only the first sign-in ever brings a refresh token
        )
        return Tokens(granted.token, granted.refresh_token or "")


def refresh(server: Server, client_secret: str, token: str) -> Tokens:
    with _explained(server, is_asking=False):
        if server.oauth == "microsoft":
            answer = _microsoft(server).acquire_token_by_refresh_token(token, [MICROSOFT_SCOPE])
            tokens = _microsoft_tokens(answer)
            return Tokens(tokens.access, tokens.refresh or token)
        from google.auth.transport.requests import Request
        from google.oauth2.credentials import Credentials

        granted = Credentials(
            None, token, token_uri=GOOGLE_TOKEN_URL, client_id=server.client_id, client_secret=client_secret
        )
        granted.refresh(Request(_http(server)))
        return Tokens(str(granted.token), granted.refresh_token or token)


def _http(server: Server) -> requests.Session:
    session = requests.Session()
    session.mount("https://", _Adapter(server))
    return session


def _microsoft(server: Server) -> Any:
    from msal import PublicClientApplication

    return PublicClientApplication(
        server.client_id, authority=MICROSOFT_AUTHORITY, instance_discovery=False, http_client=_http(server)
    )


def _microsoft_tokens(answer: dict[str, str]) -> Tokens:
    if "access_token" not in answer:
        # Google's library raises its errors in this shape.
        raise RuntimeError(answer.get("error_description") or answer.get("error", "no reason given"), answer)
    return Tokens(answer["access_token"], answer.get("refresh_token", ""))


def _out_of_service(server: Server, reason: str) -> Throttled:
    return Throttled(
        f"{server.oauth.title()}'s sign-in service is not working for now ({reason}). Try again later."
    )


@contextmanager
def _explained(server: Server, *, is_asking: bool) -> Iterator[None]:
    """A sign-in in the browser is never repeated unasked. A refresh is, unless its failure is final."""
    from google.auth.exceptions import TransportError

    try:
        yield
    except UserError:
        raise
    except (requests.RequestException, TransportError) as error:
        raise Unreachable(
            f"Cannot reach {server.oauth.title()}'s sign-in service. Check your network connection."
        ) from error
    except Exception as error:  # The libraries share no base class, and raise built-in errors too.
        code = next((str(each.get("error")) for each in error.args if isinstance(each, dict)), "")
        _log.warning("%s's sign-in service failed: %r", server.oauth.title(), code, exc_info=True)
        if not is_asking and code not in _FINAL:
            # An answer that could not be read may hold a token, so it is not quoted.
            raise _out_of_service(server, code or "its answer made no sense") from error
        reason = str(error.args[0] if error.args else "").partition("\n")[0].strip()[:200]
        raise SignInFailed(
            f"{server.oauth.title()} did not sign in {server.user} ({reason or type(error).__name__}). "
            "Check the client ID, and edit the account to sign in again."
        ) from error
