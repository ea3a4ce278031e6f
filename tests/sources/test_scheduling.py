from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from shelfgate import clock
from shelfgate.infra.db import tables
from shelfgate.infra.jobs import has_jobs
from shelfgate.ops.verify.tasks import nothing_stranded
from tests.support.console import words
from tests.support.editing import OpenForm, bulk_edit
from tests.support.shop import COLLEAGUE

sqlite = pytest.mark.only("sqlite")
GOODS = "sku,title,price\nA,Mug,10\nB,Plate,10\nC,Bowl,10\n"


def in_hours(hours, zone="UTC"):
    return (clock.now() + timedelta(hours=hours)).astimezone(ZoneInfo(zone)).strftime("%Y-%m-%dT%H:%M")


def schedule(merchant, shop, size="10"):
    shop.upload(GOODS)
    terms = {"direction": "raise", "size": size, "unit": "percent", "run_at": in_hours(2)}
    return bulk_edit(merchant, shop, operation="price", **terms).confirm()


def test_a_scheduled_change_waits_and_then_takes_the_version_check(merchant, shop, travel):
    task = schedule(merchant, shop)
    shop.upload("sku,title,price\nA,Big mug,\nB,,12\n", by=COLLEAGUE)
    shop.work()
    assert task.status == "SCHEDULED"
    with shop.site.db.read() as conn:
        assert not has_jobs(conn, task.id)
    page = merchant.get(f"/tasks/{task.public_id}")
    assert "Scheduled for" in words(page)
    assert 'hx-trigger="every 3s"' in page.text
    travel(hours=2)
    assert task.finish().errors == [(2, "VERSION_CONFLICT")]
    assert [(line["title"], line["price"]) for line in shop.lines()] == [
        ("Big mug", "11.00"),
        ("Plate", "12.00"),
        ("Bowl", "11.00"),
    ]


@sqlite
def test_a_risky_change_goes_to_review_at_its_time(merchant, shop, travel):
    task = schedule(merchant, shop, size="50")
    assert task.changes == []
    travel(hours=2)
    assert task.finish().counts == {"in_review": 3}


def test_a_cancelled_change_never_happens(merchant, shop, travel):
    task = schedule(merchant, shop)
    merchant.post(f"/tasks/{task.public_id}/cancel")
    travel(hours=3)
    assert task.finish().status == "CANCELLED"
    assert {line["price"] for line in shop.lines()} == {"10.00"}


@sqlite
def test_the_form_schedules_in_the_sites_zone_and_refuses_the_past(merchant, shop, travel):
    object.__setattr__(shop.site.settings, "time_zone", ZoneInfo("Asia/Tokyo"))
    shop.upload(GOODS)
    form = OpenForm(merchant, f"/products/{shop.live('A').id}/edit").press("diff", {"p.title": "Cup"})
    too_early = merchant.post(f"/drafts/{form.draft_id}/submit", revision=form.values["revision"], run_at=in_hours(2))
    assert "That time has passed" in words(too_early)
    task = form.submit(shop, run_at=in_hours(2, "Asia/Tokyo"))
    travel(hours=1)
    assert task.finish().status == "SCHEDULED"
    travel(hours=1)
    assert (task.finish().status, shop.sku("A")["title"]) == ("PUBLISHED", "Cup")


@sqlite
@pytest.mark.damages
def test_verify_notices_a_scheduled_task_that_lost_its_job(merchant, shop):
    task = schedule(merchant, shop)
    with shop.site.db.write() as conn:
        conn.execute(tables.job.delete())
        assert list(nothing_stranded(conn)) == [f"task {task.public_id} has work left and no job"]
