"""Finds the codes in a file. The file is read in memory only, and no problem quotes it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Literal, NamedTuple

from shelfgate.errors import FileCode, Problem, Refusal, StockCode
from shelfgate.formats import limits
from shelfgate.formats.cells import Cell, cell_text, is_error, is_shortened
from shelfgate.formats.containers import open_zipped
from shelfgate.formats.containers.archive import Archive
from shelfgate.formats.containers.base import SheetLine
from shelfgate.formats.containers.encoding import detect_encoding
from shelfgate.formats.values.words import is_total, match_key, word_set
from shelfgate.stock.codes import PIN_SEPARATOR

Role = Literal["code", "pin", "serial", "note", "constant", "unknown"]

_SHORTEST, _LONGEST = 4, 255
_MAX_UNPACKED = 100 * limits.MB
_SEPARATORS = "\t;,|"
_HEADING_WITHIN, _SAMPLE_ROWS = 20, 200
_CODE_HEADING = re.compile(
    "(?:gift|giftcard|card|voucher|coupon|promo|discount|redeem|redemption|claim|activation|access|download"
    "|licen[cs]e|game|steam|cd|gutschein)?(?:code|key)s?|productkeys?|(?:gift)?card(?:number|no)s?|vouchers?|coupons?"
    "|codigos?|коды?|卡号|卡密|券码|兑换码|激活码|优惠码|コード"
)
_ROLES: dict[Role, frozenset[str]] = {
    "pin": word_set("pin|pins|pin code|card pin|password|passcode|security code|passwort|密码|пин|пин-код"),
    "serial": word_set("serial|serials|serial number|serial no|seriennummer|序列号"),
    "note": word_set("note|notes|comment|remark|no|nr|id|row|index|batch|created|created at|序号|备注|批次"),
    # These columns say what the codes are good for, so a pool needs them to be the same in every row.
    "constant": word_set("sku|product|title|name|brand|value|amount|price|currency|面值|商品"),
}
_KEY_ROLES: tuple[Role, ...] = ("code", "serial", "pin")  # the first that a file has holds its codes
_NEVER_A_CODE = re.compile(r"[\W_]*|sep=.?|\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}")
_WORDS = re.compile(r"[a-z]{2}.*\s|\s.*[a-z]{2}")
# Traits of titles, notes and totals. A code may have one only if the first code and most of the others do.
_PROSE_TRAITS = (_WORDS, re.compile(r"\s"), re.compile(":"), re.compile(r"[^\x00-\x7f]"))


class CodeRow(NamedTuple):
    row_no: int
    code: str  # with its PIN, if it has one
    problem: Problem | None = None


def rows_of(data: bytes, *, literal: bool = False) -> Iterator[CodeRow]:
    """The codes under their heading, or in the only column. `literal` is for UTF-8 CSV that a program has listed."""
    if literal:
        listed_codes = islice(_split(data.decode(), ","), 1, None)
        yield from (_check_code(line.row_no, line.cells[0]) for line in listed_codes)
        return
    lines = _lines(data)
    first = list(islice(lines, _SAMPLE_ROWS))
    if heading := _heading(first):
        above, below = first[: first.index(heading)], first[first.index(heading) + 1 :]
        titles = (line for line in above if not _is_heading(line.cells) and not _is_title(line.cells))
        yield from (_not_a_code(line.row_no) for line in titles)
        yield from _Columns(heading.cells, below).rows(chain(below, lines))
    elif first:
        yield from _without_heading(first, lines)


def mentioned_codes(data: bytes) -> Iterator[CodeRow]:
    """Every value in the column of codes, without PINs. The checks are few, since none of them is handed out."""
    lines = _lines(data)
    first = list(islice(lines, _SAMPLE_ROWS))
    if heading := _heading(first):
        column, first = _code_column(heading.cells), first[first.index(heading) + 1 :]
    else:
        column = 0
        _require_one_column(first)
    for line in chain(first, lines):
        yield _check_code(line.row_no, _cell(line, column))


def _heading(first: Sequence[SheetLine]) -> SheetLine | None:
    headings = (line for line in first[:_HEADING_WITHIN] if _is_heading(line.cells))
    return max(headings, key=lambda line: len(line.cells), default=None)


def _code_column(heading: Sequence[Cell]) -> int:
    names, roles = [match_key(cell_text(cell)) for cell in heading], [_role(cell) for cell in heading]
    if "code" in names:
        return names.index("code")
    return next(roles.index(role) for role in _KEY_ROLES if role in roles)


def _require_one_column(first: Sequence[SheetLine]) -> None:
    if first and sum(len(line.cells) > 1 for line in first) * 2 >= len(first):
        raise StockCode.POOL_COLUMN_MISSING.refusal("file")


def _without_heading(first: list[SheetLine], rest: Iterator[SheetLine]) -> Iterator[CodeRow]:
    _require_one_column(first)
    texts = [cell_text(line.cells[0]) for line in first]
    start = next((n for n, text in enumerate(texts) if _begins_the_codes(text, texts[n + 1 :])), len(first))
    for line in first[:start]:
        yield CodeRow(line.row_no, "", StockCode.POOL_CODE_HEADING.error("code"))
    yield from _Columns(["code"], first[start:]).rows(chain(first[start:], rest))


def _begins_the_codes(text: str, below: Sequence[str]) -> bool:
    """Whether a line at the top of a file without a heading is a code, and not a title or an unknown heading."""
    below = [other for other in below if not _is_prose(other)]
    if _is_prose(text) or (not text.isascii() and not below):
        return False
    if not below:
        return any(map(str.isdigit, text))
    if _mask_digits(text) != text and _mask_digits(text) in map(_mask_digits, below):
        return True  # as GIFT-9 is beside GIFT-10
    is_word = not any(map(str.isdigit, text)) and (text.istitle() or text.islower())
    if not _character_kinds(text) <= set().union(*map(_character_kinds, below)):
        return False
    shapes = Counter(map(_shape, below))
    if shapes.most_common(1)[0][1] * 2 > len(below):
        return _shape(text) in shapes and not is_word
    return any(map(str.isdigit, text))


def _is_prose(text: str) -> bool:
    return bool(_WORDS.search(text) or _NEVER_A_CODE.fullmatch(text) or is_total(text))


def _mask_digits(text: str) -> str:
    return re.sub("[0-9]+", "#", text)


def _shape(text: str) -> str:
    return re.sub("[A-Za-z0-9]", "x", text)


def _character_kinds(text: str) -> set[str]:
    """A text's punctuation, and whether it has lower-case or foreign letters."""
    return set(re.sub("[a-z]", "a", re.sub(r"[^\x00-\x7f]", "é", re.sub("[A-Z0-9]", "", text))))


def _role(heading: Cell) -> Role:
    if not (name := match_key(cell_text(heading))):
        return "note" if heading == "#" else "unknown"
    if _CODE_HEADING.fullmatch(name):
        return "code"
    return next((role for role, names in _ROLES.items() if name in names), "unknown")


def _is_heading(cells: Sequence[Cell]) -> bool:
    if any(type(cell) is str and any(map(str.isdigit, cell)) for cell in cells):
        return False
    return any(_role(cell) in _KEY_ROLES for cell in cells)


def _is_title(cells: Sequence[Cell]) -> bool:
    text = cell_text(next(cell for cell in cells if cell != ""))
    return bool(_NEVER_A_CODE.fullmatch(text)) or any(trait.search(text) for trait in _PROSE_TRAITS)


class _Columns:
    """What each column under a heading holds, and what the codes in the first rows look like."""

    def __init__(self, heading: Sequence[Cell], sample: Sequence[SheetLine]) -> None:
        self._roles = roles = [_role(cell) for cell in heading]
        self._code = _code_column(heading)
        self._pin = next((index for index, role in enumerate(roles) if role == "pin" and index != self._code), None)
        self._has_pins = any(_cell(line, self._pin) != "" for line in sample)
        self._others = [i for i, role in enumerate(roles) if role != "note" and i not in (self._code, self._pin)]
        self._constants: dict[int, Cell] = {}
        codes = [text for line in sample if (text := cell_text(_cell(line, self._code)))]
        self._unusual = [
            trait
            for trait in _PROSE_TRAITS
            if sum(bool(trait.search(c)) for c in codes) * 2 <= len(codes) or not trait.search(codes[0])
        ]

    def rows(self, lines: Iterator[SheetLine]) -> Iterator[CodeRow]:
        for line in lines:
            if not _is_heading(line.cells):
                yield self._row(line)
            elif [_role(cell) for cell in line.cells] not in (self._roles, ["code"]):
                raise StockCode.POOL_HEADINGS_DIFFER.refusal("file", row=line.row_no)

    def _row(self, line: SheetLine) -> CodeRow:
        row_no, code, pin = line.row_no, _cell(line, self._code), _cell(line, self._pin)
        if line.hidden:
            return CodeRow(row_no, "", StockCode.POOL_CODE_HIDDEN.error("code"))
        row = _check_code(row_no, "" if len(line.cells) > len(self._roles) else code)
        if row.problem:
            return row
        texts = [cell_text(cell) for cell in line.cells if cell != ""]
        is_note = _NEVER_A_CODE.fullmatch(row.code) or any(trait.search(row.code) for trait in self._unusual)
        if is_note or is_total(texts[0]):
            return _not_a_code(row_no)
        self._refuse_unread_cells(line)
        if pin == "":
            return CodeRow(row_no, "", StockCode.POOL_PIN_MISSING.error("pin")) if self._has_pins else row
        checked_pin = _check_code(row_no, pin, shortest=1)
        return checked_pin if checked_pin.problem else CodeRow(row_no, row.code + PIN_SEPARATOR + checked_pin.code)

    def _refuse_unread_cells(self, line: SheetLine) -> None:
        for index in self._others:
            cell = _cell(line, index)
            if cell != "" and (self._roles[index] != "constant" or self._constants.setdefault(index, cell) != cell):
                raise StockCode.POOL_COLUMN_UNCLEAR.refusal("file", column=index + 1, row=line.row_no)


def _cell(line: SheetLine, column: int | None) -> Cell:
    return line.cells[column] if column is not None and column < len(line.cells) else ""


def _not_a_code(row_no: int) -> CodeRow:
    return CodeRow(row_no, "", StockCode.POOL_ROW_IS_NO_CODE.error("code"))


def _check_code(row_no: int, cell: Cell, shortest: int = _SHORTEST) -> CodeRow:
    # A workbook keeps 15 digits of a number, and a linked cell's code may be its text or its target.
    is_whole = type(cell) in (str, int) or (type(cell) is dict and "text" in cell)
    code = cell_text(cell)
    if not is_whole or is_shortened(code) or is_error(code):
        return CodeRow(row_no, "", StockCode.POOL_CODE_DAMAGED.error("code"))
    if not (shortest <= len(code) <= _LONGEST and code.isprintable()):
        return CodeRow(row_no, "", StockCode.POOL_CODE_INVALID.error("code", lowest=_SHORTEST, highest=_LONGEST))
    return CodeRow(row_no, code)


def _lines(data: bytes) -> Iterator[SheetLine]:
    return _workbook(data) if data.startswith(b"PK\x03\x04") else _text(data)


def _text(data: bytes) -> Iterator[SheetLine]:
    try:
        text = data.decode(detect_encoding(io.BytesIO(data)) or "undefined")
    except UnicodeError:
        raise StockCode.POOL_FILE_UNREADABLE.refusal("file") from None

    def score(separator: str) -> tuple[int, int]:
        start = text[: limits.MAX_CELL]
        lines = islice(_split(start, separator), _HEADING_WITHIN)
        widths = [len(line.cells) for line in lines if _is_heading(line.cells)]
        return max(widths, default=0), 0 if separator == "|" else sum(separator in line for line in start.splitlines())

    return _split(text, max(_SEPARATORS, key=score))


def _split(text: str, separator: str) -> Iterator[SheetLine]:
    """Parse delimited text one line at a time, so that a stray quote spoils one row only."""
    for row_no, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            cells = next(csv.reader([line[: limits.MAX_ROW]], delimiter=separator, strict=True))
        except csv.Error:
            cells = ["?"]
        if trimmed := _trim(cells):
            if len(trimmed) > limits.MAX_COLUMNS:
                raise limits.too_many_columns(row_no)
            yield SheetLine(row_no, trimmed)


def _trim(cells: Sequence[Cell]) -> list[Cell]:
    """A row's cells without surrounding spaces, and without the empty ones at its end."""
    trimmed = [cell.strip() if type(cell) is str else cell for cell in cells]
    while trimmed and trimmed[-1] == "":
        trimmed.pop()
    return trimmed


def _workbook(data: bytes) -> Iterator[SheetLine]:
    try:
        with closing(Archive(io.BytesIO(data))) as archive:
            if archive.unpacked_size > _MAX_UNPACKED:
                raise FileCode.ZIP_TOO_DENSE.refusal(ratio=limits.MAX_ZIP_RATIO, limit=_MAX_UNPACKED // limits.MB)
            book = open_zipped(archive, io.BytesIO(), whole=True)
            filled = (name for name in book.sheets if name not in book.hidden and next(book.lines(name), None))
            if len(sheets := list(islice(filled, 2))) > 1:
                raise StockCode.POOL_SEVERAL_SHEETS.refusal("file")
            for line in book.lines(sheets[0]) if sheets else ():
                if cells := _trim(line.cells):
                    yield line._replace(cells=cells)
    except Refusal as refusal:
        if refusal.problem.code is FileCode.FILE_DAMAGED:
            raise StockCode.POOL_FILE_UNREADABLE.refusal("file") from None
        raise
