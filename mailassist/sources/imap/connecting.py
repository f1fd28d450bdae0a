"""Opens a verified connection and signs in, or says why it cannot."""

import base64
import hashlib
import logging
import re
import socket
import ssl
from contextlib import ExitStack, suppress

import truststore
from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import CapabilityError, IMAPClientAbortError, IMAPClientError, LoginError

from mailassist.errors import UserError
from mailassist.sources.imap.providers import provider_at
from mailassist.sources.imap.server import (
    Server,
    SignInFailed,
    Unreachable,
    Untrusted,
    blames_the_secret,
    plainly,
    throttling,
)

_log = logging.getLogger(__name__)
_TIMEOUT = SocketTimeout(connect=20, read=120)
_OTHER_NAME, _OUT_OF_DATE = (62, 64), (9, 10)  # These are OpenSSL's codes.
_NO_LOGIN_COMMAND = re.compile(r"command error: BAD|not supported|(?:login|plaintext\b.*) (?:is )?disa", re.I)


def open_line(server: Server) -> IMAPClient:
    """Returns an encrypted connection to a server that has proved who it is."""
    try:
        client = _encrypted(server, _unverified() if server.fingerprint else _verifying(server))
    except ssl.SSLCertVerificationError as error:
        raise _untrusted(server, error) from error
    if server.fingerprint and (shown := _fingerprint(client)) != server.fingerprint:
        hang_up(client)
        raise _offering(
            shown, f"The certificate of {server.host} is not the one that you trusted. It may be a renewal."
        )
    return client


def hang_up(client: IMAPClient) -> None:
    with suppress(OSError):
        client.shutdown()


def sign_in(client: IMAPClient, server: Server, secret: str) -> None:
    provider = provider_at(server.host, server.port)
    answer = _try_sign_in(client, server, server.user, secret)
    if answer and provider and provider.takes_bare_name and "@" in server.user and blames_the_secret(answer):
        answer = _try_sign_in(client, server, server.user.partition("@")[0], secret)
    if answer is None:
        return
    _log.warning("%s refused the sign-in: %r", server.host, answer)
    what, said = "sign-in" if server.oauth else "password", plainly(answer)
    if server.oauth:
        remedy = "Check that IMAP is turned on for it, and edit the account to sign in again."
    else:
        remedy = (provider and provider.hint) or "Check the user name and the password."
    if blames_the_secret(answer):
        raise SignInFailed(f"{server.host} refused the {what} for {server.user} ({said}). {remedy}")
    raise throttling(server.host, answer) or Unreachable(
        f"{server.host} is turning sign-ins away ({said}). Try again later."
    )


def words_of(error: Exception) -> str:
    """Returns what the server said, without what imaplib and imapclient have put around it."""
    text = re.sub(r"^(?:command: \w+ => |\w+ command error: BAD |\w+ failed: )", "", str(error), count=1)
    quoted = re.fullmatch(r"""\[?b(['"])(?:\* BYE )?(.*)\1\]?""", text, re.DOTALL)
    return quoted[2] if quoted else text


def unreachable(server: Server, error: Exception) -> UserError:
    """Explains a failure on the way to being signed in."""
    host, place = server.host, f"{server.host} on port {server.port}"
    if isinstance(error, CapabilityError):
        return Unreachable(
            f"{place} offers no encryption, so the password was not sent. Use its TLS port, usually 993."
        )
    if isinstance(error, IMAPClientError) and (slowing := throttling(host, words_of(error))):
        return slowing
    if isinstance(error, (IMAPClientAbortError, ssl.SSLEOFError, ssl.SSLZeroReturnError)):
        return Unreachable(f"{place} hung up. Check your network and the port, or try again later.")
    if isinstance(error, IMAPClientError):
        return Unreachable(f"{host} is turning connections away ({plainly(words_of(error))}). Try later.")
    if isinstance(error, ssl.SSLError) and "WRONG_VERSION" in str(error.reason):
        return Unreachable(
            f"{place} does not speak TLS. Check the port, or choose STARTTLS.",
            command="The option is --starttls.",
        )
    if isinstance(error, ssl.SSLError):
        return Unreachable(
            f"No safe connection to {place} could be agreed ({error.reason}). "
            "Check the port and the choice of TLS or STARTTLS. The server may need an update."
        )
    if isinstance(error, (socket.gaierror, UnicodeError)):
        return Unreachable(f"Cannot find the server {host}. Check its spelling and your network connection.")
    if isinstance(error, ConnectionRefusedError):
        return Unreachable(f"{place} refused the connection. Check the port, and that the server is running.")
    if isinstance(error, TimeoutError):
        return Unreachable(
            f"{place} does not answer. Check your network, the port, and the choice of TLS or STARTTLS."
        )
    reason = error.strerror if isinstance(error, OSError) and error.strerror else error
    return Unreachable(f"Cannot connect to {place}: {reason}. Check your network connection.")


def _try_sign_in(client: IMAPClient, server: Server, user: str, secret: str) -> str | None:
    """Returns the server's refusal, if there is one. A server may echo the secret, so that is taken out."""
    proof = f"user={user}\x01auth=Bearer {secret}\x01\x01" if server.oauth else f"\0{user}\0{secret}"
    try:
        if server.oauth:
            # Google explains a refusal in a second challenge, which wants an empty answer.
            answers = iter([proof])
            client.sasl_login("XOAUTH2", lambda challenge: next(answers, ""))
        else:
            _present_password(client, user, secret)
    except LoginError as error:
        if isinstance(error.__context__, IMAPClientAbortError):
            answer = words_of(error.__context__)
            if not blames_the_secret(answer):  # Some servers say BYE to a wrong password.
                raise IMAPClientAbortError(_without(answer, secret, proof)) from None
        return _without(words_of(error), secret, proof)
    return None


def _present_password(client: IMAPClient, user: str, password: str) -> None:
    """Prefers LOGIN, since iCloud has been seen to offer AUTHENTICATE PLAIN and then refuse it."""
    both = user + password
    if both.isascii() and both.isprintable() and not client.has_capability("LOGINDISABLED"):
        try:
            client.login(user if re.fullmatch(r"[\w@.+-]+", user) else f'"{_escaped(user)}"', password)
            return
        except LoginError as error:
            if not (_NO_LOGIN_COMMAND.search(str(error)) and client.has_capability("AUTH=PLAIN")):
                raise
    client.plain_login(user, password)


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _without(answer: str, secret: str, proof: str) -> str:
    forms = [base64.b64encode(proof.encode()).decode(), _escaped(secret), secret]
    for form in filter(None, [repr(each.encode())[2:-1] for each in forms] + forms):
        answer = answer.replace(form, "…")
    return answer


def _encrypted(server: Server, context: ssl.SSLContext) -> IMAPClient:
    client = IMAPClient(
        server.host, server.port, ssl=not server.starttls, ssl_context=context, timeout=_TIMEOUT
    )
    with ExitStack() as on_failure:
        on_failure.callback(hang_up, client)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if server.starttls:
            client.starttls(context)
        on_failure.pop_all()
    return client


def _verifying(server: Server) -> ssl.SSLContext:
    if not server.ca_file:
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        context = ssl.create_default_context(cafile=server.ca_file)
    except OSError as error:
        reason = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UserError(f"Cannot use the CA file {server.ca_file}: {reason}. Choose another.") from error
    # Python 3.13 turned this on, and most home-made certificates fail it.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _unverified() -> ssl.SSLContext:
    """Accepts any certificate, so that its fingerprint can be read before anything is sent."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _fingerprint(client: IMAPClient) -> str:
    return hashlib.sha256(client.socket().getpeercert(binary_form=True) or b"").digest().hex(":").upper()


def _untrusted(server: Server, error: ssl.SSLCertVerificationError) -> Untrusted:
    subject, code = f"The certificate of {server.host}", getattr(error, "verify_code", 0)
    provider = provider_at(server.host, server.port)
    is_public = provider is not None and not provider.is_bridge
    if code in _OUT_OF_DATE:
        text = f"{subject} is out of date. Check your clock, or have it renewed."
    elif is_public:
        text = f"{subject} is not trusted. Your network may be intercepting it, or want you to log in."
    elif code in _OTHER_NAME:
        text = f"{subject} was issued for another name. Use that name as the server."
    else:
        text = f"{subject} is not trusted ({getattr(error, 'verify_message', error)})."
    if not is_public:
        with suppress(OSError, IMAPClientError):
            client = _encrypted(server, _unverified())
            shown = _fingerprint(client)
            hang_up(client)
            return _offering(shown, text)
    return Untrusted(text)


def _offering(fingerprint: str, text: str) -> Untrusted:
    error = Untrusted(
        f"{text} No password was sent.",
        command="For a private server or a local bridge, give its CA file with --ca-file, or compare "
        f"this SHA-256 fingerprint with the server's own and give it with --fingerprint: {fingerprint}",
        window="If it is a private server or a bridge, you can review the certificate and trust it.",
    )
    error.fingerprint = fingerprint
    return error
