"""A task that harms much of the catalog waits as a whole, with its stock counts."""

import io
from datetime import timedelta

import pytest

from shelfgate import clock
from shelfgate.history import rollback, undo_requests
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import tables
from shelfgate.model.patch import Patch
from shelfgate.pipeline import scheduling
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.summary import forecast, summary
from shelfgate.sources.stock import stock_files
from tests.support.api import Client
from tests.support.console import form_values, words
from tests.support.editing import OpenForm, bulk_edit
from tests.support.shop import COLLEAGUE, OPERATOR, Task

SIZE = 30
sqlite_only = pytest.mark.only("sqlite")


def sheet(columns, cells, rows=SIZE):
    """`cells` is formatted with the row's number `n`, and with the following row's as `next`."""
    return f"sku,{columns}\n" + "".join(f"S{n},{cells.format(n=n, next=(n + 1) % rows)}\n" for n in range(rows))


def stock_up(shop, rows=SIZE):
    cells = "Blue stoneware mug {n},100,5,Oka,Holds tea,https://cdn.example.com/{n}.jpg"
    assert shop.upload(sheet("title,price,stock,brand,description,images", cells, rows)).counts == {"published": rows}


def stocks(shop):
    return {line["stock"] for line in shop.lines()}


def decide(console, task, verdict, name="reviewer", *roles):
    reviewer, page = console.sign_in(name, *roles), f"/review/task/{task.public_id}"
    assert (
        reviewer.post(page, **form_values(reviewer.get(page)) | {"verdict": verdict, "note": "No"}).status_code == 303
    )
    task.shop.work()
    return task


@sqlite_only
@pytest.mark.parametrize(
    ("columns", "cells", "sentence"),
    [
        ("status", "offline", "It takes 30 of the 30 online SKUs offline."),
        ("stock", "0", "It sells out 30 of"),
        ("price", "89", "It moves the price of 30 of the 30 online SKUs by over 10%."),
        ("sale_price", "85", "It moves the price"),
        ("brand", "", "It empties a field"),
        ("description", "<p>&nbsp;<br></p>", "It empties a field"),
        ("images", "", "It empties a field"),
        ("images", "https://cdn.example.com/{next}.jpg", "It replaces all the pictures"),
        ("title", "Blue stoneware mug {next}", "another title altogether"),
        ("title", "Garden chair {n}", "another title altogether"),
    ],
)
def test_a_disaster_waits_as_a_whole(shop, columns, cells, sentence):
    stock_up(shop)
    before = shop.lines()
    task = shop.upload(sheet(columns, cells), confirmed=False, empty_clears=True)
    foreseen = forecast(task.row)
    assert (task.confirm().counts, shop.lines()) == ({"in_review": SIZE}, before)
    assert sentence in foreseen["held"] and summary(task.row) == foreseen
    assert task.approve().counts == {"published": SIZE}
    assert all(old != new for old, new in zip(before, shop.lines(), strict=True))


@sqlite_only
@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("price", "110"),
        ("stock", "1"),
        ("title", "Oka blue stoneware mug {n} (2027)"),
        ("title", "Navy stoneware mugs {n}"),
        ("description", "Holds coffee"),
        ("images", "https://cdn.example.com/new-{n}.jpg|https://cdn.example.com/{n}.jpg"),
        ("images", "https://cdn.example.com/{n}.jpg?v=1700000000"),
        ("mpn", "M-{n}"),
    ],
)
def test_ordinary_work_on_the_whole_catalog_publishes(shop, columns, cells):
    stock_up(shop)
    assert shop.upload(sheet(columns, cells)).counts == {"published": SIZE}


@sqlite_only
@pytest.mark.parametrize(("online", "harmed", "waits"), [(19, 19, False), (99, 20, True), (100, 20, False)])
def test_the_hold_needs_twenty_skus_that_are_over_a_fifth_of_those_online(shop, online, harmed, waits):
    stock_up(shop, online)
    shop.upload("sku,title,price,status\n" + "".join(f"OFF{n},Old,5,offline\n" for n in range(10)))
    assert shop.upload(sheet("stock", "0", harmed)).counts == {"in_review" if waits else "published": harmed}


@sqlite_only
def test_selling_out_by_availability_waits(shop):
    shop.upload(sheet("title,price", "Mug,10"))
    assert shop.upload(sheet("availability", "out_of_stock")).counts == {"in_review": SIZE}


@sqlite_only
def test_rows_that_trip_different_rules_add_up(shop, console):
    shop.upload(sheet("title,price", "Mug,10", 100))
    rows = [f"S{n},{'10,USD,' if n < 30 else '10,EUR,99' if n < 60 else '11,EUR,'}\n" for n in range(100)]
    task = shop.upload("sku,price,currency,compare_at_price\n" + "".join(rows))
    assert task.counts == {"in_review": 100}
    page = console.sign_in("reviewer").read(f"/review/task/{task.public_id}")
    assert "Currency changed 30 rows" in page and "High compare-at price 30 rows" in page


def test_held_counts_apply_on_approval_and_never_replace_a_later_count(shop, console):
    stock_up(shop)
    task = shop.upload(sheet("stock,mpn", "0,").replace("S1,0,", "S1,0,M-1"))
    assert (task.counts, stocks(shop)) == ({"in_review": SIZE}, {5})
    reviewer = console.sign_in("rita", "reviewer")
    assert reviewer.read("/review").count("It sells out 30 of the 30 online SKUs.") == 1
    assert "Stock</th>" in reviewer.get(f"/review/{task.public_id}/0").text
    for page in (f"/tasks/{task.public_id}/rows/0", f"/products/{shop.live('S0').id}"):
        assert reviewer.get(page).status_code == 200
    assert "Stock counts of 29 products" in reviewer.read("/review/group?group=count")
    shop.upload("sku,stock\nS0,9", by=COLLEAGUE)
    assert decide(console, task, "approve").counts == {"published": SIZE}
    assert (stocks(shop), shop.sku("S0")["stock"], task.warnings) == ({0, 9}, 9, [(2, "LATER_COUNT_KEPT")])
    assert undo(task).counts["published"] == SIZE - 1
    assert stocks(shop) == {5, 9}


def undo(task):
    return Task(task.shop, undo_requests.start(task.site, OPERATOR, task.row)).finish().confirm()


@pytest.mark.parametrize("ending", ["reject", "send_back", "cancel"])
def test_held_counts_never_apply_without_approval(shop, console, ending):
    stock_up(shop)
    task = shop.upload(sheet("price,stock", "85,77"))
    task.cancel() if ending == "cancel" else decide(console, task, ending)
    assert (task.counts, stocks(shop), shop.sku("S0")["price"]) == ({"failed": SIZE}, {5}, "100.00")


@sqlite_only
def test_approving_with_the_import_covers_the_hold(shop):
    stock_up(shop)
    assert (shop.upload(sheet("stock", "0"), approve=True).counts, stocks(shop)) == ({"published": SIZE}, {0})


@sqlite_only
def test_only_an_admin_decides_their_own_task(shop, console):
    stock_up(shop)
    task = shop.upload(sheet("stock", "0"))
    own, page = console.sign_in("operator", "operator", "reviewer"), f"/review/task/{task.public_id}"
    form = form_values(console.sign_in("reviewer").get(page)) | {"verdict": "approve"}
    form.pop("csrf_token", None)
    assert (own.post(page, **form).status_code, stocks(shop)) == (409, {5})
    task.cancel()
    by_admin = shop.upload(sheet("stock", "0"), by=Actor("boss", OPERATOR.roles))
    assert decide(console, by_admin, "approve", "boss", "admin").counts == {"published": SIZE}
    approvals = shop.rows(tables.audit_log, tables.audit_log.c.action == "change.approved")
    assert {entry.detail["own"] for entry in approvals} == {True}


def test_a_repeat_joins_a_held_task_and_a_corrected_file_replaces_it(shop, console):
    stock_up(shop)
    first, repeat = shop.upload(sheet("stock", "0")), shop.upload(sheet("stock", "0"))
    assert console.sign_in("reviewer").read("/review").count("It sells out") == 1
    corrected = shop.upload(sheet("stock", "4").replace("S0,4", "S0,5"))
    assert corrected.counts == {"published": SIZE - 1, "unchanged": 1}
    assert (first.counts, repeat.counts, stocks(shop)) == ({"unchanged": SIZE}, {"unchanged": SIZE}, {4, 5})


@sqlite_only
def test_tasks_that_differ_only_in_their_counts_do_not_share_a_verdict(shop):
    stock_up(shop)
    first, second = shop.upload(sheet("price,stock", "85,7")), shop.upload(sheet("price,stock", "85,8"), by=COLLEAGUE)
    first.approve()
    assert (second.counts, stocks(shop)) == ({"in_review": SIZE}, {7})


@sqlite_only
def test_a_newer_price_leaves_the_held_counts_waiting(shop):
    stock_up(shop)
    held = shop.upload(sheet("price,stock", "85,7"))
    shop.upload(sheet("price", "99"))
    assert (held.counts, stocks(shop)) == ({"in_review": SIZE}, {5})
    assert (held.approve().counts, stocks(shop), shop.sku("S0")["price"]) == ({"published": SIZE}, {7}, "99.00")


@sqlite_only
def test_an_undo_and_a_bulk_edit_are_held_like_a_file(shop, console):
    created = shop.upload(sheet("title,price", "Mug,10"))
    edit = bulk_edit(console.sign_in("olga", "operator"), shop, "merchant=acme", operation="offline")
    assert edit.confirm().counts == {"in_review": SIZE}
    assert undo(created).counts == {"in_review": SIZE}
    assert {line["status"] for line in shop.lines()} == {"online"}


@sqlite_only
def test_a_held_undo_keeps_the_count_of_a_product_that_was_edited_after_its_preview(shop):
    stock_up(shop)
    preview = undo_requests.start(shop.site, OPERATOR, shop.upload(sheet("price,stock", "85,7"), approve=True).row)
    undoing = Task(shop, preview).finish()
    shop.upload("sku,mpn\nS0,M-1", by=COLLEAGUE)
    assert (undoing.confirm().counts, stocks(shop)) == ({"in_review": SIZE}, {7})
    assert (undoing.approve().counts, stocks(shop)) == ({"published": SIZE}, {5})


@sqlite_only
def test_a_rollback_of_many_variants_is_held(shop):
    variants = "product,sku,title,option:Size,price\n" + "".join(f"tee,T{n},Tee,{n},{{0}}\n" for n in range(SIZE))
    shop.upload(variants.format(100))
    shop.upload(variants.format(115), approve=True)
    task = Task(shop, rollback.submit(shop.site, OPERATOR, shop.live("tee"), 1, seen=2)).finish()
    assert task.counts == {"in_review": 1}


@sqlite_only
def test_the_form_says_that_an_edit_of_many_variants_will_wait(shop, console):
    shop.upload("product,sku,title,option:Size,price\n" + "".join(f"tee,T{n},Tee,{n},10\n" for n in range(SIZE)))
    form = OpenForm(console.sign_in("olga", "operator"), f"/products/{shop.live('tee').id}/edit")
    (title,) = (name for name, value in form.values.items() if value == "Tee")
    form.press("diff", {title: "Garden chair"})
    assert "It will wait for review" in form.words and "It gives 30 of the 30 online SKUs another" in form.words
    assert form.submit(shop).counts == {"in_review": 1}


@sqlite_only
def test_an_api_batch_that_sells_out_the_catalog_waits(shop):
    stock_up(shop)
    patches = [{"product": f"S{n}", "skus": [{"sku": f"S{n}", "stock": 0}]} for n in range(SIZE)]
    client = Client.of(shop.site, "operator")
    task = client.finish(client.batch(*patches, merchant="acme"))
    assert (task["in_review"], task["held"], stocks(shop)) == (SIZE, "It sells out 30 of the 30 online SKUs.", {5})
    (change,) = Client.of(shop.site, "reviewer").read(f"/reviews/{task['task_id']}-0")["changes"]
    assert (change["sku"], change["field"], change["before"], change["after"]) == ("S0", "stock", 5, 0)


@sqlite_only
def test_a_dry_run_prints_the_summary_with_before_and_after(shop, commands, tmp_path):
    stock_up(shop)
    (tmp_path / "new.csv").write_text(sheet("price,description", "1000,=SUM({n})"))
    printed = commands.run("import", tmp_path / "new.csv", "--merchant", "acme", "--dry-run").stdout
    for said in ("30 prices raised, the largest by 900%", "The whole task waits", "S0  price: 100 -> 1000", "25 more"):
        assert said in printed
    table = commands.run("task", "changes", printed.split()[-1]).stdout.splitlines()
    assert (len(table), table[-1]) == (1 + 2 * SIZE, "description_replaced,S29,,description,Holds tea,'=SUM(29)")


def stock_file(shop, rows):
    stream = io.BytesIO(f"sku,operation,quantity,reason\n{rows}".encode())
    return Task(
        shop,
        stock_files.start(shop.site, OPERATOR, shop.merchant.id, "stock.csv", stream, rows[:99].replace("\n", " ")),
    ).finish()


@pytest.mark.parametrize("command", ["set,0,", "adjust,-5,Lost"])
def test_a_stock_file_that_sells_out_the_catalog_waits(shop, console, command):
    stock_up(shop)
    task = stock_file(shop, "".join(f"S{n},{command}\n" for n in range(SIZE)) + "S1,restock,2,\n")
    assert (task.counts, stocks(shop)) == ({"in_review": SIZE + 1}, {5})
    assert summary(task.row)["held"] == "It sells out 29 of the 30 online SKUs."
    assert "31 stock commands" in console.sign_in("rita", "reviewer").read("/review/group?group=command")
    assert decide(console, task, "approve").counts == {"published": SIZE + 1}
    assert (stocks(shop), shop.sku("S1")["stock"]) == ({0, 2}, 2)


@sqlite_only
def test_a_stock_file_that_leaves_stock_applies_at_once(shop):
    stock_up(shop)
    task = stock_file(shop, "".join(f"S{n},set,0,\nS{n},restock,3,\n" for n in range(SIZE)))
    assert (task.counts, stocks(shop)) == ({"published": 2 * SIZE}, {3})


@sqlite_only
def test_the_summary_counts_each_kind_and_opens_its_table(shop, console):
    stock_up(shop, 510)
    rows = [
        f"S{n},{1000 if n == 505 else 101 if n >= 450 else 100},{'Holds milk' if n < 26 else ''}\n" for n in range(510)
    ]
    task = shop.upload("sku,price,description\n" + "".join(rows), confirmed=False)
    said = ["60 prices raised, the largest by 900%", "26 descriptions replaced"]
    assert [change["text"] for change in forecast(task.row)["changes"]] == said
    operator = console.sign_in("olga", "operator")
    plan = operator.get(f"/tasks/{task.public_id}")
    table = f"/tasks/{task.public_id}/changes?kind=price_raised"
    assert all(text in words(plan) for text in said) and table in plan.text
    first = operator.get(table)
    following = operator.read(first.text.partition('rel="next" href="')[2].partition('"')[0].replace("&amp;", "&"))
    assert "S499" in words(first) and "S500" not in words(first)
    assert "S500" in following and "S499" not in following and "+900.0%" in following and "Next page" not in following
    texts = operator.read(f"/tasks/{task.public_id}/changes?kind=description_replaced")
    assert texts.count("Holds tea") == texts.count("Holds milk") == 26


def offline(numbers):
    return "sku,status\n" + "".join(f"S{n},offline\n" for n in numbers)


def test_two_plans_that_each_take_a_fifth_are_judged_in_turn_at_confirm(shop):
    stock_up(shop, 100)
    first, second, repeat = (shop.upload(offline(range(n, n + 20)), confirmed=False) for n in (0, 20, 0))
    assert forecast(second.row)["held"] is None
    assert first.confirm().counts == {"published": 20}
    assert second.confirm().counts == {"in_review": 20}
    assert summary(second.row)["held"] == "It takes 20 of the 80 online SKUs offline."
    assert repeat.confirm().counts == {"unchanged": 20}


@sqlite_only
def test_a_scheduled_task_is_judged_against_the_catalog_at_its_start(shop, travel):
    stock_up(shop, 100)
    published = [shop.live(f"S{n}") for n in range(20)]
    raises = [Edit(one.key, one.version, Patch(skus={one.product.skus[0].id: {"price": "115"}})) for one in published]
    task = shop.edit(*raises, options=scheduling.options(clock.now() + timedelta(hours=1)))
    assert shop.upload(offline(range(90, 100))).counts == {"published": 10}
    travel(hours=2)
    shop.work()
    assert (task.counts, shop.sku("S0")["price"]) == ({"in_review": 20}, "100.00")


@sqlite_only
def test_the_counts_of_a_task_that_is_held_only_at_confirm_wait_too(shop):
    stock_up(shop, 100)
    task = shop.upload(sheet("stock", "0", 20), confirmed=False)
    shop.upload(offline(range(90, 100)))
    assert (task.confirm().counts, stocks(shop)) == ({"in_review": 20}, {5})
    assert (task.approve().counts, stocks(shop)) == ({"published": 20}, {0, 5})
