"""Where stock meets the rest: a change of category, a preview, the event log and dead letters."""

import pytest

from shelfgate.catalog.outbox.events import types_in
from shelfgate.errors import Refusal
from shelfgate.infra.db import tables
from shelfgate.pipeline.stock import commands
from shelfgate.pipeline.summary import forecast
from shelfgate.sources.stock import single_command
from tests.support.categories import change_category
from tests.support.shop import OPERATOR
from tests.support.stock import HOTEL, MUG, VOUCHER, failure

sqlite_only = pytest.mark.only("sqlite")


def test_a_category_move_strands_no_lock_and_makes_no_stock_unlimited(site, shop, stock):
    change_category(site, "TOP_UP", stock_kind="per_store", required_objects=(), fields=())
    shop.upload(MUG)
    move = "sku,category\nMUG,TOP_UP\n"
    waiting = shop.upload(move)
    stock.send("lock", "MUG", 2)
    assert shop.upload(move, confirmed=False).errors == [(2, "STOCK_KIND_FIXED")]
    assert waiting.approve().errors == [(2, "STOCK_KIND_FIXED")]
    assert stock.send("unlock", "MUG", 2)["outcome"] == "applied"

    as_it_was = stock.target("MUG")
    assert shop.upload(move, approve=True).counts == {"published": 1}
    assert stock.of("MUG") == (0, 0)
    late = {"sku": "MUG", "quantity": "1", "operation_id": "late"}
    with pytest.raises(Refusal, match="STOCK_KIND_CHANGED"):
        single_command.send_to(site, OPERATOR, as_it_was, commands.read(late | {"operation": "lock"}))
    answer = single_command.send_to(site, OPERATOR, as_it_was, commands.read(late | {"operation": "restock"}))
    assert failure(single_command.answer_json(site, OPERATOR, answer)) == "STOCK_KIND_CHANGED"

    assert shop.upload("sku,category,stock\nMUG,GENERAL,0\n", approve=True).counts == {"published": 1}
    assert stock.of("MUG") == (0, 0), "the count equals the stores' sum, and still replaces the old quantity"


@sqlite_only
def test_a_move_fails_whole_if_one_sku_does_not_fit_the_new_category(shop):
    shop.upload("product,sku,title,option:Value,price\ngift,A,Gift,50,50\ngift,B,,100,100\n")
    rows = "gift,A,VOUCHER,50,365\ngift,B,VOUCHER,,365\n"
    assert shop.upload("product,sku,category,face_value,valid_days\n" + rows).counts == {"failed": 2}


@sqlite_only
def test_a_preview_says_what_the_import_will_do_to_stock(site, shop):
    shop.upload(HOTEL, category="HOTEL")
    change_category(site, "GENERAL", counts_stock=True)
    for sheet, category, told in (
        (VOUCHER, "VOUCHER", [(2, "STOCK_NEVER_INITIALISED")]),
        ("sku,stock\nROOM,5\n", "HOTEL", [(2, "STOCK_KEPT_ELSEWHERE")]),
        (MUG, "GENERAL", []),
        ("sku,stock\nMUG,[clear]\n", "GENERAL", [(2, "STOCK_NEVER_INITIALISED")]),
    ):
        task = shop.upload(sheet, category=category, confirmed=False)
        foreseen, warnings = forecast(task.row), task.warnings
        assert warnings == task.confirm().warnings == told
        assert task.counts.items() <= foreseen.items()


@sqlite_only
def test_marketing_hears_when_stock_runs_out_or_comes_back(shop, stock):
    shop.upload(MUG)
    shop.upload(VOUCHER, category="VOUCHER")
    stock.start_generating("GIFT", 1).finish()
    for change, is_news in (
        (lambda: stock.send("lock", "MUG", 9), False),
        (lambda: stock.send("lock", "MUG", 1), True),
        (lambda: stock.send("consume", "MUG", 10), False),
        (lambda: stock.send("restock", "MUG", 2), True),
        (lambda: shop.upload("sku,stock\nMUG,7\n"), False),
        (lambda: shop.upload("sku,stock\nMUG,0\n"), True),
        (lambda: stock.send("consume", "GIFT", 1, direct="yes"), True),
        (lambda: stock.start_generating("GIFT", 1, "second").finish(), True),
        (lambda: stock.start_generating("GIFT", 1, "third").finish(), False),
    ):
        change()
        types = types_in(shop.rows(tables.outbox_event)[-1].event_types)
        assert ("StockChanged" in types, "MarketingEligibilityChanged" in types) == (True, is_news)


@sqlite_only
def test_a_stock_files_letter_sends_its_failed_rows_again_and_none_twice(console, shop, stock):
    operator = console.sign_in("olga", "operator")

    def retry():
        letter = shop.rows(tables.dead_letter)[-1]
        assert "Retry now" in operator.read(f"/dead-letters/{letter.id}")
        operator.post(f"/dead-letters/{letter.id}", verb="retry")
        shop.work()
        letter = shop.rows(tables.dead_letter)[-1]
        (sent,) = shop.rows(tables.task, tables.task.c.id == letter.task_id)
        return letter.status, stock.task({"task_id": sent.public_id}).errors

    head = "sku,operation,quantity\n"
    stock.start_file(head + "MUG,restock,5\n").finish()
    assert retry() == ("MANUAL_FIX", [(2, "STOCK_SKU_UNKNOWN")])
    shop.upload(MUG)
    assert (retry()[0], stock.of("MUG")) == ("RESOLVED", (15, 0))

    stock.start_file(head + "MUG,restock,1\nMUG,restock,1,000\nPAN,restock,3\nPOT,set,50\n").finish()
    shop.upload("sku,title,price,stock\nPAN,Pan,5,0\nPOT,Pot,5,4\n")
    stock.start_file(head + "PAN,restock,3\n").finish()
    assert retry() == retry() == ("MANUAL_FIX", [(3, "TOO_MANY_CELLS"), (4, "STOCK_MOVED_SINCE")])
    assert [stock.of(sku)[0] for sku in ("MUG", "PAN", "POT")] == [16, 3, 4]
    assert shop.count(tables.dead_letter) == 2
