"""Opens a verified, signed-in connection, or says why it cannot."""

import socket
import ssl
from contextlib import ExitStack, suppress

from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import CapabilityError, IMAPClientAbortError, IMAPClientError, LoginError

from mailassist.errors import UserError
from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.providers import provider_at
from mailassist.sources.imap.server import Server, SignInFailed, Unreachable, plainly

_TIMEOUT = SocketTimeout(connect=20, read=120)
_HOSTNAME_MISMATCH, _ADDRESS_MISMATCH, _EXPIRED, _NOT_YET_VALID = 62, 64, 10, 9
_PASSING_TROUBLE = ("[UNAVAILABLE]", "[LIMIT]", "[INUSE]", "[SERVERBUG]", "TOO MANY")


def connect(credentials: Credentials) -> IMAPClient:
    server = credentials.server
    context = _context(server)
    try:
        # Before connecting, since a server hangs up on someone who takes a while to type.
        secret = credentials.secret()
        with ExitStack() as on_failure:
            client = IMAPClient(
                server.host, server.port, ssl=not server.starttls, ssl_context=context, timeout=_TIMEOUT
            )
            on_failure.callback(hang_up, client)
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client._imap.debug = 0  # imapclient would format every message for its log
            client._imap._encoding = "latin-1"  # any folder name goes back byte for byte
            client.folder_encode = False
            if server.starttls:
                client.starttls(context)
            _sign_in(client, server, secret)
            if client.has_capability("ENABLE") and client.has_capability("CONDSTORE"):
                client.enable("CONDSTORE")
            on_failure.pop_all()
    except SignInFailed:
        credentials.reject()
        raise
    except (OSError, UnicodeError, IMAPClientError) as error:
        raise Unreachable(_explain(server, error), command=_option_for(error)) from error
    return client


def hang_up(client: IMAPClient) -> None:
    with suppress(OSError):
        client.shutdown()


def _context(server: Server) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=server.ca_file or None)
    except OSError as error:
        reason = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UserError(f"Cannot use the CA file {server.ca_file}: {reason}. Choose another.") from error
    if server.ca_file:
        # Python 3.13 turned this on, and most home-made certificates fail it.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _sign_in(client: IMAPClient, server: Server, secret: str) -> None:
    try:
        if server.oauth:
            # Google explains a refusal in a second challenge, which wants an empty answer.
            answers = iter([f"user={server.user}\x01auth=Bearer {secret}\x01\x01"])
            client.sasl_login("XOAUTH2", lambda challenge: next(answers, ""))
        elif client.has_capability("AUTH=PLAIN") or not (server.user + secret).isascii():
            client.plain_login(server.user, secret)
        else:
            client.login(server.user, secret)
    except LoginError as error:
        if isinstance(error.__context__, IMAPClientAbortError):
            raise error.__context__ from None
        answer = str(error).removeprefix("b'").removesuffix("'")
        said = plainly(answer.replace(secret, "…") if secret else answer)
        if any(sign in answer.upper() for sign in _PASSING_TROUBLE):
            raise Unreachable(f"{server.host} is turning sign-ins away ({said}). Try again later.") from None
        if server.oauth:
            remedy = "Check that IMAP is turned on for it, and edit the account to sign in again."
        else:
            provider = provider_at(server.host, server.port)
            remedy = (provider and provider.hint) or "Check the user name and the password."
        what = "sign-in" if server.oauth else "password"
        raise SignInFailed(f"{server.host} refused the {what} for {server.user} ({said}). {remedy}") from None


def _option_for(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        explained = (_HOSTNAME_MISMATCH, _ADDRESS_MISMATCH, _EXPIRED, _NOT_YET_VALID)
        return "" if error.verify_code in explained else "The option is --ca-file."
    is_not_tls = isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError)
    return "The option is --starttls." if is_not_tls else ""


def _explain(server: Server, error: Exception) -> str:
    host, place = server.host, f"{server.host} on port {server.port}"
    if isinstance(error, ssl.SSLCertVerificationError):
        if error.verify_code in (_HOSTNAME_MISMATCH, _ADDRESS_MISMATCH):
            return f"The certificate of {host} was issued for another name. Use that name as the server."
        if error.verify_code in (_EXPIRED, _NOT_YET_VALID):
            return f"The certificate of {host} is out of date. Check your clock, or have it renewed."
        return (
            f"The certificate of {host} is not trusted ({error.verify_message}). "
            "For a private server or a local bridge, give its CA file."
        )
    if isinstance(error, CapabilityError):
        return f"{place} offers no encryption, so the password was not sent. Use its TLS port, usually 993."
    if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
        return f"{place} does not speak TLS. Check the port, or choose STARTTLS."
    if isinstance(error, (socket.gaierror, UnicodeError)):
        return f"Cannot find the server {host}. Check its spelling and your network connection."
    if isinstance(error, ConnectionRefusedError):
        return f"{place} refused the connection. Check the port, and that the server is running."
    if isinstance(error, TimeoutError):
        return f"{place} does not answer. Check your network, the port, and the choice of TLS or STARTTLS."
    if isinstance(error, (IMAPClientAbortError, ssl.SSLEOFError)):
        return f"{place} hung up. Check your network and the port, or try again later."
    reason = error.strerror if isinstance(error, OSError) and error.strerror else error
    return f"Cannot connect to {place}: {reason}. Check your network connection."
