"""Describes mail servers and how to sign in to them, without connecting to them."""

from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.discovery import Discovered, find_server, thunderbird_accounts
from mailassist.sources.imap.providers import Provider, provider_at, provider_of
from mailassist.sources.imap.server import (
    FOLDER_CHOICES,
    OAUTH_PROVIDERS,
    STARTTLS_PORT,
    TLS_PORT,
    Server,
    SignInFailed,
    Untrusted,
)

__all__ = [
    "FOLDER_CHOICES",
    "OAUTH_PROVIDERS",
    "STARTTLS_PORT",
    "TLS_PORT",
    "Credentials",
    "Discovered",
    "Provider",
    "Server",
    "SignInFailed",
    "Untrusted",
    "find_server",
    "provider_at",
    "provider_of",
    "thunderbird_accounts",
]
