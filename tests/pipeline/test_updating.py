"""What a sheet does to a catalog that has products already."""

import pytest

from shelfgate.infra.db import tables
from tests.support.sheets import edited

MUG = "sku,title,brand,description,price,stock\nA1,Mug,Oka,A fine mug,10,4\n"
SHIRT = "product,sku,title,option:Size,option:Color,price\nshirt,A1,Shirt,M,Red,10\nshirt,A2,Shirt,L,Red,11\n"


def test_an_absent_column_touches_nothing_in_whichever_product_holds_the_sku(shop):
    shop.upload(SHIRT)
    before = shop.lines()
    assert shop.upload("sku,price\nA1,9\n").counts == {"published": 1}
    assert shop.lines() == [before[0] | {"price": "9.00", "version": 2}, before[1] | {"version": 2}]


def test_an_empty_cell_keeps_the_value(shop):
    shop.upload(MUG)
    assert shop.upload("sku,brand,description,stock\nA1,,,\n").counts == {"unchanged": 1}
    assert (shop.sku("A1")["brand"], shop.sku("A1")["stock"]) == ("Oka", 4)


@pytest.mark.parametrize(("cell", "options"), [("[clear]", {}), ("", {"empty_clears": True})])
def test_a_value_is_cleared_only_on_purpose(shop, cell, options):
    shop.upload(MUG)
    shop.upload(f"sku,brand,price\nA1,{cell},10\n", **options)
    assert (shop.sku("A1")["brand"], shop.sku("A1")["description"]) == (None, "A fine mug")


def test_the_title_and_the_price_cannot_be_cleared(shop):
    shop.upload(MUG + "A2,Cup,,,5,\n")
    assert shop.upload("sku,title,price\nA1,[clear],\nA2,,[clear]\n").counts == {"failed": 2}


def test_the_same_file_twice_makes_no_version(shop):
    shop.upload(MUG)
    events = shop.count(tables.outbox_event)
    again = shop.upload(MUG)
    assert (again.status, again.counts) == ("PUBLISHED", {"unchanged": 1})
    assert (shop.sku("A1")["version"], shop.count(tables.outbox_event)) == (1, events)


def test_a_code_matches_in_any_case_and_keeps_its_spelling(shop):
    shop.upload("sku,title,price\nCap-Red,Cap,10\n")
    shop.upload("sku,price\ncap-red ,11\n")
    assert [(line["sku"], line["price"]) for line in shop.lines()] == [("Cap-Red", "11.00")]


def test_no_collation_decides_identity(shop):
    assert shop.upload("sku,title,price\ncafe,One,1\ncafé,Two,2\n😀,Three,3\n😎,Four,4\n").counts == {"published": 4}


def test_different_rows_for_one_sku_both_fail_and_name_each_other(shop):
    task = shop.upload("sku,title,price\nA1,Mug,5\nA2,Cup,6\nA1,Mug,7\n")
    assert [(row, p.code.name, p.params["rows"]) for row, p in task.problems()] == [
        (2, "DUPLICATE_KEY", "4"),
        (4, "DUPLICATE_KEY", "2"),
    ]
    assert [line["sku"] for line in shop.lines()] == ["A2"]


def test_an_identical_repeat_is_skipped(shop):
    task = shop.upload("sku,title,price\nA1,Mug,5\na1,Mug,5.00\n")
    assert task.counts == {"published": 1, "unchanged": 1}
    assert (3, "DUPLICATE_ROW") in task.warnings


@pytest.mark.parametrize("second", ["shirt,X,Shirt,L,11", "coat,X,Coat,L,11"])
def test_a_code_of_several_skus_is_ambiguous_until_product_and_options_settle_it(shop, second):
    shop.upload(f"product,sku,title,option:Size,price\nshirt,X,Shirt,M,10\n{second}\n")
    ((_, problem),) = shop.upload("sku,price\nX,9\n").problems()
    assert problem.code.name == "AMBIGUOUS_SKU"
    assert "M" in problem.params["matches"]
    assert "L" in problem.params["matches"]
    shop.upload("product,sku,option:Size,price\nshirt,X,M,9\n")
    assert {line["options"]["Size"]: line["price"] for line in shop.lines()} == {"M": "9.00", "L": "11.00"}


def test_a_note_is_reported_and_never_a_product(shop):
    task = shop.upload("sku,title,price\nA1,Mug,5\n,Prices include VAT,\n")
    assert [row for row, _ in task.errors + task.warnings] == [3]
    assert len(shop.lines()) == 1


def test_update_mode_creates_nothing(shop):
    shop.upload(MUG)
    task = shop.upload("sku,title,price\nA1,Mug,11\nZZ,New,5\n", mode="update")
    assert (task.errors, len(shop.lines())) == ([(3, "SKU_NOT_FOUND")], 1)


def test_create_mode_changes_nothing_that_exists(shop):
    shop.upload(MUG)
    task = shop.upload("sku,title,price\nA1,Other,11\nZZ,New,5\n", mode="create")
    assert (task.errors, shop.sku("A1")["title"], shop.sku("ZZ")["title"]) == ([(2, "SKU_EXISTS")], "Mug", "New")


def test_two_products_may_share_a_title(shop):
    shop.upload("sku,title,price\nA1,Mug,5\nA2,Mug,6\n")
    assert [line["product"] for line in shop.lines()] == ["A1", "A2"]


def test_leaving_a_sku_out_never_removes_it(shop):
    shop.upload(SHIRT)
    shop.upload("product,sku,title,option:Size,option:Color,price\nshirt,A3,Shirt,S,Red,9\n")
    assert [line["sku"] for line in shop.lines()] == ["A1", "A2", "A3"]


def test_one_option_column_leaves_the_other_options(shop):
    shop.upload(SHIRT)
    shop.upload("sku,option:Size\nA1,Medium\n")
    assert shop.sku("A1")["options"] == {"Size": "Medium", "Color": "Red"}


def test_a_product_key_alone_updates_the_product_but_cannot_pick_a_variant(shop):
    shop.upload(SHIRT)
    assert shop.upload("product,title\nshirt,Linen shirt\n").counts == {"published": 1}
    assert shop.upload("product,price\nshirt,10.50\n").errors == [(2, "AMBIGUOUS_SKU")]
    assert [(line["title"], line["price"]) for line in shop.lines()] == [
        ("Linen shirt", "10.00"),
        ("Linen shirt", "11.00"),
    ]


def test_a_status_cell_is_about_its_own_sku(shop):
    def statuses():
        return [line["status"] for line in shop.lines()]

    shop.upload(SHIRT)
    shop.upload("sku,status\nA1,offline\n")
    assert statuses() == ["offline", "online"]
    shop.upload("product,status\nshirt,offline\n")
    assert statuses() == ["offline", "offline"]
    shop.upload("sku,status\nA1,online\n")
    assert statuses() == ["online", "offline"]
    assert shop.upload("sku,status\nA1,online\nA2,offline\n").counts == {"unchanged": 2}


def test_a_sheet_without_sale_columns_never_ends_a_sale(shop):
    shop.upload("sku,title,price,sale_price\nA1,Mug,10,9\n")
    shop.upload("sku,price\nA1,11\n")
    assert (shop.sku("A1")["price"], shop.sku("A1")["compare_at_price"]) == ("9.00", "11.00")


def test_the_default_currency_is_for_new_skus_only(shop):
    shop.upload("sku,title,price,currency\nA1,Mug,10,USD\n")
    shop.upload("sku,title,price\nA1,Mug,11\nA2,Cup,5\n")
    assert [line["currency"] for line in shop.lines()] == ["USD", "EUR"]


def test_money_is_exact_in_the_live_tables(shop):
    shop.upload("sku,title,price\nA1,Yacht,99999999999999.9999\nA2,Screw,0.0001\n")
    assert [str(row.price) for row in shop.rows(tables.offer)] == ["99999999999999.9999", "0.0001"]


def test_a_feed_ends_a_preorder_but_puts_nothing_back_online(shop):
    feed = "id\ttitle\timage_link\tprice\tavailability\nA\tA\t\t5 EUR\t{0}\nB\tB\t\t5 EUR\t{0}\n".format
    shop.upload(feed("preorder"))
    shop.upload("sku,status\nB,offline\n")
    assert shop.sku("A")["status"] == "preorder"
    shop.upload(feed("in stock"))
    assert [line["status"] for line in shop.lines()] == ["online", "offline"]


def test_a_header_with_a_number_sign_is_the_sku(shop):
    shop.upload("Item #,Item,Price\nX1,Widget,5\n")
    assert shop.sku("X1")["title"] == "Widget"


@pytest.mark.only("sqlite")
def test_an_empty_cell_that_keeps_a_reduction_says_so(shop):
    shop.upload("sku,title,price,sale_price,compare_at_price\nA1,Mug,10,9,\nA2,Cup,10,,12\n")
    export = shop.export("csv")
    for sheet, told in [
        ("sku,price,sale_price\nA1,10,\nA2,10,\n", [(2, "SALE_KEPT")]),
        ("sku,price,compare_at_price\nA1,10,\nA2,10,\n", [(3, "COMPARE_AT_KEPT")]),
        (edited(export, 0, sale_price=""), [(2, "SALE_KEPT")]),
        ("sku,price,sale_price,title\nA1,,,Mug\n", []),
        ("sku,price,sale_price\nA1,10,[keep]\n", []),
    ]:
        task = shop.upload(sheet)
        assert (list(task.counts), task.warnings) == (["unchanged"], told), sheet
    later = shop.upload("sku,sale_price,sale_from\nA2,9,2999-04-25\n")
    assert (later.warnings, shop.upload(export).warnings) == ([], [])
    assert shop.upload("sku,sale_price\nA2,8.50\n").warnings == [(2, "SALE_NOT_YET")]
    assert shop.upload("sku,price,sale_price\nA1,10,\n", empty_clears=True).warnings == []
    assert shop.sku("A1")["price"] == "10.00"
