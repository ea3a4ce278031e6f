import io
from datetime import date

import pytest
from openpyxl import Workbook

from shelfgate.errors import Refusal
from shelfgate.model.document import StockKind
from shelfgate.pipeline.stock import commands
from shelfgate.sources.stock.code_rows import rows_of
from shelfgate.stock.codes import new_code

TODAY = date(2027, 4, 30)


def slots(kind="quantity", weekdays=(), **cells):
    command = commands.read({"operation": "lock", "sku": "A", "quantity": "1"} | cells, weekdays=weekdays)
    return commands.slots_for(command, StockKind(kind), ["LIS"], TODAY)


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        ({"operation": "sell"}, "STOCK_OPERATION_UNKNOWN"),
        *(({"quantity": text}, "STOCK_QUANTITY_INVALID") for text in ("", "0", "-1", "1.5", "1,000", "٣", "9" * 11)),
        ({"operation": "set", "quantity": "-1"}, "STOCK_QUANTITY_INVALID"),
        ({"operation": "adjust", "quantity": "0", "reason": "x"}, "STOCK_QUANTITY_INVALID"),
        ({"operation": "adjust", "reason": " "}, "STOCK_REASON_NEEDED"),
        ({"operation_id": "a\nb"}, "OPERATION_ID_INVALID"),
        ({"direct": "maybe"}, "VALUE_INVALID"),
        ({"store": "LIS"}, "STOCK_PLACE_UNWANTED"),
        ({"date": "2027-05-01"}, "STOCK_PLACE_UNWANTED"),
        ({"kind": "per_store"}, "STORE_NEEDED"),
        ({"kind": "per_store", "store": "BER"}, "STORE_UNKNOWN"),
        ({"kind": "per_date"}, "STOCK_DATE_NEEDED"),
        ({"kind": "per_date", "date": "05/06/2027"}, "STOCK_DATE_INVALID"),
        ({"kind": "per_date", "date": "2027-04-29"}, "STOCK_DATE_PAST"),
        ({"kind": "per_date", "date": "2027-05-02", "until": "2027-05-01"}, "STOCK_DATES_INVALID"),
        ({"kind": "per_date", "date": "2027-05-02", "until": "2030-05-01"}, "STOCK_DATES_INVALID"),
        ({"kind": "per_date", "date": "9999-12-31"}, "STOCK_DATES_INVALID"),
        ({"kind": "code_pool", "operation": "set"}, "POOL_COUNTS_CODES"),
        ({"kind": "code_pool", "quantity": "1001"}, "STOCK_QUANTITY_INVALID"),
    ],
)
def test_a_command_that_makes_no_sense_is_refused_by_its_cause(cells, code):
    with pytest.raises(Refusal, match=code):
        slots(**cells)


def test_a_command_finds_its_slots():
    assert slots("per_store", store="lis") == ("store:LIS",)
    weekend = slots("per_date", (5, 6), date="2027-04-30", until="2027-05-08")
    assert weekend == ("date:2027-05-01", "date:2027-05-02", "date:2027-05-08")
    assert slots("per_date", operation="unlock", date="2027-04-01") == ("date:2027-04-01",)


def read(data):
    return [(row.row_no, row.problem.code.name if row.problem else row.code) for row in rows_of(data)]


def test_codes_are_read_to_the_letter_and_a_bad_row_fails_alone():
    text = 'note;Code\nx;0012ab\n\n;"open\n;1.23457E+15\n;abc\n; aB-9 \n;half;other\n'
    assert read(text.encode("utf-16")) == [
        (2, "0012ab"),
        (4, "POOL_CODE_INVALID"),
        (5, "POOL_CODE_DAMAGED"),
        (6, "POOL_CODE_INVALID"),
        (7, "aB-9"),
        (8, "POOL_CODE_INVALID"),
    ]
    assert read(b"AB12\r\nCD34") == [(1, "AB12"), (2, "CD34")]
    assert read(b"Gutschein\nAB12\n") == [(1, "POOL_CODE_HEADING"), (2, "AB12")]


def test_a_workbooks_numbers_are_codes_only_while_they_are_whole():
    book, out = Workbook(), io.BytesIO()
    for cell in ("code", "AB12", 123456, 731, 1234567890123456789, date(2027, 1, 2)):
        book.active.append([cell])
    book.active["A4"].number_format = "000000"
    book.save(out)
    assert [code for _, code in read(out.getvalue())] == ["AB12", "123456", "000731", *["POOL_CODE_DAMAGED"] * 2]


@pytest.mark.parametrize("data", [b"SECRET1,SECRET2\n", b"SECRET1\xff\x01\x02\n", b"PK\x03\x04SECRET1"])
def test_a_file_that_is_refused_is_not_quoted(data):
    with pytest.raises(Refusal) as refused:
        read(data)
    assert "SECRET" not in str(refused.value)


def test_generated_codes_use_all_32_signs_in_each_of_16_places():
    codes = [new_code().replace("-", "") for _ in range(2000)]
    assert [len(set(signs)) for signs in zip(*codes, strict=True)] == [32] * 16
