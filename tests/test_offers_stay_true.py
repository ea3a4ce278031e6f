"""Imports, sales, stock commands, JSON-LD holds, rollbacks and the clock, mixed by a seeded random sequence.

After every step each served offer equals the catalog's, available stock is never negative, no two sales of a SKU
overlap, each sale's listed state agrees with the catalog, and no price that a buyer pays has moved past the rules
without a reviewer. SHELFGATE_TEST_ROUNDS=10 takes every step at least that many times.
"""

import os
import random
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

import pytest

from shelfgate import catalog, clock
from shelfgate.channels.jsonld import releases
from shelfgate.errors import Refusal
from shelfgate.infra.db import tables
from shelfgate.pipeline import tasks
from shelfgate.sources.bulk_edits import sales
from tests.support.console import PASSWORD
from tests.support.editing import bulk_edit
from tests.support.history import roll_back, undo
from tests.support.jsonld import IMAGE, Markup
from tests.support.stock import Stock

PRODUCT_OF = {"MUG": "mug", "PAN": "pan", "TEE-S": "tee", "TEE-M": "tee"}
CATALOG = (
    "product,sku,title,option:Size,price,stock,images\n"
    f"mug,MUG,Mug,,100,10,{IMAGE}\npan,PAN,Pan,,100,,{IMAGE}\ntee,TEE-S,Tee,S,100,5,{IMAGE}\ntee,TEE-M,,M,110,2,\n"
)
PRICES = ("60", "85", "95", "100", "110", "120", "150")
WOOCOMMERCE = "Type,SKU,Regular price,Sale price,Date sale price starts,Date sale price ends"
LIMIT = Decimal("0.2")
ROUNDS = int(os.environ.get("SHELFGATE_TEST_ROUNDS", "1"))


def windows(sku):
    """(price, start, end) of each sale, read from the document apart from the product's own functions."""
    plain = [(sku.sale_price, sku.sale_from, sku.sale_until)] if sku.sale_price is not None else []
    return plain + [(sale.price, sale.starts_at, sale.ends_at) for sale in sku.sales.values()]


def running(sku, moment):
    return [price for price, start, end in windows(sku) if (start or moment) <= moment and (not end or moment < end)]


def edges(sku, now):
    return {edge for _, *window in windows(sku) for edge in window if edge and edge > now}


def paid(sku, moment):
    return min([sku.price, *running(sku, moment)])


class Simulation:
    def __init__(self, shop, console, travel, seed):
        self.shop, self.travel, self.random = shop, travel, random.Random(seed)
        self.stock, self.markup = Stock(shop), Markup(shop, console)
        self.merchant = console.sign_in("merchant", shop=shop)
        self.tasks, self.locked, self.seen = [], Counter(), Counter()
        self.sales = []
        self.judged_version = dict.fromkeys(PRODUCT_OF.values(), 1)
        shop.upload(CATALOG)
        shop.work()

    def pick(self, options):
        return self.random.choice(list(options))

    def in_days(self, days):
        return (clock.now() + timedelta(days=days)).strftime("%Y-%m-%dT%H:%M")

    def upload(self, **columns):
        codes = self.random.sample(list(PRODUCT_OF), self.random.randint(1, 3))
        rows = [",".join([code, *(self.pick(values) for values in columns.values())]) for code in codes]
        self.tasks.append(self.shop.upload("\n".join([",".join(["sku", *columns]), *rows])))

    def import_prices(self):
        self.upload(price=PRICES, sale_price=("", "", "[clear]", *PRICES[:4]))

    def import_sale_dates(self):
        starts, ends = ("", "[clear]", self.in_days(1)), ("", "[clear]", self.in_days(3))
        self.upload(sale_price=("", *PRICES[:4]), sale_from=starts, sale_until=ends)

    def import_stock_and_status(self):
        self.upload(stock=("", "0", "3", "10", "-1", "not counted"), status=("", "online", "online", "offline"))

    def import_a_later_sale(self):
        start = self.pick((2, 4, 6))
        self.upload(sale_price=PRICES[:3], sale_from=[self.in_days(start)], sale_until=[self.in_days(start + 1)])

    def import_a_shops_export(self):
        row = f"simple,{self.pick(('MUG', 'PAN'))},{self.pick(PRICES[2:5])},{self.pick(('', '85', '90'))},,"
        self.tasks.append(self.shop.upload(f"{WOOCOMMERCE}\n{row}\n"))

    def import_the_export_untouched(self):
        assert self.shop.upload(self.shop.export("csv")).counts == {"unchanged": len(PRODUCT_OF)}

    def start_sale(self):
        start = self.pick((0, 1, 3, 5))
        terms = {"percent": self.pick(("10", "20", "40")), "ends_at": self.in_days(start + self.pick((1, 2)))}
        terms |= ({"starts_at": self.in_days(start)} if start else {}) | self.pick(({}, {}, {"replace": "on"}))
        self.tasks.append(bulk_edit(self.merchant, self.shop, operation="sale", **terms).confirm())
        self.sales.append(self.tasks[-1])

    def end_a_sale(self):
        if self.sales:
            self.merchant.post(f"/sales/{self.pick(self.sales[-3:]).public_id}/end")

    def schedule_price_change(self):
        terms = {"direction": self.pick(("raise", "lower")), "size": self.pick(("10", "30")), "unit": "percent"}
        self.tasks.append(bulk_edit(self.merchant, self.shop, operation="price", run_at=self.in_days(1), **terms))
        self.tasks[-1].confirm()

    def send_stock_commands(self):
        for _ in range(3):
            operation = self.pick(("lock", "lock", "lock", "unlock", "consume", "consume", "restock", "set"))
            code, quantity = self.pick(PRODUCT_OF), self.random.randint(1, 4)
            if operation in ("unlock", "consume") and not (quantity := min(quantity, self.locked[code])):
                continue
            if self.stock.send(operation, code, quantity)["outcome"] != "failed":
                self.locked[code] += quantity * {"lock": 1, "unlock": -1, "consume": -1}.get(operation, 0)

    def count_fewer_than_are_locked(self):
        code = self.pick(PRODUCT_OF)
        self.stock.send("set", code, self.locked[code] + 2)
        if self.stock.send("lock", code, 2)["outcome"] != "failed":
            self.locked[code] += 2
        self.stock.send("set", code, 1)

    def approve(self):
        if waiting := [task for task in self.tasks if task.row.review_count]:
            self.pick(waiting).approve()

    def undo_a_task(self):
        if published := [task for task in self.tasks[-6:] if task.row.success_count]:
            self.tasks.append(undo(self.pick(published)))

    def roll_back_a_product(self):
        key = self.pick(self.judged_version)
        self.tasks.append(roll_back(self.shop, key, self.random.randint(1, self.shop.live(key).version)))

    def change_jsonld_settings(self):
        """A setting that changes every document's identity or address holds the release."""
        self.markup.set_options(**self.pick(({}, {"sku_source": "code"}, {"image_hosts": ("cdn.example.com",)})))

    def accept_held_release(self):
        if held := self.markup.pointer.held_release:
            self.markup.do(releases.accept, held)

    def roll_back_jsonld(self):
        served = self.shop.rows(tables.jsonld_release, tables.jsonld_release.c.served_at.is_not(None))
        self.markup.do(releases.roll_back, self.pick(served).number)

    def resume_jsonld(self):
        self.markup.do(releases.resume)

    def let_time_pass(self):
        self.travel(hours=self.pick((13, 25, 49)))
        self.merchant.post("/sign-in", name="merchant", password=PASSWORD)  # the session may have lapsed

    STEPS = (
        *(import_prices, import_sale_dates, import_stock_and_status, send_stock_commands, approve, let_time_pass) * 2,
        *(start_sale, start_sale, end_a_sale, import_a_later_sale, import_a_shops_export, import_the_export_untouched),
        *(schedule_price_change, undo_a_task, roll_back_a_product, count_fewer_than_are_locked),
        *(change_jsonld_settings, change_jsonld_settings, accept_held_release, roll_back_jsonld, resume_jsonld),
    )

    def run(self, rounds):
        for _ in range(rounds):
            for step in self.random.sample(self.STEPS, len(self.STEPS)):
                print(step.__name__)  # pytest shows the steps that led to a failure
                with suppress(Refusal):  # such as a second undo, or a rollback to the version that is live
                    step(self)
                self.shop.work()
                lines = self.shop.lines()
                self.check_served_offers(lines)
                self.check_stock(lines)
                self.check_sales()
                self.check_unreviewed_prices()

    def check_served_offers(self, lines):
        pointer = self.markup.pointer
        self.seen.update(held=bool(pointer.objection), rolled_back=bool(pointer.rolled_back_by))
        for line in lines:
            document = self.markup.served(line["sku_id"])
            if line["status"] == "offline":
                self.seen["offline"] += 1
                assert document is None, line
                continue
            variants = document.get("hasVariant", [document])
            online = [one for one in lines if one["product"] == line["product"] and one["status"] != "offline"]
            assert len(variants) == len(online)
            offer = variants[online.index(line)]["offers"]
            (sku,) = (sku for sku in self.shop.live(line["product"]).product.skus if sku.id == line["sku_id"])
            self.seen["on_sale"] += paid(sku, clock.now()) < sku.price
            assert Decimal(offer["price"]) == Decimal(line["price"]) == paid(sku, clock.now())
            assert offer["priceCurrency"] == line["currency"]
            assert offer["availability"].endswith("/OutOfStock" if line["available"] == 0 else "/InStock"), line

    def check_stock(self, lines):
        for line in lines:
            if line["stock"] is not None:
                left = line["stock"] - self.locked[line["sku"]]
                assert (line["available"], line["shortfall"]) == (max(left, 0), max(-left, 0)), line
                self.seen["short"] += left < 0

    def check_sales(self):
        now, skus = clock.now(), [sku for key in self.judged_version for sku in self.shop.live(key).product.skus]
        for sku in skus:
            assert all(len(running(sku, moment)) <= 1 for moment in (now, *edges(sku, now))), sku
            self.seen["several_sales"] += sum(not end or end > now for *_, end in windows(sku)) > 1
        held = {
            sale.task_id: sale for sku in skus for sale in sku.sales.values() if sale.ends_at and sale.ends_at > now
        }
        with self.shop.site.db.read() as conn:
            rows = [sales.find(conn, task.id) for task in self.sales]
            products = sales.products_on_sale(conn, rows)
        for row in rows:
            state, sale = sales.state(row, products[row.task_id], now), held.get(row.task_id)
            if sale:
                assert state in ("running" if sale.starts_at <= now else "upcoming", "partly_ended")
            else:
                assert state not in ("running", "upcoming", "partly_ended")

    def check_unreviewed_prices(self):
        log = tables.change_log.c
        for key, judged in self.judged_version.items():
            live = self.shop.live(key)
            for entry in self.shop.rows(tables.change_log, log.spu_id == live.id, log.version > judged):
                if entry.approver:
                    self.seen["approved"] += 1
                    continue
                with self.shop.site.db.read() as conn:
                    if "ends_sale" in tasks.get(conn, entry.task_id).options:
                        continue  # End now only brings forward an end that was published
                    versions = catalog.documents(conn, [(live.id, entry.version - 1), (live.id, entry.version)])
                for old, new in zip(*(versions[place].skus for place in sorted(versions)), strict=True):
                    self.check_move(old, new, entry.created_at)
            self.judged_version[key] = live.version

    def check_move(self, old, new, published_at):
        for moment in (published_at, *edges(old, published_at), *edges(new, published_at)):
            if (after := paid(new, moment)) != (before := paid(old, moment)):
                self.seen["unreviewed_move"] += 1
                assert abs(after / before - 1) <= LIMIT, (old, new, moment)
                assert after >= new.price * (1 - LIMIT), (old, new, moment)


@pytest.mark.slow
def test_offers_stay_true(shop, console, travel):
    simulation = Simulation(shop, console, travel, seed=3)  # whose first round reaches all of these states
    states = ("held", "rolled_back", "offline", "on_sale", "several_sales", "short", "approved", "unreviewed_move")
    simulation.run(ROUNDS)
    for _ in range(6):
        if not all(simulation.seen[state] for state in states):
            simulation.run(rounds=1)
    assert [state for state in states if not simulation.seen[state]] == []
