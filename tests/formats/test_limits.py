"""Files past each limit are refused by a process that has little memory."""

import random
import subprocess
import sys

import pytest
import xlwt

from shelfgate.formats import MAX_BYTES
from tests.formats.support import ods, ods_cell, ods_row, raw_xlsx, saved
from tests.formats.test_workbook_cells import xls_hyperlink, xls_with

CAPPED = """
import resource, sys
from pathlib import Path
from zoneinfo import ZoneInfo
resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
from shelfgate import formats
from shelfgate.errors import Refusal
path = Path(sys.argv[1])
try:
    with formats.convert(path, formats.Choices(), formats.Context({}, "GENERAL", ZoneInfo("UTC")), path.parent):
        print("accepted")
except Refusal as refusal:
    print(refusal.problem.code.name)
"""
SHARED, LONG_STRING = '<c t="s"><v>0</v></c>', f"<si><t>{'x' * 99_000}</t></si>"


def xls_repeating(text):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for row in range(5000):
        for column, cell in enumerate((f"A{row}", text) if row else ("sku", "title")):
            sheet.write(row, column, cell)
    return saved(book)


TOO_MUCH = {
    "csv rows": ("TOO_MANY_ROWS", lambda: b"sku,price\n" + b"A,1\n" * 1_000_001),
    "csv columns": ("TOO_MANY_COLUMNS", lambda: b"sku,price" + b",x" * 499 + b"\nA,1\n"),
    "csv cell": ("CELL_TOO_LONG", lambda: b"sku,title\nA," + b"x" * 100_001),
    "csv quoted cell": ("CELL_TOO_LONG", lambda: b'sku,title\nA,"' + b"x\n" * 100_000 + b'"\n'),
    "csv line": ("ROW_TOO_LONG", lambda: b"sku,title\nA," + b"x" * 30_000_000),
    "zip bomb": ("ZIP_TOO_DENSE", lambda: raw_xlsx(" " * 30_000_000)),
    "xlsx rows": (
        "TOO_MANY_ROWS",
        lambda: raw_xlsx("".join(f'<row r="{n}"><c><v>{n}</v></c></row>' for n in range(1, 1_000_003))),
    ),
    "xlsx far cell": ("TOO_MANY_COLUMNS", lambda: raw_xlsx('<row r="9"><c r="XFD9"><v>1</v></c></row>')),
    "xlsx cell": (
        "CELL_TOO_LONG",
        lambda: raw_xlsx(
            '<row><c t="s"><v>0</v></c></row>', f"<si><t>{random.Random(1).randbytes(60_000).hex()}</t></si>"
        ),
    ),
    "xlsx shared string": ("SHEET_TOO_LARGE", lambda: raw_xlsx(f"<row>{SHARED * 15}</row>" * 1200, LONG_STRING)),
    "xlsx merged cell": (
        "SHEET_TOO_LARGE",
        lambda: raw_xlsx(
            f"<row>{SHARED * 2}</row>" + "<row><c><v>1</v></c></row>" * 20_000,
            LONG_STRING,
            '<mergeCell ref="B2:B30000"/>',
        ),
    ),
    "xls shared string": ("SHEET_TOO_LARGE", lambda: xls_repeating("x" * 30_000)),
    "xls hyperlink": (
        "ZIP_TOO_DENSE",
        lambda: xls_with(["sku"], ["A"], records=xls_hyperlink("x", (0, 65535), (0, 255))),
    ),
    "ods repeated text": ("SHEET_TOO_LARGE", lambda: ods(ods_row(ods_cell("A") + ods_cell("x" * 90_000), 900_000))),
    "ods rows": ("TOO_MANY_ROWS", lambda: ods(ods_row(ods_cell("A"), 10**9))),
    "ods columns": (
        "TOO_MANY_COLUMNS",
        lambda: ods(ods_row(ods_cell("A", 'table:number-columns-repeated="999999999"'))),
    ),
    "ods spaces": ("CELL_TOO_LONG", lambda: ods(ods_row(ods_cell('<text:s text:c="9999999999"/>')))),
    "feed nesting": ("FILE_DAMAGED", lambda: b"<rss>" + b"<a>" * 5_000_000),
    "feed cell": ("CELL_TOO_LONG", lambda: b"<rss><item><title>" + b"x" * 5_000_000),
}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux to cap a process's memory")


def outcome(path):
    return subprocess.run(
        [sys.executable, "-c", CAPPED, path], capture_output=True, text=True, check=True
    ).stdout.strip()


@pytest.mark.parametrize("name", TOO_MUCH)
def test_past_a_limit(name, tmp_path):
    code, build = TOO_MUCH[name]
    (tmp_path / "upload").write_bytes(build())
    assert outcome(tmp_path / "upload") == code


def test_too_many_bytes(tmp_path):
    with (tmp_path / "upload").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert outcome(tmp_path / "upload") == "FILE_TOO_LARGE"


def test_at_the_limits_of_a_row(tmp_path):
    (tmp_path / "upload").write_bytes(b"sku,title" + b",x" * 498 + b"\nA," + b"x" * 100_000 + b"\n")
    assert outcome(tmp_path / "upload") == "accepted"
