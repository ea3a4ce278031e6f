"""Excel 97-2003 workbooks, through xlrd. The format itself bounds a sheet to 65,536 by 256 cells."""

import io
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from pathlib import Path
from typing import Any

from shelfgate.errors import FileCode, Refusal
from shelfgate.formats.cells import Cell, is_blank
from shelfgate.formats.containers.base import Container, Lines, Merge, SheetLine, fill_merges, limit_expansion
from shelfgate.formats.containers.hyperlinks import Address, Hyperlink, LinkFormulas, attach_hyperlinks
from shelfgate.formats.containers.number_formats import NumberFormat, number_cell, number_format
from shelfgate.formats.containers.xls_formulas import link_formulas

_TEXT, _NUMBER, _DATE, _BOOLEAN, _ERROR = range(1, 6)
_ERRORS = {0x00: "#NULL!", 0x07: "#DIV/0!", 0x0F: "#VALUE!", 0x17: "#REF!", 0x1D: "#NAME?", 0x24: "#NUM!"}


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # on a damaged file, xlrd raises whatever its parsing runs into
        code = FileCode.FILE_PASSWORD if "encrypted" in str(error) else FileCode.FILE_DAMAGED
        raise code.refusal() from None


@contextmanager
def open_xls(path: Path) -> Iterator[Container]:
    import xlrd

    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        # An xlsx file with a password is wrapped in the same outer format, and so are Word files.
        if data.find("EncryptedPackage".encode("utf-16-le")) >= 0:
            raise FileCode.FILE_PASSWORD.refusal()
        if data.find("WordDocument".encode("utf-16-le")) >= 0 > data.find("Workbook".encode("utf-16-le")):
            raise FileCode.FILE_UNSUPPORTED.refusal(format="Word")
        with _as_refusal():
            _refuse_loops(data)
            workbook = xlrd.open_workbook(
                file_contents=data,
                logfile=io.StringIO(),
                formatting_info=True,
                on_demand=True,
                ragged_rows=True,
                ignore_workbook_corruption=True,  # PHP exporters write a harmless flaw that Excel accepts
            )
            book = _XlsWorkbook(workbook, len(data))
        yield book


def _refuse_loops(data: mmap.mmap) -> None:
    """Reject a circular chain of sectors, which xlrd would follow for ever with its corruption check off."""
    from xlrd.compdoc import SIGNATURE, CompDoc

    if data[:8] != SIGNATURE:
        return
    document = CompDoc(data, logfile=io.StringIO())
    for entry in document.dirlist:
        if entry.name.lower() in ("workbook", "book"):
            table = document.SAT if entry.tot_size >= document.min_size_std_stream else document.SSAT
            sector, steps = entry.first_SID, 0
            while sector >= 0:
                sector, steps = table[sector], steps + 1
                if steps > len(table):
                    raise ValueError("the sectors form a loop")


class _XlsWorkbook(Container):
    kind = "xls"

    def __init__(self, workbook: Any, file_size: int) -> None:
        self._workbook, self._file_size = workbook, file_size
        self.sheets = tuple(map(_join_surrogates, workbook.sheet_names()))
        if not self.sheets:
            raise ValueError("no sheets")
        # xlrd's public API gives a sheet's visibility only after loading all its cells.
        self.hidden = frozenset(compress(self.sheets, workbook._sheet_visibility))
        codes = {key: found.format_str for key, found in workbook.format_map.items()}
        self._formats: dict[int, NumberFormat | None] = {
            index: number_format(style.format_key, codes.get(style.format_key))
            for index, style in enumerate(workbook.xf_list)
        }

    def lines(self, sheet: str) -> Lines:
        index, workbook = self.sheets.index(sheet), self._workbook
        with _as_refusal():
            formulas = link_formulas(workbook.mem, workbook._sh_abs_posn[index]) if workbook.biff_version >= 80 else {}
            table = workbook.sheet_by_index(index)
        hyperlinks = [
            Hyperlink(link.frowx + 1, link.lrowx + 1, link.fcolx, link.lcolx, _target(link))
            for link in table.hyperlink_list
            if link.type == "url"
        ]
        merges = [Merge(top + 1, end, left) for top, end, left, _ in table.merged_cells if end > top + 1]
        try:
            lines = attach_hyperlinks(self._lines(table, formulas), hyperlinks)
            yield from limit_expansion(fill_merges(lines, merges), self._file_size)
        finally:
            self._workbook.unload_sheet(index)

    def _lines(self, table: Any, formulas: dict[int, dict[int, Address]]) -> Lines:
        links = LinkFormulas()
        for index in range(table.nrows):
            with _as_refusal():
                cells = [self._cell(cell) for cell in table.row(index)]
            if not all(map(is_blank, cells)):
                links.in_row = formulas.get(index + 1, {})
                links.finish_row(index + 1, cells)
                info = table.rowinfo_map.get(index)
                hidden = bool(info and (info.hidden or (info.height_mismatch and not info.height)))
                yield SheetLine(index + 1, cells, hidden=hidden)

    def _cell(self, cell: Any) -> Cell:
        if cell.ctype in (_NUMBER, _DATE):
            cell_format = self._formats.get(cell.xf_index)
            return number_cell(float(cell.value), cell_format, bool(self._workbook.datemode))
        if cell.ctype == _BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        if cell.ctype == _ERROR:
            return _ERRORS.get(cell.value, "#N/A")
        return _join_surrogates(cell.value) if cell.ctype == _TEXT else ""


def _target(link: Any) -> str:
    return _join_surrogates(f"{link.url_or_path}#{link.textmark}" if link.textmark else link.url_or_path)


def _join_surrogates(text: str) -> str:
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
