"""Finds the server for an address at an own domain.

Anyone on the network can forge a DNS answer, so the user must see the result before a password is sent.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from mailassist.errors import UserError
from mailassist.sources.discover import thunderbird_profiles
from mailassist.sources.imap.providers import PROVIDERS
from mailassist.sources.imap.server import STARTTLS_PORT, TLS_PORT, Server

_LOOKUP_SECONDS = 5
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*", re.ASCII)
_PREFERENCE = re.compile(r'^user_pref\("(mail\.(?:server|account|identity)\.[^"]+)", (.*)\);', re.MULTILINE)
_THUNDERBIRD_TLS = 3  # This is its socketType for TLS from the start.


class Discovered(NamedTuple):
    server: Server
    source: str  # These words follow "found in".


def find_server(address: str) -> Discovered:
    """Asks Thunderbird's settings, and then the system's resolver, which is told only the domain."""
    address = address.strip()
    for known, server in thunderbird_accounts():
        if address.lower() in (known.lower(), server.user.lower()):
            return Discovered(server, "Thunderbird's settings")
    _, at, domain = address.lower().rpartition("@")
    if at and "." in domain:
        for service, starttls in (("_imaps", False), ("_imap", True)):  # RFC 6186
            records = _records(f"{service}._tcp.{domain}", "SRV")
            for record in sorted(records, key=lambda each: (each.priority, -each.weight)):
                # A target of "." says that the service is not offered.
                if _HOST.fullmatch(host := _host(record.target)) and record.port:
                    return Discovered(Server(host, address, record.port, starttls), f"{domain}'s SRV record")
        for record in sorted(_records(domain, "MX"), key=lambda each: each.preference):
            for provider in PROVIDERS:
                if any(fnmatchcase(_host(record.exchange), each) for each in provider.exchangers.split()):
                    server = Server(provider.host, address, provider.port, provider.starttls)
                    return Discovered(server, f"{domain}'s MX record, which names {provider.name}")
    raise UserError(
        f"No server was found for {address}. Your usual mail client's settings name it.",
        command="Give it with --host.",
        window="Enter it above.",
    )


def system_resolver() -> Any:
    import dns.resolver

    return dns.resolver.Resolver()


def _records(name: str, kind: str) -> list[Any]:
    from dns.exception import DNSException  # dnspython would slow the start of every command.

    try:
        return list(system_resolver().resolve(f"{name}.", kind, lifetime=_LOOKUP_SECONDS))
    except (DNSException, OSError):
        return []


def _host(name: Any) -> str:
    return str(name).lower().removesuffix(".")


def thunderbird_accounts() -> list[tuple[str, Server]]:
    """Returns the address and the server of each IMAP account in Thunderbird's profiles. It never raises."""
    return list(dict.fromkeys(_in_thunderbird()))


def _in_thunderbird() -> Iterator[tuple[str, Server]]:
    for profile in thunderbird_profiles():
        settings = _preferences(profile / "prefs.js")
        for key, name in settings.items():
            if not re.fullmatch(r"mail\.account\.\w+\.server", key):
                continue
            prefix = f"mail.server.{name}."
            server = {k.removeprefix(prefix): v for k, v in settings.items() if k.startswith(prefix)}
            # Older versions keep the first names, and put later changes beside them.
            host = str(server.get("realhostname", server.get("hostname", "")))
            user = str(server.get("realuserName", server.get("userName", "")))
            identity = str(settings.get(key.removesuffix("server") + "identities", "")).partition(",")[0]
            address = str(settings.get(f"mail.identity.{identity}.useremail", user))
            is_tls = server.get("socketType") == _THUNDERBIRD_TLS
            port = server.get("port", TLS_PORT if is_tls else STARTTLS_PORT)
            is_sound = address and _HOST.fullmatch(host) and isinstance(port, int) and 0 < port < 2**16
            if server.get("type") == "imap" and is_sound:
                yield address, Server(host, user or address, port, starttls=not is_tls)


def _preferences(file: Path) -> dict[str, Any]:
    found = {}
    with suppress(OSError):
        for key, value in _PREFERENCE.findall(file.read_text(encoding="utf-8", errors="replace")):
            with suppress(ValueError):
                found[key] = json.loads(value)
    return found
