"""A channel that is only a class and an entry in the registry gets all that the runner offers."""

from collections import defaultdict
from datetime import timedelta

import pytest

from shelfgate import catalog
from shelfgate.catalog.outbox import consumers
from shelfgate.channels import registry, runner
from shelfgate.channels.base import Channel, Failure, ProductFailure, Result
from shelfgate.channels.status import consumer_status
from shelfgate.errors import RowCode
from shelfgate.infra.blobs import StoreUnavailable
from shelfgate.infra.db import tables
from shelfgate.infra.jobs import Lease
from shelfgate.ops.reports import alert_messages, alerts, metrics
from shelfgate.worker import execute, sweeper

NORTH, SOUTH = "labels:north", "labels:south"
sqlite_only = pytest.mark.only("sqlite")


class ShelfLabels(Channel):
    """Prints a price label in each store."""

    name = "labels"
    job_kind = "labels"
    title = "Shelf labels"
    has_instances = True
    retry_pauses = (600, 1200)

    def __init__(self):
        self.printed, self.refused, self.faults = defaultdict(list), {}, {}

    def prepare(self, site, backlog):
        store = backlog.consumer.name
        if failure := self.faults.get(store, lambda: None)():
            return lambda conn: Result(failure=failure)
        with site.db.read() as conn:
            spu_ids, cursor = backlog.next_products(conn, 2)
            published = catalog.by_id(conn, spu_ids)
        products = {spu_id: self.refused.get((store, live.product.key)) for spu_id, live in published.items()}
        self.printed[store] += sorted(published[spu_id].product.key for spu_id in products if not products[spu_id])
        return lambda conn: Result(cursor, products=products)


@pytest.fixture
def labels(shop):
    channel = ShelfLabels()
    registry.CHANNELS.append(channel)
    with shop.site.db.write() as conn:
        consumers.enrol(conn, NORTH, "North")
        consumers.enrol(conn, SOUTH, "South")
    shop.upload("sku,title,price\nA,Mug,10\nB,Cup,10\nC,Pan,10\n")
    yield channel
    registry.CHANNELS.remove(channel)


@pytest.fixture
def operator(console):
    return console.sign_in("operator")


def status(shop, name):
    with shop.site.db.read() as conn:
        return consumer_status(conn, name)


def dead_letters(shop):
    return [(row.object_key, row.error_code, row.status) for row in shop.rows(tables.dead_letter)]


def retry(shop, operator):
    page = f"/dead-letters/{shop.rows(tables.dead_letter)[-1].id}"
    assert "Retry now" in operator.read(page)
    operator.post(page, verb="retry")
    shop.work()


def refusal(cause, *, is_retryable=False):
    return ProductFailure(RowCode.PROCESSING_FAILED.error(cause=cause), is_retryable)


def test_each_instance_has_its_own_pause_lag_and_replay(shop, labels, operator, travel):
    operator.post("/deliveries/pause", consumer=SOUTH)
    shop.work()
    assert labels.printed == {NORTH: ["A", "B", "C"]}
    page = operator.read("/deliveries")
    assert "Shelf labels" in page and "North Caught up 3 / 3" in page and "South Paused 0 / 3 3 changes" in page
    assert "South Paused 3" in operator.read("/dashboard")
    assert b'shelfgate_outbox_lag_events{consumer="labels:south"} 3.0' in metrics.exposition(shop.site, "")[0]
    travel(minutes=6)
    alerts.check(shop.site)
    assert [alert_messages.title_and_text(row)[0] for row in shop.rows(tables.alert)] == ["“South” is behind"]

    operator.post("/deliveries/resume", consumer=SOUTH)
    operator.post("/deliveries/replay", consumer=NORTH, position="3")
    shop.work()
    assert labels.printed == {NORTH: ["A", "B", "C", "C"], SOUTH: ["A", "B", "C"]}


def test_an_instance_that_fails_backs_off_and_has_one_stall_letter_until_it_recovers(shop, labels, operator, travel):
    labels.faults[SOUTH] = lambda: Failure("out of paper")
    counts = []
    for minutes in (0, 9, 2, 19, 2, 21):
        travel(minutes=minutes)
        shop.work()
        counts.append(status(shop, SOUTH).failures)
    assert (counts, dead_letters(shop), labels.printed) == ([1, 1, 2, 2, 3, 4], [], {NORTH: ["A", "B", "C"]})
    assert "South Failing out of paper next attempt in" in operator.read("/deliveries")

    travel(minutes=21)
    shop.work()
    retry(shop, operator)
    assert (status(shop, SOUTH).failures, dead_letters(shop)) == (6, [("South", "CONSUMER_STALLED", "PENDING")])

    labels.faults.clear()
    retry(shop, operator)
    assert (labels.printed[SOUTH], dead_letters(shop)) == (["A", "B", "C"], [("South", "CONSUMER_STALLED", "RESOLVED")])


def test_a_product_that_fails_is_a_dead_letter_and_its_retry_delivers_it_again(shop, labels, operator):
    labels.refused[SOUTH, "B"] = refusal("no label fits")
    shop.work()
    assert (labels.printed[SOUTH], status(shop, SOUTH).behind) == (["A", "C"], 0)
    assert dead_letters(shop) == [("South: B", "PROCESSING_FAILED", "PENDING")]
    assert "South: B" in operator.read("/dead-letters?merchant=acme")

    retry(shop, operator)
    assert dead_letters(shop) == [("South: B", "PROCESSING_FAILED", "MANUAL_FIX")]

    labels.refused.clear()
    retry(shop, operator)
    assert labels.printed == {NORTH: ["A", "B", "C"], SOUTH: ["A", "C", "B"]}
    assert dead_letters(shop) == [("South: B", "PROCESSING_FAILED", "RESOLVED")]


@sqlite_only
def test_a_products_failure_has_one_dead_letter_for_as_long_as_it_lasts(shop, labels, operator, travel):
    def reprice(price):
        shop.upload(f"sku,price\nB,{price}\n")
        shop.work()
        return [row.status for row in shop.rows(tables.dead_letter)]

    labels.refused[SOUTH, "B"] = refusal("jam 1", is_retryable=True)
    shop.work()
    labels.refused[SOUTH, "B"] = refusal("jam 2", is_retryable=True)
    travel(minutes=2)
    shop.work()
    (row,) = shop.rows(tables.dead_letter)
    assert (row.retry_count, row.problem["params"]) == (1, {"cause": "jam 2"})

    operator.post(f"/dead-letters/{row.id}", verb="ignore", note="Known")
    assert reprice("10.1") == ["IGNORED"]
    failure = labels.refused.pop((SOUTH, "B"))
    assert reprice("10.2") == ["IGNORED"]
    labels.refused[SOUTH, "B"] = failure
    assert reprice("10.3") == ["IGNORED", "PENDING"]

    shop.site.db.transact(lambda conn: consumers.remove(conn, SOUTH))
    assert reprice("10.4") == ["IGNORED", "RESOLVED"]


@sqlite_only
def test_a_permanent_failure_pauses_the_instance(shop, labels, operator):
    labels.faults[SOUTH] = lambda: Failure("the key is revoked", is_permanent=True)
    shop.work()
    assert (status(shop, SOUTH).paused, dead_letters(shop)) == (True, [("South", "CONSUMER_STALLED", "PENDING")])
    retry(shop, operator)
    assert dead_letters(shop) == [("South", "CONSUMER_PAUSED", "MANUAL_FIX")]


@sqlite_only
def test_a_blob_store_that_is_away_counts_as_a_failure(shop, labels):
    def store_is_away():
        raise StoreUnavailable("no route")

    labels.faults[SOUTH] = store_is_away
    shop.work()
    assert (status(shop, SOUTH).failures, status(shop, SOUTH).last_error) == (1, "StoreUnavailable: no route")


@sqlite_only
def test_a_delivery_that_kills_its_workers_ends_as_a_stall_letter_and_skips_nothing(shop, labels, travel):
    sweeper.sweep(shop.site)
    (job,) = shop.rows(tables.job, tables.job.c.singleton == SOUTH)
    for _ in range(execute.MAX_ATTEMPTS):
        assert Lease.claim(shop.site, job.id, "a worker that dies")
        travel(seconds=shop.site.settings.lease_seconds + 1)
    shop.work()
    assert (status(shop, SOUTH).behind, dead_letters(shop)) == (3, [("South", "CONSUMER_STALLED", "PENDING")])

    travel(minutes=2)
    shop.work()
    assert (labels.printed[SOUTH], dead_letters(shop)) == (["A", "B", "C"], [("South", "CONSUMER_STALLED", "RESOLVED")])


@sqlite_only
def test_a_worker_that_has_lost_its_lease_commits_nothing(shop, labels, travel):
    def lose_lease():
        travel(seconds=shop.site.settings.lease_seconds + 1)
        assert Lease.claim(shop.site, job.id, "another worker")

    sweeper.sweep(shop.site)
    (job,) = shop.rows(tables.job, tables.job.c.singleton == SOUTH)
    labels.faults[SOUTH], labels.refused[SOUTH, "A"] = lose_lease, refusal("no label fits")
    assert execute.run_job(shop.site, job.id)
    assert (labels.printed[SOUTH], status(shop, SOUTH).watermark, dead_letters(shop)) == (["B"], 0, [])


@sqlite_only
def test_a_channel_that_cannot_say_what_else_is_due_still_gets_its_events(shop, labels):
    labels.also_due = lambda site, conn: 1 / 0
    labels.faults[SOUTH] = lambda: Failure("the key is revoked", is_permanent=True)
    shop.work()
    assert labels.printed == {NORTH: ["A", "B", "C"]}
    assert dead_letters(shop) == [("South", "CONSUMER_STALLED", "PENDING")]


@sqlite_only
def test_a_sweep_does_not_end_a_pause_that_began_after_it_read_the_consumers(shop, labels, operator, travel):
    labels.longest_pause = timedelta(minutes=15)
    operator.post("/deliveries/pause", consumer=SOUTH)
    travel(minutes=16)
    with shop.site.db.read() as conn:
        state = runner.OutboxState.load(conn)
    operator.post("/deliveries/resume", consumer=SOUTH)
    operator.post("/deliveries/pause", consumer=SOUTH)
    with shop.site.db.read() as conn:
        assert [job.singleton for job in runner.due_jobs(labels, state, shop.site, conn)] == [NORTH]
    assert status(shop, SOUTH).paused

    travel(minutes=16)
    sweeper.sweep(shop.site)
    assert not status(shop, SOUTH).paused


@sqlite_only
def test_a_turn_that_makes_progress_does_not_use_up_its_attempts(shop, labels, travel):
    def die_after_one_slice():
        if status(shop, SOUTH).watermark:
            raise SystemExit

    labels.turn_seconds, labels.faults[SOUTH] = 3600, die_after_one_slice
    sweeper.sweep(shop.site)
    (job,) = shop.rows(tables.job, tables.job.c.singleton == SOUTH)
    for _ in range(execute.MAX_ATTEMPTS - 1):
        assert Lease.claim(shop.site, job.id, "a worker that dies")
        travel(seconds=shop.site.settings.lease_seconds + 1)
    with pytest.raises(SystemExit):
        execute.run_job(shop.site, job.id)
    travel(seconds=shop.site.settings.lease_seconds + 1)
    labels.faults.clear()
    shop.work()
    assert (labels.printed[SOUTH], dead_letters(shop)) == (["A", "B", "C"], [])
