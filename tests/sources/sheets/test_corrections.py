"""Failed rows, corrected on the page or in the downloaded sheet."""

import io

import pytest

from shelfgate.formats import shifted
from shelfgate.ops.downloads import error_files
from shelfgate.pipeline import tasks
from tests.support.console import form_values, links, words
from tests.support.sheets import edited, read_csv, write_csv
from tests.support.shop import COLLEAGUE, Shop, Task

sqlite = pytest.mark.only("sqlite")
formats = pytest.mark.parametrize("file_format", ["csv", "xlsx"])
SHIFTED = "sku,title,price,stock\nS-1,Plain,5,1\nS-2,Shifted,19,90,7\n"


@pytest.fixture
def user(console, shop):
    shop.upload("sku,title,price,stock\nY,Yoyo,100,4\n")
    return console.sign_in("merchant", shop=shop)


def failed_rows(task, file_format="csv"):
    out = io.BytesIO()
    error_files.write_failed_rows(task.site, task.row, out, file_format)
    return out.getvalue()


def correct_page(user, task):
    return user.get(f"/tasks/{task.public_id}/correct")


def press(user, task, page, typed=(), **button):
    """Submit the form of a page, with cells typed by (item number, column)."""
    cells = {f"cell-{item_no}-{column}": text for (item_no, column), text in dict(typed).items()}
    values = {name: value for name, value in form_values(page).items() if name not in ("csrf_token", "q")}
    return user.post(f"/tasks/{task.public_id}/correct", **values | cells | button)


def sent(shop, response):
    with shop.site.db.read() as conn:
        return Task(shop, tasks.named(conn, response.location.rpartition("/")[2])).finish()


def correct(user, task, typed):
    return sent(task.shop, press(user, task, correct_page(user, task), typed))


def conflicts(task):
    found = (problem for _, problem in task.problems() if problem.code.name == "VERSION_CONFLICT")
    return [(one.field, one.params["base"], one.params["live"], one.params["proposed"]) for one in found]


def values(shop, code, *names):
    return [shop.sku(code)[name] for name in names]


@pytest.mark.parametrize("price", ["105", "100"])
def test_a_correction_does_not_put_back_what_a_colleague_changed(shop, user, price):
    task = shop.upload(f"sku,price,stock\nY,{price},abc\n")
    shop.upload("sku,price\nY,115\n", by=COLLEAGUE)
    correction = correct(user, task, {(0, 2): "7"})
    assert conflicts(correction) == [("price", "100", "115", price)]
    assert conflicts(correct(user, correction, {})) == [("price", "100", "115", price)]
    assert values(shop, "Y", "price", "stock") == ["115.00", 4]

    url = f"/tasks/{correction.public_id}/conflicts/0"
    choice = {f"{shop.sku('Y')['sku_id']}:price": "proposed"}
    sent(shop, user.post(url, seen=form_values(user.get(url))["seen"], **choice))
    assert values(shop, "Y", "price", "stock") == [f"{price}.00", 7]


@sqlite
def test_a_colleagues_other_field_and_the_tasks_own_changes_are_no_conflict(shop, user):
    task = shop.upload("product,sku,title,option:Size,price\ntee,T1,Tee,S,10\ntee,T2,Tee,M,1o\nY,Y,,,1o5\n")
    shop.upload("sku,title\nY,Red yoyo\n", by=COLLEAGUE)
    assert correct(user, task, {(1, 2): "Linen tee", (1, 4): "10", (2, 4): "105"}).counts == {"published": 2}
    assert values(shop, "Y", "title", "price") + values(shop, "T1", "title") == ["Red yoyo", "105.00", "Linen tee"]


@sqlite
def test_a_count_or_a_product_that_a_colleague_made_meanwhile_is_a_conflict(shop, user):
    task = shop.upload("sku,title,price,stock\nY,,1o5,4\nK,Red kite,2o,1\n")
    shop.upload("sku,title,price,stock\nY,,,30\nK,Green yoyo,20,\n", by=COLLEAGUE)
    assert conflicts(correct(user, task, {(0, 2): "105", (1, 2): "20"})) == [
        ("stock", "4", "30", "4"),
        ("title", "", "Green yoyo", "Red kite"),
    ]


@formats
def test_the_downloaded_rows_can_be_uploaded_again_and_overwrite_nobody(shop, user, file_format):
    task = shop.upload("sku,price,stock\nY,105,abc\n")
    sheet = edited(failed_rows(task, file_format), 0, stock=7)
    assert shop.upload(sheet).counts == {"published": 1}
    sheet = edited(sheet, 0, price=106)
    assert shop.upload(sheet, by=COLLEAGUE).counts == {"published": 1}
    shop.upload("sku,price\nY,115\n", by=COLLEAGUE)
    assert conflicts(shop.upload(sheet)) == [("price", "106", "115", "106")]
    assert values(shop, "Y", "price", "stock") == ["115.00", 7]


@sqlite
def test_another_correction_of_the_same_row_is_someone_elses_change(shop, user):
    task = shop.upload("sku,price,stock\nY,105,abc\n")
    sheet = edited(failed_rows(task), 0, stock=7)
    correct(user, task, {(0, 1): "115", (0, 2): "7"})
    assert conflicts(shop.upload(sheet)) == [("price", "100", "115", "105")]


def test_a_corrected_row_is_linked_is_not_offered_again_and_leaves_home(shop, user):
    task = shop.upload("sku,title,price\nA,Axe,1o\nB,Bag,2o\n")
    assert "See why 2 rows failed" in user.read("/")
    correction = sent(shop, press(user, task, correct_page(user, task), {(0, 2): "10"}, send="0"))
    assert "See why 1 row failed" in user.read("/")
    assert form_values(correct_page(user, task))["send"] == ["1"]
    first, second = (f"/tasks/{one.public_id}/rows/0" for one in (task, correction))
    assert second in links(user.get(first))
    assert second in links(user.get(f"/tasks/{task.public_id}/rows"))
    assert first in links(user.get(second))

    sheet = edited(failed_rows(task), 0, price="20")
    assert [row["sku"] for row in read_csv(sheet)] == ["B"]
    shop.upload(sheet, confirmed=False).cancel()
    Shop(shop.site, "other").upload(sheet)
    assert "See why 1 row failed" in user.read("/")
    shop.upload(sheet)
    assert "See why" not in user.read("/")
    assert "Correct them here" not in user.read(f"/tasks/{task.public_id}")
    assert "Every failed row has been dealt with" in words(correct_page(user, task))


@sqlite
def test_a_row_that_is_fixed_in_its_own_file_is_corrected_too(shop, user):
    partly, wholly = shop.upload("sku,price,stock\nY,105,abc\n"), shop.upload("sku,title,price\nA,Axe,1o\n")
    shop.upload("sku,stock\nY,7\n")
    shop.upload("sku,title,price\nA,Axe,10\n")
    assert ["send" in form_values(correct_page(user, task)) for task in (partly, wholly)] == [True, False]


@sqlite
def test_turning_the_page_keeps_what_was_typed_and_ticked(shop, user):
    task = shop.upload("sku,title,price\n" + "".join(f"P{n},Pen,x\n" for n in range(45)))
    page = press(user, task, correct_page(user, task), {(0, 2): "5", (1, 2): "6"}, send="0", next="19")
    page = press(user, task, page, {(20, 1): 'A "pen", <b>', (20, 2): "7"}, send="20", previous="1")
    assert [form_values(page)[name] for name in ("cell-0-2", "cell-1-2", "send")] == [["5"], ["6"], ["0"]]
    page = press(user, task, press(user, task, page, next="19"), next="39")
    assert "2 ticked rows on other pages are sent too" in words(page)
    assert sent(shop, press(user, task, page, {(44, 2): "8"}, send="44")).counts == {"published": 3}
    assert [(line["sku"], line["title"], line["price"]) for line in shop.lines()[:3]] == [
        ("P0", "Pen", "5.00"),
        ("P20", 'A "pen", <b>', "7.00"),
        ("P44", "Pen", "8.00"),
    ]


@sqlite
def test_sending_with_nothing_ticked_keeps_the_page(shop, user):
    task = shop.upload("sku,price\nY,1o5\n")
    page = press(user, task, correct_page(user, task), {(0, 1): "105"}, send=[])
    assert (page.status_code, form_values(page)["cell-0-1"]) == (422, ["105"])


@sqlite
def test_a_shifted_row_shows_its_extra_cell_and_goes_through_once_two_are_joined(shop, user):
    task = shop.upload(SHIFTED)
    shown = form_values(correct_page(user, task))
    assert [shown[f"cell-1-{column}"][0] for column in range(5)] == ["S-2", "Shifted", "19", "90", "7"]
    again = correct(user, task, {(1, 2): "19.90"})
    assert again.errors == [(2, "TOO_MANY_CELLS")]

    page = press(user, again, correct_page(user, again), {(0, 2): "19"}, join="0")
    assert "Choose the two cells to join" in words(page)
    page = press(user, again, page, join="0")
    assert [form_values(page)[f"cell-0-{column}"][0] for column in range(2, 5)] == ["19,90", "7", ""]
    assert sent(shop, press(user, again, page)).counts == {"published": 1}
    assert values(shop, "S-2", "price", "stock") == ["19.90", 7]


@sqlite
@formats
@pytest.mark.parametrize(("last", "extra"), [("7", "7"), ("", "[empty]")])
def test_a_shifted_row_in_the_download_fails_until_its_extra_cell_is_gone(shop, file_format, last, extra):
    task = shop.upload(SHIFTED.replace(",7", f",{last}"))
    assert read_csv(failed_rows(task))[0]["shelfgate_extra_1"] == extra
    sheet = edited(failed_rows(task, file_format), 0, price="19.90")
    assert shop.upload(sheet).errors == [(2, "TOO_MANY_CELLS")]
    assert shop.upload(edited(sheet, 0, stock=7, shelfgate_extra_1="")).counts == {"published": 1}
    assert values(shop, "S-2", "price", "stock") == ["19.90", 7]


@sqlite
def test_deleting_the_extra_column_publishes_nothing_shifted_and_deleting_the_cell_does_no_harm(shop, user):
    task = shop.upload(SHIFTED)
    (row,) = read_csv(edited(failed_rows(task), 0, price="19.90"))
    without_column = {header: text for header, text in row.items() if header != "shelfgate_extra_1"}
    assert shop.upload(write_csv([without_column])).errors == [(2, "TOO_MANY_CELLS")]
    moved_left = dict(zip(row, [*(text for header, text in row.items() if header != "stock"), ""], strict=True))
    done = shop.upload(write_csv([moved_left]))
    assert values(shop, "S-2", "price", "stock") == ["19.90", 7]
    assert f"/tasks/{done.public_id}/rows/0" in links(user.get(f"/tasks/{task.public_id}/rows/1"))


@sqlite
@pytest.mark.parametrize("empty_clears", [False, True])
def test_a_needed_field_gets_a_column_that_the_file_did_not_have(shop, user, empty_clears):
    task = shop.upload("sku,stock\nY,abc\nN1,1\nN2,2\n", empty_clears=empty_clears)
    sheet = edited(edited(failed_rows(task), 0, stock="5"), 1, title="Net", price="3")
    assert correct(user, task, {(2, 2): "4", (2, 3): "Nail"}).counts == {"published": 1, "failed": 2}
    shop.upload(sheet)
    assert [(line["title"], line["price"], line["stock"]) for line in shop.lines()] == [
        ("Net", "3.00", 1),
        ("Nail", "4.00", 2),
        ("Yoyo", "100.00", 5),
    ]


@sqlite
@pytest.mark.parametrize(("sheet", "typed"), [("sku,price\nN1,5\n", "Net"), ("sku,title\nN1,Net\n", "5")])
def test_a_file_that_is_refused_for_a_missing_column_leads_to_the_form(shop, user, sheet, typed):
    task = shop.upload(sheet, confirmed=False)
    assert task.row.refusal and f"/tasks/{task.public_id}/correct" in links(user.get(f"/tasks/{task.public_id}"))
    assert correct(user, task, {(0, 2): typed}).counts == {"published": 1}
    assert values(shop, "N1", "title", "price") == ["Net", "5.00"]


@sqlite
def test_a_field_that_another_one_calls_for_gets_a_column(shop, user):
    task = shop.upload("sku,title,price,latitude\nH1,Inn,80,38.7\n", category="HOTEL")
    assert task.errors == [(2, "COORDINATE_ALONE")]
    assert correct(user, task, {(0, 4): "-9.1"}).errors == []


@pytest.mark.parametrize(
    ("row", "price_column", "likely"),
    [
        ("S-2,19,90,7", 1, 1),
        ("S-2,Size 3,7,19,90", 3, 3),
        ("S-2,Red, big,19,7", 2, 1),
        ("S-2,Red,19.90,7,8", 2, None),
    ],
)
def test_the_cells_that_are_proposed_for_joining(row, price_column, likely):
    assert shifted.likely_join(row.split(","), {price_column}) == likely


@sqlite
def test_joining_moves_no_cell_into_a_column_that_was_added(shop, user):
    task = shop.upload("sku,price,stock\nY,100,4\nN1,5,1\nS-2,19,90,7\n")
    again = correct(user, task, {(1, 3): "Net", (2, 3): "Shifted"})
    assert again.errors == [(3, "TOO_MANY_CELLS")]
    sent(shop, press(user, again, press(user, again, correct_page(user, again), join="1")))
    assert values(shop, "S-2", "title", "price", "stock") == ["Shifted", "19.90", 7]
