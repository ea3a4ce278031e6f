import pytest
import xlwt

from shelfgate import formats
from shelfgate.formats.containers import open_container
from tests.formats.support import ods, ods_cell, saved, workbook_of

ROWS = [["sku", "price"], *([f"A{number}", 5] for number in range(2, 8))]


def xlsx():
    book = workbook_of(*ROWS)
    book.active.row_dimensions[3].hidden = True
    book.active.row_dimensions.group(5, 6, hidden=True)
    book.active.row_dimensions.group(7, 7, hidden=False)
    return saved(book)


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for index, cells in enumerate(ROWS):
        for column, cell in enumerate(cells):
            sheet.write(index, column, cell)
    sheet.row(2).hidden = sheet.row(4).hidden = True
    sheet.row(5).height, sheet.row(5).height_mismatch = 0, True
    return saved(book)


def opendocument():
    def row(attributes=""):
        return f"<table:table-row {attributes}>{ods_cell('A')}</table:table-row>"

    def group(rows, attributes=""):
        return f"<table:table-row-group {attributes}>{rows}</table:table-row-group>"

    collapsed = group(group(row('table:number-rows-repeated="2"')), 'table:display="false"')
    return ods(row() + row('table:visibility="filter"') + row() + collapsed + group(row()))


@pytest.mark.parametrize("make", [xlsx, xls, opendocument])
def test_a_workbook_tells_which_rows_are_hidden(make, tmp_path):
    (path := tmp_path / "upload").write_bytes(make())
    with open_container(path, formats.Choices(), len) as book:
        lines = list(book.lines(book.sheets[0]))
    assert (len(lines), [line.row_no for line in lines if line.hidden]) == (7, [3, 5, 6])
