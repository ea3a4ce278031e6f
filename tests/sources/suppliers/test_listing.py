"""What runs do to the catalog, whatever the connector."""

import gzip
import io

import pytest

from shelfgate.history import undo_requests
from shelfgate.infra.db import tables
from shelfgate.infra.jobs import Lane, ensure_singletons
from shelfgate.ops.downloads import error_files
from shelfgate.ops.verify import run_checks
from shelfgate.sources.suppliers import pages, registry
from shelfgate.worker.embedded import run_next
from shelfgate.worker.suppliers import finish_run
from shelfgate.worker.sweeper import sweep
from tests.support.shop import OPERATOR, Task
from tests.support.suppliers import FLAT, Supplier, record
from tests.support.websites import answering

sqlite = pytest.mark.only("sqlite")
ALL = {f"S{n}" for n in range(1, 7)}


def test_what_a_full_list_lacks_goes_offline_and_comes_back(shop, server):
    everything, server.size = list(server.records), 10
    supplier = Supplier(shop, server.setup())
    shop.upload("sku,title,price\nOWN,Not the supplier's,5\n")
    supplier.full()

    server.records = everything[1:]
    assert (supplier.full().counts, supplier.on_sale()) == ({"published": 1}, {"OWN", *ALL} - {"S1"})
    assert supplier.full().task is None

    server.records = []
    assert supplier.full().outcome == ("DONE", "SUPPLIER_LISTS_NOTHING")
    server.records, server.total = everything[1:5], 5
    assert supplier.full().outcome == ("DONE", "SUPPLIER_LIST_CUT_SHORT")
    assert len(supplier.on_sale()) == 6

    server.records, server.total = [record(2, 11)], None
    held = supplier.full()
    assert (held.counts, len(supplier.on_sale())) == ({"published": 1, "in_review": 4}, 6)
    assert [flag["rule"] for flag in held.task.changes[-1].risk["flags"]] == ["MASS_DELISTING"]

    # Those that are listed again leave the queue, so that approving the rest does not take them along.
    server.records = everything[:5]
    supplier.full()
    assert held.counts == {"published": 1, "unchanged": 3, "in_review": 1}
    held.task.approve()
    assert supplier.on_sale() == {"OWN", *ALL} - {"S6"}


@sqlite
def test_a_product_that_an_operator_took_offline_stays_so_when_it_is_listed_again(shop, server):
    supplier = Supplier(shop, server.setup())
    supplier.full()
    shop.upload("sku,status\nS6,offline\n")
    last = server.records.pop()
    supplier.full()
    server.records.append(last)
    supplier.full(OPERATOR)
    assert supplier.on_sale() == ALL - {"S6"}


@sqlite
def test_a_failed_rejected_or_cancelled_row_is_sent_again(shop, server, travel):
    server.records = [record(1), record(2), record(3, "ask us")]
    supplier = Supplier(shop, server.setup())
    first = supplier.full()
    assert first.task.errors == [(3, "PRICE_INVALID")]
    report = io.BytesIO()
    error_files.write_failed_rows(shop.site, first.task.row, report, "csv")
    assert shop.upload(report.getvalue().replace(b"ask us", b"12")).counts == {"published": 1}

    server.records[0] = record(1, 50)
    supplier.full().task.reject("Too dear")
    server.records[1] = record(2, 11)
    cancelled = supplier.start()
    finish_run(shop.site, cancelled.id)
    cancelled.task.cancel()
    assert supplier.full().counts == {"published": 1}
    assert supplier.full().task is None

    travel(hours=13)
    retried = supplier.full()
    assert (retried.counts, retried.task.warnings) == ({"in_review": 1, "failed": 1}, [(1, "REJECTED_BEFORE")])


@sqlite
def test_a_run_whose_task_is_cancelled_while_it_is_loaded_moves_no_watermark(shop, server):
    server.size = 10
    supplier = Supplier(shop, server.setup(since_parameter="since"))
    run = supplier.start()
    run_next(shop.site, [Lane.OUTSIDE])
    sweep(shop.site)
    while run.task is None:
        assert run_next(shop.site, [Lane.QUICK])
    assert not any(run_checks(shop.site).values())
    run.task.cancel()
    assert (run.finish().outcome, supplier.row.watermark) == (("CANCELLED", None), None)
    assert supplier.changes().counts == {"published": 6}


@sqlite
def test_a_supplier_has_its_own_trust_and_its_run_can_be_undone(shop, server):
    server.records = [record(1)]
    supplier = Supplier(shop, server.setup(), trusted=False)
    assert supplier.full().task.approve().counts == {"published": 1}
    server.records = [record(1, 11), record(2)]
    run = supplier.full()
    assert run.counts == {"published": 1, "in_review": 1}
    Task(shop, undo_requests.start(shop.site, OPERATOR, run.task.row)).finish().confirm()
    assert shop.sku("S1")["price"] == "10.00"
    supplier.full()
    assert shop.sku("S1")["price"] == "10.00"


@sqlite
def test_a_replay_uses_todays_mapping_and_undoes_nothing_newer(shop, server, travel):
    server.records = [record(1, maker="Oka", left=5), record(2, maker="Oka", left=5)]
    supplier = Supplier(shop, server.setup(mapping=(*FLAT, ("stock", "left"))))
    old = supplier.full()
    server.records[1] = record(2, 11)
    supplier.refresh("S2")
    shop.upload("sku,stock\nS1,3\n")
    supplier.change(mapping=(*FLAT, ("stock", "left"), ("brand", "maker")))
    asked = len(server.requests)

    assert old.replay().row.figures["stale"] == 1
    assert [(line["brand"], line["price"], line["stock"]) for line in shop.lines()] == [
        ("Oka", "10.00", 3),
        (None, "11.00", 5),
    ]
    assert len(server.requests) == asked

    supplier.full()
    assert old.replay().row.figures["stale"] == 2
    supplier.change(full_hours=0)
    travel(days=15)
    ensure_singletons(shop.site.db, pages.PRUNING.job)
    while run_next(shop.site, [Lane.BULK]):
        pass
    assert shop.count(tables.sync_page) == 0
    assert not list((shop.site.settings.home / "blobs/suppliers").rglob("*.gz"))


@sqlite
def test_the_schedule_starts_runs_unless_the_supplier_is_paused(shop, server, travel):
    server.size = 10
    supplier = Supplier(shop, server.setup(since_parameter="since"))
    supplier.full()
    travel(minutes=16)
    shop.work()
    travel(hours=24)
    shop.work()
    assert [(run.kind, run.status) for run in supplier.runs[1:]] == [("INCREMENTAL", "DONE"), ("FULL", "DONE")]
    shop.site.db.transact(lambda conn: registry.set_paused(conn, OPERATOR, supplier.row, True))
    travel(hours=25)
    shop.work()
    assert len(supplier.runs) == 3


_SHOPIFY = """\
Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price,Image Src,Status
tee,Tee,Size,S,T-S,10.00,https://cdn.example.com/1.jpg,active
tee,,,M,T-M,10.00,,
tee,,,,,,https://cdn.example.com/2.jpg,
"""
_REST = "".join(f"cup{n},Cup,Title,Default Title,C{n},5.00,,active\n" for n in range(4))


@sqlite
def test_a_feed_is_read_in_its_dialect_and_its_products_are_sent_whole(shop, server):
    def serve(text):
        server.app = answering(gzip.compress(text.encode()))
        return supplier.full()

    supplier = Supplier(shop, {"connector": "feed", "address": f"{server.url}/feed.csv.gz", "per_minute": 60_000})
    assert serve(_SHOPIFY + _REST).task.row.dialect == "shopify"
    assert serve(_SHOPIFY.replace("T-M,10", "T-M,11") + _REST).counts == {"published": 1, "unchanged": 2}
    assert len(shop.live("tee").product.images) == 2

    header, small, *_rest = _SHOPIFY.splitlines(keepends=True)
    serve(header + _REST)
    assert supplier.on_sale() == {"C0", "C1", "C2", "C3"}
    serve(header + small + _REST)
    assert supplier.on_sale() == {"T-S", "C0", "C1", "C2", "C3"}

    assert serve(header).outcome == ("DONE", "SUPPLIER_LISTS_NOTHING")
    server.app = answering(gzip.compress(_SHOPIFY.encode())[:-20])
    assert supplier.full().outcome == ("FAILED", "SUPPLIER_UNREACHABLE")
    server.app = answering(b"%PDF-1.7")
    assert supplier.full().outcome == ("FAILED", "FILE_IS_PDF")
    assert len(supplier.on_sale()) == 5
