import pytest
from sqlalchemy import event

from shelfgate.catalog import outbox
from shelfgate.errors import Refusal
from shelfgate.infra.db import tables
from shelfgate.model.patch import Patch
from shelfgate.ops.verify import run_checks
from shelfgate.pipeline import tasks
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.summary import forecast, summary
from shelfgate.worker.embedded import run_next
from tests.support.sheets import things
from tests.support.shop import COLLEAGUE, Shop

LIVE_TABLES = (tables.spu, tables.sku, tables.offer, tables.snapshot, tables.change_log, tables.outbox_event)


def test_a_plan_changes_nothing_and_foretells_the_outcome(shop):
    shop.upload("sku,title,price\nA,A,10\nB,B,10\nC,C,10\n")
    before = [shop.rows(table) for table in (*LIVE_TABLES, tables.brand, tables.change_request, tables.stock_ledger)]
    sheet = "sku,title,brand,price,stock\nA,A,,10,\nB,B,,11,\nC,C,,99,\nD,D,Oka,5,3\nE,E,,,\n"
    task = shop.upload(sheet, confirmed=False)
    assert task.status == "DRAFT"
    assert [shop.rows(t) for t in (*LIVE_TABLES, tables.brand, tables.change_request, tables.stock_ledger)] == before
    foretold = forecast(task.row)
    assert summary(task.confirm().row) == foretold
    assert task.counts == {"published": 2, "unchanged": 1, "in_review": 1, "failed": 1}


def test_confirming_an_old_plan_does_not_overwrite_a_colleague(shop):
    shop.upload("sku,title,price\nA,A,10\n")
    plan = shop.upload("sku,price\nA,11\n", confirmed=False)
    shop.upload("sku,price\nA,9\n", by=COLLEAGUE)
    assert (plan.confirm().errors, shop.sku("A")["price"]) == ([(2, "VERSION_CONFLICT")], "9.00")


@pytest.mark.parametrize(("price", "counts"), [("10", {"unchanged": 1}), ("12", {"failed": 1})])
def test_a_product_that_someone_created_meanwhile_is_not_created_or_overwritten(shop, price, counts):
    plan = shop.upload(f"sku,title,price\nA,A,{price}\n", confirmed=False)
    shop.upload("sku,title,price\nA,A,10\n", by=COLLEAGUE)
    assert plan.confirm().counts == counts
    assert [(line["price"], line["version"]) for line in shop.lines()] == [("10.00", 1)]


def test_confirming_twice_applies_once(shop):
    task = shop.upload(things(3), confirmed=False)
    tasks.confirm(shop.site, COLLEAGUE, task.row)
    assert task.confirm().counts == {"published": 3}
    assert shop.count(tables.change_log) == 3


def test_every_row_is_accounted_for_after_every_job(shop):
    task = shop.start(things(BATCH + 50) + "BAD,Bad,free,\n")
    while run_next(shop.site, task_id=task.id):
        assert sum(task.counts.values()) == task.row.total_count
        assert not any(run_checks(shop.site).values())
    assert (task.status, task.counts) == ("PARTIAL_FAILED", {"published": BATCH + 50, "failed": 1})


def test_cancelling_keeps_what_is_published_and_fails_the_rest(shop):
    task = shop.start(things(BATCH + 50))
    while "published" not in task.counts:
        run_next(shop.site, task_id=task.id)
    tasks.cancel(shop.site, COLLEAGUE, task.row)
    assert task.status == "CANCELLING"
    assert (task.finish().status, task.counts) == ("CANCELLED", {"published": BATCH, "failed": 50})
    assert shop.count(tables.sku) == BATCH
    with pytest.raises(Refusal, match="TASK_MOVED_ON"):
        task.cancel()


def test_a_task_cancelled_before_it_began_leaves_no_job(shop):
    assert shop.start(things(3)).cancel().status == "CANCELLED"
    assert shop.count(tables.job) == shop.count(tables.sku) == 0


def test_a_publish_that_fails_at_its_last_step_leaves_nothing(shop, monkeypatch):
    def broken(conn, events):
        raise RuntimeError("the outbox is broken")

    task = shop.upload(things(1), confirmed=False)
    tasks.confirm(shop.site, COLLEAGUE, task.row)
    with monkeypatch.context() as patched:
        patched.setattr(outbox, "append", broken)
        run_next(shop.site, task_id=task.id)
    assert [shop.count(table) for table in (*LIVE_TABLES, tables.stock_ledger)] == [0] * 7
    assert task.finish().counts == {"published": 1}
    assert [shop.count(table) for table in (*LIVE_TABLES, tables.stock_ledger)] == [1] * 7


def test_a_batch_costs_the_same_statements_for_many_rows_as_for_few(site):
    statements = []
    event.listen(site.db.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    def cost(shop, sheet):
        statements.clear()
        shop.upload(sheet)
        return sum("heartbeat_at=" not in statement for statement in statements)  # leases renew by the clock

    few, many = Shop(site, "few"), Shop(site, "many")
    assert cost(few, things(5)) == cost(many, things(400))
    assert cost(few, things(5, price=11, stock=2)) == cost(many, things(400, price=11, stock=2))


def test_a_small_edit_goes_before_the_batches_of_a_large_import(shop):
    large = shop.start(things(3 * BATCH))
    run_next(shop.site, task_id=large.id)
    small = shop.start("sku,title,price\nURGENT,Urgent,5\n")
    while small.status != "PUBLISHED":
        run_next(shop.site)
    assert large.counts == {"working": 3 * BATCH}


def test_a_file_is_asked_for_its_currency_only_when_a_new_sku_needs_one(site):
    shop = Shop(site, currency=None)
    shop.upload("sku,title,price\nA,A,10\n", currency="USD")
    assert shop.upload("sku,price\nA,11\nUNKNOWN,5\n").errors == [(3, "TITLE_MISSING")]
    asked = shop.upload("sku,title,price\nA,A,12\nB,B,5\n")
    assert (asked.status, tasks.refusal_of(asked.row).code.name) == ("FAILED", "CURRENCY_NEEDED")
    assert [line["price"] for line in shop.lines()] == ["11.00"]


def test_an_edit_takes_the_same_way_as_a_file(shop):
    new = Patch({"title": "Mug"}, {-1: {"code": "A", "price": "10", "currency": "EUR"}})
    assert shop.edit(Edit("mug", None, new, {-1: 7})).counts == {"published": 1}
    sku_id = shop.sku("A")["sku_id"]
    assert shop.edit(Edit("mug", 1, Patch({"title": "Cup"}))).counts == {"published": 1}
    assert shop.edit(Edit("mug", 1, Patch({"title": "Beaker"}))).errors == [(1, "VERSION_CONFLICT")]
    assert shop.edit(Edit("mug", 1, Patch(skus={sku_id: {"price": "1"}}))).counts == {"in_review": 1}
    assert shop.edit(Edit("mug", 2, Patch(skus={sku_id + 1: {"price": "1"}}))).errors == [(1, "SKU_NOT_FOUND")]
    assert shop.edit(Edit("mug", 2, Patch(skus={sku_id: {"price": "cheap"}}))).errors == [(1, "VALUE_MALFORMED")]
    assert (shop.sku("A")["title"], shop.sku("A")["stock"]) == ("Cup", 7)
