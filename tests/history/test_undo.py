import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from shelfgate.cli.task_progress import wait_for
from shelfgate.errors import Refusal
from shelfgate.history import undo_requests
from shelfgate.infra.db import tables
from shelfgate.model.patch import Patch
from shelfgate.pipeline import tasks
from shelfgate.pipeline.edits import Edit
from shelfgate.review import decisions
from shelfgate.worker import embedded
from tests.support.categories import HOTEL
from tests.support.history import edit_sku, preview_undo, spared, undo, values
from tests.support.shop import COLLEAGUE, OPERATOR, REVIEWER, Task

CATALOG = "sku,title,brand,price,stock\nA,Apron,Oka,100,5\nB,Bowl,Oka,100,5\n"
sqlite_only = pytest.mark.only("sqlite")


@pytest.fixture(autouse=True)
def catalog(shop):
    return shop.upload(CATALOG)


def without_versions(shop):
    return [line | {"version": None} for line in shop.lines()]


def test_it_restores_fields_and_stock_and_takes_new_products_offline(shop):
    before = without_versions(shop)
    bad = shop.upload("sku,title,description,price,stock\nA,Oops,Wrong,90,50\nB,Bowl,,100,0\nC,Cup,New,3,7\n")
    undoing = undo(bad)
    assert (undoing.status, undoing.counts, spared(undoing)) == ("PUBLISHED", {"published": 3}, [])
    assert without_versions(shop)[:2] == before
    assert values(shop, "A", "version") == (3,)
    assert values(shop, "C", "status", "stock") == ("offline", None)


def test_it_withdraws_what_waits_but_only_once_confirmed(shop):
    bad = shop.upload("sku,price\nA,10\nB,99\n")
    preview = preview_undo(bad)
    assert (preview.status, bad.counts) == ("DRAFT", {"published": 1, "in_review": 1})
    assert values(shop, "B", "price") == ("99.00",)
    preview.cancel()
    assert bad.status == "REVIEWING"

    undo(bad)
    assert bad.counts == {"published": 1, "failed": 1}
    bad.approve()
    assert [line["price"] for line in shop.lines()] == ["100.00", "100.00"]


@sqlite_only
def test_a_change_approved_just_before_the_undo_is_confirmed_is_not_published_after_it(shop):
    bad = shop.upload("sku,price\nA,10\n")
    preview = preview_undo(bad)
    decisions.approve_all(shop.site, REVIEWER, bad.row)
    preview.confirm()
    assert (bad.finish().counts, values(shop, "A", "price")) == ({"failed": 1}, ("100.00",))


def test_a_preview_that_misses_a_later_approval_is_refused_and_made_again(shop):
    bad = shop.upload("sku,price\nA,10\nB,99\n")
    stale = preview_undo(bad)
    bad.approve()
    with pytest.raises(Refusal, match="UNDO_OUTDATED"):
        stale.confirm()
    undo(bad).approve()
    assert stale.finish().status == "CANCELLED"
    assert [line["price"] for line in shop.lines()] == ["100.00", "100.00"]


def test_it_spares_later_edits_also_one_that_was_set_back_and_names_their_authors(shop):
    bad = shop.upload("sku,title,price\nA,Oops,90\nB,Oops,90\n")
    edit_sku(shop, "A", price="95")
    edit_sku(shop, "B", price="95")
    edit_sku(shop, "B", price="90")
    undoing = undo(bad)
    assert values(shop, "A", "title", "price") == ("Apron", "95.00")
    assert values(shop, "B", "title", "price") == ("Bowl", "90.00")
    assert spared(undoing) == [("A", "price", "colleague"), ("B", "price", "colleague")]


def test_edits_made_after_the_preview_or_during_its_review_are_spared_too(shop):
    bad = shop.upload("sku,title,price\nA,Oops,90\nB,Oops,50\n").approve()
    undoing = preview_undo(bad)
    edit_sku(shop, "A", price="95")
    edit_sku(shop, "A", price="90")
    assert undoing.confirm().counts == {"published": 1, "in_review": 1}
    shop.upload("sku,title\nB,Better\n", by=COLLEAGUE)
    assert not undoing.examine(1).verdict.conflicts
    assert undoing.approve().counts == {"published": 2}
    assert values(shop, "A", "title", "price") == ("Apron", "90.00")
    assert values(shop, "B", "title", "price") == ("Better", "100.00")
    assert spared(undoing) == [("A", "price", "colleague"), ("B", "title", "colleague")]


@sqlite_only
def test_an_edit_made_while_the_preview_is_being_worked_out_is_spared(shop):
    bad = shop.upload("sku,title,price\nA,Oops,90\n")
    undoing = Task(shop, undo_requests.start(shop.site, OPERATOR, bad.row))
    embedded.run_next(shop.site, task_id=undoing.id)
    edit_sku(shop, "A", price="95")
    assert spared(undoing.finish().confirm()) == [("A", "price", "colleague")]
    assert values(shop, "A", "title", "price") == ("Apron", "95.00")


@sqlite_only
def test_rows_that_wait_for_a_mapping_are_withdrawn_too(shop):
    bad = shop.upload(HOTEL.format(city="Atlantis"), category="HOTEL")
    undoing = preview_undo(bad)
    assert [letter.status for letter in shop.rows(tables.dead_letter)] != ["IGNORED"]
    undoing.confirm()
    assert [letter.status for letter in shop.rows(tables.dead_letter)] == ["IGNORED"]


@sqlite_only
def test_a_hotel_is_undone_and_comes_back_whole(shop):
    hotel = HOTEL.format(city="Paris")
    created = shop.upload(hotel, category="HOTEL")
    product = shop.live("tejo").product
    undo(created)
    assert shop.live("tejo").product.without_archived() is None
    assert shop.upload(hotel, category="HOTEL", mode="create").status == "PUBLISHED"
    assert shop.live("tejo").product == product


@sqlite_only
def test_it_does_not_replace_its_authors_own_waiting_edit(shop):
    bad = shop.upload("sku,price\nA,90\n")
    waiting = edit_sku(shop, "A", by=OPERATOR, price="300")
    undo(bad)
    assert waiting.counts == {"in_review": 1}


@sqlite_only
def test_an_amount_is_not_parted_from_its_currency_nor_a_sale_from_its_dates(shop):
    bad = shop.upload("sku,price,currency,sale_price,sale_until\nA,15000,JPY,,\nB,100,EUR,90,2099-01-01\n").approve()
    edit_sku(shop, "A", price="15500")
    edit_sku(shop, "B", sale_price="92")
    undo(bad).approve()
    assert values(shop, "A", "price", "currency") == ("15500", "JPY")
    assert shop.live("B").product.skus[0].sale_until is not None


def test_undos_in_reverse_order_go_all_the_way_back(shop):
    before = without_versions(shop)
    first, second = shop.upload("sku,price,stock\nA,95,6\n"), shop.upload("sku,price,stock\nA,90,7\n")
    undo(second)
    assert spared(undo(first)) == []
    assert without_versions(shop) == before


def test_undoing_twice_changes_nothing_more(shop):
    bad = shop.upload("sku,title,price,stock\nA,Oops,90,9\nC,Cup,3,1\n")
    undo(bad)
    shop.upload("sku,title,price\nC,Cup,30\n")
    after = shop.lines()
    again = undo(bad)
    assert (again.counts, spared(again), shop.lines()) == ({"unchanged": 2}, [], after)


def test_a_double_click_makes_one_undo_and_confirms_it_once(shop):
    bad = shop.upload("sku,price,stock\nA,90,9\n")
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda row: undo_requests.start(shop.site, OPERATOR, row), [bad.row] * 2)
        assert first.id == second.id
        undoing = Task(shop, first).finish()
        list(pool.map(lambda row: tasks.confirm(shop.site, OPERATOR, row), [undoing.row] * 2))
    assert undoing.finish().counts == {"published": 1}
    assert values(shop, "A", "price", "stock", "version") == ("100.00", 5, 3)


@sqlite_only
def test_a_rejected_undo_can_be_asked_for_again(shop):
    bad = shop.upload("sku,price\nA,50\n").approve()
    undo(bad).reject("Not yet")
    assert values(shop, "A", "price") == ("50.00",)
    undo(bad).approve()
    assert values(shop, "A", "price") == ("100.00",)


@sqlite_only
def test_a_task_of_edits_is_undone_like_an_import(shop):
    edited = shop.edit(*(Edit(key, 1, Patch({"status": "offline", "brand": None})) for key in "AB"))
    undo(edited)
    assert [(line["status"], line["brand"]) for line in shop.lines()] == [("online", "Oka")] * 2


@sqlite_only
def test_what_cannot_be_undone_says_why(shop, catalog):
    running = shop.start("sku,price\nA,99\n")
    with pytest.raises(Refusal, match="UNDO_TOO_EARLY"):
        preview_undo(running)
    with pytest.raises(Refusal, match="UNDO_OF_UNDO"):
        preview_undo(undo(running.finish()))
    with pytest.raises(Refusal, match="NOTHING_TO_UNDO"):
        preview_undo(shop.upload("sku,price\nA,98\n", confirmed=False))


def test_a_large_undo_goes_in_slices_that_resume(shop):
    variants = "".join(f"p{n % 520},S{n},Thing,{n},5,3\n" for n in range(1040))
    bad = shop.upload("product,sku,title,option:Size,price,stock\n" + variants)
    undoing = Task(shop, undo_requests.start(shop.site, OPERATOR, bad.row))
    embedded.run_next(shop.site, task_id=undoing.id)
    assert (undoing.status, undoing.row.total_count) == ("PARSING", 500)
    embedded.run_next(shop.site, task_id=undoing.id)
    assert [job.args["stop"] for job in shop.rows(tables.job, tables.job.c.task_id == undoing.id)] == [250, 500, 520]
    assert undoing.finish().row.held_by_rule == "OFFLINE"
    assert undoing.confirm().approve().counts == {"published": 520}
    assert shop.count(tables.sku, tables.sku.c.status == "offline") == 1040
    assert shop.count(tables.stock_balance, tables.stock_balance.c.counted) == 2


@sqlite_only
def test_the_command_undoes_waits_and_approves(shop, commands):
    bad = shop.upload("sku,price\nA,50\nB,90\n").approve()
    edit_sku(shop, "B", price="91")
    held = json.loads(commands.run("task", "undo", bad.public_id, "--json").stdout)
    assert (held["status"], held["in_review"], held["spared"], held["undoes"]) == ("REVIEWING", 1, 1, bad.public_id)
    done = commands.run("task", "undo", bad.public_id, "--approve", "--json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["task_id"], summary["status"]) == (0, held["task_id"], "PUBLISHED")
    assert [line["price"] for line in shop.lines()] == ["100.00", "91.00"]
    refused = commands.run("task", "undo", held["task_id"], "--json")
    assert (refused.returncode, refused.stdout, "UNDO_OF_UNDO" in refused.stderr) == (2, "", True)


def test_the_same_change_in_two_tasks_is_published_once_and_undone_where_it_was(shop):
    shop.upload("sku,title,price\nA,Mug,100\n")
    first = shop.upload("sku,price\nA,50\n")
    second = shop.upload("sku,price\nA,50\n", approve=True)
    undo(second).approve()
    # No worker has got to the first task's copy until now.
    assert (first.finish().counts, shop.sku("A")["price"]) == ({"published": 1}, "100.00")
    ((_row, told),) = undo(first).problems(warnings=True)
    assert (told.code.name, told.params["task"]) == ("PUBLISHED_BY_TWIN", second.public_id)

    third = shop.upload("sku,price\nA,50\n")
    assert third.counts == {"in_review": 1}
    shop.upload("sku,price\nA,90\n", by=COLLEAGUE)
    shop.upload("sku,price\nA,100\n", by=COLLEAGUE)
    assert (third.approve().counts, shop.sku("A")["price"]) == ({"published": 1}, "50.00")

    fourth = shop.upload("sku,price\nA,20\n")
    wait_for(shop.site, shop.start("sku,price\nA,20\n", approve=True).row)
    assert fourth.status == "PUBLISHED"
