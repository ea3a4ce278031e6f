"""Identity. Keys are folded here and compared as bytes, so no collation decides what is the same."""

import unicodedata
from collections.abc import Iterable, Sequence

MAX_KEY_LENGTH = 255
MAX_KEY_BYTES = 1020


def fold(text: str) -> str:
    if text.isascii():
        return text.strip().lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text.strip()).casefold())


def key_fits(text: str) -> bool:
    """Folding can lengthen a text, so the folded bytes are measured too."""
    return len(text) <= MAX_KEY_LENGTH and (text.isascii() or len(fold(text).encode()) <= MAX_KEY_BYTES)


def fold_options(options: Iterable[Sequence[str]]) -> tuple[tuple[str, str], ...]:
    """Options as an identity: neither their order nor their case matters."""
    return tuple(sorted([(fold(name), fold(value)) for name, value in options]))


def distinct(entries: Iterable[str]) -> list[str]:
    """The entries that are not blank, each in its first spelling, with runs of white space made one space."""
    found: dict[str, str] = {}
    for entry in filter(None, (" ".join(entry.split()) for entry in entries)):
        found.setdefault(fold(entry), entry)
    return list(found.values())


def lost_zeros(original: object, returned: object) -> bool:
    """True if `returned` is what a spreadsheet program makes of a code like `00731`."""
    if not (isinstance(original, str) and isinstance(returned, str)):
        return False
    return original != returned and original.isdigit() and original.lstrip("0") == returned
