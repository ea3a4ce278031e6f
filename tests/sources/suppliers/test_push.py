"""Signed pushes."""

import json
from datetime import timedelta

import pytest

from shelfgate import clock
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.sources.suppliers import push, registry
from tests.support.suppliers import Supplier, record, signed


@pytest.mark.only("mysql")
def test_a_push_is_verified_taken_once_and_undoes_nothing_newer(shop, server, console, travel, monkeypatch):
    server.records = [record(1), record(2)]
    supplier = Supplier(shop, server.setup())
    supplier.full()
    secret = shop.site.db.transact(lambda conn: registry.new_push_secret(shop.site, conn, COMMAND_LINE, supplier.row))
    client, early = console.visitor().client, clock.now()

    def send(event_id, data, at=None, *, name=supplier.name, headers=None):
        body = json.dumps({"timestamp": str(at or clock.now()), "data": data})
        return client.post(f"/push/{name}", data=body, headers=headers or signed(secret, event_id, body))

    assert send("a", record(1, 99), headers=signed(secret, "a", "another body")).status_code == 401
    assert send("a", record(1, 99), name="nobody").status_code == 401
    assert (
        client.post(
            f"/push/{supplier.name}", data="{}", headers=signed(secret, "a", "{}", early - timedelta(minutes=6))
        ).status_code
        == 401
    )
    assert send("a", "no record").json["code"] == "SUPPLIER_RECORDS_MISSING"
    assert send("a", record(1, 99), at="yesterday").json["code"] == "SUPPLIER_EVENT_TIME_INVALID"

    first, repeat = send("a", {"id": "S1", "price": {"amount": 11}}), send("a", record(1, 99))
    assert (first.status_code, repeat.status_code, repeat.json) == (202, 200, first.json | {"duplicate": True})
    send("b", [record(1, 9), record(2, 9)], at=early)
    send("c", record(3), at=early + timedelta(days=400))
    send("d", record(3, 11))
    shop.work()
    assert [(line["title"], line["price"]) for line in shop.lines()] == [
        ("Thing 1", "11.00"),
        ("Thing 2", "9.00"),
        ("Thing 3", "11.00"),
    ]

    shop.site.db.transact(lambda conn: registry.set_paused(conn, COMMAND_LINE, supplier.row, True))
    send("e", record(2, 10))
    shop.work()
    assert shop.sku("S2")["price"] == "9.00"
    shop.site.db.transact(lambda conn: registry.set_paused(conn, COMMAND_LINE, supplier.row, False))
    shop.work()
    assert shop.sku("S2")["price"] == "10.00"

    monkeypatch.setattr(push, "MAX_BYTES", 20)
    assert send("f", record(1)).status_code == 413
