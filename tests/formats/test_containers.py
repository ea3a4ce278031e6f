import random
from datetime import date

import pytest
import xlwt
from hypothesis import given, settings, strategies as st

from shelfgate.errors import Refusal
from tests.formats.support import look, ods, ods_cell, ods_row, raw_xlsx, read, refusal, saved, workbook_of, zipped

FEED = """<?xml version="1.0"?><rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
<item><g:id>A</g:id><title>Mug</title><g:shipping><g:price>4 USD</g:price></g:shipping>
<g:price>12.50 USD</g:price></item></channel></rss>"""


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("utf-8-sig", "Größe"),
        ("utf-16", "保温杯"),
        ("utf-16-be", "Mug"),
        ("gb18030", "不锈钢保温杯"),
        ("gb18030", "耳机"),
        ("big5", "不鏽鋼保溫杯"),
        ("shift_jis", "ステンレス水筒"),
        ("cp1251", "Кружка белая"),
        ("cp1251", "Чай"),
        ("cp1252", "Théière en fonte émaillée"),
        ("cp1252", "Kühlschrank groß"),
        ("cp1250", "Różowa świeca"),
        ("cp1250", "Dřevěná židle"),
        ("cp1253", "Κούπα λευκή"),
        ("cp1254", "Çay bardağı ışık"),
        ("cp949", "스테인리스 물병"),
    ],
)
def test_the_encoding_is_told_even_from_one_cell(encoding, title):
    assert read(f"sku,title\nA,{title}\n".encode(encoding)).product("title") == [title]


@pytest.mark.parametrize("title", ["Città", "Pièce", "Noël", "½ inch", "Thé à la menthe"])
def test_an_encoding_that_one_or_two_letters_suggest_is_asked_about(title):
    data = f"sku,title\nA,{title}\n".encode("cp1252")
    assert refusal(data).code.name == "ENCODING_NEEDED"
    (question,) = look(data).questions
    assert read(data, **{question.choice: question.answers[0][0]}).product("title") == [title]


@pytest.mark.parametrize(
    ("title", "rest"),
    [("Café", b"Men\x92s"), ("保温杯 Größe", b"\xe9"), ("Café", "Théière émaillée à thé".encode("cp1252"))],
)
def test_utf8_with_bytes_of_another_encoding_is_refused_at_their_line(title, rest):
    problem = refusal(f"sku,title\nA,{title}\nB,".encode() + rest + b"\n")
    assert (problem.code.name, problem.params) == ("ENCODING_WRONG", {"line": 3, "encoding": "utf-8"})


@pytest.mark.parametrize("other", ["Mug", "Théière"])
def test_stray_control_characters_are_left_out(other):
    result = read(f"sku,title,description\nA\0,La\0mp,Soft\vWarm\nB,{other}\x07,{'Plain text. ' * 5}\n")
    assert (result.codes, result.product("title")) == (["A", "B"], ["Lamp", other])
    assert result.product("description")[0] == "Soft\nWarm"


def test_an_encoding_shows_only_late_in_the_file_or_is_chosen():
    data = ("sku,title\n" + f"A,{'Mug ' * 100}\n" * 8000 + "B,Кружка\n").encode("cp1251")
    assert look(data).detected.encoding == "cp1251"
    assert read(data, encoding="cp1252").product("title")[-1] == "Êðóæêà"
    assert refusal(data, encoding="utf-8").params["line"] == 8002


@pytest.mark.parametrize("start", ["", "\n\n"])
@pytest.mark.parametrize(
    ("declared", "real", "title"),
    [("ISO-8859-2", "iso8859-2", "Świąteczny kubek"), ("ISO-8859-1", "cp1252", "5 €"), ("ISO-8859-1", "utf-8", "Café")],
)
def test_a_feed_may_declare_its_encoding(start, declared, real, title):
    feed = start + FEED.replace("?>", f' encoding="{declared}"?>').replace("Mug", title)
    assert read(feed.encode(real)).product("title") == [title]


@pytest.mark.parametrize("end", [b"\x1a", bytes(40)])
def test_an_end_mark_or_padding_is_still_text(end):
    assert read(b"sku,title\nA,Mug\n" + end).product("title") == ["Mug"]


@pytest.mark.parametrize(
    "data", ["sku;price\rA;1,5\r", "sku\tprice\nA\t1,5", "sku|price\nA|1,5", "sep=:\nsku:price\nA:1,5"]
)
def test_separators(data):
    (row,) = read(data).rows
    assert (row.row_no, row.sku) == (2, {"price": "1.5"})


def test_titles_gaps_and_short_rows_keep_the_spreadsheets_row_numbers():
    result = read('Price list, 2027\n\n,SKU,Name,Price\n,A,"Two\nlines",5\n,,,\n,SKU,Name,Price\n,B,Cup\n')
    assert [(row.row_no, row.sku_code) for row in result.rows] == [(4, "A"), (7, "B")]


@pytest.mark.parametrize("bad", ['"Pan 9" wide"', '"Pan'])
@pytest.mark.parametrize("later", ["Lid", '"Lid, big"', 'Lid 9"'])
def test_a_stray_quote_swallows_no_rows(bad, later):
    result = read(f"sku,title,price\nA,{bad},5\nB,Pot,6\nC,{later},7\n")
    assert (result.problems, result.sku("price")) == ([["QUOTE_STRAY"], [], []], [None, "6", "7"])
    assert "Line 2" in result.rows[0].problems[0].message


def test_a_quote_after_which_rows_cannot_be_told_apart_names_its_line():
    assert refusal('sku,description,price\nA,x,1\nB,"Soft\nand wa').params["line"] == 3


@pytest.mark.parametrize(
    "data", ["sku,price\nA,14,90\n", "sku,price,brand\nB,1,\nC,1,\nA,14,90,\n", "sku,price,\nA,14,90\n"]
)
def test_an_unquoted_decimal_comma_is_not_read_as_a_lower_price(data):
    result = read(data)
    assert (result.sku("price")[-1], result.problems[-1]) == (None, ["TOO_MANY_CELLS"])


def test_a_text_file_cut_inside_its_last_row():
    assert read("sku,price,stock\n" + "A,125,1\n" * 9 + "B,12").problems[-1] == ["ROW_CUT_SHORT"]


def test_number_and_date_cells():
    book = workbook_of(["sku", "price", "price_valid_until"], [4417, 1.125, date(2027, 4, 3)], [731, 0.1 + 0.2, 46480])
    book.active["A3"].number_format = "000000"
    book.active["B3"].number_format = "#,##0.00 [$€-407]"
    book.active["C3"].number_format = 'yyyy"年"m"月"d"日"'
    result = read(saved(book))
    assert (result.codes, result.sku("price")) == (["4417", "000731"], ["1.125", "0.3"])
    assert (result.sku("price_valid_until"), result.sku("currency")) == (["2027-04-03"] * 2, [None, "EUR"])


def test_a_formula_is_its_stored_value_or_an_error():
    cells = ["<c><f>1+1</f><v>2</v></c>", "<c><f>1+1</f><v/></c>", '<c t="e"><f>NA()</f><v>#N/A</v></c>']
    result = read(raw_xlsx("".join(f"<row><c><v>7</v></c>{cell}</row>" for cell in cells)))
    assert (result.sku("price"), result.problems) == (["2", None, None], [[], ["FORMULA_NO_VALUE"], ["CELL_ERROR"]])


@pytest.mark.parametrize("size", ["A1", "A1:XFD1048576"])
def test_the_declared_size_is_ignored(size):
    rows = '<row r="900000"><c t="s"><v>0</v></c><c><v>5</v></c><c r="XFD900000" s="1"/></row>'
    strings = "<si><r><t>A</t></r><r><t>1</t></r><rPh><t>reading aid</t></rPh></si>"
    (row,) = read(raw_xlsx(rows, strings, f'<dimension ref="{size}"/>')).rows
    assert (row.row_no, row.sku_code) == (900000, "A1")


def test_a_merged_cell_speaks_for_each_of_its_rows():
    book = workbook_of(["product", "sku", "price"], ["tee", "S", 5], [None, "M", None], [None, "X", 6])
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("C2:C3")
    assert [(r.product_key, r.sku["price"]) for r in read(saved(book)).rows] == [
        ("tee", "5"),
        ("tee", "5"),
        (None, "6"),
    ]


def test_the_sheet_is_asked_for_only_when_several_could_be_meant():
    book = workbook_of(["Read this first"], ["and this"])
    for name in ("Spring", "Autumn"):
        sheet = book.create_sheet(name)
        sheet.append(["sku", "price"])
        sheet.append([name, 5])
    assert refusal(saved(book)).code.name == "SHEET_NEEDED"
    assert read(saved(book), sheet="autumn").codes == ["Autumn"]
    book["Autumn"].sheet_state = "hidden"
    assert read(saved(book)).codes == ["Spring"]


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for index, header in enumerate(["sku", "price", "price_valid_until"]):
        sheet.write(0, index, header)
    sheet.write(1, 0, 731, xlwt.easyxf(num_format_str="00000"))
    sheet.write(1, 1, 14.9)
    sheet.write(1, 2, date(2027, 4, 3), xlwt.easyxf(num_format_str="D/M/YY"))
    return saved(book)


def test_xls():
    (row,) = read(xls()).rows
    assert (row.sku_code, row.sku) == ("00731", {"price": "14.9", "price_valid_until": "2027-04-03"})


def test_ods_repeats_only_what_holds_something():
    nothing = '<table:table-cell table:number-columns-repeated="16384"/>'
    price = ods_cell("1.299,50", 'office:value-type="float" office:value="1299.5"')
    (row,) = read(ods(ods_row(nothing, 3) + ods_row(ods_cell("A") + price + nothing) + ods_row(nothing, 10**6))).rows
    assert (row.row_no, row.sku) == (5, {"price": "1299.5"})


def test_feeds():
    no_sale = dict.fromkeys(("sale_price", "sale_from", "sale_until"))
    assert read(FEED).rows[0].sku == {"price": "12.5", "currency": "USD"} | no_sale
    entry = '<entry><id>tag:1</id><g:id>A</g:id><link href="https://x.test/a"/><summary>Big</summary></entry>'
    (row,) = read(f'<feed xmlns:g="g">{entry}</feed>').rows
    assert (row.sku_code, row.product) == ("A", {"url": "https://x.test/a", "description": "Big"})


UNREADABLE = {
    "FILE_EMPTY": [b"", b"\xef\xbb\xbf\n ,,\n"],
    "FILE_NO_ROWS": [b"sku,price\n"],
    "FILE_PASSWORD": [
        b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"),
        zipped({"content.xml": "?", "META-INF/manifest.xml": "<manifest:encryption-data>"}),
    ],
    "FILE_DAMAGED": [raw_xlsx("")[:-40], raw_xlsx("<row>"), xls()[:900]],
    "FILE_NOT_TEXT": [bytes(range(256))],
    "FILE_IS_PDF": [b"%PDF-1.7\n"],
    "FILE_IS_PICTURE": [b"\x89PNG\r\n", b"\xff\xd8\xff\xe0"],
    "FILE_UNSUPPORTED": [zipped({"a.csv": "sku"}), b"<html><table></table></html>"],
    "XML_INVALID": [FEED[:-20].encode()],
    "XML_ENTITIES": [b'<!DOCTYPE rss [<!ENTITY a "b">]><rss/>', raw_xlsx("", prolog='<!DOCTYPE w [<!ENTITY a "b">]>')],
}


@pytest.mark.parametrize("code", UNREADABLE)
def test_an_unreadable_file_is_refused_with_its_cause(code):
    assert {refusal(data).code.name for data in UNREADABLE[code]} == {code}


def test_a_preview_does_not_read_to_the_end():
    data = raw_xlsx('<row><c t="s"><v>0</v></c><c><v>5</v></c></row>' * 5000 + "<broken", "<si><t>A</t></si>")
    assert look(data).columns[1].samples[0] == ("5", "5", None)
    assert refusal(data).code.name == "FILE_DAMAGED"


SHEET = 'Handle,Title,Option1 Value,Variant Price,Variant Barcode\na,"Mug, 大",S,"1,299.50",1\na,,M,€5,2E+3\n'
DATED = "sku;price;stock;sale_until;weight;status\nA;1,5;3;3.4.2027 10:00+02;1 kg;active\nB;2;;9999-12-31;;\n"
XML_ROW = '<row r="2"><c r="A2" t="s"><v>0</v></c><c r="B2" s="0"><f>1</f><v>1.5e3</v></c></row>'
ODS_ROW = ods_row(
    ods_cell("A", 'table:number-rows-spanned="2"') + ods_cell("5", 'office:value-type="float" office:value="5"')
)
SEEDS = {
    "shopify": (SHEET.encode(), bytes),
    "dated": (DATED.encode(), bytes),
    "utf-16": (DATED.encode("utf-16"), bytes),
    "feed": (FEED.encode(), bytes),
    "xls": (xls(), bytes),
    "zip": (raw_xlsx(XML_ROW, "<si><t>A</t></si>"), bytes),
    "xlsx": (XML_ROW.encode(), lambda data: raw_xlsx(data.decode("latin-1"), "<si><t>A</t></si>")),
    "ods": (ODS_ROW.encode(), lambda data: ods(data.decode("latin-1"))),
}


@pytest.mark.parametrize("name", SEEDS)
def test_mutated_bytes_give_rows_or_a_refusal(name):
    seed, pack = SEEDS[name]
    dice = random.Random(name)
    for _ in range(200):
        data = bytearray(seed)
        for _ in range(dice.randint(1, 4)):
            place = dice.randrange(min(len(data), 2000))
            data[place] = dice.choice([dice.randrange(256), dice.choice(b'",;\n-09.\0')])
        survives(pack(data))


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.sampled_from([b"", b"sku,price,sale_from\n", b"<rss>"]), st.binary() | st.text().map(str.encode))
def test_arbitrary_bytes_give_rows_or_a_refusal(start, rest):
    survives(start + rest)


def survives(data):
    try:
        look(data)
        assert read(data).rows
    except Refusal as refused:
        assert refused.problem.code.layer == "FILE"
