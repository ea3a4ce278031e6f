"""Four people use the console in a seeded random order, with stale pages, repeated requests and a moving clock.

After every step, each value that anyone submitted is live, waits, or has ended for a reason that is true and that its
task's pages give; and each task's status agrees with the catalog. `SHELFGATE_TEST_SEEDS=30` plays that many rounds,
and `SHELFGATE_TEST_PLAY_ON=mysql` plays them on MySQL.
"""

import os
import random
import re
from collections import Counter
from dataclasses import dataclass

import pytest

from shelfgate import catalog
from shelfgate.infra.db import tables
from shelfgate.model.patch import canonical, fields_of
from shelfgate.pipeline import staging
from tests.support.console import links, words
from tests.support.console_users import KEYS, NEW_KEY, Users
from tests.support.shop import Shop

STEPS = 40
SEEDS = range(int(os.environ.get("SHELFGATE_TEST_SEEDS", "2")))
PAGES = {"form": 6, "upload": 5, "bulk_edit": 2, "sale": 3, "end_now": 1, "review": 5, "cancel": 1, "undo": 2}
PAGES |= {"rollback": 1, "conflict": 2}
OPEN = ("planned", "scheduled", "waiting")


@dataclass
class Value:
    task_id: int
    key: str
    of_sku: bool
    name: str
    value: object
    state: str = "planned"


class Game:
    def __init__(self, console, shop, seed, travel):
        self.shop, self.dice, self.travel = shop, random.Random(seed), travel
        self.users = Users(console, shop, self.dice)
        self.open_pages, self.sent_pages, self.values = [], [], []
        self.known = {row.id: row for row in shop.rows(tables.task)}
        self.previews = {}  # by task id, the page from which its author sent it
        self.stopped = set()  # the tasks that someone cancelled, undid or ended
        self.jumps = self.dice.sample([3, 3, 30, 30, 30, 30], 6)  # hours, and less than a session lasts
        self.reasons = set()  # that the reviewer gave
        self.versions = dict.fromkeys(KEYS, 1) | {NEW_KEY: 0}

    def step(self):
        roll, page = self.dice.random(), None
        if roll < 0.06 and self.jumps:
            self.travel(hours=self.jumps.pop())
        elif roll < 0.14 and self.sent_pages:
            self.repeat(self.dice.choice(self.sent_pages[-3:]))
        elif roll < 0.3 and self.open_pages:
            page = self.open_pages.pop(self.dice.randrange(len(self.open_pages)))
        else:
            (kind,) = self.dice.choices(list(PAGES), list(PAGES.values()))
            page = getattr(self.users, f"open_{kind}")()
            self.check(page)
            if page and self.dice.random() < 0.25:
                self.open_pages.append(page)
                return
        if page:
            self.send(page)
        self.check(page)

    def send(self, page):
        response = page.send()
        assert response.status_code in (303, 400, 404, 409, 422), words(response)
        if response.status_code != 303:
            return
        self.sent_pages.append(page)
        if page.does in ("cancel", "end sale"):
            self.stopped.add(page.task_id)
        elif page.does == "confirm":
            self.previews[page.task_id] = page
            self.stopped.add(self.known[page.task_id].options.get("undoes"))
        elif page.does == "decide":
            self.reasons.add(page.fields["note"])

    def repeat(self, page):
        if page.does == "end sale":
            return  # a second End now ends what an undo has brought back meanwhile
        before = self.shop.lines(), self.shop.count(tables.task), self.shop.count(tables.review_note)
        assert page.send().status_code < 500
        self.shop.finish_tasks()
        assert (self.shop.lines(), self.shop.count(tables.task), self.shop.count(tables.review_note)) == before

    def check(self, page):
        """Account for the values of each task that has changed, and compare its pages with them."""
        self.shop.finish_tasks()
        rows = {row.id: row for row in self.shop.rows(tables.task)}
        changed = [row for row in rows.values() if row != self.known.get(row.id)]
        for task in changed:
            if task.id not in self.known:
                self.previews[task.id] = page
                self.values += self.values_of(task, page)
                self.stopped.update(row.id for row in changed if row.task_type == "UNDO" and not row.confirmed)
        self.known = rows
        documents = self.documents_since_last_check()
        for value in self.values:
            if value.state in OPEN:
                value.state = self.state_of(value, rows[value.task_id], documents[value.key])
        for task in changed:
            self.check_pages(task)

    def values_of(self, task, page):
        """What its author typed; for a task whose values Shelfgate works out, what it planned."""
        if page and page.typed:
            return [Value(task.id, key, name != "title", name, text) for (key, name), text in page.typed.items()]
        return [
            Value(task.id, one.key, sku_id is not None, name, value)
            for one in self.staged(task).values()
            for sku_id, name, value in one.patch.entries()
            if name != "archived"
        ]

    def state_of(self, value, task, documents):
        if task.status in ("DRAFT", "SCHEDULED") and value.key in self.staged(task):
            return "planned" if task.status == "DRAFT" else "scheduled"
        changes = self.shop.rows(tables.change_request, tables.change_request.c.task_id == task.id)
        change = next((row for row in changes if row.product_key == value.key), None)
        if change and change.status in ("PENDING", "JOINED") and self.holds(self.staged(task)[value.key], value):
            assert self.shop.count(tables.change_request, *self.in_queue(change)), "it waits, but not in the queue"
            return "waiting"
        if self.is_live(value, documents):
            return "live"
        return self.reason_for(value, task, change)

    def reason_for(self, value, task, change):
        """Why the value is neither live nor waiting. The pages must say so, and it must be true."""
        reader, url = self.users.operator, f"/tasks/{task.public_id}"
        replacement = tables.change_replacement.c
        for row in self.shop.rows(tables.change_replacement, replacement.task_id == task.id):
            if self.holds(staging.StagedChange.from_row(row), value):
                self.check_replacement(value, task, row)
                return "replaced"
        (item,) = self.shop.rows(tables.item, tables.item.c.task_id == task.id, tables.item.c.product_key == value.key)
        shown = reader.read(f"{url}/rows/{item.item_no}")
        if "CANCELLED" in shown:
            assert task.id in self.stopped
            return "cancelled"
        if "REJECTED" in shown.replace("REJECTED_BEFORE", "") or "SENT_BACK" in shown:
            assert change.review_note in self.reasons and change.review_note in shown
            return "declined"
        if "VERSION_CONFLICT" in shown:
            authors = self.shop.rows(tables.change_log, tables.change_log.c.spu_id == self.shop.live(value.key).id)
            assert authors[-1].task_id != task.id and (not change or authors[-1].version > (change.base_version or 0))
            return "conflict"
        if "LATER_COUNT_KEPT" in shown and value.name == "stock":
            assert any(v.task_id > task.id and v.key == value.key and v.state == "live" for v in self.values)
            return "outdated"
        if "LATER_EDIT_SPARED" in shown and task.task_type == "UNDO":
            return "spared"
        assert item.status == "FAILED" and " Error " in shown, f"{value} has vanished: {shown}"
        return "invalid"

    def check_replacement(self, value, task, row):
        newer, reader = self.known[row.by_task_id], self.users.operator
        assert (newer.operator_id, newer.confirmed) == (task.operator_id, True) and newer.id > task.id
        assert newer.task_type not in ("UNDO", "ROLLBACK") and "ends_sale" not in newer.options
        given = [v for v in self.values if (v.task_id, v.key) == (newer.id, value.key)]
        assert any(v.name.partition(".")[0] == value.name.partition(".")[0] for v in given)
        if value.value in ("Red kite", "Green yoyo"):
            assert value.value in [v.value for v in given], "another new product took its place"
        preview = self.previews[newer.id]
        if "run_at" not in newer.options:  # a change may begin to wait between a schedule's preview and its time
            assert "This replaces a change of yours" in preview.html and f"/tasks/{task.public_id}" in preview.html
        older_page, newer_page = (reader.get(f"/tasks/{one.public_id}") for one in (task, newer))
        assert f"/tasks/{newer.public_id}" in links(older_page) and f"/tasks/{task.public_id}" in links(newer_page)
        if value.name in ("title", "price"):
            assert value.value in words(older_page)

    def check_pages(self, task):
        response = self.users.operator.get(f"/tasks/{task.public_id}")
        shown, label = words(response), re.search(r'<h1>.*?<span class="tag[^>]*>([^<]+)', response.text, re.DOTALL)[1]
        own = [value for value in self.values if value.task_id == task.id]
        states = Counter(value.state for value in own if value.name != "stock")
        undos = [row for row in self.known.values() if row.options.get("undoes") == task.id and row.confirmed]
        assert (label == "Waits for review") == any(value.state == "waiting" for value in own), shown
        assert {
            "Waits to be confirmed": not task.confirmed,
            "Scheduled": states.keys() <= {"scheduled", "live", "invalid", "conflict"},
            "Waits for review": True,
            "Published": states.keys() <= {"live", "spared"} and not any(undo.success_count for undo in undos),
            "Replaced": states["replaced"] and not self.shop.count(*self.versions_by(task)),
            "Partly replaced": states["replaced"] and task.success_count,
            "Some rows failed": states.keys() & {"declined", "conflict", "invalid"},
            "Failed": states.keys() & {"declined", "conflict", "invalid"} and not task.success_count,
            "Rejected": states["declined"] and not task.success_count,
            "Cancelled": task.confirmed and task.id in self.stopped and not any(u.success_count for u in undos),
            "Discarded": not task.confirmed
            and task.id in self.stopped
            and not self.shop.count(*self.versions_by(task)),
            "Being undone": any(undo.review_count for undo in undos),
            "Undone": undos and undos[-1].status == "PUBLISHED",
            "Partly undone": any(undo.success_count for undo in undos),
        }[label], f"{own}: {shown}"
        assert (
            re.search(rf"{task.public_id}\">.*?class=\"tag[^>]*>([^<]+)", self.task_list(task), re.DOTALL)[1] == label
        )
        for value in own if not undos else ():
            rest = {other.state for other in own if other.key == value.key and other.name != "stock"}
            if value.name == "stock" and value.state == "live" and rest and "live" not in rest:
                assert "went live at once" in shown
            if value.state in ("waiting", "scheduled") and (live := self.shop.live(value.key)):
                product = self.users.ann.read(f"/products/{live.id}")
                assert "A change waits for review" in product if value.state == "waiting" else value.value in product

    def task_list(self, task):
        return self.users.ann.get(f"/tasks?after={task.id + 1}&status={task.status}").text

    def is_live(self, value, documents):
        if value.name == "stock":
            counted = self.shop.rows(tables.stock_ledger, tables.stock_ledger.c.task_id == value.task_id)
            return int(value.value) in [line.on_hand_after for line in counted]
        parts = [product.skus[0] if value.of_sku else product for product in documents]
        return any(fields_of(part).get(value.name) == canonical(value.name, value.value) for part in parts)

    def documents_since_last_check(self):
        found = {}
        for key, first in self.versions.items():
            live = self.shop.live(key)
            self.versions[key] = live.version if live else 0
            with self.shop.site.db.read() as conn:
                wanted = [(live.id, version) for version in range(first, live.version + 1)] if live else []
                found[key] = list(catalog.documents(conn, wanted).values())
        return found

    def staged(self, task):
        with self.shop.site.db.read() as conn:
            return {one.key: one for one in staging.in_range(conn, task.id, 0, task.total_count)}

    @staticmethod
    def holds(staged, value):
        if staged.key != value.key:
            return False
        if value.name == "stock":
            return any(c.on_hand == int(value.value) and (c.sku_id < 0 or staged.holds_counts) for c in staged.counts)
        entries = [(sku_id is not None, name, given) for sku_id, name, given in staged.patch.entries()]
        return (value.of_sku, value.name, value.value) in entries

    @staticmethod
    def in_queue(change):
        columns = tables.change_request.c
        return columns.status == "PENDING", columns.payload_hash == change.payload_hash

    @staticmethod
    def versions_by(task):
        return tables.change_log, tables.change_log.c.task_id == task.id


@pytest.mark.only(os.environ.get("SHELFGATE_TEST_PLAY_ON", "sqlite"))
@pytest.mark.parametrize("seed", SEEDS)
def test_every_value_is_live_waits_or_has_a_true_reason(console, site, travel, seed):
    shop = Shop(site, trusted=seed % 2 == 0)
    shop.upload("sku,title,price,stock\n" + "".join(f"{key},Mug,100,4\n" for key in KEYS), approve=True)
    game = Game(console, shop, seed, travel)
    for _ in range(STEPS):
        game.step()
    assert len({value.state for value in game.values}) > 2, "the round has tried too little"
