import re

import pytest

from shelfgate.history import audit_search
from shelfgate.infra.db import tables
from tests.support.console import links, words
from tests.support.history import undo
from tests.support.shop import COLLEAGUE, Shop


@pytest.fixture
def support(console):
    return console.sign_in("support")


def test_each_filter_finds_actions_and_publishes(site, support):
    shop = Shop(site, trusted=False)
    first = shop.upload("product,sku,title,price\napron,A-1,Apron,10\n").approve()
    second = shop.upload("sku,title,price\nB,Bowl,10\n", by=COLLEAGUE).approve()
    apron = shop.live("apron").id
    for query in ("product=APRON", "product=a-1", f"product=%23{apron}", f"task={first.public_id}"):
        actions, publishes = support.read(f"/audit?{query}"), support.read(f"/audit?{query}&show=publishes")
        assert "operator started the task" in actions
        assert "reviewer approved the change · Apron" in actions
        assert "Apron, version 1 Created By operator, approved by reviewer" in publishes
        assert "Bowl" not in actions + publishes
    for query in ("user=colleague", f"trace={second.row.trace_id}"):
        both = support.read(f"/audit?{query}") + support.read(f"/audit?{query}&show=publishes")
        assert ("colleague started the task" in both, "Bowl, version 1" in both, "Apron" in both) == (True, True, False)
    assert "Bowl, version 1" in support.read("/audit?user=reviewer&show=publishes")


def test_publishes_are_paged_by_key_and_cost_no_audit_rows(shop, support):
    before = shop.count(tables.audit_log)
    for start in (0, 40):
        shop.upload("sku,title,price\n" + "".join(f"S{n},Thing{n},5\n" for n in range(start, start + 40)))
    assert shop.count(tables.audit_log) == before + 2
    first = support.get("/audit?show=publishes")
    (following,) = (link for link in links(first) if "after=" in link)
    shop.upload("sku,title,price\nLate,Thing999,5\n")
    shown = re.findall(r"Thing(\d+), version", words(first) + support.read(following))
    assert sorted(map(int, shown)) == list(range(80))


def test_a_users_publishes_are_those_sent_and_those_approved_in_one_order(site, monkeypatch):
    monkeypatch.setattr(audit_search, "PAGE_SIZE", 2)
    shop, sheet = Shop(site, trusted=False), "sku,title,price\n{0}1,{0},5\n{0}2,{0},5\n{0}3,{0},5\n".format
    shop.upload(sheet("A"), by=COLLEAGUE).approve()
    shop.upload(sheet("B")).approve(by=COLLEAGUE)
    shop.upload(sheet("C")).approve()
    for _ in range(4):
        shop.upload(sheet("A"), by=COLLEAGUE)
    shop.upload(sheet("D"), by=COLLEAGUE).approve()
    titles, after = "", None
    with site.db.read() as conn:
        for _ in range(5):
            rows, after = audit_search.publishes(conn, audit_search.AuditFilters("colleague"), after)
            titles += "".join(row.product_title for row in rows)
    assert (titles, after) == ("DDDBBBAAA", None)


@pytest.mark.only("sqlite")
def test_an_undo_and_the_sites_own_events_are_told_in_words(shop, support):
    shop.upload("sku,title,price\nA,Apron,100\n")
    undo(shop.upload("sku,price\nA,1\n"))
    text = support.read("/audit")
    for told in ("asked to undo the task", "withdrew what still waited", "added a merchant Code: acme"):
        assert told in text


@pytest.mark.only("sqlite")
def test_a_filter_that_names_nothing_says_so_and_a_merchant_is_kept_out(shop, console, support):
    shop.upload("sku,title,price\nA,Apron,100\n")
    assert "No task has the id “nope”" in support.read("/audit?task=nope")
    assert "No product has the key or SKU “#99999999999999999999”" in support.read(
        "/audit?product=%2399999999999999999999"
    )
    assert "Apron" in support.read("/audit?show=publishes&after=junk")
    assert console.sign_in("merchant", shop=shop).get("/audit").status_code == 403
