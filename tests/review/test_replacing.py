"""A waiting change is replaced only by its author's newer value, with a warning first and a record afterwards."""

import json
from datetime import timedelta

import pytest
from click.testing import CliRunner

from shelfgate import clock
from shelfgate.cli import main
from shelfgate.infra.db import tables
from shelfgate.model.patch import Patch
from shelfgate.pipeline.changes.overlaps import is_same_product
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.summary import summary
from tests.support.api import Client
from tests.support.console import form_values, links, words
from tests.support.editing import OpenForm, bulk_edit, task_at
from tests.support.history import roll_back
from tests.support.shop import COLLEAGUE, Shop

sqlite = pytest.mark.only("sqlite")
MUG = "sku,title,price,stock\nA1,Mug,100,4\n"


@pytest.fixture
def ann(console, shop):
    return console.sign_in("ann", "merchant", shop=shop)


def url(task):
    return f"/tasks/{task.public_id}"


def diff_page(visitor, shop, **typed):
    live = shop.live("A1")
    names = {"title": "p.title", "price": f"s{live.product.skus[0].id}.price"}
    return OpenForm(visitor, f"/products/{live.id}/edit").press("diff", {names[n]: text for n, text in typed.items()})


def queued(shop):
    return shop.count(tables.change_request, tables.change_request.c.status == "PENDING")


def test_an_authors_newer_value_is_announced_recorded_and_linked(ann, shop):
    shop.upload(MUG)
    older = diff_page(ann, shop, price="50").submit(shop)
    form = diff_page(ann, shop, price="95")
    assert "This replaces a change of yours" in form.words and "100.00 EUR → 50.00 EUR" in form.words
    newer = form.submit(shop)

    expected = {"status": "REPLACED", "total": 1, "published": 0, "unchanged": 1, "replaced": 1}
    assert {name: summary(older.row)[name] for name in expected} == expected
    page = ann.read(url(older))
    assert "Edit Mug Replaced" in page and "0 Unchanged 1 Replaced" in page and "→ 50.00 EUR" in page
    assert url(newer) in links(ann.get(url(older))) and url(older) in links(ann.get(url(newer)))
    assert "A1 Replaced" in ann.read(f"{url(older)}/rows?show=replaced")
    assert "No such rows" in ann.read(f"{url(older)}/rows?show=unchanged")
    assert url(older) in links(ann.get("/tasks?status=REPLACED"))

    assert "Open the form again" in page
    reopened = OpenForm(ann, ann.post(f"/drafts/{shop.rows(tables.draft)[0].public_id}/reopen").location)
    assert "50" in reopened.values.values()


@sqlite
def test_a_replaced_field_stays_visible_when_the_rest_is_published(ann, shop):
    shop.upload(MUG)
    older = diff_page(ann, shop, title="Cup", price="50").submit(shop)
    plan = shop.upload("sku,price\nA1,104\n", by=ann.actor, confirmed=False)
    assert plan.warnings == [(2, "REPLACES_WAITING")] and "This replaces a change of yours" in ann.read(url(plan))
    plan.confirm(ann.actor)
    assert older.approve().status == "PARTIAL_REPLACED"
    assert (shop.sku("A1")["title"], shop.sku("A1")["price"]) == ("Cup", "104.00")
    page = ann.read(url(older))
    assert "Price: 100.00 EUR → 50.00 EUR Replaced by: sheet.csv, ann" in page and "Open the form again" in page


@sqlite
def test_a_page_that_gave_no_warning_replaces_nothing(ann, shop):
    shop.upload(MUG)
    older, plan = (shop.upload(f"sku,price\nA1,{price}\n", by=ann.actor, confirmed=False) for price in (50, 99))
    form = diff_page(ann, shop, price="95")
    pages = {f"{url(plan)}/confirm": ann.get(url(plan)), f"/drafts/{form.draft_id}/submit": form.response}
    older.confirm(ann.actor)
    for action, page in pages.items():
        refused = ann.post(action, **form_values(page))
        assert "nothing was sent" in words(refused) and "This replaces a change of yours" in words(refused)
    assert (older.status, plan.status) == ("REVIEWING", "DRAFT")
    task_at(shop, ann.post(action, **form_values(refused)))
    assert older.status == "REPLACED"


@sqlite
def test_a_corrected_row_does_not_replace_a_later_value(ann, shop):
    shop.upload(MUG)
    failed = shop.upload("sku,price,stock\nA1,105,abc\n", by=ann.actor)
    waiting = shop.upload("sku,price\nA1,50\n", by=ann.actor)
    fields = form_values(ann.get(f"{url(failed)}/correct")) | {"cell-0-2": "7"}
    corrected = task_at(shop, ann.post(f"{url(failed)}/correct", **fields))
    assert (corrected.warnings, waiting.status) == ([(2, "OTHER_CHANGE_WAITS")], "REVIEWING")


def test_the_row_of_a_replaced_variant_is_not_published_with_its_siblings(shop):
    shop.upload("product,sku,title,option:Size,price\nmug,S,Mug,S,100\nmug,L,,L,100\n")
    older = shop.upload("sku,price\nS,50\nL,60\n")
    shop.upload("sku,price\nS,99\n")
    assert older.approve().counts == {"published": 1, "unchanged": 1}
    assert [item.status for item in shop.rows(tables.item, tables.item.c.task_id == older.id)] == [
        "REPLACED",
        "SUCCESS",
    ]


@sqlite
def test_a_colleague_is_told_and_replaces_nothing(console, ann, shop):
    shop.upload(MUG)
    older, bob = (
        diff_page(ann, shop, title="Cup", price="50").submit(shop),
        console.sign_in("bob", "merchant", shop=shop),
    )
    assert "Another change of the same values waits" in diff_page(bob, shop, price="99").words
    plan = bulk_edit(bob, shop, operation="price", direction="raise", size="5", unit="percent")
    assert "→ 50.00 EUR Waits in: Edit Cup, ann" in bob.read(url(plan))
    plan.confirm(bob.actor)
    assert (older.status, older.warnings) == ("REVIEWING", [])
    assert older.approve().errors == [(1, "VERSION_CONFLICT")]


@sqlite
def test_a_rollback_and_a_failed_row_replace_nothing(shop):
    shop.upload(MUG)
    shop.upload("sku,price\nA1,105\n")
    older, stale = shop.upload("sku,price\nA1,50\n"), shop.upload("sku,price\nA1,106\n", confirmed=False)
    assert roll_back(shop, "A1", 1).counts == {"published": 1}
    assert stale.confirm().errors == [(2, "VERSION_CONFLICT")]
    assert (older.status, queued(shop)) == ("REVIEWING", 1)


@sqlite
def test_only_an_overlapping_sale_replaces_a_waiting_one(ann, shop):
    def sale(percent, first_day, last_day):
        days = [(clock.now() + timedelta(days=n)).strftime("%Y-%m-%dT%H:%M") for n in (first_day, last_day)]
        return bulk_edit(ann, shop, operation="sale", percent=percent, starts_at=days[0], ends_at=days[1]).confirm()

    shop.upload(MUG)
    waiting, other = sale("40", 10, 12), sale("10", 1, 2)
    assert task_at(shop, ann.post(f"/sales/{other.public_id}/end")).status == "PUBLISHED"
    assert (other.warnings, waiting.status, waiting.warnings) == ([], "REVIEWING", [])
    assert (sale("30", 11, 13).warnings, waiting.status) == ([(1, "REPLACES_WAITING")], "REPLACED")


@sqlite
def test_another_new_product_under_the_same_code_replaces_nothing(site):
    shop = Shop(site, trusted=False)
    kite = shop.upload("sku,title,price\nK1,Red kyte,10\n")
    corrected = shop.upload("sku,title,price\nK1,Red kite,12\n")
    yoyo = shop.upload("sku,title,price\nK1,Green yoyo,3\n")
    assert (kite.status, corrected.status, queued(shop)) == ("REPLACED", "REVIEWING", 2)
    assert (2, "KEY_OF_WAITING_PRODUCT") in yoyo.warnings
    corrected.approve()
    assert {code for _, code in yoyo.approve().errors} == {"VERSION_CONFLICT"}
    assert shop.sku("K1")["title"] == "Red kite"


@pytest.mark.parametrize(
    ("newer", "same"),
    [("red KITE", True), ("Red kite, large", True), ("Red kites", True), ("Red yoyo", False), ("Blue kite", False)],
)
def test_what_counts_as_the_same_new_product(newer, same):
    assert is_same_product(Patch({"title": "Red kite"}), Patch({"title": newer})) is same


@sqlite
def test_daily_files_keep_one_entry_in_the_queue(shop):
    shop.upload(MUG)
    first, second = (shop.upload("sku,title,price\nA1,Cup,50\n") for _ in range(2))
    assert (second.warnings, queued(shop)) == ([], 1)
    shop.upload("sku,title\nA1,Beaker\n")
    assert (first.status, second.status, queued(shop)) == ("REVIEWING", "REVIEWING", 1)


@sqlite
def test_an_edit_of_other_fields_says_nothing_of_a_waiting_change(shop):
    shop.upload(MUG)
    shop.upload("sku,price\nA1,50\n")
    assert shop.edit(Edit("A1", 1, Patch({"brand": "Oka"})), by=COLLEAGUE).warnings == []
    assert shop.upload("sku,description,price\nA1,Blue,100\n", by=COLLEAGUE).warnings == []


@sqlite
def test_the_command_line_warns_in_a_dry_run_and_says_replaced(shop, tmp_path, run_cli):
    shop.upload(MUG)
    path = tmp_path / "prices.csv"
    path.write_text("sku,price,stock\nA1,50,9\n")
    older = json.loads(run_cli("import", path, "--merchant", "acme", "--json"))
    path.write_text("sku,price\nA1,95\n")
    assert f"Mug: Your change of price in task {older['task_id']}" in run_cli(
        "import", path, "--merchant", "acme", "--dry-run"
    )
    run_cli("import", path, "--merchant", "acme")
    shown = run_cli("task", "show", older["task_id"])
    assert "REPLACED" in shown and "1 rows: 1 replaced" in shown and "1 of the stock counts went live" in shown


@sqlite
def test_the_api_warns_in_a_dry_run_and_the_live_value_replaces_too(site, shop):
    shop.upload(MUG)
    client = Client.of(site, "merchant", shop=shop)
    older, plan = (
        client.finish(client.batch({"product": "A1", "skus": [{"price": price}]}, dry_run=dry_run))["task_id"]
        for price, dry_run in (("50", False), ("100", True))
    )
    (item,) = client.walk(f"/tasks/{plan}/items")
    assert [warning["code"] for warning in item["warnings"]] == ["REPLACES_WAITING"]
    assert client.finish(client.post(f"/tasks/{plan}/confirm"))["status"] == "PUBLISHED"
    assert (client.read(f"/tasks/{older}")["status"], queued(shop)) == ("REPLACED", 0)
    assert [item["replaced"] for item in client.walk(f"/tasks/{older}/items", outcome="unchanged")] == [True]


@pytest.fixture
def run_cli(site, monkeypatch):
    monkeypatch.setenv("SHELFGATE_HOME", str(site.settings.home))

    def run(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run
