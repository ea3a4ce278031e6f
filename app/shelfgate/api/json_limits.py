"""Limits on a JSON body. Its shape is checked on its bytes, since a parsed value takes many times its size."""

import re

MAX_BYTES = 10 << 20
MAX_VALUES = 1_000_000
MAX_MEMBERS = 1000
MAX_ITEMS = 100_000
MAX_DEPTH = 100

# Skips strings and scalars, and captures the next bracket or comma. It never backtracks.
_NEXT_TOKEN = re.compile(rb'(?:[^"\[\]{},]++|"(?:[^"\\]++|\\.?)*+"?)*+(.?)', re.DOTALL)
_LIMITS = {
    b"{": (MAX_MEMBERS, f"An object has more than {MAX_MEMBERS:,} members"),
    b"[": (MAX_ITEMS, f"A list has more than {MAX_ITEMS:,} items"),
}


def exceeded_limit(body: bytes) -> str | None:
    """Describe the first limit that `body` exceeds. Whether it is JSON at all is left to the parser."""
    enclosing: list[tuple[int, str]] = []
    remaining, message, values = 0, "", 0
    for match in _NEXT_TOKEN.finditer(body):
        token = match[1]
        if token in _LIMITS:
            enclosing.append((remaining, message))
            remaining, message = _LIMITS[token]
            if len(enclosing) > MAX_DEPTH:
                return f"Lists and objects are nested more than {MAX_DEPTH} deep"
        elif not enclosing:
            break
        elif token != b",":
            remaining, message = enclosing.pop()
            continue
        remaining, values = remaining - 1, values + 1
        if remaining < 0:
            return message
        if values > MAX_VALUES:
            return f"The body has more than {MAX_VALUES:,} values"
    return None
