"""Cells that show one thing and hold another, in each kind of workbook."""

import struct
from xml.sax.saxutils import quoteattr

import pytest
import xlwt

from tests.formats.support import look, ods_cell, ods_row, raw_xlsx, read, saved, workbook_of, zipped

PHOTO, PAGE = "https://img.example.org/A1.jpg", "https://shop.example.org/p?id=1&v=2#top"
HEADERS = ["sku", "title", "images", "url"]


def ods_with(headers, cells):
    rows = ods_row("".join(map(ods_cell, headers))) + ods_row("".join(cells))
    return zipped({"content.xml": f'<o><table:table table:name="S">{rows}</table:table></o>'})


def xls_with(headers, cells, style=xlwt.Style.default_style, records=b""):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for column, (header, cell) in enumerate(zip(headers, cells, strict=True)):
        sheet.write(0, column, header)
        sheet.write(1, column, cell, style)
    written = sheet.get_biff_data
    sheet.get_biff_data = lambda: (data := written())[:-4] + records + data[-4:]
    return saved(book)


def xls_hyperlink(target, rows=(1, 1), columns=(2, 2)):
    address = (target + "\0").encode("utf-16-le")
    link, moniker = bytes.fromhex("d0c9ea79f9bace118c8200aa004ba90b"), bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b")
    data = struct.pack("<4H16sII16sI", *rows, *columns, link, 2, 3, moniker, len(address)) + address
    return struct.pack("<HH", 0x01B8, len(data)) + data


def xlsx_price(value, shown_as, currency="EUR"):
    book = workbook_of(["sku", "price", "currency", "weight"], ["A", value, currency, value])
    book.active["B2"].number_format = book.active["D2"].number_format = shown_as
    return saved(book)


@pytest.mark.parametrize(
    ("value", "shown_as", "currency", "price"),
    [
        (7.5 * 1.077, "0.00", "EUR", "8.08"),
        (2.675, "#,##0.00", "EUR", "2.68"),
        (1234.5678, "#,##0.00 [$€-407]", "EUR", "1234.57"),
        (8.0775, '_-* #,##0.00\\ _€_-;\\-* #,##0.00\\ _€_-;_-* "-"??\\ _€_-', "EUR", "8.08"),
        (8.0775, "0.000", "KWD", "8.078"),
        (2183.5, "#,##0", "JPY", "2184"),
        (0.0125, "0.0000", "EUR", "0.0125"),
        (0.0125, "General", "EUR", "0.0125"),
    ],
)
def test_a_price_is_read_as_its_cell_shows_it(value, shown_as, currency, price):
    result = read(xlsx_price(value, shown_as, currency))
    assert (result.sku("price"), result.sku("currency"), result.problems) == ([price], [currency], [[]])
    assert result.raws[0].cells[3] in (value, {"n": value, "symbol": "€"}), "only prices are rounded"


@pytest.mark.parametrize("shown_as", ["0", "#,##0 [$€-407]"])
def test_a_payable_price_that_is_shown_as_another_fails_its_row(shown_as):
    (row,) = read(xlsx_price(19.99, shown_as)).rows
    assert [problem.code.name for problem in row.problems] == ["PRICE_NOT_AS_SHOWN"]
    assert "19.99 ≈ 20" in row.problems[0].message


def test_prices_are_read_as_shown_in_xls_and_ods():
    xls = xls_with(["sku", "price"], ["A", 1008.0775], xlwt.easyxf(num_format_str="0.00"))
    price = ods_cell("1.008,08 €", 'office:value-type="currency" office:currency="EUR" office:value="1008.0775"')
    ods = ods_with(["sku", "price"], [ods_cell("A"), price])
    assert read(xls).sku("price") == read(ods).sku("price") == ["1008.08"]
    assert look(xls).columns[1].samples[0][1] == "1008.08"


def linked_xlsx():
    book = workbook_of(HEADERS, ["A1", "Vase", "Photo", "Open"])
    for place, target in {"A2": PAGE, "B2": PAGE, "C2": PHOTO, "D2": PAGE.removesuffix("#top")}.items():
        book.active[place].hyperlink = target
    book.active["D2"].hyperlink.location = "top"
    return saved(book)


def linked_xls():
    records = xls_hyperlink(PAGE, columns=(0, 1)) + xls_hyperlink(PHOTO) + xls_hyperlink(PAGE, columns=(3, 3))
    return xls_with(HEADERS, ["A1", "Vase", "Photo", "Open"], records=records)


def linked_ods():
    links = {"A1": PAGE, "Vase": PAGE, "Photo": PHOTO, "Open": PAGE}
    return ods_with(
        HEADERS, [ods_cell(f"<text:a xlink:href={quoteattr(to)}>{text}</text:a>") for text, to in links.items()]
    )


def formula_xlsx():
    picture = '=HYPERLINK("https://img.example.org/" & A2 & ".jpg","Photo")'
    return saved(workbook_of(HEADERS, ["A1", "Vase", picture, f'=HYPERLINK("{PAGE}","Open")']))


def formula_xls():
    formulas = ['HYPERLINK(CONCATENATE("https://img.example.org/";A2)&".jpg";"Photo")', f'HYPERLINK("{PAGE}";"Open")']
    data = xls_with(HEADERS, ["A1", "Vase", *map(xlwt.Formula, formulas)])
    # xlwt stores an empty text as each result. Excel would store the label; here it is the number 1.
    return data.replace(struct.pack("<Q", 0xFFFF000000000003), struct.pack("<d", 1))


def formula_ods():
    formulas = [
        'of:=HYPERLINK(CONCATENATE("https://img.example.org/";[.A2];".jpg");"x")',
        f'of:=HYPERLINK("{PAGE}";"x")',
    ]
    cells = [ods_cell("x", f"table:formula={quoteattr(formula)}") for formula in formulas]
    return ods_with(HEADERS, [ods_cell("A1"), ods_cell("Vase"), *cells])


@pytest.mark.parametrize("make", [linked_xlsx, linked_xls, linked_ods, formula_xlsx, formula_xls, formula_ods])
def test_pictures_and_links_are_a_cells_target_and_other_fields_its_text(make):
    result = read(make())
    (row,) = result.rows
    assert (row.sku_code, row.product, row.problems) == ("A1", {"title": "Vase", "images": [PHOTO], "url": PAGE}, [])
    assert result.reading.notices == []


def test_an_address_that_a_cell_shows_beats_the_link_left_from_copying_it():
    book = workbook_of(["sku", "images"], ["A", PHOTO])
    book.active["B2"].hyperlink = "https://img.example.org/old.jpg"
    assert read(saved(book)).product("images") == [[PHOTO]]


def test_a_link_formula_with_no_saved_label_gives_no_title():
    book = workbook_of(["sku", "title"], ["A", f'=HYPERLINK("{PAGE}","Vase")'])
    assert read(saved(book)).problems == [["FORMULA_NO_VALUE"]]


def test_a_link_formula_that_was_filled_down():
    def row(number, formula):
        return f'<row r="{number}"><c><v>{number}</v></c><c t="str">{formula}<v>Photo</v></c></row>'

    first = '<f t="shared" ref="B2:B3" si="0">HYPERLINK("https://x.test/"&amp;$A$1&amp;A2,"Photo")</f>'
    looked_up = '<f>HYPERLINK(VLOOKUP(A4,Pictures!A:B,2),"Photo")</f>'
    data = raw_xlsx(row(2, first) + row(3, '<f t="shared" si="0"/>') + row(4, looked_up))
    result = read(data, mapping=(("price", "images"),))
    assert result.product("images") == [["https://x.test/sku2"], ["https://x.test/sku3"], None]
    assert result.problems[2] == ["LINK_FORMULA_UNREAD"]


@pytest.mark.parametrize(
    ("written", "link"),
    [
        ("www.example.org/p/jar", "https://www.example.org/p/jar"),
        ("shop.example.co.uk:8443?p=1", "https://shop.example.co.uk:8443?p=1"),
        ("//example.org/jar", "https://example.org/jar"),
        ("/p/jar", "/p/jar"),
        ("jar.html", "jar.html"),
        ("index.php/jar", "index.php/jar"),
        ("v1.2/jar", "v1.2/jar"),
    ],
)
def test_a_link_that_starts_with_a_host_is_no_path(written, link):
    assert read(f"sku,url\nA,{written}\n").product("url") == [link]


def test_a_picture_that_starts_with_a_host_is_no_path():
    result = read("sku,images\nA,cdn.example.org/a.jpg\n")
    assert (result.product("images"), result.problems) == ([["https://cdn.example.org/a.jpg"]], [[]])
