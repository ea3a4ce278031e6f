"""Web addresses, and lists of the hosts that they may name."""

import re
from collections.abc import Iterable

_HOST = r"(?:[\w-]+\.)*[\w-]+\.?|\[[0-9a-f:.]+\]"
_ADDRESS = re.compile(rf"(https?)://({_HOST})(?::(\d{{1,5}}))?(?:[/?#][^\s\x00-\x1f]*)?", re.IGNORECASE)
_ENTRY = re.compile(rf"(?:\*\.)?(?:{_HOST})(?::\d{{1,5}})?", re.IGNORECASE)
_STARTS_WITH_HOST = re.compile(
    r"(?:[\w-]+\.)+(?!(?:[sx]?html?|php|aspx?|jsp|cfm|cgi|do|action|pdf|jpe?g|png|gif|webp)(?![\w.-]))"
    r"(?:[^\W\d_]{2,}|xn--[\w-]+)(?::\d{1,5})?(?:[/?#]|$)",
    re.IGNORECASE,
)


def with_scheme(link: str) -> str:
    """Add a missing scheme as a browser does: `www.example.com/jar` gets `https://`, and a path stays a path."""
    if link.startswith("//"):
        return f"https:{link}"
    return f"https://{link}" if _STARTS_WITH_HOST.match(link[:300]) else link


def is_web_address(url: str) -> bool:
    """True for an absolute http or https address with no user name and no white space."""
    return _ADDRESS.fullmatch(url) is not None


def is_host_entry(text: str) -> bool:
    return _ENTRY.fullmatch(text) is not None


def is_listed(url: str, entries: Iterable[str]) -> bool:
    """Whether an entry names the URL's host. Each is `host` or `*.domain`, with `:port` unless that is the default."""
    address = _ADDRESS.fullmatch(url)
    if address is None:
        return False
    scheme, host, port = address.groups()
    host, default = host.lower().rstrip("."), "443" if scheme.lower() == "https" else "80"
    names = (host, f"{host}:{default}") if port in (None, default) else (f"{host}:{port}",)
    return any(
        name.endswith(entry[1:]) if entry.startswith("*.") else name == entry for entry in entries for name in names
    )
