"""Limits on the shape of a JSON body. They are checked on its bytes, since a parsed value takes many times its size."""

import re

MAX_BYTES = 10 << 20
MAX_VALUES = 1_000_000
MAX_MEMBERS = 1000
MAX_ITEMS = 100_000
MAX_DEPTH = 100

# Skips strings and scalars, and captures the next bracket or comma. It never backtracks.
_NEXT_MARK = re.compile(rb'(?:[^"\[\]{},]++|"(?:[^"\\]++|\\.?)*+"?)*+(.?)', re.DOTALL)
_LIMITS = {
    b"{": (MAX_MEMBERS, f"An object has more than {MAX_MEMBERS:,} members"),
    b"[": (MAX_ITEMS, f"A list has more than {MAX_ITEMS:,} items"),
}


def exceeded_limit(body: bytes) -> str | None:
    """Describe the first limit that `body` exceeds. Whether it is JSON at all is left to the parser."""
    enclosing: list[tuple[int, str]] = []
    room, complaint, values = 0, "", 0
    for match in _NEXT_MARK.finditer(body):
        mark = match[1]
        if mark in _LIMITS:
            enclosing.append((room, complaint))
            room, complaint = _LIMITS[mark]
            if len(enclosing) > MAX_DEPTH:
                return f"Lists and objects are nested more than {MAX_DEPTH} deep"
        elif not enclosing:
            break
        elif mark != b",":
            room, complaint = enclosing.pop()
            continue
        room, values = room - 1, values + 1
        if room < 0:
            return complaint
        if values > MAX_VALUES:
            return f"The body has more than {MAX_VALUES:,} values"
    return None
