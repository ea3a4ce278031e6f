import threading

import pytest

from shelfgate.errors import Refusal
from shelfgate.infra.db import tables
from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from shelfgate.review.conflicts import queries as conflict_queries, resolution
from tests.support.console import form_values, links, words
from tests.support.sheets import edited
from tests.support.shop import COLLEAGUE, OPERATOR, Shop, Task

MUG = "sku,title,price,stock\nA1,Mug,100,4\n"


def values(shop, *names):
    return [shop.sku("A1")[name] for name in names]


def sides(task, item_no=0):
    clashes = conflict_queries.find(task.site, task.row, item_no).comparison.clashes
    return {one.field: (one.base, one.live, one.proposed) for clash in clashes for one in clash.fields}


def resolve(task, *taken, item_no=0):
    case = conflict_queries.find(task.site, task.row, item_no)
    choices = {c.name: "proposed" if c.fields[0].field in taken else "live" for c in case.comparison.clashes}
    edit = resolution.resolve(task.site, OPERATOR, case, choices, case.seen)
    return edit and Task(task.shop, edit).finish()


@pytest.fixture
def at_publishing(shop):
    shop.upload(MUG)
    task = shop.upload("sku,title,brand,price\nA1,Cup,Oka,50\n")
    shop.upload("sku,title,price\nA1,Beaker,110\n", by=COLLEAGUE)
    return task.approve()


def test_a_conflict_at_publishing_is_resolved_field_by_field(shop, at_publishing):
    assert sides(at_publishing) == {"title": ("Mug", "Beaker", "Cup"), "price": ("100", "110", "50")}
    assert resolve(at_publishing, "title").counts == {"published": 1}
    assert values(shop, "title", "price", "brand") == ["Cup", "110.00", "Oka"]
    assert [letter.status for letter in shop.rows(tables.dead_letter)] == ["RESOLVED"]


def test_a_risky_resolution_waits_for_review(shop, at_publishing):
    edit = resolve(at_publishing, "price")
    assert (edit.counts, values(shop, "price")) == ({"in_review": 1}, ["110.00"])
    edit.approve()
    assert values(shop, "title", "price") == ["Beaker", "50.00"]


def test_two_people_cannot_both_resolve(shop, at_publishing):
    case, outcomes, start = conflict_queries.find(shop.site, at_publishing.row, 0), [], threading.Barrier(2)

    def choose(side):
        start.wait()
        try:
            resolution.resolve(shop.site, OPERATOR, case, {c.name: side for c in case.comparison.clashes}, case.seen)
            outcomes.append("resolved")
        except Refusal as refusal:
            outcomes.append(refusal.problem.code.name)

    threads = [threading.Thread(target=choose, args=(side,)) for side in ("live", "proposed")]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert sorted(outcomes) == ["CONFLICT_SETTLED", "resolved"]
    assert shop.count(tables.task, tables.task.c.task_type == "OPS_EDIT") == 1


def test_an_edited_export_conflicts_in_a_field_and_in_its_count(shop):
    shop.upload(MUG)
    sheet = edited(shop.export("csv"), 0, title="Cup", price="105", stock="9")
    shop.upload("sku,title,description,stock\nA1,Beaker,Theirs,6\n", by=COLLEAGUE)
    task = shop.upload(sheet)
    assert sides(task) == {"title": ("Mug", "Beaker", "Cup"), "stock": (4, 6, 9)}
    resolve(task, "stock")
    assert values(shop, "title", "description", "price", "stock") == ["Beaker", "Theirs", "105.00", 9]


def test_only_the_conflicting_row_of_an_exported_product_is_sent_again(shop):
    shop.upload("product,sku,title,option:Size,price\nmug,A1,Mug,S,100\nmug,A2,,L,100\n")
    sheet = edited(edited(shop.export("csv"), 0, price="10"), 1, price="104")
    shop.upload("sku,price\nA2,108\n", by=COLLEAGUE)
    task = shop.upload(sheet)
    assert task.counts == {"in_review": 1, "failed": 1}
    assert conflict_queries.find(shop.site, task.row, 0) is None
    assert resolve(task, "price", item_no=1).counts == {"published": 1}
    assert [line["price"] for line in shop.lines()] == ["100.00", "104.00"]


def test_an_edit_from_an_old_form_conflicts_at_planning(shop):
    shop.upload(MUG)
    shop.upload("sku,title,price\nA1,Beaker,110\n", by=COLLEAGUE)
    # The price is only restated, so it is no conflict.
    task = shop.edit(Edit("A1", 1, Patch({"title": "Cup"}, {shop.sku("A1")["sku_id"]: {"price": "100"}})))
    assert (task.errors, sides(task)) == ([(1, "VERSION_CONFLICT")], {"title": ("Mug", "Beaker", "Cup")})
    assert resolve(task) is None
    assert values(shop, "title", "version") == ["Beaker", 2]
    with pytest.raises(Refusal, match="CONFLICT_SETTLED"):
        resolve(task, "title")


@pytest.mark.parametrize(("taken", "offer"), [((), ["15000", "JPY"]), (("price",), ["90.00", "EUR"])])
def test_an_amount_is_chosen_together_with_its_currency(shop, taken, offer):
    shop.upload(MUG)
    task = shop.upload("sku,price\nA1,90\n", confirmed=False)
    shop.upload("sku,price,currency\nA1,15000,JPY\n", by=COLLEAGUE, approve=True)
    assert sides(task.confirm()) == {"price": ("100", "15000", "90"), "currency": ("EUR", "JPY", "EUR")}
    if edit := resolve(task, *taken):
        edit.approve()
    assert values(shop, "price", "currency") == offer


def test_a_product_that_two_people_create_has_no_base(shop):
    task = shop.upload("sku,title,price,stock\nA1,Cup,100,9\n", confirmed=False)
    shop.upload(MUG, by=COLLEAGUE)
    assert sides(task.confirm()) == {"title": (None, "Mug", "Cup"), "stock": (None, 4, 9)}
    resolve(task, "title")
    assert values(shop, "title", "stock") == ["Cup", 4]


def test_resolving_a_change_that_still_waits_takes_it_out_of_the_queue(shop, console):
    shop.upload(MUG)
    task = shop.upload("sku,price\nA1,50\n")
    shop.upload("sku,price\nA1,110\n", by=COLLEAGUE)
    url = f"/tasks/{task.public_id}/conflicts/0"
    reviewer = console.sign_in("reviewer")
    assert url in links(reviewer.get(f"/review/{task.public_id}/0"))
    assert "The merchant or an operator can resolve it" in reviewer.read(url)
    assert resolve(task, "price").counts == {"in_review": 1}
    assert (task.counts, task.warnings[-1]) == ({"unchanged": 1}, (2, "CONFLICT_RESOLVED"))
    assert "Resolved by operator" in reviewer.read(url)


def test_the_page_is_reached_from_everywhere_and_refuses_a_stale_choice(site, shop, console, at_publishing):
    task, admin, merchant = at_publishing.public_id, console.sign_in("admin"), console.sign_in("merchant", shop=shop)
    url, price = f"/tasks/{task}/conflicts/0", f"{shop.sku('A1')['sku_id']}:price"
    assert f"/tasks/{task}/conflicts" in links(merchant.get(f"/tasks/{task}"))
    for page in (f"/tasks/{task}/rows/0", f"/tasks/{task}/conflicts", "/dead-letters", f"/review/{task}/0"):
        assert url in links(admin.get(page)), page
    assert console.sign_in("other", "merchant", shop=Shop(site, "other")).get(url).status_code == 404
    assert "Base: what it was 100.00 EUR Keep live 110.00 EUR (+10.0%) Take proposed 50.00 EUR" in merchant.read(url)

    seen, choices = form_values(merchant.get(url))["seen"], {"product:title": "proposed", price: "live"}
    assert "Not every field has a choice" in words(merchant.post(url, seen=seen, **{price: "live"}))
    shop.upload("sku,title\nA1,Tumbler\n", by=COLLEAGUE)
    again = merchant.post(url, seen=seen, **choices)
    assert "changed again" in words(again)
    assert merchant.post(url, seen=form_values(again)["seen"], **choices).status_code == 303
    shop.work()
    assert values(shop, "title", "price") == ["Cup", "110.00"]
    assert "Resolved by merchant" in merchant.read(f"/tasks/{task}/conflicts")


@pytest.mark.only("sqlite")
def test_a_resolution_that_fails_its_checks_is_refused_and_the_conflict_stays_open(console, shop):
    shop.upload(MUG)
    shop.upload("sku,price\nA1,105\n")
    sku_id = shop.sku("A1")["sku_id"]
    task = shop.edit(Edit("A1", 1, Patch(skus={sku_id: {"price": "0"}})), by=COLLEAGUE)
    operator, url = console.sign_in("operator"), f"/tasks/{task.public_id}/conflicts/0"
    seen = form_values(operator.get(url))["seen"][0]
    refused = operator.post(url, seen=seen, **{f"{sku_id}:price": "proposed"})
    assert refused.status_code == 409 and "the conflict stays open" in words(refused)
    assert (shop.count(tables.conflict_resolution), shop.rows(tables.dead_letter)[0].resolved_at) == (0, None)
    assert operator.post(url, seen=seen, **{f"{sku_id}:price": "live"}).status_code == 303


def test_a_conflict_opens_again_when_its_resolution_is_rejected(shop, at_publishing):
    resolve(at_publishing, "price").reject("No")
    with shop.site.db.read() as conn:
        assert [row.resolved_by for row in conflict_queries.of_task(conn, at_publishing.id, None).rows] == [None]
    assert resolve(at_publishing, "title").counts == {"published": 1}
    with pytest.raises(Refusal, match="CONFLICT_SETTLED"):
        resolve(at_publishing)
