"""Each rule on one change: the disaster waits, and the ordinary edit next to it publishes."""

import json
from datetime import timedelta

import pytest

from shelfgate import clock
from shelfgate.pipeline import risk, stages
from shelfgate.sources.suppliers import push
from tests.support.shop import Shop
from tests.support.stock import HOTEL
from tests.support.suppliers import FLAT, Run, Supplier, record

LONG = "A tall mug of glazed stoneware, which keeps tea warm. " * 8
BARCODE, OTHER_BARCODE, UPC = "4006381333931", "5901234123457", "036000291452"
CATALOG = (
    "product,sku,title,option:Size,price,gtin,description,brand,images,url\n"
    f'mug,S,Mug,S,100,{BARCODE},"{LONG}",Oka,https://cdn.example.com/a.jpg,https://shop.example.com/mug\n'
    f"mug,L,,L,200,{UPC},,,,\n"
)


def day(days):
    return (clock.now() + timedelta(days=days)).date().isoformat()


def fired(task):
    """The rules that hold the task's changes. With none, all of it must have been published."""
    rules = {flag.rule for change in task.changes for flag in risk.Assessment.from_json(change.risk).flags}
    assert set(task.counts) - {"unchanged"} == {"in_review" if rules else "published"}, task.problems()
    return rules


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    ("sheet", "rules"),
    [
        ("sku,price,sale_price\nS,120,80", {"DEEP_SALE"}),
        ("sku,price,sale_price\nS,110,90", set()),
        (f"sku,sale_price,sale_from,sale_until\nS,50,{day(30)},{day(31)}", {"DEEP_SALE"}),
        (f"sku,sale_price,sale_from,sale_until\nS,50,{day(-31)},{day(-30)}", set()),
        (f"sku,price,sale_price,sale_until\nS,124,100,{day(2)}", {"PRICE_MOVE"}),
        ("sku,compare_at_price\nS,301", {"COMPARE_AT"}),
        ("sku,compare_at_price\nS,300", set()),
        ("sku,price,compare_at_price\nS,90,280", {"COMPARE_AT"}),
        ("product,sku,option:Size,price\nmug,XS,XS,19", {"VARIANT_PRICE"}),
        ("product,sku,option:Size,price\nmug,XS,XS,1\nmug,XXS,XXS,1", {"VARIANT_PRICE"}),
        ("product,sku,option:Size,price\nmug,XL,XL,1001", {"VARIANT_PRICE"}),
        ("product,sku,option:Size,price\nmug,XS,XS,20\nmug,XL,XL,1000", set()),
        ("product,sku,option:Size,price,sale_price\nmug,M,M,150,100", {"DEEP_SALE"}),
        ("product,sku,option:Size\nmug,S,L\nmug,L,S", {"PRICE_MOVE"}),
        ("product,sku,option:Size\nmug,S,Small\nmug,L,Large", set()),
        ("product,sku,option:Size,price,status\nmug,S,S,100,offline\nmug,S2,Small,30,online", {"PRICE_MOVE"}),
        ("product,sku,option:Size,price,status\nmug,S,S,100,offline\nmug,XL,XL,230,online", set()),
        (f"sku,gtin\nS,{OTHER_BARCODE}", {"BARCODE_REPLACED"}),
        (f"sku,gtin\nL,0{UPC}", set()),
        (f"sku,title,price,gtin\nCUP,Cup,5,{BARCODE}", {"BARCODE_IN_USE"}),
        (f"sku,title,price,gtin\nCUP,Cup,5,0{UPC}", {"BARCODE_IN_USE"}),
        (f"sku,title,price,gtin\nCUP,Cup,5,{OTHER_BARCODE}", set()),
        ("sku,description\nS,ECHO 47 CM", {"DESCRIPTION_CUT"}),
        pytest.param(f"sku,description\nS,Mug{'&#8203;' * 200}", {"DESCRIPTION_CUT"}, id="invisible padding"),
        (f'sku,description\nS,"{LONG[: len(LONG) // 3]}"', set()),
        ("sku,title,price,sale_price,compare_at_price\nCUP,Cup,100,40,900", set()),
        ("sku,title,brand,images\nS,Tall mug,Okay,https://cdn.example.com/b.jpg", set()),
    ],
)
def test_a_trusted_sources_change(shop, sheet, rules):
    shop.upload(CATALOG)
    assert fired(shop.upload(sheet)) == rules


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    ("sheet", "rules"),
    [
        (f"sku,sale_from\nS,{day(2)}", {"DEEP_SALE"}),
        (f"sku,sale_until\nS,{day(90)}", {"DEEP_SALE"}),
        (f"sku,sale_until\nS,{day(11)}", {"PRICE_MOVE"}),
        ("sku,price\nS,115", {"DEEP_SALE"}),
        ("sku,mpn,stock\nS,M-1,3", set()),
    ],
)
def test_an_approved_sale_covers_only_its_own_prices_and_days(shop, sheet, rules):
    shop.upload(CATALOG)
    shop.upload(f"sku,sale_price,sale_from,sale_until\nS,50,{day(10)},{day(12)}", approve=True)
    assert fired(shop.upload(sheet)) == rules


@pytest.mark.only("sqlite")
def test_markup_is_no_part_of_a_descriptions_length(shop):
    styled = f"<p style='{'margin: 0; ' * 40}'>Keeps tea warm.</p>"
    shop.upload(f'sku,title,price,description\nA,Mug,5,"{styled}"')
    assert fired(shop.upload("sku,description\nA,Keeps tea warm.")) == set()


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    ("plans", "waits"),
    [
        ("Flexible rate; 1 | Saver; 118", True),
        ("Flexible rate; 900 | Saver; 118", True),
        ("Flexible; 140 | Saver; 118 | Secret; 10", True),
        ("Flex; 100 | Save; 100", True),
        ("Flexible; 140; breakfast", False),
        ("Flexible; 145", True),
        ("Save; 120 | Flexible rate; 150", False),
        ("Flexible; 140 | Saver; 118 | Full board; 220", False),
    ],
)
def test_rate_plans_are_compared_whatever_their_names(shop, plans, waits):
    shop.upload(HOTEL.replace("Flexible; 140", "Flexible; 140 | Saver; 118"), category="HOTEL")
    assert fired(shop.upload(f"sku,rate_plans\nROOM,{plans}")) == ({"PRICE_MOVE"} if waits else set())


@pytest.mark.only("sqlite")
def test_renaming_a_rate_plan_does_not_reset_its_creep(shop):
    shop.upload(HOTEL, category="HOTEL")
    assert fired(shop.upload("sku,rate_plans\nROOM,One; 120")) == set()
    assert fired(shop.upload("sku,rate_plans\nROOM,Two; 102")) == {"PRICE_CREEP"}


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    ("column", "value", "waits"),
    [
        ("title", "Watch", True),
        ("description", f'"{LONG}, or so"', True),
        ("brand", "Rolex", True),
        ("images", "https://cdn.example.com/b.jpg", True),
        ("url", "https://elsewhere.example.com/", True),
        ("variant_image", "https://cdn.example.com/b.jpg", True),
        ("variant_url", "https://elsewhere.example.com/", True),
        ("price", "105", False),
        ("stock", "7", False),
    ],
)
def test_an_untrusted_source_cannot_swap_what_was_approved(site, column, value, waits):
    shop = Shop(site, trusted=False)
    shop.upload(CATALOG, approve=True)
    assert fired(shop.upload(f"sku,{column}\nS,{value}")) == ({"UNTRUSTED_CONTENT"} if waits else set())


def test_only_a_barcode_that_was_online_before_the_task_is_in_use(shop):
    filler = "".join(f"F{n},Filler,5,,\n" for n in range(stages.BATCH))
    head = "sku,title,price,gtin,status\n"
    Shop(shop.site, "other").upload(f"{head}A,Mug,5,{BARCODE},\n")
    first = shop.upload(
        f"{head}A,Mug,5,{BARCODE},\nOFF,Jug,5,{UPC},offline\nC,Pot,5,{OTHER_BARCODE},\n{filler}B,Cup,5,{BARCODE},\n"
    )
    assert fired(first) == set()
    # C goes offline in an earlier batch than the one that reuses its barcode.
    second = shop.upload(f"{head}C,Pot,5,,offline\n{filler}D,Pot,5,{OTHER_BARCODE},\nE,Jug,5,{UPC},\n")
    assert second.counts == {"published": 2, "unchanged": stages.BATCH, "in_review": 1}
    assert second.approve().counts == {"published": 3, "unchanged": stages.BATCH}


def pushed(supplier, event_id, *records):
    body = json.dumps({"data": records}).encode()
    return Run(supplier, push.receive(supplier.site, supplier.row, event_id, body)[0]).finish().task


@pytest.fixture
def suppliers(shop):
    setup = {"connector": "api", "address": "https://supplier.example/items", "mapping": (*FLAT, ("stock", "stock"))}
    return [Supplier(shop, setup, name=name) for name in ("north", "south")]


def test_a_suppliers_first_write_to_anothers_product_waits_once(shop, suppliers):
    north, south = suppliers
    assert fired(pushed(north, "1", record(1))) == set()
    assert fired(pushed(north, "2", record(1, 11))) == set()
    taken_over = pushed(south, "3", record(1, 11, name="Chair"))
    assert (fired(taken_over), shop.sku("S1")["title"]) == ({"FIRST_WRITE"}, "Thing 1")
    assert taken_over.approve().counts == {"published": 1}
    assert fired(pushed(south, "4", record(1, 12, name="Chair"))) == set()


def test_the_stock_count_of_a_suppliers_first_write_waits_too(shop, suppliers):
    north, _ = suppliers
    shop.upload("sku,title,price,stock\nS1,Thing 1,10,5")
    counted = pushed(north, "1", record(1, stock=0))
    assert (fired(counted), shop.sku("S1")["stock"]) == ({"FIRST_WRITE"}, 5)
    assert (counted.approve().counts, shop.sku("S1")["stock"]) == ({"published": 1}, 0)
    assert (fired(pushed(north, "2", record(1, stock=3))), shop.sku("S1")["stock"]) == (set(), 3)


@pytest.mark.only("sqlite")
def test_a_barcode_that_is_cleared_and_then_set_counts_as_replaced(shop):
    shop.upload(CATALOG)
    for barcode, rules in (("[clear]", set()), (BARCODE, set()), ("[clear]", set())):
        assert fired(shop.upload(f"sku,gtin\nS,{barcode}\n")) == rules
    assert fired(shop.upload("sku,price\nS,101\n")) == set()
    task = shop.upload(f"sku,gtin\nS,{OTHER_BARCODE}\n")
    assert fired(task) == {"BARCODE_REPLACED"}
    assert (task.approve().counts, shop.sku("S")["gtin"]) == ({"published": 1}, OTHER_BARCODE)
