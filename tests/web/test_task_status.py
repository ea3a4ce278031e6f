"""A task's status and figures say what is so."""

from datetime import timedelta

import pytest

from shelfgate import clock
from shelfgate.ops.reports import measures
from tests.support.editing import OpenForm
from tests.support.history import preview_undo, undo

pytestmark = pytest.mark.only("sqlite")
GOODS = "sku,title,price,stock\nA,Mug,100,4\nB,Plate,100,4\n"


@pytest.fixture
def operator(console, shop):
    shop.upload(GOODS)
    return console.sign_in("operator")


def page(visitor, task):
    return visitor.read(f"/tasks/{task.public_id}")


def test_stock_that_goes_live_from_a_waiting_row_is_told(operator, shop):
    task = shop.upload("sku,price,stock\nA,50,9\n", confirmed=False)
    assert "1 stock count goes live without review" in page(operator, task)
    assert "1 stock count went live at once" in page(operator, task.confirm())
    shown = page(operator, task.cancel())
    assert "1 Stock counts published" in shown and "0 Failed 1 Cancelled" in shown and shop.sku("A")["stock"] == 9
    assert "Cancelled 1 stock count went live" in operator.read("/tasks")
    assert "failed" not in measures.of_task(task.row)


def test_a_scheduled_change_shows_its_stock_on_its_task_and_its_product(operator, shop):
    live = shop.live("A")
    sku = f"s{live.product.skus[0].id}"
    form = OpenForm(operator, f"/products/{live.id}/edit").press("diff", {f"{sku}.price": "101", f"{sku}.stock": "7"})
    task = form.submit(shop, run_at=(clock.now() + timedelta(days=1)).strftime("%Y-%m-%dT%H:%M"))
    assert "Stock47" in page(operator, task).replace(" ", "")
    product = operator.read(f"/products/{live.id}")
    assert "A change is scheduled for" in product and "→ 101.00 EUR Stock: 4 → 7" in product
    task.cancel()
    assert "A change is scheduled" not in operator.read(f"/products/{live.id}")


def test_an_undone_import_reads_undone(operator, shop):
    task = shop.upload("sku,price\nA,105\nB,50\n")
    undo(task)
    shown = page(operator, task)
    assert (task.status, "sheet.csv Undone" in shown, "1 Withdrawn" in shown) == ("UNDONE", True, True)


def test_a_task_is_undone_only_once_its_undo_is_published(shop):
    shop.upload(GOODS)
    task = shop.upload("sku,price\nA,50\nB,105\n", approve=True)
    undoing = preview_undo(task)
    assert task.status == "PUBLISHED"
    undoing.confirm()
    assert task.status == "UNDOING"
    undoing.reject("No")
    assert task.status == "PARTIAL_UNDONE"
    undo(task).approve()
    assert (task.status, shop.sku("A")["price"]) == ("UNDONE", "100.00")


def test_a_cancelled_task_warns_only_of_the_products_that_exist(operator, shop):
    sheet = "product,sku,title,option:Size,price\n" + "".join(f"n{n},N{n},New,S,5\n" for n in range(2))
    task = shop.upload(sheet + "A,A,Mug,,10\nB,B,Plate,,10\n")
    assert "4 products have no image" in page(operator, task)
    assert "2 products have no image" in page(operator, task.cancel())


def test_a_discarded_plan_has_not_failed(operator, shop):
    task = shop.upload("sku,price\nA,101\nB,102\n", confirmed=False).cancel()
    shown = page(operator, task)
    assert "sheet.csv Discarded" in shown and "2 Discarded" in shown and "ailed" not in shown
    for listing in ("/tasks", "/"):
        response = operator.get(listing)
        assert "Discarded" in response.text and f"{task.public_id}/rows?show=failed" not in response.text
    assert "No such rows" in operator.read(f"/tasks/{task.public_id}/rows?show=failed")
    assert measures.of_task(task.row) == {}
