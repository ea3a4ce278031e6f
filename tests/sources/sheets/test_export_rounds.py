"""One export that is edited and uploaded several times."""

import re

import pytest

from shelfgate.history import undo_requests
from tests.support.sheets import edited, read_csv, write_csv
from tests.support.shop import COLLEAGUE, OPERATOR, Task

sqlite = pytest.mark.only("sqlite")
CATALOG = "product,sku,title,option:Size,price,stock\nshirt,A1,Shirt,M,100,4\nshirt,A2,Shirt,L,100,5\n"


@pytest.fixture
def export(shop):
    shop.upload(CATALOG)
    return shop.export("csv")


def state(shop, code="A1"):
    return [shop.sku(code)[name] for name in ("title", "price", "stock")]


def conflicts(task):
    return [(one.field, one.params["base"], one.params["live"]) for _, one in task.problems()]


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_each_round_applies_what_was_edited_since_the_last(shop, export, file_format):
    sheet = shop.export(file_format)
    rounds = [("Linen", 7, OPERATOR), ("Shirt", 9, OPERATOR), ("Linen", 4, COLLEAGUE), ("Shirt", 7, OPERATOR)]
    for title, stock, by in [*rounds, ("Shirt", 4, OPERATOR)]:
        sheet = edited(sheet, 0, title=title, stock=stock)
        assert shop.upload(sheet, by=by).counts == {"published": 1, "unchanged": 1}
        assert state(shop) == [title, "100.00", stock]


@sqlite
def test_the_same_sheet_changes_nothing_the_second_time_whatever_happened_between(shop, export):
    first, second = read_csv(edited(export, 0, title="Linen", stock=7))
    copied = second | {"sku": "A3", "option:Size": "XL", "stock": "8"}
    typed = dict.fromkeys(first, "") | {"sku": "B1", "title": "Bag", "price": "20", "stock": "3"}
    sheet = write_csv([first, second, copied, typed])
    shop.upload(sheet)
    shop.upload("sku,title,price,stock\nA1,Cotton,110,5\nA3,Cotton,110,6\nB1,Big bag,21,1\n", by=COLLEAGUE)
    before = shop.lines()
    assert shop.upload(sheet).counts == {"unchanged": 4}
    assert shop.lines() == before
    later = shop.upload(edited(edited(edited(sheet, 0, title="Shirt", stock=9), 2, price=101), 3, price=19))
    assert conflicts(later) == [
        ("title", "Linen", "Cotton"),
        ("stock", "7", "5"),
        ("price", "100", "110"),
        ("price", "20", "21"),
    ]


@sqlite
def test_another_export_of_the_same_version_puts_nothing_back(shop, export):
    other = shop.export("csv")
    shop.upload(edited(export, 0, title="Linen", stock=7))
    shop.upload(edited(other, 0, price=105))
    assert state(shop) == ["Linen", "105.00", 7]
    assert conflicts(shop.upload(edited(other, 0, title="Cotton"))) == [("title", "Shirt", "Linen")]


@sqlite
def test_another_users_unedited_row_of_the_same_export_is_theirs_to_decide(shop, export):
    shop.upload(edited(export, 0, title="Linen"))
    task = shop.upload(edited(export, 1, price=105), by=COLLEAGUE)
    assert conflicts(task) == [("title", "Shirt", "Linen")]
    assert (state(shop), shop.sku("A2")["price"]) == (["Linen", "100.00", 4], "105.00")


@sqlite
def test_a_title_can_be_edited_in_another_row_and_a_code_put_back(shop, export):
    sheet = edited(export, 0, title="Linen", sku="B1")
    shop.upload(sheet)
    assert shop.upload(edited(edited(sheet, 0, sku="A1"), 1, title="Cotton")).counts == {"published": 2}
    assert [(line["sku"], line["title"]) for line in shop.lines()] == [("A1", "Cotton"), ("A2", "Cotton")]


@sqlite
def test_putting_back_a_price_that_waits_replaces_it_and_its_stock_has_counted(shop, export):
    waiting = shop.upload(edited(export, 0, price=50, stock=7))
    assert waiting.counts == {"in_review": 1, "unchanged": 1}
    assert shop.upload(edited(export, 0, stock=9)).counts == {"published": 1, "unchanged": 1}
    assert (waiting.status, state(shop)) == ("REPLACED", ["Shirt", "100.00", 9])


@sqlite
def test_an_edit_that_did_not_get_through_is_tried_again(shop, export):
    sheet = edited(export, 0, title="Linen", stock=7)
    shop.upload(sheet, confirmed=False)
    assert shop.upload(edited(sheet, 0, price="1o")).counts == {"failed": 1, "unchanged": 1}
    task = shop.upload(sheet)
    assert state(shop) == ["Linen", "100.00", 7]
    Task(shop, undo_requests.start(shop.site, OPERATOR, task.row)).finish().confirm()
    assert state(shop) == ["Shirt", "100.00", 4]
    shop.upload(sheet)
    assert state(shop) == ["Linen", "100.00", 7]


@sqlite
def test_a_sale_and_a_status_can_be_put_back(shop, export):
    sheet = edited(export, 0, status="offline", sale_price=90)
    shop.upload(sheet)
    assert [shop.sku("A1")[name] for name in ("status", "price")] == ["offline", "90.00"]
    shop.upload(edited(sheet, 0, status="online", sale_price="[clear]"))
    assert [shop.sku("A1")[name] for name in ("status", "price")] == ["online", "100.00"]


@sqlite
def test_a_stamp_that_names_no_export_applies_the_edits_since_its_version(shop, export):
    sheet = edited(re.sub(rb"x[0-9a-f]{12}", b"", export), 0, price=105)
    shop.upload("sku,title\nA1,Cotton\n", by=COLLEAGUE)
    assert shop.upload(sheet).counts == {"published": 1, "unchanged": 1}
    assert state(shop) == ["Cotton", "105.00", 4]
