"""Describes mail servers and how to sign in to them, without connecting to any."""

from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.providers import Provider, provider_at, provider_of
from mailassist.sources.imap.server import OAUTH_PROVIDERS, STARTTLS_PORT, TLS_PORT, Server, SignInFailed

__all__ = [
    "OAUTH_PROVIDERS",
    "STARTTLS_PORT",
    "TLS_PORT",
    "Credentials",
    "Provider",
    "Server",
    "SignInFailed",
    "provider_at",
    "provider_of",
]
