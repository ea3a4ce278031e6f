"""Suppliers for the tests: one as Shelfgate knows it, and a server on loopback to be the other end."""

import json
from datetime import UTC, datetime
from urllib.parse import parse_qsl

from sqlalchemy import update
from standardwebhooks import Webhook

from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.db import tables
from shelfgate.sources.suppliers import push, registry, run_state, runs
from shelfgate.sources.suppliers.run_state import RunKind
from shelfgate.sources.suppliers.setup import Setup
from shelfgate.worker.suppliers import finish_run
from tests.support.shop import OPERATOR, Task
from tests.support.websites import Website

TOKEN = "tok-9f8e7d6c5b4a"
FLAT = (("product", "group"), ("sku", "id"), ("title", "name"), ("option:Size", "size"), ("price", "price.amount"))


def record(number, price=10, **more):
    return {"id": f"S{number}", "name": f"Thing {number}", "price": {"amount": price}} | more


class Supplier:
    def __init__(self, shop, setup, credential="", *, name="acme-supply", trusted=True):
        self.shop, self.site, self.name = shop, shop.site, name
        setup = setup if isinstance(setup, Setup) else Setup.model_validate(setup)
        with self.site.db.write() as conn:
            added = registry.add(
                self.site, conn, COMMAND_LINE, name, shop.merchant.id, setup, credential, trusted=trusted
            )
        self.id = added.id

    @property
    def row(self):
        with self.site.db.read() as conn:
            return registry.get(conn, self.id)

    @property
    def runs(self):
        return self.shop.rows(tables.sync_batch, tables.sync_batch.c.supplier_id == self.id)

    def do(self, action, *args):
        """One of `runs`' functions, as an operator."""
        return Run(self, self.site.db.transact(lambda conn: action(conn, registry.get(conn, self.id), *args)))

    def start(self, kind=RunKind.FULL, by=None):
        return self.do(runs.start, kind, by)

    def full(self, by=None):
        return self.start(RunKind.FULL, by).finish()

    def changes(self):
        return self.start(RunKind.INCREMENTAL).finish()

    def refresh(self, code):
        return self.do(runs.refresh, OPERATOR, code).finish()

    def change(self, **values):
        setup = Setup.model_validate(self.row.setup | values)
        with self.site.db.write() as conn:
            registry.change(self.site, conn, COMMAND_LINE, self.row, setup, "", trusted=self.row.trusted)

    def on_sale(self):
        return {line["sku"] for line in self.shop.lines() if line["status"] != "offline"}


class Run:
    def __init__(self, supplier, row):
        self.supplier, self.site, self.id = supplier, supplier.site, row.id

    @property
    def row(self):
        with self.site.db.read() as conn:
            return run_state.get(conn, self.id)

    @property
    def task(self):
        rows = self.supplier.shop.rows(tables.task, tables.task.c.id == self.row.task_id)
        return Task(self.supplier.shop, rows[0]) if rows else None

    @property
    def counts(self):
        return self.task.counts if self.task else {}

    @property
    def outcome(self):
        return self.row.status, self.row.problem and self.row.problem["code"]

    def finish(self):
        finish_run(self.site, self.id)
        if self.task:
            self.task.finish()
        return self

    def replay(self):
        return self.supplier.do(runs.replay, OPERATOR, self.row).finish()


def sample_supplier(shop, name):
    """A supplier with one pushed run, which has `name` in its texts."""
    setup = {"connector": "api", "address": "https://supplier.example/items", "mapping": FLAT}
    supplier = Supplier(shop, setup, name=f"of-{shop.merchant.code}")
    body = json.dumps({"data": record(1, id=f"Supplied {name}", name=name)}).encode()
    run = Run(supplier, push.receive(shop.site, supplier.row, name, body)[0]).finish()
    with shop.site.db.write() as conn:  # so that no run that a test starts ever asks that host
        conn.execute(update(tables.supplier).values(next_full_at=None, quiet_until=datetime(2999, 1, 1, tzinfo=UTC)))
    return {"supplier_name": supplier.name, "run_id": run.id}


def signed(secret, event_id, body, at=None):
    at = at or datetime.now(UTC)
    signature = Webhook(secret).sign(event_id, at, body)
    return {"webhook-id": event_id, "webhook-timestamp": str(int(at.timestamp())), "webhook-signature": signature}


class Catalog(Website):
    """Pages `records` by offset, cursor or number. `faults` has, by offset, what to do in turn instead of answering."""

    def __init__(self, records=(), size=2):
        super().__init__(self._serve)
        self.records, self.size, self.faults, self.offsets = list(records), size, {}, []
        self.total = None
        self.overlap = 0  # how many records of the page before each page repeats

    def setup(self, **values):
        paging = {"paging": "cursor", "page_parameter": "from", "next_path": "meta.next", "total_path": "meta.total"}
        source = {"connector": "api", "address": f"{self.url}/items", "records": "items", "per_minute": 60_000}
        return source | paging | {"mapping": FLAT} | values

    def _serve(self, environ, start_response):
        query = dict(parse_qsl(environ["QUERY_STRING"]))
        if code := environ["PATH_INFO"].removeprefix("/items").lstrip("/"):
            found = [one for one in self.records if one["id"] == code]
            start_response("200 OK" if found else "404 Not Found", [])
            return [json.dumps({"item": found[0]} if found else {}).encode()]
        at = int(query.get("from", 0)) + (int(query.get("page", 1)) - 1) * self.size
        self.offsets.append(at)
        listed = [one for one in self.records if one.get("changed", "") >= query.get("since", "")]
        following = at + self.size if at + self.size < len(listed) else None
        link = following and f"/items?from={following}&{'key=' + query['key'] if 'key' in query else ''}"
        meta = {"next": following, "link": link, "total": self.total or len(listed)}
        body = json.dumps({"items": listed[max(at - self.overlap, 0) : at + self.size], "meta": meta}).encode()
        if self.faults.get(at):
            return self.faults[at].pop(0)(start_response, body)
        start_response("200 OK", [("Link", f'</items>; rel="first", <{link}>; rel="next"')] if link else [])
        return [body]


def status(line, **headers):
    def fault(start_response, body):
        start_response(line, [(name.replace("_", "-"), value) for name, value in headers.items()])
        return [b""]

    return fault


def dies(start_response, body):
    """The connection ends in the middle of the page."""
    start_response("200 OK", [("Content-Length", str(len(body)))])
    return [body[: len(body) // 2]]
