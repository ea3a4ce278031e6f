"""The JSON API connector, against a server on loopback."""

import gzip
import threading
from datetime import timedelta

import pytest

from shelfgate import clock
from shelfgate.infra import dead_letters
from shelfgate.infra.db import tables
from shelfgate.infra.jobs import Lane
from shelfgate.sources.suppliers import runs
from shelfgate.sources.suppliers.run_state import RunKind
from shelfgate.worker.embedded import run_next
from tests.support.servers import wait_until
from tests.support.shop import OPERATOR
from tests.support.suppliers import TOKEN, Catalog, Supplier, dies, record, status

sqlite = pytest.mark.only("sqlite")


@pytest.mark.only("mysql")
def test_a_supplier_that_pages_throttles_repeats_and_dies_half_way(shop, server, travel):
    # The shirt's variants are on the first page and on the last.
    server.records[0] |= {"group": "shirt", "size": "S", "name": "Shirt"}
    server.records[5] |= {"group": "shirt", "size": "M", "name": "Shirt"}
    server.overlap = 1
    server.faults = {2: [status("429 Too Many Requests", Retry_After="120"), dies], 4: [dies] * 5}
    supplier = Supplier(shop, server.setup())
    run = supplier.start()

    while run_next(shop.site, [Lane.OUTSIDE]):
        pass
    assert (server.offsets, run.outcome) == ([0, 2], ("FETCHING", "SUPPLIER_THROTTLES"))
    assert supplier.row.quiet_until > clock.now() + timedelta(seconds=60)
    assert supplier.start(RunKind.INCREMENTAL).outcome == ("SKIPPED", "SUPPLIER_RUN_UNDER_WAY")

    travel(seconds=121)
    assert run.finish().outcome == ("FAILED", "SUPPLIER_UNREACHABLE")
    (letter,) = shop.rows(tables.dead_letter)
    assert (letter.error_type, shop.lines(), supplier.row.synced_at) == ("RETRYABLE", [], None)

    server.offsets.clear()
    travel(minutes=2)
    shop.work()  # the letter's own retry
    assert (server.offsets, run.outcome, run.counts) == ([4], ("DONE", None), {"published": 6})
    assert (run.row.page_count, run.row.failed_request_count, run.row.figures["repeats"]) == (3, 7, 2)
    assert [sku.code for sku in shop.live("shirt").product.skus] == ["S1", "S6"]
    assert shop.count(tables.dead_letter, dead_letters.IS_OPEN) == 0
    assert (run.task.row.source_type, run.task.row.source_id) == ("SUPPLIER", str(supplier.id))

    again = supplier.full()
    assert (again.task, again.row.figures["unchanged"]) == (None, 6)


@sqlite
def test_a_killed_command_is_resumed_from_its_checkpoint(shop, server, commands):
    released = threading.Event()
    server.faults = {4: [lambda start_response, body: released.wait(60) and dies(start_response, body)]}
    supplier = Supplier(shop, server.setup())
    commands.env |= {"SHELFGATE_ALLOW_PRIVATE_ADDRESSES": "1", "SHELFGATE_LEASE_SECONDS": "1"}
    process = commands.start("supplier", "sync", supplier.name)
    wait_until(lambda: 4 in server.offsets or process.poll() is not None)
    process.kill()
    process.wait()
    released.set()

    done = commands.run("supplier", "sync", supplier.name, "--json")
    assert (done.returncode, '"published": 6' in done.stdout) == (0, True)
    assert (server.offsets, len(supplier.runs)) == ([0, 2, 4, 4], 1)


@sqlite
def test_each_way_of_paging_reaches_the_end_and_a_loop_is_found(shop, server):
    supplier = Supplier(shop, server.setup())
    for paging, asked in (
        ({"paging": "page", "page_parameter": "page", "next_path": ""}, [0, 2, 4, 6]),
        ({"paging": "offset", "page_parameter": "from", "next_path": "meta.next"}, [0, 2, 4]),
        ({"paging": "link", "next_path": "meta.link"}, [0, 2, 4]),
        ({"paging": "link", "next_path": ""}, [0, 2, 4]),
    ):
        supplier.change(**paging)
        server.offsets.clear()
        assert (supplier.full().row.figures["skus"], server.offsets) == (6, asked)
    supplier.change(paging="page", page_parameter="ignored")
    assert supplier.full().outcome == ("FAILED", "SUPPLIER_PAGES_LOOP")
    assert len(supplier.on_sale()) == 6


@sqlite
def test_changes_are_asked_for_since_the_last_run_and_one_product_by_its_code(shop, server):
    supplier = Supplier(shop, server.setup(since_parameter="since", product_address=f"{server.url}/items/{{id}}"))
    assert supplier.changes().row.kind == "FULL"
    late = (clock.now() - timedelta(minutes=4)).strftime("%Y-%m-%dT%H:%M:%SZ")
    server.records[2] = record(3, 11, changed=late)
    server.records[3] = record(4, 11)
    run = supplier.changes()
    assert (run.row.record_count, run.counts, len(supplier.on_sale())) == (1, {"published": 1}, 6)

    assert supplier.refresh("s4").counts == {"published": 1}
    assert (server.requests[-1]["PATH_INFO"], shop.sku("S4")["price"]) == ("/items/S4", "11.00")
    assert supplier.refresh("S99").outcome == ("DONE", "SUPPLIER_PRODUCT_UNKNOWN")
    supplier.change(product_address="")
    server.records[4:] = [record(5, 11), record(6, 11)]
    assert supplier.refresh("S5").counts == {"published": 1}


@sqlite
def test_the_rate_limit_spaces_requests(shop, server, travel):
    Supplier(shop, server.setup(per_minute=1)).start()
    for asked in ([0], [0, 2]):
        while run_next(shop.site, [Lane.OUTSIDE]):
            pass
        assert server.offsets == asked
        travel(seconds=61)


@sqlite
@pytest.mark.parametrize("auth", [{"auth": "bearer"}, {"auth": "query", "auth_name": "key"}])
def test_a_credential_goes_to_its_own_host_and_is_kept_nowhere_in_the_clear(shop, server, auth, caplog):
    caplog.set_level("INFO")
    other = Catalog(server.records)
    try:
        supplier = Supplier(shop, server.setup(paging="link", next_path="meta.link", **auth), TOKEN)
        assert supplier.full().counts == {"published": 6}
        assert all(TOKEN in str(request) for request in server.requests)

        server.faults = {0: [status("302 Found", Location=f"{other.url}/items?key=x")]}
        assert supplier.full().outcome == ("FAILED", "SUPPLIER_NEXT_PAGE_ELSEWHERE")
        assert len(other.requests) == 1
        assert TOKEN not in str(other.requests)
    finally:
        other.stop()
    stored = [str(shop.rows(table)) for table in tables.metadata.sorted_tables]
    stored += [str(gzip.decompress(path.read_bytes())) for path in shop.site.settings.home.rglob("*.gz")]
    assert TOKEN not in " ".join([*stored, caplog.text])


@sqlite
def test_a_refusal_is_not_tried_again_and_leaves_one_letter_however_often_it_is_met(shop, server):
    server.faults = {0: [status("401 Unauthorized")] * 2}
    supplier = Supplier(shop, server.setup())
    first, second = supplier.full(), supplier.full()
    assert first.outcome == second.outcome == ("FAILED", "SUPPLIER_REFUSES")
    assert (server.offsets, [row.error_type for row in shop.rows(tables.dead_letter)]) == ([0, 0], ["NON_RETRYABLE"])
    assert supplier.do(runs.retry, second.row, OPERATOR).finish().counts == {"published": 6}
    assert shop.count(tables.dead_letter, dead_letters.IS_OPEN) == 0


@sqlite
def test_a_private_address_is_refused_unless_the_setting_allows_it(shop):
    server = Catalog([record(1)])
    try:
        assert Supplier(shop, server.setup()).full().outcome == ("FAILED", "FETCH_ADDRESS_PRIVATE")
        assert server.requests == []
    finally:
        server.stop()
