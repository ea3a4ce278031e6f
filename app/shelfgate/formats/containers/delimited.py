"""CSV and other delimited text. A stray quote fails its own row and does not swallow the following ones."""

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
from shelfgate.formats.containers.base import Container, HeaderScore, Lines, SheetLine
from shelfgate.formats.containers.encoding import encoding_refusal, listed_name

# In order of preference for a tie. The comma is last, since it is the likeliest to be part of a value.
SEPARATORS = ("\t", ";", "|", ",")
_SEP_LINE = re.compile(r'\ufeff*"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_NUMBER = re.compile(r"\s*[0-9]+(?:[.,][0-9]+)?\s*")
# After this many complete rows, a short last row without a line end means that the file was cut off.
_REGULAR_ROWS = 5


class DelimitedFile(Container):
    kind = "csv"

    def __init__(self, path: Path, codec: str, separator: str | None, score: HeaderScore) -> None:
        self._path, self._codec = path, codec
        self.encoding = listed_name(codec)
        with path.open(encoding=codec, errors="replace", newline="") as file:
            try:
                head = file.read(256 * 1024)
            except UnicodeError:
                raise encoding_refusal(path, codec) from None
        declared = _SEP_LINE.fullmatch(re.split(r"[\r\n]", head, maxsplit=1)[0])
        self._has_sep_line = declared is not None
        separator = {"tab": "\t", "\\t": "\t"}.get(separator or "", separator)
        self.separator: str = separator or (declared[1] if declared else _guess_separator(head, score))
        if len(self.separator) != 1 or self.separator in '"\r\n ':
            raise FileCode.CHOICE_INVALID.refusal(value=self.separator, choice="separator")

    def lines(self, sheet: str) -> Lines:
        with self._path.open(encoding=self._codec, newline="") as file:
            try:
                if self._has_sep_line:
                    file.readline()  # a spreadsheet program hides it, so it has no row number
                yield from _Parser(file, self.separator, int(self._has_sep_line)).lines()
            except UnicodeError:
                raise encoding_refusal(self._path, self._codec) from None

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
        self._pushed_back: deque[str] = deque()  # lines to parse again, after a stray quote had swallowed them
        self._record_lines: list[str] = []  # the lines of the record being read
        self._size = 0
        self._line_no = lines_read  # the number of the line before the current record
        self._row_no = 0
        self._width = 0  # the width of the widest row so far
        self._full_rows = 0  # how many rows in succession had that width
        sep = re.escape(separator)
        self._cell = re.compile(rf' *"((?:[^"]|"")*+)" *(?={sep}|$)|([^{sep}]*)')

    def _text_lines(self) -> Iterator[str]:
        while text := self._pushed_back.popleft() if self._pushed_back else self._file.readline(limits.MAX_ROW + 1):
            self._size += len(text)
            if self._size > limits.MAX_ROW:
                raise limits.row_too_long(self._row_no)
            if not self._width and "\ufeff" in text:
                # Some exporters print white space before their byte-order mark.
                text = re.sub(r"^\s*\ufeff+", "", text)
            self._record_lines.append(text)
            yield text

    def _records(self) -> Iterator[list[str]]:
        return csv.reader(self._text_lines(), delimiter=self._separator, strict=True, skipinitialspace=True)

    def lines(self) -> Lines:
        records, record_lines = self._records(), self._record_lines
        while True:
            self._line_no += len(record_lines)
            self._row_no += 1
            self._size = 0
            record_lines.clear()
            fault = None
            try:
                cells = next(records, None)
                if len(record_lines) > 1 and self._swallowed_rows():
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
            is_cut_off = 1 < len(cells) < self._width and not record_lines[-1].endswith(("\n", "\r"))
            if is_cut_off and not fault and self._full_rows > _REGULAR_ROWS:
                fault = CellCode.ROW_CUT_SHORT.error()
            self._width = max(self._width, len(cells))
            self._full_rows = self._full_rows + 1 if len(cells) == self._width else 0
            yield SheetLine(self._row_no, cells, fault)

    def _swallowed_rows(self) -> bool:
        """Whether each line of the record looks like a row, as when a later inch mark closes a stray quote."""
        if self._width < 2 or any(t.count(self._separator) != self._width - 1 for t in self._record_lines):
            return False
        columns = zip(*(text.replace('"', "").split(self._separator) for text in self._record_lines), strict=True)
        return any(all(map(_NUMBER.fullmatch, column)) for column in columns)

    def _recover(self, overflow: bool) -> tuple[list[str], Problem | None]:
        """Parse the record's first line by itself. Refuse the file unless the next line looks like a row."""
        first, *rest = self._record_lines
        line_no = self._line_no + 1
        if following := next((text for text in rest if text.strip()), None):
            widths = (len(self._split(first)[0]), len(self._split(following)[0]))
            if self._width < 2 or min(widths) < self._width:
                if overflow:
                    raise limits.cell_too_long(self._row_no)
                raise FileCode.QUOTE_UNCLOSED.refusal(row=self._row_no, line=line_no)
        self._pushed_back.extendleft(reversed(rest))
        del self._record_lines[1:]
        cells, balanced = self._split(first)
        if balanced and (len(cells) == self._width or not self._width):
            return cells, None
        return cells, CellCode.QUOTE_STRAY.error(line=line_no)

    def _split(self, line: str) -> tuple[list[str], bool]:
        """Split one line into cells. Also return whether its stray quotes pair up, as in `"Best" pan`."""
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
