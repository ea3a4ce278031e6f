"""An answer that was not read to its end is never taken for the supplier's whole list."""

import gzip
import json
import zlib

import pytest

from shelfgate import formats
from shelfgate.errors import Problem
from tests.support.suppliers import Supplier, record
from tests.support.websites import answering

pytestmark = pytest.mark.only("sqlite")

LINES = ["sku,title,price,stock\n", *(f"A{n:02},Thing {n},19.90,5\n" for n in range(30))]
FEED = "".join(LINES).encode()
# Nine tenths, so that the rule on mass delisting would not hold the rest.
MOST, REST = "".join(LINES[:28]).encode(), "".join(LINES[28:]).encode()
FIRST_MEMBER = gzip.compress(MOST)


def unfinished(wbits):
    stream = zlib.compressobj(wbits=wbits)
    return stream.compress(MOST) + stream.flush(zlib.Z_SYNC_FLUSH)


@pytest.fixture
def feed(shop, server):
    server.app = answering(FEED)
    supplier = Supplier(shop, {"connector": "feed", "address": f"{server.url}/feed", "per_minute": 60_000})
    assert supplier.full().counts == {"published": 30}
    return supplier


def test_every_member_and_layer_of_a_compressed_feed_is_read(feed, server):
    members = FIRST_MEMBER + gzip.compress(REST)
    for body, encoding in (
        (members, "gzip"),
        (members, "X-GZIP"),
        (members + b"\0\0", "identity"),
        (gzip.compress(members), "gzip"),
        (gzip.compress(members), "gzip, gzip"),
        (zlib.compress(FEED), "deflate"),
        (FEED.rstrip(), "utf-8"),
    ):
        server.app = answering(body, content_encoding=encoding)
        run = feed.full()
        assert (run.outcome, run.row.figures["unchanged"], run.task) == (("DONE", None), 30, None), encoding


def test_a_feed_that_is_cut_short_or_damaged_fails_the_run_with_its_cause(feed, server):
    for body, headers, cause in (
        (unfinished(31), {"content_encoding": "gzip"}, "gzip data is cut short"),
        (FIRST_MEMBER + gzip.compress(REST)[:25], {"content_encoding": "gzip"}, "gzip data is cut short"),
        (gzip.compress(FEED)[:-3], {"content_encoding": "gzip"}, "gzip data is cut short"),
        (b"", {"content_encoding": "gzip"}, "gzip data is cut short"),
        (FIRST_MEMBER + REST, {"content_encoding": "gzip"}, "gzip data is damaged"),
        (unfinished(31), {}, "gzip data is cut short"),
        (unfinished(15), {"content_encoding": "deflate"}, "deflate data is cut short"),
        (MOST, {"content_encoding": "br"}, "compressed with br"),
        (MOST, {"content_length": str(len(FEED))}, "complete message body"),
        (MOST + b"A27,Thing 27,1", {}, "breaks off in row 29"),
        (MOST + b"A2", {}, "breaks off in row 29"),
        (MOST + b'A27,"Thi', {}, "breaks off in row 29"),
        (MOST, {"link": '</feed?page=2>; rel="next"'}, "links to a next page"),
    ):
        server.app = answering(body, **headers)
        run = feed.full().row
        assert run.status == "FAILED", cause
        assert cause in Problem.from_json(run.problem).message
    assert len(feed.on_sale()) == 30


def test_the_command_fails_on_a_feed_that_is_cut_short(feed, server, commands):
    server.app = answering(MOST + b"A27,Thing 27,1")
    commands.env["SHELFGATE_ALLOW_PRIVATE_ADDRESSES"] = "1"
    done = commands.run("supplier", "sync", feed.name, "--full")
    assert (done.returncode, "breaks off" in done.stderr, len(feed.on_sale())) == (2, True, 30)


def test_the_command_fails_on_a_list_that_falls_short_of_its_total(shop, server, commands):
    server.total = 7
    commands.env["SHELFGATE_ALLOW_PRIVATE_ADDRESSES"] = "1"
    done = commands.run("supplier", "sync", Supplier(shop, server.setup()).name, "--json")
    assert (done.returncode, json.loads(done.stdout)["published"], "announced 7" in done.stderr) == (2, 6, True)


def test_a_feed_that_ends_only_with_its_connection_has_to_come_twice(feed, server):
    answers = [MOST, FEED, FEED, FEED, MOST, MOST]
    server.app = answering(lambda: iter([answers.pop(0)]))  # which gets no Content-Length
    assert (feed.full().row.failed_request_count, len(feed.on_sale())) == (1, 30)
    assert (feed.full().outcome, len(feed.on_sale())) == (("DONE", None), 27)


def test_the_size_limit_holds_for_all_members_together(feed, server, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", len(FEED) - 1)
    for headers, code in (({"content_encoding": "gzip"}, "FETCH_TOO_LARGE"), ({}, "FILE_TOO_LARGE")):
        server.app = answering(FIRST_MEMBER + gzip.compress(REST), **headers)
        assert feed.full().outcome == ("FAILED", code)


def test_pages_that_do_not_add_up_to_the_list_take_nothing_offline(shop, server):
    supplier = Supplier(shop, server.setup(paging="none", next_path="", total_path=""))
    assert supplier.full().counts == {"published": 6}, "the one answer links to more"

    def empty(start_response, body):
        start_response("200 OK", [])
        return [json.dumps({"items": [], "meta": {"next": True}}).encode()]

    supplier.change(paging="offset", next_path="meta.next")
    server.faults = {4: [empty] * 5}
    assert supplier.full().outcome == ("FAILED", "SUPPLIER_PAGE_EMPTY")

    def delete_the_first(start_response, body):
        del server.records[0]  # so S3 moves onto the page that has been read
        start_response("200 OK", [])
        return [body]

    supplier.change(total_path="meta.total")
    server.faults = {0: [delete_the_first]}
    assert supplier.full().outcome == ("DONE", "SUPPLIER_LIST_CUT_SHORT")
    assert len(supplier.on_sale()) == 6

    server.app = answering(gzip.compress(json.dumps({"items": [record(2)]}).encode())[:-4], content_encoding="gzip")
    assert supplier.full().outcome == ("FAILED", "SUPPLIER_UNREACHABLE")


def test_a_gzipped_feed_without_a_length_is_downloaded_once(feed, server):
    answers = [gzip.compress(FEED)] * 2
    server.app = answering(lambda: iter([answers.pop()]))
    assert (feed.full().outcome, len(answers)) == (("DONE", None), 1)


@pytest.mark.parametrize("key", ["", "#REF!", "4.00638E+12", "x" * 300], ids=["empty", "error", "rounded", "long"])
def test_a_row_whose_key_cannot_be_read_keeps_its_sku_listed(feed, server, key):
    server.app = answering(FEED.replace(b"A07,", f"{key},".encode()).replace(LINES[-1].encode(), b""))
    assert feed.full().counts == {"failed": 1, "published": 1}
    assert feed.on_sale() == {f"A{n:02}" for n in range(29)}


def test_the_command_fails_on_a_list_that_has_become_empty(feed, server, commands):
    server.app = answering(LINES[0].encode())
    commands.env["SHELFGATE_ALLOW_PRIVATE_ADDRESSES"] = "1"
    done = commands.run("supplier", "sync", feed.name, "--full")
    assert (done.returncode, "found no product" in done.stderr, len(feed.on_sale())) == (2, True, 30)
