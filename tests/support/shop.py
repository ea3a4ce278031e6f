"""Drives the product as its users would, in this process."""

import io
import json

from sqlalchemy import func, select

from shelfgate import catalog, clock, formats
from shelfgate.channels import search
from shelfgate.infra.accounts import COMMAND_LINE, Actor, Role, merchants
from shelfgate.infra.db import tables
from shelfgate.model.keys import fold
from shelfgate.ops.downloads import exports
from shelfgate.pipeline import edits, items, staging, tasks
from shelfgate.pipeline.statuses import ImportMode, Outcome, TaskType
from shelfgate.pipeline.summary import summary
from shelfgate.review import decisions
from shelfgate.sources.sheets import uploads
from shelfgate.worker import embedded

OPERATOR = Actor("operator", frozenset({Role.OPERATOR}))
COLLEAGUE = Actor("colleague", frozenset({Role.OPERATOR}))
REVIEWER = Actor("reviewer", frozenset({Role.REVIEWER}))


class Shop:
    """One merchant of a site."""

    def __init__(self, site, code="acme", *, trusted=True, currency="EUR"):
        self.site = site
        with site.db.write() as conn:
            self.merchant = merchants.add(conn, COMMAND_LINE, code, trusted=trusted, currency=currency)

    @classmethod
    def existing(cls, site, code="acme"):
        shop = cls.__new__(cls)
        with site.db.read() as conn:
            shop.site, shop.merchant = site, merchants.named(conn, code)
        return shop

    def start(
        self, content, *, by=OPERATOR, confirmed=True, approve=False, mode="upsert", category="GENERAL", **choices
    ):
        """Upload a sheet and create its task, without running any job."""
        data = content.encode() if isinstance(content, str) else content
        upload = uploads.receive(self.site, by, self.merchant.id, "sheet.csv", io.BytesIO(data))
        options = uploads.ImportOptions(formats.Choices(**choices), category, ImportMode(mode))
        return Task(
            self, uploads.start_import(self.site, by, upload, options, confirmed=confirmed, approve_all=approve)
        )

    def upload(self, content, **options):
        return self.start(content, **options).finish()

    def edit(self, *changes, by=OPERATOR, **options):
        new = tasks.NewTask(TaskType.OPS_EDIT, self.merchant.id, "An edit", **options)
        return Task(self, edits.submit(self.site, by, new, changes)).finish()

    def work(self):
        """Run all that is due, the outbox's consumers too."""
        embedded.work(self.site, burst=True)

    def finish_tasks(self):
        """Run the jobs of tasks that are due, and no others."""
        for job in self.rows(tables.job, tables.job.c.task_id.is_not(None), tables.job.c.due_at <= clock.now()):
            embedded.finish_task(self.site, job.task_id)

    def export(self, file_format):
        out = io.BytesIO()
        exports.write_export(self.site, search.ProductFilters(merchant_id=self.merchant.id), out, file_format)
        return out.getvalue()

    def lines(self):
        return [json.loads(line) for line in self.export("jsonl").splitlines()]

    def sku(self, code):
        (line,) = (line for line in self.lines() if line["sku"] == code)
        return line

    def live(self, key):
        with self.site.db.read() as conn:
            return catalog.by_key(conn, self.merchant.id, [fold(key)]).get(fold(key))

    def rows(self, table, *conditions):
        with self.site.db.read() as conn:
            return conn.execute(select(table).where(*conditions).order_by(*table.primary_key)).all()

    def count(self, table, *conditions):
        with self.site.db.read() as conn:
            return conn.execute(select(func.count()).select_from(table).where(*conditions)).scalar_one()


class Task:
    def __init__(self, shop, row):
        self.shop, self.site, self.id, self.public_id = shop, shop.site, row.id, row.public_id

    @property
    def row(self):
        with self.site.db.read() as conn:
            return tasks.get(conn, self.id)

    @property
    def status(self):
        return self.row.status

    @property
    def counts(self):
        """The counts that are not zero."""
        names = ("published", "unchanged", "in_review", "failed", "working")
        return {name: count for name, count in summary(self.row).items() if name in names and count}

    def problems(self, *, warnings=False):
        with self.site.db.read() as conn:
            batches = items.with_problems(conn, self.id, warnings=warnings)
            return [(item.row_no, problem) for batch in batches for item, problems in batch for problem in problems]

    @property
    def errors(self):
        return [(row_no, problem.code.name) for row_no, problem in self.problems()]

    @property
    def warnings(self):
        return [(row_no, problem.code.name) for row_no, problem in self.problems(warnings=True)]

    @property
    def changes(self):
        return self.shop.rows(tables.change_request, tables.change_request.c.task_id == self.id)

    def finish(self):
        embedded.finish_task(self.site, self.id)
        return self

    def confirm(self, by=OPERATOR):
        tasks.confirm(self.site, by, self.row)
        return self.finish()

    def cancel(self, by=OPERATOR):
        tasks.cancel(self.site, by, self.row)
        return self.finish()

    def examine(self, item_no=0):
        with self.site.db.read() as conn:
            (staged,) = staging.in_range(conn, self.id, item_no, item_no + 1)
            return decisions.preview_change(conn, self.row, staged)

    def approve(self, by=REVIEWER):
        decisions.approve_all(self.site, by, self.row)
        return self.finish()

    def reject(self, note, item_no=0, by=REVIEWER):
        decisions.decide(self.site, by, self.row, item_no, Outcome.REJECTED, seen=self.examine(item_no).seen, note=note)
        return self.finish()
