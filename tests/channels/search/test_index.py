import pytest
from sqlalchemy import event, true, update

from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import consumers
from shelfgate.channels import search
from shelfgate.channels.search import consumer, postings, products
from shelfgate.channels.search.consumer import SEARCH
from shelfgate.errors import Refusal
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.db import tables
from shelfgate.ops.downloads import downloads
from shelfgate.sources.bulk_edits import bulk
from shelfgate.sources.bulk_edits.operations import Reprice
from shelfgate.worker import embedded
from tests.support.console import words
from tests.support.shop import OPERATOR, Shop, Task

SHEET = """\
product,sku,title,brand,option:Color,price,gtin,status
shirt,LS-100,Linen shirt,Oka,Sand,30,4006381333931,
shirt,LS-101,,,Navy,30,,
buds,E1,无线蓝牙耳机,,,50,,
mug,MUG,Stoneware cup,Hearth,,9,,offline
big,MUG-2,Large mug,Hearth,,12,,
"""


def listed(site, text, size=50, **filters):
    keys, after = [], None
    with site.db.read() as conn:
        while True:
            page = search.listing(conn, search.ProductFilters(text, **filters), true(), after, size).page
            keys += [row.display_key for row in page.rows]
            if (after := page.next_after) is None:
                return keys


def found(site, text, **filters):
    """What the list shows, which must be what a bulk action would take."""
    keys = listed(site, text, **filters)
    with site.db.read() as conn:
        chosen = search.selection(conn, search.ProductFilters(text, **filters)).with_only_columns(
            tables.spu.c.display_key
        )
        assert sorted(conn.scalars(chosen)) == sorted(keys)
    return sorted(keys)


def switch(site, action):
    site.db.transact(lambda conn: action(conn, COMMAND_LINE, SEARCH.name))


def test_search_gives_the_same_before_and_after_the_index_has_caught_up(site, shop, monkeypatch):
    shop.upload(SHEET)
    other = Shop(site, "other")
    other.upload("sku,title,price\ntheirs,Linen napkin,5\n")
    expected = {
        "lin": ["shirt", "theirs"],
        "oka navy": ["shirt"],
        "ls-101": ["shirt"],
        "04006381333931": ["shirt"],
        "耳机": ["buds"],
        "mug": ["big", "mug"],
        "linen mug": [],
        "%": [],
    }
    for step in ("trailing", "indexed", "too many to list"):
        assert {text: found(site, text) for text in expected} == expected, step
        assert found(site, "linen", merchant_id=other.merchant.id) == ["theirs"]
        assert found(site, "hearth", status="online", category="GENERAL") == ["big"]
        assert listed(site, "mug") == ["mug", "big"]  # the exact code first, though it is older
        shop.work()
        if step == "indexed":
            monkeypatch.setattr(products, "LISTED_IDS", 1)

    shop.upload("product,sku,title\nshirt,LS-100,Hemp shirt\n")
    for _step in ("trailing", "indexed"):
        assert (found(site, "linen"), found(site, "hemp")) == (["theirs"], ["shirt"])
        shop.work()


def test_pages_go_through_many_blocks_without_a_gap_or_a_repeat(monkeypatch, site, shop):
    monkeypatch.setattr(postings, "BLOCK", 2)
    monkeypatch.setattr(consumer, "SLICE_PRODUCTS", 25)
    rows = (
        f"P{n},{'Red' if n % 2 else 'Blue'} {'mug' if n % 3 else 'pan'},5,{'offline' * (n < 9)}\n" for n in range(80)
    )
    shop.upload("sku,title,price,status\n" + "".join(rows))
    shop.work()
    newest_first = [row.display_key for row in reversed(shop.rows(tables.spu))]
    red_mugs = [key for key in newest_first if int(key[1:]) % 2 and int(key[1:]) % 3]
    assert listed(site, "red mug", size=7) == red_mugs
    monkeypatch.setattr(products, "LISTED_IDS", 3)
    assert listed(site, "red mug", size=2, status="offline") == [key for key in red_mugs if int(key[1:]) < 9]


@pytest.mark.only("sqlite")
def test_a_price_or_stock_change_costs_the_index_only_its_watermark(site, shop):
    shop.upload(SHEET)
    shop.work()
    shop.upload("sku,price,stock\nE1,51,4\nMUG-2,12,7\n")
    statements = []

    def note(_conn, _cursor, statement, *_rest):
        statements.append(statement)

    event.listen(site.db.engine, "before_cursor_execute", note)
    shop.work()
    event.remove(site.db.engine, "before_cursor_execute", note)
    assert statements
    assert [one for one in statements if "search_posting" in one or "search_document" in one] == []
    with site.db.read() as conn:
        assert outbox.watermark(conn, SEARCH.name) == outbox.head(conn)


@pytest.mark.only("sqlite")
def test_nothing_acts_on_words_while_the_index_is_far_behind(site, shop, console, monkeypatch):
    monkeypatch.setattr(products, "PAGE_MAX_UNINDEXED", 1)
    monkeypatch.setattr(products, "ACTION_MAX_UNINDEXED", 1)
    monkeypatch.setattr(products, "_WAIT_SECONDS", 0.05)
    shop.upload(SHEET)
    shop.work()
    merchant, filters = console.sign_in("merchant", shop=shop), search.ProductFilters("hearth", shop.merchant.id)
    edit = Task(shop, bulk.start(site, OPERATOR, bulk.Selection(filters), Reprice(by=5), "token"))
    shop.upload("sku,brand\nE1,Hearth\nMUG,Oka\nMUG-2,Oka\n")

    assert "The search index is behind" in merchant.read("/products?q=hearth")
    assert "The search index is behind" in merchant.read("/preview?q=hearth")
    assert "Exact match" in merchant.read("/products?q=e1")
    assert "The search index is catching up" in words(merchant.get("/products/bulk?q=hearth"))
    assert "Preview for 4 products" in merchant.read("/products/bulk?category=GENERAL")
    assert embedded.run_next(site, task_id=edit.id)
    assert edit.row.total_count == 0  # it waits

    shop.work()
    assert [item.object_key for item in shop.rows(tables.item, tables.item.c.task_id == edit.id)] == ["buds"]

    switch(site, consumers.pause)
    shop.upload("sku,brand\nMUG,Hearth\nMUG-2,Hearth\n")
    export = downloads.request_export(site, OPERATOR, shop.merchant, filters, "csv")
    shop.work()
    assert "since it was paused" in merchant.read(f"/downloads/{export.public_id}")
    with pytest.raises(Refusal, match="SEARCH_PAUSED"):
        found(site, "hearth")
    switch(site, consumers.resume)
    shop.work()
    assert found(site, "hearth") == ["big", "buds", "mug"]


@pytest.mark.only("sqlite")
def test_the_header_jumps_to_a_single_exact_hit_and_lists_the_rest(site, shop, console):
    task = shop.upload(SHEET)
    theirs = Shop(site, "other").upload("sku,title,price\nE1,Secret kettle,5\n")
    site.db.transact(lambda conn: conn.execute(update(tables.task).values(title="Spring range.csv")))
    merchant, support = console.sign_in("merchant", shop=shop), console.sign_in("support")

    def ask(visitor, text):
        response = visitor.get("/search", query_string={"q": text})
        return response.location or words(response)

    shirt, buds = shop.live("shirt"), shop.live("buds")
    for text in (" ls-101 ", "4006381333931", "SHIRT"):
        assert ask(merchant, text) == f"/products/{shirt.id}"
    assert ask(merchant, 3) == f"/products/{shop.rows(tables.sku)[2].spu_id}"  # a SKU's id
    assert ask(merchant, task.public_id.upper()) == ask(merchant, task.row.trace_id) == f"/tasks/{task.public_id}"
    assert ask(merchant, "e1") == f"/products/{buds.id}"
    assert ask(support, "e1").count("Exact match") == 2
    assert "Large mug" in ask(merchant, "hearth")
    assert (ask(merchant, "spring").count("Spring range.csv"), ask(support, "spring").count("Spring range.csv")) == (
        1,
        2,
    )
    for text in ("kettle", theirs.public_id, theirs.row.trace_id, "\0", "9" * 30, "耳" * 300):
        assert "Nothing matches" in ask(merchant, text)
