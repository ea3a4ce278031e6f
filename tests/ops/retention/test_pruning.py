"""What retention takes, what it must leave, and what is left of the site afterwards."""

import io
import re
from collections import deque
from urllib.parse import urlsplit

import pytest

from shelfgate import demo
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import consumers
from shelfgate.channels.jsonld import progress, served_documents
from shelfgate.errors import Refusal
from shelfgate.history import undo_requests
from shelfgate.infra import dead_letters, host_check
from shelfgate.infra.accounts import SYSTEM
from shelfgate.infra.db import tables
from shelfgate.ops.retention import records, tasks
from shelfgate.sources.sheets import uploads
from shelfgate.worker.jsonld import build_now
from shelfgate.worker.retention import prune_now
from tests.support.api import Client, problem
from tests.support.console import links, words
from tests.support.history import roll_back
from tests.support.shop import COLLEAGUE, OPERATOR, Shop, Task

FOR_GOOD = (tables.snapshot, tables.change_log, tables.stock_ledger, tables.change_request, tables.item)
MUGS = "sku,title,price,stock,images\n" + "".join(f"M{n},Mug,100,5,https://cdn.example.com/m.jpg\n" for n in range(5))


def blobs(site, kind):
    return [key for key in site.blobs.keys() if key.startswith(f"{kind}/")]  # noqa: SIM118


def ignore_letters(site):
    site.db.transact(
        lambda conn: dead_letters.close(conn, tables.dead_letter.c.id > 0, dead_letters.DeadLetterStatus.IGNORED)
    )


def test_the_daily_job_prunes_what_is_old_and_finished_and_nothing_that_waits(shop, travel, monkeypatch):
    monkeypatch.setattr(tasks, "ROWS", 2)
    monkeypatch.setattr(records, "ROWS", 2)
    site, done = shop.site, shop.upload(MUGS)
    in_review, planned = shop.upload("sku,price\nM0,10\n"), shop.upload("sku,price\nM1,101\n", confirmed=False)
    failed = shop.upload("sku,price\nM2,what\n")
    unused = uploads.receive(site, OPERATOR, shop.merchant.id, "unused.csv", io.BytesIO(b"sku\n"))
    shop.work()
    site.db.transact(lambda conn: consumers.pause(conn, SYSTEM, "search"))
    shop.upload("sku,price\nM3,101\n")
    travel(days=29)
    recent = shop.upload("sku,price\nM4,101\n")
    assert not prune_now(site, 30).counts.total()

    kept = [shop.rows(table) for table in FOR_GOOD]
    travel(days=2)
    shop.work()
    assert [task.row.pruned_at is None for task in (done, in_review, planned, failed, recent)] == [False, *[True] * 4]
    assert {row.task_id for row in shop.rows(tables.staging)} == {in_review.id, planned.id, recent.id}
    assert len(blobs(site, "rows")) == len(blobs(site, "uploads")) == 4
    assert [row.position for row in shop.rows(tables.outbox_event)] == [6, 7]  # search has not had them
    assert [shop.rows(table) for table in FOR_GOOD] == kept
    with pytest.raises(Refusal, match="FILE_PRUNED"):
        uploads.start_import(site, OPERATOR, unused, uploads.ImportOptions(), confirmed=True)
    with pytest.raises(Refusal, match=r"EVENTS_PRUNED.*position 5"):
        site.db.transact(lambda conn: consumers.replay(conn, SYSTEM, "jsonld", 5))
    assert site.db.transact(lambda conn: consumers.replay(conn, SYSTEM, "jsonld", 1)) == 2

    assert in_review.approve().counts == planned.confirm().counts == {"published": 1}
    ignore_letters(site)
    site.db.transact(lambda conn: consumers.resume(conn, SYSTEM, "search"))
    shop.work()
    prune_now(site, 0)
    assert not any(map(shop.count, (tables.staging, tables.outbox_event, tables.dead_letter, tables.dead_letter_event)))
    assert blobs(site, "rows") == blobs(site, "uploads") == []

    site.db.transact(lambda conn: progress.rebuild(conn, SYSTEM))
    Task(shop, undo_requests.start(site, OPERATOR, recent.row)).finish().confirm()
    assert roll_back(shop, "M3", 1).counts == {"published": 1}
    build_now(site)
    assert b'"price":"100.00"' in served_documents.DocumentReader(site.db).by_code("acme", "M4").body


@pytest.mark.only("sqlite")
def test_a_blob_without_a_row_goes_at_its_second_sighting_unless_another_site_shares_the_store(shop, travel):
    site = shop.site
    host_check.check_process(site)
    shop.upload(MUGS)
    owned = set(site.blobs.keys())
    orphans = {"uploads/lost", "rows/tlost/0.jsonl.gz", "stock/lost", "suppliers/9/a.gz", "suppliers/pushed/a.gz"}
    for key in (*orphans, "notes/mine.txt", "marks/other"):
        with site.blobs.create(key):
            pass
    for _round in range(2):
        assert not prune_now(site, 30).counts["orphans"]
        travel(days=1)
    site.blobs.delete("marks/other")
    assert not prune_now(site, 30).counts["orphans"]
    travel(days=1)
    assert prune_now(site, 30).counts["orphans"] == len(orphans)
    assert set(site.blobs.keys()) == owned | {"notes/mine.txt"}


@pytest.mark.only("sqlite")
def test_a_pruned_site_answers_everywhere_or_says_what_was_pruned(site, console):
    demo.prepare(site, "http://127.0.0.1:8000")
    shop = Shop(site)
    shop.upload(MUGS)
    conflicting = shop.upload("sku,price\nM0,10\n", by=COLLEAGUE)
    shop.upload("sku,price\nM0,101\n")
    conflicting.approve()
    rejected, approved = (
        shop.upload("sku,price\nM1,10\n").reject("Too low"),
        shop.upload("sku,price\nM2,10\n").approve(),
    )
    admin, api = console.sign_in("boss", "admin"), Client.of(site, "script", "admin")
    download = admin.post(f"/tasks/{rejected.public_id}/files/errors", format="csv").location
    shop.work()
    ignore_letters(site)
    counts = prune_now(site, 0).counts
    assert all(counts[name] for name in ("tasks", "uploads", "downloads", "events", "dead_letters", "tasks_held"))
    with site.db.read() as conn:
        assert conn.exec_driver_sql("PRAGMA freelist_count").scalar() < 5
        end = outbox.log.pruned(conn).position

    upload = shop.rows(tables.upload, tables.upload.c.id == rejected.row.upload_id)[0]
    for url in (
        *(download, f"{download}/file", f"/uploads/{upload.public_id}", "/dead-letters/1"),
        *(f"/tasks/{rejected.public_id}/correct", f"/tasks/{conflicting.public_id}/conflicts/0"),
    ):
        response = admin.get(url)
        assert (response.status_code, "pruned" in words(response)) == (410, True), url
    assert admin.post(f"/tasks/{rejected.public_id}/files/failed-rows", format="csv").status_code == 410
    assert re.search("were pruned.*Too low", admin.read(f"/review/{rejected.public_id}/0"))
    assert re.search(r"Row 2.*100\.00.*10\.00.*reviewer", admin.read(f"/tasks/{approved.public_id}/rows/0"))
    assert "pruned after 30 days" in admin.read("/workers")

    assert problem(api.get("/events", cursor=end - 1)) == (410, "EVENTS_PRUNED")
    assert api.read("/events", cursor=end) == api.read("/events")
    assert problem(api.get(f"/tasks/{rejected.public_id}/failed-rows")) == (410, "ROWS_PRUNED")
    assert problem(api.get("/dead-letters/1")) == (410, "RECORD_PRUNED")
    assert b"Too low" in api.get(f"/tasks/{rejected.public_id}/errors").data
    reviews = [api.read(f"/reviews/{task.public_id}-0") for task in (rejected, approved)]
    assert [(review["pruned"], len(review["changes"])) for review in reviews] == [(True, 0), (False, 1)]

    # Each kind of page once, and those of a task once for each kind of task.
    samples = {(row.task_type, row.status): row for row in shop.rows(tables.task) if row.pruned_at}
    chosen = {row.public_id for row in samples.values()}
    changed = {row.task_id: row.item_no for row in shop.rows(tables.change_request)}
    pending = deque(["/", *(f"/tasks/{public_id}" for public_id in chosen)])
    pending += [f"/review/{row.public_id}/{changed[row.id]}" for row in samples.values() if row.id in changed]
    match, seen = console.app.url_map.bind("").match, set()
    while pending:
        url = pending.popleft()
        endpoint, arguments = match(urlsplit(url).path)
        if (kind := (endpoint, arguments.get("task_id") in chosen and arguments["task_id"])) in seen:
            continue
        seen.add(kind)
        response = admin.get(url, follow_redirects=True)
        assert response.status_code == 200 or (response.status_code == 410 and "pruned" in response.text), url
        if response.mimetype == "text/html":
            pending += [link for link in links(response) if link.startswith("/") and not link.startswith("/jsonld/")]
    assert {("rows.show", row.public_id) for row in samples.values() if row.total_count} <= seen
