"""CSV and its kin. One bad quote must not take the rows after it along."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

from shelfgate.errors import CellCode, FileCode, Problem
from shelfgate.formats import limits
from shelfgate.formats.containers.book import Book, HeaderScore, Lines, SheetLine
from shelfgate.formats.containers.encoding import listed_name, wrong_encoding

# In the order that settles a tie: a comma is the likeliest to be part of a value.
SEPARATORS = ("\t", ";", "|", ",")
_SEP_LINE = re.compile(r'\ufeff*"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_NUMBER = re.compile(r"\s*[0-9]+(?:[.,][0-9]+)?\s*")
# After so many complete rows, a short last row with no line end is no longer a habit of the author's.
_REGULAR_ROWS = 5


class Delimited(Book):
    kind = "csv"

    def __init__(self, path: Path, codec: str, separator: str | None, score: HeaderScore) -> None:
        self._path, self._codec = path, codec
        self.encoding = listed_name(codec)
        with path.open(encoding=codec, errors="replace", newline="") as file:
            try:
                head = file.read(256 * 1024)
            except UnicodeError:
                raise wrong_encoding(path, codec) from None
        declared = _SEP_LINE.fullmatch(re.split(r"[\r\n]", head, maxsplit=1)[0])
        self._has_sep_line = declared is not None
        separator = {"tab": "\t", "\\t": "\t"}.get(separator or "", separator)
        self._separator = separator or (declared[1] if declared else _guess_separator(head, score))
        if len(self._separator) != 1 or self._separator in '"\r\n ':
            raise FileCode.CHOICE_INVALID.refusal(value=self._separator, choice="separator")
        self.separator = self._separator

    def lines(self, sheet: str) -> Lines:
        with self._path.open(encoding=self._codec, newline="") as file:
            try:
                if self._has_sep_line:
                    file.readline()  # a spreadsheet program hides it, so it has no row number
                yield from _Parser(file, self._separator, int(self._has_sep_line)).lines()
            except UnicodeError:
                raise wrong_encoding(self._path, self._codec) from None

    def may_exceed(self, rows: int) -> bool:
        with self._path.open("rb") as file:
            chunks = iter(lambda: file.read(limits.MB), b"")
            return sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in chunks) > rows


def _guess_separator(head: str, score: HeaderScore) -> str:
    def merit(separator: str) -> tuple[int, float]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
            rows.extend(islice(filter(any, reader), 60))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0, 0.01 if separator == "," else 0
        known = max(score(row[: limits.MAX_COLUMNS]) for row in rows if len(row) > 1)
        return known if known > 1 else 0, max(widths.values()) / len(rows)

    return max(SEPARATORS, key=merit)


class _Parser:
    def __init__(self, file: TextIO, separator: str, lines_read: int) -> None:
        self._file, self._separator = file, separator
        self._again: deque[str] = deque()  # lines that a bad quote had swallowed
        self._taken: list[str] = []  # the lines of the record being read
        self._size = 0
        self._line_no = lines_read  # of the line before `_taken`
        self._row_no = 0
        self._width = 0  # of the widest row so far
        self._regular = 0  # how many rows in succession had that width
        sep = re.escape(separator)
        self._cell = re.compile(rf' *"((?:[^"]|"")*+)" *(?={sep}|$)|([^{sep}]*)')

    def _feed(self) -> Iterator[str]:
        while text := self._again.popleft() if self._again else self._file.readline(limits.MAX_ROW + 1):
            self._size += len(text)
            if self._size > limits.MAX_ROW:
                raise limits.row_too_long(self._row_no)
            if not self._width and "\ufeff" in text:
                # Some exporters print white space before their byte-order mark.
                text = re.sub(r"^\s*\ufeff+", "", text)
            self._taken.append(text)
            yield text

    def _records(self) -> Iterator[list[str]]:
        return csv.reader(self._feed(), delimiter=self._separator, strict=True, skipinitialspace=True)

    def lines(self) -> Lines:
        records, taken = self._records(), self._taken
        while True:
            self._line_no += len(taken)
            self._row_no += 1
            self._size = 0
            taken.clear()
            fault = None
            try:
                cells = next(records, None)
                if len(taken) > 1 and self._swallowed_rows():
                    raise csv.Error
            except csv.Error as error:
                cells, fault = self._recover(overflow="field limit" in str(error))
                records = self._records()
            if cells is None:
                return
            if not "".join(cells).replace("\x1a", "").replace("\0", "").strip():
                continue
            if self._size > limits.MAX_CELL and max(map(len, cells)) > limits.MAX_CELL:
                raise limits.cell_too_long(self._row_no)
            if len(cells) > limits.MAX_COLUMNS:
                if "".join(cells[limits.MAX_COLUMNS :]).strip():
                    raise limits.too_many_columns(self._row_no)
                del cells[limits.MAX_COLUMNS :]
            if 1 < len(cells) < self._width and not fault and not taken[-1].endswith(("\n", "\r")):
                cut = CellCode.ROW_CUT_SHORT
                fault = cut.error() if self._regular > _REGULAR_ROWS else None
            self._width = max(self._width, len(cells))
            self._regular = self._regular + 1 if len(cells) == self._width else 0
            yield SheetLine(self._row_no, cells, fault)

    def _swallowed_rows(self) -> bool:
        """An open quote may be closed by an inch mark rows later: each line then looks like a row."""
        if self._width < 2 or any(t.count(self._separator) != self._width - 1 for t in self._taken):
            return False
        columns = zip(*(text.replace('"', "").split(self._separator) for text in self._taken), strict=True)
        return any(all(map(_NUMBER.fullmatch, column)) for column in columns)

    def _recover(self, overflow: bool) -> tuple[list[str], Problem | None]:
        """Read the record's first line alone, provided that the line after it is a row of its own."""
        first, *rest = self._taken
        line_no = self._line_no + 1
        if following := next((text for text in rest if text.strip()), None):
            widths = (len(self._split(first)[0]), len(self._split(following)[0]))
            if self._width < 2 or min(widths) < self._width:
                if overflow:
                    raise limits.cell_too_long(self._row_no)
                raise FileCode.QUOTE_UNCLOSED.refusal(row=self._row_no, line=line_no)
        self._again.extendleft(reversed(rest))
        del self._taken[1:]
        cells, balanced = self._split(first)
        if balanced and (len(cells) == self._width or not self._width):
            return cells, None
        return cells, CellCode.QUOTE_STRAY.error(line=line_no)

    def _split(self, line: str) -> tuple[list[str], bool]:
        """The cells of one line, and whether its odd quotes pair up, as those of `"Best" pan` do."""
        line = line.rstrip("\r\n")
        cells: list[str] = []
        balanced, position = True, 0
        while match := position <= len(line) and self._cell.match(line, position):
            quoted, bare = match.groups()
            cells.append(bare if quoted is None else quoted.replace('""', '"'))
            if bare and bare.lstrip().startswith('"'):
                balanced &= bare.count('"') % 2 == 0 and not bare.rstrip().endswith('"')
            position = match.end() + 1
        return cells, balanced
