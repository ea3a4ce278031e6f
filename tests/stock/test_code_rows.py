import pytest

from shelfgate.errors import Refusal
from shelfgate.sources.stock.code_rows import mentioned_codes, rows_of
from tests.formats.support import saved, workbook_of

CODES = ["K7QM-2X9D", "RW3C-HTBA", "M9XD-4HT1"]
LIST = "\n".join(CODES) + "\n"


def rows(data, **options):
    return list(rows_of(data.encode() if isinstance(data, str) else data, **options))


def codes(data, **options):
    return [row.code for row in rows(data, **options) if not row.problem]


def problems(data):
    return [(row.row_no, row.problem.code.name) for row in rows(data) if row.problem]


@pytest.mark.parametrize(
    "top",
    [
        "",
        "Gift cards, March 2027",
        "Order 4711\nVoucher code",
        "Batch2027\ncode",
        "VOUCHERS-2027",
        "GIFT CARDS 2027\n\nLizenzschlüssel",
        "2027-03-01",
        "Code1",
        "2027年礼品卡",
        "sep=,\nExported 2027-03-01,\nCode,",
    ],
)
@pytest.mark.parametrize("bottom", ["", "Total: 3", "3 codes\n-----\n01.03.2027", "TOTAL", "END OF LIST"])
def test_titles_headings_and_totals_are_never_codes(top, bottom):
    assert codes(f"{top}\n{LIST}{bottom}") == CODES


@pytest.mark.parametrize(
    "listed",
    [
        ["GIFT-9", "GIFT-10", "GIFT-11"],
        ["QWERTYUI", "ASDFGHJK", "ZXCVBN12"],
        ["6034 1234 5678", "6034 8765 4321"],
        ["x7Kp", "Lm29qA", "0091zzTop"],
        ["AB12|7"],
    ],
)
def test_every_code_of_a_bare_list_is_read(listed):
    assert codes("\n".join(listed)) == codes("\n".join(["code", *listed])) == listed


def test_what_is_left_out_is_reported_unless_it_is_a_title_above_the_heading():
    assert problems(f"Gift cards 2027\nAB12-CD34\ncode\n{CODES[0]}\nMade by Oka\nPage 1 of 1\ncode") == [
        (row, "POOL_ROW_IS_NO_CODE") for row in (2, 5, 6)
    ]


@pytest.mark.parametrize(
    ("sheet", "encoding"),
    [
        ("Cards 2027\nPIN;Code;Note\n0042;AB12;x\n;CD34;\n", "utf-8-sig"),
        ("Cards 2027\n卡号,密码,面值\nAB12,0042,50\nCD34,,50\n", "utf-16"),
        ("Cartes cadeaux d'été\nSerial number\tPin code\nAB12\t0042\nCD34\n", "cp1252"),
    ],
)
def test_a_pin_stays_with_its_code(sheet, encoding):
    data = sheet.encode(encoding)
    assert (codes(data), problems(data)) == (["AB12 | PIN: 0042"], [(4, "POOL_PIN_MISSING")])


def two_sheets():
    book = workbook_of(["code"], ["AB12"])
    book.create_sheet().append(["CD34"])
    return saved(book)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ("code,cvv\nAB12,123\n", "POOL_COLUMN_UNCLEAR"),
        ("code,serial\nAB12,900123\n", "POOL_COLUMN_UNCLEAR"),
        ("code,status\nAB12,used\n", "POOL_COLUMN_UNCLEAR"),
        ("code,value\nAB12,10\nCD34,50\n", "POOL_COLUMN_UNCLEAR"),
        ("code,pin\nAB12,1111\npin,code\n2222,CD34\n", "POOL_HEADINGS_DIFFER"),
        ("AB12;1111\nCD34;2222\n", "POOL_COLUMN_MISSING"),
        (two_sheets(), "POOL_SEVERAL_SHEETS"),
    ],
    ids=range(7),
)
def test_a_file_is_refused_if_part_of_a_code_could_be_lost(data, code):
    with pytest.raises(Refusal) as refused:
        rows(data)
    assert refused.value.problem.code.name == code


def test_a_workbooks_hidden_rows_are_not_added():
    book = workbook_of(["Cards 2027"], ["code", "pin"], ["AB12", 42], ["CD34", 1111])
    book.active["B3"].number_format = "0000"
    book.active.row_dimensions[4].hidden = True
    assert (codes(saved(book)), problems(saved(book))) == (["AB12 | PIN: 0042"], [(4, "POOL_CODE_HIDDEN")])


def test_codes_that_a_program_lists_are_taken_as_they_are():
    assert codes('code\nAB12\nSpring sale\n"a;b,c"\nVOUCHER\n', literal=True) == [
        "AB12",
        "Spring sale",
        "a;b,c",
        "VOUCHER",
    ]


def test_an_export_of_orders_names_its_codes_whatever_stands_beside_them():
    orders = b"Orders of May\norder,coupon,code,pin,buyer\n1001,MAY10,AB12,0042,Ann\n1002,,CD34,,Bo\n"
    assert [row.code for row in mentioned_codes(orders)] == ["AB12", "CD34"]
