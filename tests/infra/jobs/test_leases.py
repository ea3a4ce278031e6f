import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event, select, update

from shelfgate.infra.db import tables
from shelfgate.infra.jobs import Lease, LeaseLost
from shelfgate.pipeline import tasks
from shelfgate.pipeline.plan import file_rows
from shelfgate.worker.embedded import finish_task
from shelfgate.worker.execute import MAX_ATTEMPTS, run_job
from shelfgate.worker.registry import HANDLERS
from tests.support.sheets import things
from tests.support.shop import OPERATOR


@pytest.fixture
def planned(shop):
    """A confirmed task, and the id of the one job that would publish it."""
    task = shop.upload(things(3), confirmed=False)
    tasks.confirm(shop.site, OPERATOR, task.row)
    return task, shop.rows(tables.job)[0].id


def test_a_leased_job_cannot_be_claimed_until_the_lease_lapses(site, planned, travel):
    _, job_id = planned
    assert Lease.claim(site, job_id, "first")
    assert Lease.claim(site, job_id, "second") is None
    travel(seconds=61)
    assert Lease.claim(site, job_id, "second").attempts == 2


def test_a_worker_that_wakes_after_losing_its_lease_writes_nothing(shop, planned, travel):
    task, job_id = planned
    frozen = Lease.claim(shop.site, job_id, "frozen")
    travel(seconds=61)
    successor = Lease.claim(shop.site, job_id, "successor")
    with pytest.raises(LeaseLost):
        HANDLERS["apply"].run(frozen)
    assert shop.count(tables.sku) == 0
    HANDLERS["apply"].run(successor)
    assert task.counts == {"published": 3}


def test_a_job_delivered_twice_runs_once(shop, planned):
    _, job_id = planned
    assert [run_job(shop.site, job_id), run_job(shop.site, job_id)] == [True, False]
    assert shop.count(tables.change_log) == 3


def test_a_cancelled_task_fences_its_running_job(shop, planned):
    task, job_id = planned
    running = Lease.claim(shop.site, job_id, "running")
    task.cancel()
    with pytest.raises(LeaseLost):
        HANDLERS["apply"].run(running)
    assert shop.count(tables.sku) == 0


def test_a_row_that_breaks_its_batch_ends_alone_as_a_dead_letter(shop, monkeypatch):
    plan_products = file_rows.plan_products

    def poisoned(products, context):
        if any(lines[0].row.sku_code == "S17" for lines, _ in products):
            raise ValueError("poison")
        return plan_products(products, context)

    monkeypatch.setattr(file_rows, "plan_products", poisoned)
    monkeypatch.setattr("shelfgate.worker.execute._LONGEST_PAUSE", 0)
    task = shop.upload(things(40))
    assert (task.counts, task.errors) == ({"published": 39, "failed": 1}, [(19, "PROCESSING_FAILED")])
    (letter,) = shop.rows(tables.dead_letter)
    assert (letter.object_key, letter.problem["params"]["cause"]) == ("S17", "ValueError: poison")


def test_a_row_that_kills_every_worker_ends_as_a_dead_letter(shop, travel):
    task = shop.upload(things(1), confirmed=False)
    tasks.confirm(shop.site, OPERATOR, task.row)
    for _ in range(MAX_ATTEMPTS):
        assert Lease.claim(shop.site, shop.rows(tables.job)[0].id, "doomed")
        travel(seconds=61)
    assert task.finish().errors == [(2, "PROCESSING_FAILED")]
    assert [letter.error_stage for letter in shop.rows(tables.dead_letter)] == ["PUBLISH"]


@pytest.mark.only("sqlite")
def test_an_interrupt_in_the_middle_of_a_query_frees_the_database_at_once(site):
    def interrupt(_conn, _cursor, statement, *_):
        if statement.startswith("SELECT"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as interrupted, site.db.write() as conn:
        event.listen(conn, "after_cursor_execute", interrupt)
        conn.execute(update(tables.counter).values(value=77))
        conn.execute(select(tables.counter))

    assert interrupted.traceback  # which keeps the cursor open, as it does during a worker's clean-up
    with closing(sqlite3.connect(site.db.engine.url.database, timeout=0, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert other.execute(f"SELECT count(*) FROM {tables.counter.name} WHERE value = 77").fetchone() == (0,)


@pytest.mark.only("sqlite")
def test_a_command_claims_its_next_batch_with_the_last_and_gives_it_back_if_interrupted(shop):
    task, held = shop.start(things(501)), []

    def interrupt():
        held.extend((job.kind, job.attempts) for job in shop.rows(tables.job) if job.lease_token)
        if held:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        finish_task(shop.site, task.id, interrupt)
    assert held == [("plan", 1)]
    assert {(job.lease_token, job.attempts) for job in shop.rows(tables.job)} == {(None, 0)}
    assert task.finish().counts == {"published": 501}
