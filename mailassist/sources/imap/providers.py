"""The settings of well-known providers. Nothing is looked up on the network."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from mailassist.sources.imap.server import TLS_PORT


class Provider(NamedTuple):
    name: str
    host: str
    domains: str  # patterns, separated by spaces
    hint: str = ""
    oauth: str = ""  # offered
    takes_password: bool = True
    port: int = TLS_PORT
    starttls: bool = False
    takes_bare_name: bool = False  # It may want the user name without its domain.
    exchangers: str = ""  # These patterns match the MX hosts of the own domains that it serves.

    @property
    def is_bridge(self) -> bool:
        return self.host == "127.0.0.1"


def _app_password(where: str) -> str:
    return f"Your usual password will not work: create an app password under {where}."


_ENABLE_IMAP = "Turn on IMAP access in the webmail's settings first."
_AUTHORISATION_CODE = f"{_ENABLE_IMAP} The password is the authorisation code that it then shows."

PROVIDERS = (
    Provider(
        "Gmail",
        "imap.gmail.com",
        "gmail.com googlemail.com",
        _app_password("Google Account > Security > 2-Step Verification"),
        oauth="google",
        exchangers="*.google.com *.googlemail.com",
    ),
    Provider(
        "Microsoft",
        "outlook.office365.com",
        "outlook.?? outlook.com outlook.com.?? hotmail.?? hotmail.com hotmail.co.?? hotmail.com.?? live.?? "
        "live.com live.co.uk live.com.?? msn.com *.onmicrosoft.com",
        "Microsoft accepts no passwords, only a browser sign-in with your own client ID.",
        oauth="microsoft",
        takes_password=False,
        exchangers="*.protection.outlook.com *.mx.microsoft",
    ),
    Provider(
        "iCloud",
        "imap.mail.me.com",
        "icloud.com me.com mac.com",
        _app_password("Apple Account > Sign-In and Security"),
        takes_bare_name=True,
        exchangers="*.mail.icloud.com",
    ),
    Provider(
        "Yahoo",
        "imap.mail.yahoo.com",
        "yahoo.com yahoo.?? yahoo.co.uk yahoo.co.in yahoo.com.?? ymail.com rocketmail.com",
        _app_password("Account Security"),
        exchangers="*.yahoodns.net",
    ),
    Provider("AOL", "imap.aol.com", "aol.com aim.com", _app_password("Account Security")),
    Provider(
        "Fastmail",
        "imap.fastmail.com",
        "fastmail.com fastmail.fm",
        _app_password("Settings > Privacy & Security"),
        exchangers="*.messagingengine.com",
    ),
    Provider(
        "Yandex",
        "imap.yandex.com",
        "yandex.com yandex.ru ya.ru",
        _app_password("Yandex ID > Security"),
        exchangers="mx.yandex.net mx.yandex.ru",
    ),
    Provider("Zoho", "imap.zoho.com", "zoho.com zohomail.com", _ENABLE_IMAP),
    Provider("GMX", "imap.gmx.net", "gmx.net gmx.de gmx.at gmx.ch", _ENABLE_IMAP),
    Provider("GMX", "imap.gmx.com", "gmx.com gmx.co.uk gmx.fr gmx.es", _ENABLE_IMAP),
    Provider("WEB.DE", "imap.web.de", "web.de", _ENABLE_IMAP),
    Provider("Posteo", "posteo.de", "posteo.de posteo.net posteo.org posteo.eu"),
    Provider("mailbox.org", "imap.mailbox.org", "mailbox.org", exchangers="*.mailbox.org"),
    Provider("NetEase", "imap.163.com", "163.com", _AUTHORISATION_CODE),
    Provider("NetEase", "imap.126.com", "126.com", _AUTHORISATION_CODE),
    Provider(
        "Proton Mail Bridge",
        "127.0.0.1",
        "proton.me protonmail.com protonmail.ch pm.me",
        "Run Proton Mail Bridge, use the password that it shows, and trust its certificate.",
        port=1143,
        starttls=True,
        exchangers="*.protonmail.ch",
    ),
)


def provider_of(address: str) -> Provider | None:
    _, at, domain = address.strip().lower().rpartition("@")
    matches = (p for p in PROVIDERS if any(fnmatchcase(domain, pattern) for pattern in p.domains.split()))
    return next(matches, None) if at else None


def provider_at(host: str, port: int) -> Provider | None:
    """Also finds the provider behind a company's own domain."""
    return next((p for p in PROVIDERS if (p.host, p.port) == (host.lower(), port)), None)
