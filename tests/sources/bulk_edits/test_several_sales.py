"""Sales whose windows do not overlap coexist, whichever way they come in."""

from datetime import timedelta

import pytest

from shelfgate import clock
from shelfgate.model.offer import current_sales, price_at
from tests.support.api import Client
from tests.support.console import words
from tests.support.editing import OpenForm, bulk_edit, task_at
from tests.support.history import roll_back, undo
from tests.support.jsonld import IMAGE, Markup
from tests.support.sheets import edited
from tests.support.shop import COLLEAGUE

sqlite = pytest.mark.only("sqlite")
WOOCOMMERCE = "Type,SKU,Regular price,Sale price,Date sale price starts,Date sale price ends\nsimple,A,100,{},{},{}\n"


class Mug:
    """One SKU at 100. Days are counted from the start of the test."""

    def __init__(self, shop, visitor):
        self.shop, self.visitor, self.zero = shop, visitor, clock.now().replace(second=0, microsecond=0)
        shop.upload(f"sku,title,price,images\nA,Mug,100,{IMAGE}\n")

    @property
    def sku(self):
        return self.shop.live("A").product.skus[0]

    def day(self, number):
        return "" if number is None else (self.zero + timedelta(days=number)).strftime("%Y-%m-%dT%H:%M")

    def sale(self, percent, start, end, **more):
        terms = {"percent": str(percent), "starts_at": self.day(start), "ends_at": self.day(end)}
        return bulk_edit(self.visitor, self.shop, operation="sale", **terms, **more).confirm()

    def sheet(self, price, start, end, **more):
        row = f"A,{price},{self.day(start)},{self.day(end)}"
        return self.shop.upload(f"sku,sale_price,sale_from,sale_until\n{row}\n", **more)

    def end(self, sale):
        return task_at(self.shop, self.visitor.post(f"/sales/{sale.public_id}/end"))

    def paid(self, *days):
        return [price_at(self.sku, self.zero + timedelta(days=day)).amount for day in days or (1, 5, 11)]

    def listed(self, sale):
        """The words of the sale's row in the list of sales."""
        rows = self.visitor.get("/sales").text.split("<tr>")
        return next(" ".join(row.split()) for row in rows if f'fw-medium" href="/tasks/{sale.public_id}"' in row)


@pytest.fixture
def mug(shop, merchant):
    return Mug(shop, merchant)


def test_a_waiting_sale_outlasts_another_sale_its_end_and_a_rollback(mug, shop):
    deep = mug.sale(40, 10, 12)
    mug.end(mug.sale(10, 0, 2))
    roll_back(shop, "A", 2)
    assert (deep.finish().counts, mug.paid()) == ({"in_review": 1}, [90, 100, 100])
    assert (deep.approve().counts, mug.paid()) == ({"published": 1}, [90, 100, 60])


@sqlite
@pytest.mark.parametrize("order", [1, -1])
def test_two_waiting_sales_from_sheets_publish_in_either_order(mug, order):
    for task in [mug.sheet(60, 10, 12), mug.sheet(50, None, 2)][::order]:
        assert task.finish().approve().counts == {"published": 1}
    assert mug.paid() == [50, 100, 60]


@sqlite
def test_a_waiting_sale_is_replaced_by_its_authors_overlapping_one(mug):
    first, second = mug.sheet(60, 10, 12), mug.sheet(65, 9, 13)
    assert (first.finish().status, second.approve().status, mug.paid()) == ("REPLACED", "PUBLISHED", [100, 100, 65])


@sqlite
def test_an_overlap_is_checked_again_at_publishing(mug):
    deep = mug.sale(40, 10, 12)
    mug.sheet(90, 4, 11, by=COLLEAGUE)
    assert ([problem.code.name for _, problem in deep.approve().problems()], mug.paid()) == (
        ["SALES_OVERLAP"],
        [100, 90, 100],
    )


@sqlite
def test_replacing_takes_only_what_overlaps_and_can_be_undone(mug):
    first, later = mug.sale(10, 0, 2), mug.sale(15, 10, 12)
    assert mug.sale(5, 1, 6).warnings == [(1, "OTHER_SALE_SPARED")]
    replacing = mug.sale(5, 1, 6, replace="on")
    assert mug.paid(0.5, 5, 11) == [100, 95, 85]
    assert ("Replaced" in mug.listed(first), "End now" in mug.listed(first)) == (True, False)
    assert "Upcoming" in mug.listed(later)
    undo(replacing)
    assert (mug.paid(), "Running" in mug.listed(first), "Undone" in mug.listed(replacing)) == (
        [90, 100, 85],
        True,
        True,
    )


@sqlite
def test_an_undo_does_not_bring_back_a_sale_that_overlaps_a_later_one(mug):
    mug.sale(10, 0, 6)
    replacing = mug.sale(5, 0, 2, replace="on")
    mug.sheet(85, 4, 6, by=COLLEAGUE)
    undoing = undo(replacing)
    assert (undoing.problems(), mug.paid(5)) == ([], [85])


def test_the_list_follows_rollbacks(mug, shop):
    sale = mug.sale(10, 0, 2)
    roll_back(shop, "A", 1)
    assert "Replaced or removed" in mug.listed(sale)
    roll_back(shop, "A", 2)
    mug.end(sale)
    assert "Ended early" in mug.listed(sale)
    roll_back(shop, "A", 2)
    assert ("Running" in mug.listed(sale), "End now" in mug.listed(sale)) == (True, True)
    mug.end(sale)
    assert mug.paid(1) == [100]


@sqlite
def test_the_list_tells_a_sale_that_never_ran_from_one_that_ran_to_its_end(mug, shop, travel):
    restored = mug.sale(10, 0, 2)
    mug.end(restored)
    roll_back(shop, "A", 2)
    undecided, withdrawn = mug.sale(40, 3, 4), mug.sale(40, 10, 12)
    mug.visitor.post(f"/sales/{withdrawn.public_id}/end")
    shop.work()
    travel(days=5)
    assert "Over" in mug.listed(restored)
    assert ("Never ran" in mug.listed(undecided), "Never ran" in mug.listed(withdrawn)) == (True, True)


@sqlite
def test_the_same_sale_run_again_is_the_one_that_is_listed_and_ended(mug):
    first, again = mug.sale(10, 0, 2), mug.sale(10, 0, 2, replace="on")
    assert ("Replaced" in mug.listed(first), "Running" in mug.listed(again)) == (True, True)
    mug.end(again)
    assert mug.paid(1) == [100]


@sqlite
def test_the_jsonld_and_the_products_page_follow_each_sale(mug, shop, console, travel):
    mug.sale(10, 0, 2), mug.sale(15, 4, 6)
    page = mug.visitor.read(f"/products/{shop.live('A').id}")
    assert "Running Sale: 90.00 EUR from" in page and "Upcoming Sale: 85.00 EUR from" in page
    markup, served = Markup(shop, console), []
    for _ in range(4):
        shop.work()
        offer = markup.served(mug.sku.id)["offers"]
        served.append((offer["price"], "priceValidUntil" in offer))
        travel(days=2)
    assert served == [("90.00", True), ("100.00", False), ("85.00", True), ("100.00", False)]
    mug.sheet(95, 20, 22)
    assert len(mug.sku.sales) == 1  # those that are over do not pile up


@sqlite
def test_an_export_edits_the_sale_that_it_showed(mug, shop, travel):
    mug.sale(10, 0, 2), mug.sale(15, 10, 12)
    export = shop.export("csv")
    assert [sale["price"] for sale in shop.sku("A")["sales"]] == ["90.00", "85.00"]
    assert shop.upload(export).counts == {"unchanged": 1}
    travel(days=3)
    assert shop.upload(export).counts == {"unchanged": 1}
    shop.upload(edited(export, 0, sale_price="[clear]"))
    assert mug.paid(11) == [85]
    shop.upload(edited(shop.export("csv"), 0, sale_price="88"))
    assert mug.paid(11) == [88]


@sqlite
def test_a_sheet_alters_the_running_sale_and_touches_a_coming_one_only_by_its_dates(mug, shop):
    mug.sale(10, 0, 2), mug.sale(15, 10, 12)
    shop.upload("sku,sale_price\nA,92\n")
    assert mug.paid() == [92, 100, 85]
    shop.upload("sku,sale_price\nA,[clear]\n")
    assert shop.upload("sku,sale_price\nA,[clear]\n").warnings == [(2, "COMING_SALE_KEPT")]
    for refused in (shop.upload("sku,sale_price\nA,92\n"), mug.sheet(92, 4, 11)):
        assert [problem.code.name for _, problem in refused.problems()] == ["SALES_OVERLAP"]
    assert mug.paid() == [100, 100, 85]
    mug.sheet("[clear]", 10, None)
    assert mug.paid() == [100, 100, 100]


@sqlite
def test_a_shops_export_keeps_a_coming_sale_that_the_shop_never_knew_of(mug, shop):
    mug.sale(15, 10, 12)
    for cells, paid, warning in [
        (("", "", ""), [100, 100, 85], ["COMING_SALE_KEPT"]),
        ((90, "", ""), [90, 90, 85], ["SALE_CUT_SHORT"]),
        ((90, mug.day(4), mug.day(6)), [100, 90, 85], []),
        (("", "", ""), [100, 100, 85], ["SALE_ENDED_BY_SHOP", "COMING_SALE_KEPT"]),
        ((85, mug.day(10), mug.day(12)), [100, 100, 85], []),
    ]:
        task = shop.upload(WOOCOMMERCE.format(*cells))
        assert (mug.paid(), sorted(code for _, code in task.warnings)) == (paid, sorted(warning)), cells
        assert shop.upload(WOOCOMMERCE.format(*cells)).counts == {"unchanged": 1}


@sqlite
def test_the_form_has_a_row_for_each_sale_and_one_that_adds_a_sale(mug, shop):
    mug.sale(10, 0, 2), mug.sale(15, 10, 12)
    variant = f"s{mug.sku.id}."
    first, second = (f"{variant}sales.{key}." for key in sorted(mug.sku.sales))
    form = OpenForm(mug.visitor, f"/products/{shop.live('A').id}/edit")
    added = {variant + "sale_price": "95", variant + "sale_from": mug.day(4), variant + "sale_until": mug.day(11)}
    assert "overlaps" in form.type(added)[variant + "sale_price"]
    form.type({variant + "sale_until": mug.day(6), first + "price": "", second + "starts_at": mug.day(9)})
    form.press("diff")
    assert "95.00 EUR from" in words(form.response)
    assert form.submit(shop).status == "PUBLISHED"
    assert (mug.paid(1, 5, 9.5), len(current_sales(mug.sku, clock.now()))) == ([100, 95, 85], 2)


@sqlite
def test_the_api_adds_lists_alters_and_removes_each_sale(mug, shop):
    client = Client.of(shop.site, "program", "merchant", shop=shop)

    def patch(price, **days):
        sale = {"sale_price": price} | {name: mug.day(day) + ":00Z" for name, day in days.items()}
        client.finish(client.batch({"product": "A", "skus": [sale]}))
        (sku,) = client.read(f"/products/{shop.live('A').id}")["skus"]
        return sku["sale_price"], [listed["sale_price"] for listed in sku["sales"]]

    patch("85", sale_from=10, sale_until=12)
    assert patch("90", sale_from=0, sale_until=2) == ("90.00", ["90.00", "85.00"])
    assert patch("95", sale_from=4, sale_until=11) == ("90.00", ["90.00", "85.00"])  # it overlaps
    assert patch("92") == ("92.00", ["92.00", "85.00"])
    assert patch("88", sale_from=10) == ("92.00", ["92.00", "88.00"])
    assert patch(None) == ("88.00", ["88.00"])
    assert patch(None, sale_from=10) == (None, [])
