"""The letters of a webhook and of a supplier's run, retried from their page."""

from dataclasses import replace

import pytest
from sqlalchemy import true

from shelfgate.channels import failures
from shelfgate.channels.webhooks.consumer import WEBHOOKS
from shelfgate.infra import dead_letters
from shelfgate.infra.db import tables
from shelfgate.sources.suppliers import fetch_job
from tests.support.receiver import DOWN, OK, Receiver
from tests.support.suppliers import Catalog, Supplier, record, status

pytestmark = pytest.mark.only("sqlite")


@pytest.fixture
def site(site, database):
    return replace(site, settings=site.settings.model_copy(update={"allow_private_addresses": True}))


@pytest.fixture(params=["retry", "resolve"])
def retry(console, shop, request):
    """Marking such a letter as fixed is a retry too: it closes only if the failure has ended."""
    operator = console.sign_in("olga", "operator")

    def press():
        (letter,) = shop.rows(tables.dead_letter)
        assert "Retry now" in operator.read(f"/dead-letters/{letter.id}")
        operator.post(f"/dead-letters/{letter.id}", verb=request.param, note="It is back")
        shop.work()
        (letter,) = shop.rows(tables.dead_letter)
        return letter.status, letter.retry_count

    return press


def test_a_webhooks_letter(site, shop, retry, request, monkeypatch):
    monkeypatch.setattr(failures, "STALL_AFTER", 1)
    monkeypatch.setattr(WEBHOOKS, "retry_pauses", (3600,))
    receiver = Receiver(usual=DOWN).subscribe(site)
    request.addfinalizer(receiver.stop)
    shop.upload("sku,title,price,stock\nMUG,Mug,10,1\n")
    shop.work()
    assert (retry(), len(receiver.got)) == (("PENDING", 1), 2)
    receiver.usual = OK
    assert retry() == ("RESOLVED", 2)
    assert {"StockChanged", "MarketingEligibilityChanged"} <= {event["type"] for event in receiver.events}


def test_a_resolved_letter_reopens_while_its_webhook_fails(site, shop, travel, request, monkeypatch):
    monkeypatch.setattr(failures, "STALL_AFTER", 1)
    monkeypatch.setattr(WEBHOOKS, "retry_pauses", (3600,))
    request.addfinalizer(Receiver(usual=DOWN).subscribe(site).stop)
    shop.upload("sku,title,price,stock\nMUG,Mug,10,1\n")
    shop.work()
    site.db.transact(lambda conn: dead_letters.close(conn, true(), dead_letters.DeadLetterStatus.RESOLVED, by="olga"))
    travel(hours=2)
    shop.work()
    assert [(letter.status, letter.resolved_at) for letter in shop.rows(tables.dead_letter)] == [("PENDING", None)]


def test_a_supplier_runs_letter(shop, retry, request, monkeypatch):
    monkeypatch.setattr(fetch_job, "FIRST_PAUSE", 0)
    catalog = Catalog(map(record, range(1, 5)))
    request.addfinalizer(catalog.stop)
    catalog.faults[2] = [status("503 Service Unavailable")] * 10
    supplier = Supplier(shop, catalog.setup())
    assert supplier.full().outcome == ("FAILED", "SUPPLIER_UNREACHABLE")
    assert (retry(), supplier.on_sale()) == (("PENDING", 1), set())
    assert (retry(), supplier.on_sale()) == (("RESOLVED", 2), {"S1", "S2", "S3", "S4"})
    assert catalog.offsets.count(0) == 1, "it went on from the page where it broke off"
