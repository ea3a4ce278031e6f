"""What a platform's file says about whether an item can be bought."""

import json

import pytest

from tests.support.jsonld import Markup

pytestmark = pytest.mark.only("sqlite")

MAGENTO = "sku,name,price,qty,is_in_stock,allow_backorders\nA1,Mug,10,{},{},{}\n".format
WOO = "Type,SKU,Name,Regular price,Stock,In stock?,Backorders allowed?\nsimple,A1,Mug,10,{},{},{}\n".format
GOOGLE = "id,title,price,identifier_exists,quantity,availability\nA1,Mug,10 EUR,no,{},{}\n".format
SHOPIFY = (
    "Handle,Title,Variant SKU,Variant Price,Image Src,Variant Inventory Tracker,Variant Inventory Policy\n"
    "mug,Mug,A1,10,https://e.example/a.jpg,{},{}\n"
).format
EXPIRING = "id,title,price,identifier_exists,expiration_date\nA1,Mug,10 EUR,no,{}\n".format
WOO_HEADERS = "Type,SKU,Name,Regular price,Parent,In stock?,Stock,Backorders allowed?\n"
VARIATIONS = "variation,R1,,4,R,1,parent,0\nvariation,R2,,5,R,1,parent,0\nvariation,R3,,6,R,1,2,0\n"


def stock(shop):
    line = shop.sku("A1")
    return line["stock"], line["availability"]


def imports_unchanged(shop, sheet):
    return [list(shop.upload(one).counts) for one in (sheet, shop.export("csv"))] == [["unchanged"]] * 2


@pytest.mark.parametrize("sheet", [MAGENTO, WOO, GOOGLE], ids=["magento", "woocommerce", "google"])
def test_a_shops_out_of_stock_beats_a_count_and_back_orders(shop, sheet):
    shop.upload(sheet(9, 0, 0))
    assert stock(shop) == (9, "out_of_stock") and imports_unchanged(shop, sheet(9, 0, 0))
    shop.upload(sheet(9, 1, 0))
    assert stock(shop) == (9, "in_stock")
    shop.upload("sku,stock\nA1,0\n")
    assert stock(shop) == (0, "out_of_stock")
    shop.upload(sheet(0, 0, 1))
    assert stock(shop) == (0, "out_of_stock")
    shop.upload("sku,stock\nA1,3\n")
    assert stock(shop) == (3, "in_stock")


def test_a_feed_without_counts_is_out_of_stock_whatever_was_counted_before(shop):
    shop.upload("sku,title,price,stock\nA1,Mug,10,4\n")
    shop.upload(GOOGLE("", "out of stock"))
    assert stock(shop) == (4, "out_of_stock")


def test_our_own_availability_column_yields_to_a_positive_count(shop):
    shop.upload("sku,title,price,stock,availability\nA1,Mug,10,4,out_of_stock\n")
    assert stock(shop) == (4, "in_stock")


def test_an_untracked_shopify_variant_is_in_stock_whatever_its_policy(shop):
    shop.upload("product,sku,title,price,stock\nmug,A1,Mug,10,0\n")
    shop.upload(SHOPIFY("", "continue"))
    assert stock(shop) == (None, "in_stock")


@pytest.mark.parametrize(("policy", "at_zero"), [("continue", "backorder"), ("deny", "out_of_stock")])
def test_a_tracked_variant_claims_no_availability_until_it_is_counted(shop, console, policy, at_zero):
    sheet, markup = SHOPIFY("shopify", policy), Markup(shop, console)
    shop.upload(sheet)
    assert stock(shop) == (None, None) and imports_unchanged(shop, sheet)
    markup.build()
    (document,) = map(json.loads, markup.dump())
    assert document["offers"]["price"] == "10.00" and "availability" not in document["offers"]
    shop.upload("sku,stock\nA1,0\n")
    assert stock(shop) == (0, at_zero) and imports_unchanged(shop, sheet)
    shop.upload("sku,stock\nA1,not counted\n")
    assert stock(shop) == (None, "in_stock")


@pytest.mark.parametrize("renewal", ["2999-01-01", ""])
def test_an_expired_item_is_offline_until_the_feed_renews_it(shop, renewal):
    shop.upload(EXPIRING("2020-05-01T12:00Z"))
    assert shop.sku("A1")["status"] == "offline" and imports_unchanged(shop, EXPIRING("2020-05-01T12:00Z"))
    shop.upload(EXPIRING(renewal))
    assert (shop.sku("A1")["status"], shop.sku("A1")["price_valid_until"]) == ("online", renewal or None)
    shop.upload("sku,status\nA1,offline\n")
    assert shop.upload(EXPIRING(renewal)).counts == {"unchanged": 1}


def test_a_woocommerce_parents_stock_decides_for_the_variations_that_share_it(shop):
    parent = "variable,R,Rope,,,{},{},{}\n".format
    for sheet, shared in [
        (WOO_HEADERS + parent(0, 0, 0) + VARIATIONS, "out_of_stock"),
        (WOO_HEADERS + parent(1, 12, 0), "in_stock"),
        (WOO_HEADERS + parent("backorder", 0, 1), "backorder"),
        ("SKU,In stock?,Stock\nR,0,0\n", "out_of_stock"),
        ("Type,SKU,Stock\nvariable,R,3\n", "in_stock"),
    ]:
        assert "published" in shop.upload(sheet).counts
        assert [(one["stock"], one["availability"]) for one in shop.lines()] == [(None, shared)] * 2 + [(2, "in_stock")]
        assert list(shop.upload(sheet).counts) == ["unchanged"]


def test_a_magento_parent_that_is_out_of_stock_sells_none_of_its_children(shop):
    shop.upload('sku,name,price,qty,is_in_stock,configurable_variations\nA1,,10,5,1,\nP,Mug,,0,0,"sku=A1,size=S"\n')
    assert stock(shop) == (5, "out_of_stock")
