"""The HYPERLINK formulas of an Excel 97-2003 sheet, read from its BIFF8 records. xlrd gives only their results."""

import struct
from collections import defaultdict
from collections.abc import Iterator

from shelfgate.formats import limits
from shelfgate.formats.containers.hyperlinks import Address, Reference

_BOF, _EOF, _FORMULA, _SHARED_FORMULA, _HYPERLINK_RECORD = 0x0809, 0x000A, 0x0006, 0x04BC, 0x01B8
_SHARED, _CONCAT, _PARENTHESES, _STRING, _ATTRIBUTE = 0x01, 0x08, 0x15, 0x17, 0x19
_REFERENCE, _OFFSET, _FUNCTION = (0x24, 0x44, 0x64), (0x2C, 0x4C, 0x6C), (0x22, 0x42, 0x62)
_CONCATENATE, _HYPERLINK = 336, 359
_MAX_LINKS = 500_000


def link_formulas(stream: bytes, start: int) -> dict[int, dict[int, Address]]:
    """Return the address of each link formula, by row number and column, for the sheet that begins at `start`.

    Refuse a sheet whose hyperlinks cover too many cells, since xlrd would keep an entry for each.
    """
    found: dict[int, dict[int, Address]] = defaultdict(dict)
    shared: dict[bytes, Address] = {}  # by the token that refers to a shared formula
    tokens, row, column, links = b"", 0, 0, 0
    for kind, data in _records(stream, start):
        if kind == _FORMULA:
            row, column = struct.unpack_from("<HH", data)
            tokens = data[22:]
            if tokens in shared or _calls_hyperlink(tokens):
                found[row + 1][column] = shared[tokens] if tokens in shared else _address(tokens, row)
                links += 1
        elif kind == _SHARED_FORMULA and tokens[:1] == bytes([_SHARED]) and _calls_hyperlink(data[10:]):
            found[row + 1][column] = shared[tokens] = _address(data[10:], row)
        elif kind == _HYPERLINK_RECORD:
            top, bottom, left, right = struct.unpack_from("<4H", data)
            links += abs((bottom - top + 1) * (right - left + 1))
        if links > _MAX_LINKS:
            raise limits.too_dense()
    return found


def _records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    depth = 0  # a chart inside the sheet has a beginning and an end of its own
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        position += 4 + size
        if kind in (_FORMULA, _SHARED_FORMULA, _HYPERLINK_RECORD):
            yield kind, stream[position - size : position]
        depth += (kind == _BOF) - (kind == _EOF)
        if depth <= 0:
            return


def _calls_hyperlink(tokens: bytes) -> bool:
    return any(struct.pack("<BBH", call, count, _HYPERLINK) in tokens for call in _FUNCTION for count in (1, 2))


def _address(tokens: bytes, row: int) -> Address:
    """Evaluate a formula's tokens, in reverse Polish notation. Return None unless they only join texts and cells."""
    stack: list[tuple[str | Reference, ...]] = []
    at = 0
    while at < len(tokens):
        token, at = tokens[at], at + 1
        if token == _STRING:
            is_wide = tokens[at + 1] & 1
            end = at + 2 + tokens[at] * (2 if is_wide else 1)
            stack.append((tokens[at + 2 : end].decode("utf-16-le" if is_wide else "latin-1", "replace"),))
            at = end
        elif token in _REFERENCE or token in _OFFSET:
            its_row, flags = struct.unpack_from("<HH", tokens, at)
            is_relative_row, is_offset = flags & 0x8000, bool(token in _OFFSET and flags & 0x4000)
            if is_relative_row and its_row != (0 if token in _OFFSET else row):
                return None
            column = int.from_bytes(tokens[at + 2 : at + 3], signed=is_offset)
            stack.append((Reference(column, is_offset, None if is_relative_row else its_row + 1),))
            at += 4
        elif token == _CONCAT:
            stack[-2:] = [sum(stack[-2:], ())]
        elif token in _FUNCTION:
            count, function = struct.unpack_from("<BH", tokens, at)
            at += 3
            if function == _HYPERLINK and at == len(tokens) and count == len(stack):
                return stack[0]
            if function != _CONCATENATE:
                return None
            stack[-count:] = [sum(stack[-count:], ())]
        elif token == _ATTRIBUTE and tokens[at] in (0x01, 0x40, 0x41):  # volatile, or white space
            at += 3
        elif token != _PARENTHESES:
            return None
    return None
