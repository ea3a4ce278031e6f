"""Imports, edits, verdicts, rollbacks and undos by three sources, in any order, against a simple model.

After each step the catalog equals the model, each publish wrote only what its task asked for and over nothing
that its author had not seen, and each wish that is not live still waits or has a reason that its author can read.

SHELFGATE_TEST_EXAMPLES=100 makes it a long run.
"""

import itertools
import os
import sys

import pytest
from hypothesis import HealthCheck, settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from shelfgate.errors import Refusal
from shelfgate.infra.accounts import Actor, Role
from shelfgate.infra.db import tables
from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from tests.support.catalog_model import BACK_ON_SALE, Model, Proposal
from tests.support.history import preview_undo, roll_back
from tests.support.shop import COLLEAGUE, OPERATOR, Shop

# Few values, so that they collide. A move between the two price ranges waits for review.
KEYS = st.sampled_from(["a", "b"])
VALUES = {"title": st.sampled_from(["Red", "Blue", "Green"]), "price": st.sampled_from(["100", "105", "200", "210"])}
ROW = st.fixed_dictionaries(VALUES, optional={"stock": st.integers(1, 3)})
FIELDS = st.fixed_dictionaries({}, optional=VALUES | {"status": st.sampled_from(["online", "offline"])}).filter(bool)
SOURCES = st.integers(0, 2)
PICK = st.integers(0, 5)

_merchants = itertools.count()


class Catalog(RuleBasedStateMachine):
    def __init__(self, site):
        super().__init__()
        self.shop, self.model = Shop(site, f"shop-{next(_merchants)}"), Model()
        self.sources = [OPERATOR, COLLEAGUE, Actor("merchant", frozenset({Role.MERCHANT}), self.shop.merchant.id)]
        self.tasks, self.proposals, self.originals = {}, [], {}

    @initialize()
    def stock_up(self):
        """Start with imports that have overtaken each other, which short runs would seldom reach."""
        for source, (title, price) in enumerate([("Red", "100"), ("Blue", "105"), ("Green", "105")]):
            self.upload({"a": {"title": title, "price": price, "stock": source + 1}}, source, draft=False)

    @rule(rows=st.dictionaries(KEYS, ROW, min_size=1), source=SOURCES, draft=st.booleans())
    def upload(self, rows, source, draft):
        lines = "".join(f"{key},{row['title']},{row['price']},{row.get('stock', '')}\n" for key, row in rows.items())
        task = self.shop.upload("sku,title,price,stock\n" + lines, by=self.sources[source], confirmed=False)
        for key, row in rows.items():
            values = {name: row[name] for name in VALUES}
            returning = self.model.live(key) and self.model.is_new(key)
            proposal = self._propose(task, key, values | (BACK_ON_SALE if returning else {}), self.model.live(key))
            proposal.mentioned |= values.keys()
            proposal.count, proposal.counts_on_publishing = row.get("stock"), not self.model.live(key)
        if not draft:
            self._confirm(task)

    @rule(key=KEYS, fields=FIELDS, age=PICK, source=SOURCES)
    def edit_in_a_form_opened_earlier(self, key, fields, age, source):
        if not (versions := self.model.versions[key]):
            return
        seen = max(len(versions) - age // 2, 1)
        of_sku = {name: value for name, value in fields.items() if name != "title"}
        patch = Patch({"title": fields["title"]} if "title" in fields else {}, {self.shop.sku(key)["sku_id"]: of_sku})
        task = self.shop.edit(Edit(key, seen, patch), by=self.sources[source])
        self._propose(task, key, fields, versions[seen - 1])
        self._applied(task)

    @rule(key=KEYS, pick=PICK, source=SOURCES)
    def roll_back(self, key, pick, source):
        versions = self.model.versions[key]
        if others := [number for number, values in enumerate(versions, 1) if values != versions[-1]]:
            number = others[pick % len(others)]
            task = roll_back(self.shop, key, number, by=self.sources[source])
            self._propose(task, key, versions[number - 1], versions[-1])
            self._applied(task)

    @rule(pick=PICK, source=SOURCES, draft=st.booleans())
    def undo(self, pick, source, draft):
        original = self._pick(pick, lambda row: row.confirmed and row.task_type != "UNDO")
        task = preview_undo(original, self.sources[source])
        if task.id not in self.tasks:
            self.tasks[task.id], self.originals[task.id] = task, original
            for undone in self._of(original):
                proposal = self._propose(task, undone.key, self.model.way_back(undone), self.model.live(undone.key))
                proposal.undoes, proposal.count = undone, self.model.can_reverse_count(undone)
        if not draft and task.status == "DRAFT":
            self._confirm(task)

    @rule(pick=PICK)
    def confirm(self, pick):
        if task := self._pick(pick, lambda row: row.status == "DRAFT"):
            self._confirm(task)

    @rule(pick=PICK, approve=st.sampled_from([True, True, False]))
    def review(self, pick, approve):
        if task := self._pick(pick, lambda row: row.review_count):
            self._spare(task)
            waiting = next(change for change in task.changes if change.status in ("PENDING", "JOINED"))
            task.approve() if approve else task.reject("No", waiting.item_no)
            self._follow()

    @invariant()
    def the_catalog_is_the_model(self):
        names = ("title", "price", "status", "stock", "version")
        assert {line["sku"]: tuple(line[name] for name in names) for line in self.shop.lines()} == {
            key: (live["title"], f"{live['price']}.00", live["status"], self.model.stock(key), len(versions))
            for key, versions in self.model.versions.items()
            for live in versions[-1:]
        }

    def teardown(self):
        """Every run ends by undoing its second import, across all that has happened since."""
        if len(self.tasks) > 2 and sys.exception() is None:
            self.undo(pick=-2, source=0, draft=False)
            self.the_catalog_is_the_model()

    def _propose(self, task, key, values, base):
        self.tasks[task.id] = task
        wanted = {name: value for name, value in values.items() if value != base.get(name)}
        self.proposals.append(Proposal(task.id, task.row.operator_id, key, base, wanted, set(wanted)))
        return self.proposals[-1]

    def _of(self, task):
        return [proposal for proposal in self.proposals if proposal.task_id == task.id]

    def _pick(self, number, suits):
        """Low numbers pick the newest tasks."""
        suitable = [row for row in self._rows().values() if row.id in self.tasks and suits(row)]
        return self.tasks[suitable[-1 - number % len(suitable)].id] if suitable else None

    def _rows(self):
        return {row.id: row for row in self.shop.rows(tables.task, tables.task.c.merchant_id == self.shop.merchant.id)}

    def _confirm(self, task):
        original = self.originals.get(task.id)
        if original and task.row.options["published"] != original.row.success_count:
            with pytest.raises(Refusal, match="UNDO_OUTDATED"):
                task.confirm()
            return
        self._spare(task)
        task.confirm()
        self._applied(task)
        assert not (original and original.row.review_count)

    def _spare(self, task):
        for proposal in self._of(task):
            if proposal.undoes:
                allowed = self.model.way_back(proposal.undoes)
                proposal.wanted = {name: value for name, value in proposal.wanted.items() if name in allowed}

    def _applied(self, task):
        for proposal in self._of(task):
            if proposal.undoes:
                if proposal.count and self.model.can_reverse_count(proposal.undoes):
                    self.model.counts[proposal.key].pop()
                continue
            if not proposal.counts_on_publishing:
                self.model.count(proposal)
            for older in self.proposals:
                if (older.source, older.key) == (proposal.source, proposal.key) and older.task_id < task.id:
                    older.replaceable |= proposal.mentioned | (
                        {"archived"} if "status" in proposal.mentioned else set()
                    )
            proposal.is_sent = True
        self._follow()

    def _follow(self):
        """Run what is due, take the new versions into the model, and account for each wish that has ended."""
        for job in self.shop.rows(tables.job, tables.job.c.task_id.in_(self.tasks)):
            self.tasks[job.task_id].finish()
        self._note_what_came_true()
        by_place = {(proposal.task_id, proposal.key): proposal for proposal in self.proposals}
        for key in {proposal.key for proposal in self.proposals}:
            log, live = tables.change_log.c, self.shop.live(key)
            known = len(self.model.versions[key])
            for entry in self.shop.rows(tables.change_log, log.spu_id == live.id, log.version > known) if live else ():
                self.model.publish(by_place[entry.task_id, key], {name for _, name, _, _ in entry.changes})
        open_tasks = {proposal.task_id for proposal in self.proposals if not proposal.settled}
        for item in self.shop.rows(tables.item, tables.item.c.task_id.in_(open_tasks)):
            proposal, task = by_place[item.task_id, item.product_key], self.tasks[item.task_id]
            if not proposal.settled and item.status not in ("STAGING", "REVIEWING") and task.status != "DRAFT":
                self._account_for(proposal, task, item)

    def _note_what_came_true(self):
        """A wish that someone else has made true since it was sent is fulfilled, whatever happens afterwards."""
        for proposal in self.proposals:
            live = self.model.live(proposal.key)
            proposal.replaceable |= {
                n for n, value in proposal.wanted.items() if proposal.is_sent and live.get(n) == value
            }

    def _account_for(self, proposal, task, item):
        proposal.settled = True
        told = {code for row_no, code in task.errors + task.warnings if row_no == item.row_no}
        if "VERSION_CONFLICT" in told:
            assert not proposal.undoes, "an undo spares; it does not clash"
            assert self.model.clashes(proposal)
        elif item.status in ("FAILED", "CANCELLED"):
            assert told & {"REJECTED", "CANCELLED"}
        else:
            if proposal.counts_on_publishing and "SUPERSEDED" not in told:
                self.model.count(proposal)
            if proposal.replaced is None and task.row.confirmed:  # no version: it is live already, or was replaced
                live = self.model.live(proposal.key)
                assert {n for n, value in proposal.wanted.items() if live.get(n) != value} <= proposal.replaceable


def test_no_edit_is_ever_lost_unnoticed(site, database):
    seeded = settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=int(os.environ.get("SHELFGATE_TEST_EXAMPLES", 5 if database == "sqlite" else 3)),
        stateful_step_count=25,
        suppress_health_check=list(HealthCheck),
        phases=["generate"],
    )
    run_state_machine_as_test(lambda: Catalog(site), settings=seeded)
