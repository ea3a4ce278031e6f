import json

import pytest
from sqlalchemy import update

from shelfgate.catalog.outbox.events import types_in
from shelfgate.errors import Refusal
from shelfgate.infra.db import tables
from shelfgate.ops.verify import run_checks
from shelfgate.pipeline.risk import RiskPolicy, save_policy
from shelfgate.worker.jsonld import build_now
from tests.support.api import Client, problem
from tests.support.categories import as_admin, change_category
from tests.support.shop import Shop
from tests.support.stock import HOTEL, MUG, PICTURE, VOUCHER, Stock, failure

sqlite_only = pytest.mark.only("sqlite")


def served(console, stock, sku):
    """The SKU's availability in its JSON-LD."""
    build_now(stock.site)
    document = console.visitor().get(f"/jsonld/{stock.target(sku).id}.json").get_json(silent=True)
    if document and "hasVariant" in document:
        document = next(one for one in document["hasVariant"] if one["sku"] == str(stock.target(sku).id))
    offers = document and document["offers"]
    return offers and (offers[0] if isinstance(offers, list) else offers)["availability"].rpartition("/")[2]


def test_each_command_is_a_task_with_a_ledger_line_and_none_oversells(shop, stock):
    shop.upload(MUG)
    assert stock.send("restock", "mug", 5)["stock"] == 15
    locked = stock.send("lock", "MUG", 12, "order-1")
    assert (locked["status"], locked["published"], locked["available"]) == ("PUBLISHED", 1, 3)
    assert failure(stock.send("lock", "MUG", 4)) == "STOCK_INSUFFICIENT"
    assert failure(stock.send("consume", "MUG", 4, direct="yes")) == "STOCK_INSUFFICIENT"
    assert failure(stock.send("adjust", "MUG", -4, reason="Broken")) == "STOCK_INSUFFICIENT"
    assert failure(stock.send("unlock", "MUG", 13)) == "STOCK_NOT_LOCKED"
    stock.send("consume", "MUG", 10)
    stock.send("unlock", "MUG", 2)
    assert failure(stock.send("consume", "MUG", 1)) == "STOCK_NOT_LOCKED"
    stock.send("adjust", "MUG", -1, reason="Broken")
    assert stock.send("set", "MUG", 4)["outcome"] == "unchanged"
    lines = shop.rows(tables.stock_ledger)
    assert [(line.operation, line.on_hand_change, line.locked_change) for line in lines] == [
        ("INITIALISE", 10, 0),
        ("RESTOCK", 5, 0),
        ("LOCK", 0, 12),
        ("CONSUME", -10, -10),
        ("UNLOCK", 0, -2),
        ("ADJUST", -1, 0),
        ("COUNT", 0, 0),
    ]
    assert lines[2].task_id == stock.task(locked).id
    assert (shop.sku("MUG")["available"], shop.sku("MUG")["version"]) == (4, 1)
    assert shop.count(tables.outbox_event, tables.outbox_event.c.trace_id == locked["trace_id"]) == 1


def test_a_repeat_answers_as_the_first_did_and_other_content_is_refused(site, shop, stock):
    shop.upload(MUG + "CUP,Cup,5,5,\n")
    first, refused = stock.send("lock", "MUG", 8, "one"), stock.send("lock", "MUG", 8, "two")
    stock.send("restock", "MUG", 50, "One")  # another id: they are compared as bytes
    assert stock.send("lock", f"#{first['sku_id']}", 8, "one") == first
    assert stock.send("lock", "MUG", 8, "two") == refused
    for other in (("lock", "MUG", 7), ("unlock", "MUG", 8), ("lock", "CUP", 8)):
        with pytest.raises(Refusal, match="OPERATION_ID_REUSED"):
            stock.send(*other, "one")
    assert stock.of("MUG") == (60, 8)

    rival = Stock(Shop(site, "rival"))
    rival.shop.upload(MUG)
    assert rival.send("lock", "MUG", 1, "one")["locked"] == 1
    with pytest.raises(Refusal, match="STOCK_SKU_UNKNOWN"):
        rival.send("lock", f"#{first['sku_id']}", 1)


@sqlite_only
def test_stock_that_is_not_counted_lets_orders_through_unless_it_is_sold_out(shop, stock):
    shop.upload("sku,title,price,availability\nFREE,Free,5,\nGONE,Gone,5,out_of_stock\n")
    for operation in ("unlock", "consume"):
        told = stock.send(operation, "FREE", 3)
        assert (told["outcome"], told["stock"], told["problem"]["code"]) == ("unchanged", None, "STOCK_NOT_COUNTED")
    assert failure(stock.send("lock", "GONE", 1)) == "STOCK_INSUFFICIENT"
    assert failure(stock.send("adjust", "FREE", 1, reason="Found")) == "STOCK_NOT_COUNTED"
    assert stock.send("restock", "FREE", 2)["stock"] == 2


def test_a_count_that_waited_keeps_what_was_sold_and_restocked_since(shop, stock):
    shop.upload(MUG)
    sheet = shop.upload("sku,stock\nMUG,7\n", confirmed=False)
    stock.send("consume", "MUG", 3, direct="yes")
    stock.send("restock", "MUG", 1)
    sheet.confirm()
    assert stock.of("MUG") == (5, 0)

    waiting = stock.start_file("sku,operation,quantity\nMUG,restock,100\nMUG,set,20\n")
    stock.send("consume", "MUG", 2, direct="yes")
    waiting.finish()
    assert stock.of("MUG") == (18, 0)

    sheet, waiting = shop.start("sku,stock\nMUG,70\n"), stock.start_file("sku,operation,quantity\nMUG,set,80\n")
    stock.send("set", "MUG", 1)
    assert [code for _, code in sheet.finish().warnings + waiting.finish().warnings] == [
        "LATER_COUNT_KEPT",
        "LATER_STOCK_KEPT",
    ]
    assert stock.of("MUG") == (1, 0)


def test_a_large_adjustment_waits_and_then_applies_as_a_difference(site, shop, stock):
    shop.upload(MUG)
    assert stock.send("adjust", "MUG", 100, reason="Found")["outcome"] == "applied"
    told = [stock.send("adjust", "MUG", n, f"id {i}", reason="Stocktake") for i, n in enumerate((101, 101, -300))]
    assert [(one["status"], one["stock"]) for one in told] == [("REVIEWING", 110)] * 3
    wanted, unwanted, too_much = map(stock.task, told)
    shop.upload("sku,price,stock\nMUG,11,50\n")  # the same sender's newer values replace no adjustment
    stock.send("consume", "MUG", 5, direct="yes")
    assert wanted.approve().counts == {"published": 1}
    assert unwanted.reject("Counted twice").status == "REJECTED"
    assert too_much.approve().errors == [(1, "STOCK_INSUFFICIENT")]
    again = stock.send("adjust", "MUG", 101, "id 0", reason="Stocktake")
    assert (again["outcome"], again["stock"], shop.sku("MUG")["stock"]) == ("applied", 146, 146)

    as_admin(site, save_policy, RiskPolicy(max_stock_adjustment=2))
    assert stock.task(stock.send("adjust", "MUG", -3, reason="Broken")).cancel().status == "CANCELLED"
    assert stock.of("MUG") == (146, 0)


@sqlite_only
def test_stores_add_up_and_each_stands_alone(console, shop, stock):
    shop.upload(MUG)
    stock.keep_by_store("MUG", "lis", "BER")
    assert (stock.of("MUG"), served(console, stock, "MUG")) == ((0, 0), "OutOfStock")
    stock.send("set", "MUG", 2, store="LIS")
    stock.send("set", "MUG", 1, store="ber")
    assert failure(stock.send("lock", "MUG", 2, store="BER")) == "STOCK_INSUFFICIENT"
    stock.send("lock", "MUG", 2, store="LIS")
    assert shop.upload("sku,stock\nMUG,99\n").warnings == [(2, "STOCK_KEPT_ELSEWHERE")]
    assert (shop.sku("MUG")["stock"], shop.sku("MUG")["available"], served(console, stock, "MUG")) == (3, 1, "InStock")
    stock.send("lock", "MUG", 1, store="BER")
    assert served(console, stock, "MUG") == "OutOfStock"


def test_a_stay_gets_all_its_nights_or_none_and_dates_lapse_by_the_clock(console, shop, stock, travel):
    shop.upload(HOTEL, category="HOTEL")
    stock.send("set", "ROOM", 1, date=stock.day(0), until=stock.day(3))
    nights = {"date": stock.day(2), "until": stock.day(3)}
    stock.send("lock", "ROOM", 1, **nights)
    for last in (2, 9):
        told = stock.send("lock", "ROOM", 1, date=stock.day(1), until=stock.day(last))
        assert (failure(told), told["locked"]) == ("STOCK_INSUFFICIENT", 2)
        assert stock.day(2) in told["problem"]["message"]
    assert (shop.sku("ROOM")["available"], served(console, stock, "ROOM")) == (2, "InStock")
    travel(days=1)
    assert (shop.sku("ROOM")["available"], served(console, stock, "ROOM")) == (1, "InStock")
    travel(days=1)
    assert (shop.sku("ROOM")["available"], served(console, stock, "ROOM")) == (0, "OutOfStock")
    travel(days=5)
    assert stock.send("consume", "ROOM", 1, **nights)["outcome"] == "applied"


def test_a_product_is_held_back_until_its_stock_is_initialised(site, console, shop, stock):
    assert shop.upload(VOUCHER, category="VOUCHER").warnings == [(2, "STOCK_NEVER_INITIALISED")]
    shop.upload("sku,price\nGIFT,51\n")
    assert (shop.sku("GIFT")["status"], served(console, stock, "GIFT")) == ("offline", None)
    assert failure(stock.send("lock", "GIFT", 1)) == "STOCK_INSUFFICIENT"
    stock.start_generating("GIFT", 1).finish()
    assert (shop.sku("GIFT")["status"], shop.sku("GIFT")["version"]) == ("online", 2)
    assert [served(console, stock, sku) for sku in ("GIFT", "GIFT-2")] == ["InStock", "OutOfStock"]
    assert "SellableRuleChanged" in types_in(shop.rows(tables.outbox_event)[-1].event_types)

    change_category(site, "GENERAL", counts_stock=True)
    shop.upload(f"sku,title,price,stock,images\nA,A,5,0,{PICTURE}\nB,B,5,,\nC,C,5,,\n")
    assert [shop.sku(code)["status"] for code in "ABC"] == ["online", "offline", "offline"]
    shop.upload("sku,stock\nB,3\nA,[clear]\n")
    stock.send("set", "C", 0)
    assert [shop.sku(code)["status"] for code in "ABC"] == ["offline", "online", "online"]


@sqlite_only
@pytest.mark.damages
def test_verify_finds_a_pool_that_differs_from_its_codes(site, shop, stock):
    shop.upload(VOUCHER, category="VOUCHER")
    stock.start_generating("GIFT", 3).finish()
    stock.send("consume", "GIFT", 1, direct="yes")
    assert not any(run_checks(site).values())
    with site.db.write() as conn:
        conn.execute(update(tables.stock_code).values(state="UNUSED"))
        conn.execute(update(tables.stock_balance).values(locked=9))
    faults = " ".join(fault for found in run_checks(site).values() for fault in found)
    for words in ("not the sum of the ledger", "9 are locked", "number of its unused codes", "than it was handed"):
        assert words in faults


@sqlite_only
def test_the_command_line(commands, shop):
    shop.upload(MUG)

    def run(operation, quantity, operation_id, *more):
        about = ("--merchant", "acme", "--sku", "MUG", "--quantity", quantity, "--operation-id", operation_id)
        done = commands.run("stock", operation, *about, "--json", *more)
        return done.returncode, json.loads(done.stdout) if done.stdout else done.stderr.partition(":")[0]

    status, told = run("consume", 4, "a", "--direct")
    assert (status, told["status"], told["total"], told["stock"]) == (0, "PUBLISHED", 1, 6)
    status, told = run("lock", 7, "b")
    assert (status, failure(told)) == (3, "STOCK_INSUFFICIENT")
    assert run("set", 4, "a") == (2, "OPERATION_ID_REUSED")


@sqlite_only
def test_the_api(site, shop):
    shop.upload(HOTEL, category="HOTEL")
    shop.upload(VOUCHER, category="VOUCHER")
    client, day = Client.of(site, "merchant", shop=shop), Stock(shop).day(1)

    def send(operation, sku, quantity, operation_id, **more):
        about = {"operation": operation, "sku": sku, "quantity": quantity, "operation_id": operation_id}
        return client.post("/stock/commands", **about, **more)

    assert send("set", "ROOM", 2, "a", date=day).json["available"] == 2
    assert problem(send("lock", "ROOM", 3, "b", date=day)) == (409, "STOCK_INSUFFICIENT")
    assert problem(send("lock", "ROOM", 1, "b", date=day)) == (409, "OPERATION_ID_REUSED")
    assert problem(send("lock", "ROOM", 1, "c")) == (422, "STOCK_DATE_NEEDED")
    assert client.read("/stock", sku="ROOM")["slots"] == [
        {"slot": day, "stock": 2, "locked": 0, "available": 2, "shortfall": 0}
    ]
    assert [line["operation_id"] for line in client.walk("/stock/ledger", sku="ROOM")] == ["a"]

    added = client.finish(client.post("/stock/codes", sku="GIFT", operation_id="d", codes=['A,"1', "B\n22", "C333"]))
    assert (added["published"], added["failed"]) == (2, 1)
    assert send("consume", "GIFT", 2, "e", direct=True).json["codes"] == ['A,"1', "C333"]
    client.finish(client.post("/stock/codes/generate", sku="GIFT", operation_id="f", quantity=5))
    assert client.read("/stock", sku="GIFT")["available"] == 5
    client.post("/stock/stores", code="lis", name="Lisbon")
    assert client.read("/stock/stores")["data"] == [{"code": "LIS", "name": "Lisbon"}]
