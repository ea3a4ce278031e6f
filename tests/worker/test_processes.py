"""Real worker processes: embedded on both databases, and RQ on MySQL and Redis."""

import os
import signal
import subprocess
import threading

import pytest
from redis import Redis

from shelfgate.catalog.outbox import EventType, append, read
from shelfgate.catalog.outbox.events import Event
from shelfgate.infra.db import tables
from tests.support.servers import wait_until
from tests.support.sheets import things

ROWS = 2000


def kill_with_its_children(process):
    """As a power cut would. RQ runs each job in a child with a process group of its own."""
    process.send_signal(signal.SIGSTOP)
    children = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True).stdout.split()
    for pid in (*map(int, children), process.pid):
        os.kill(pid, signal.SIGKILL)
    process.wait()


def kill_in_mid_import(shop, commands):
    commands.env["SHELFGATE_LEASE_SECONDS"] = "2"
    task = shop.start(things(ROWS))
    doomed = commands.start("worker")
    running = (tables.job.c.kind == "apply", tables.job.c.lease_token.is_not(None))
    wait_until(lambda: "published" in task.counts and shop.count(tables.job, *running), "a batch in flight")
    kill_with_its_children(doomed)
    assert 0 < task.counts["published"] < ROWS
    return task


def assert_published_exactly_once(shop, task):
    assert (task.status, task.counts) == ("PUBLISHED", {"published": ROWS})
    once = (tables.sku, tables.snapshot, tables.change_log, tables.stock_ledger, tables.outbox_event)
    assert [shop.count(table) for table in once] == [ROWS] * len(once)


@pytest.mark.slow
def test_another_worker_finishes_the_import_of_a_killed_one(shop, commands):
    task = kill_in_mid_import(shop, commands)
    assert commands.run("worker", "--burst").returncode == 0
    assert_published_exactly_once(shop, task)


@pytest.mark.slow
@pytest.mark.only("mysql")
def test_so_does_an_rq_worker_even_if_redis_has_lost_everything(shop, redis, commands):
    task = kill_in_mid_import(shop, commands)
    Redis.from_url(redis.url).flushall()
    assert commands.run("worker", "--burst").returncode == 0
    assert_published_exactly_once(shop, task)


@pytest.mark.damages
def test_a_reader_of_the_outbox_misses_nothing_under_concurrent_writers(site):
    def write(writer):
        for n in range(25):
            event = Event(writer * 100 + n, 1, frozenset({EventType.STOCK}), "trace")
            site.db.transact(lambda conn, event=event: append(conn, [event]))

    writers = [threading.Thread(target=write, args=(writer,)) for writer in range(6)]
    [writer.start() for writer in writers]
    seen, busy = [], True
    while busy:
        busy = any(writer.is_alive() for writer in writers)
        with site.db.read() as conn:
            seen += [row.position for row in read(conn, seen[-1] if seen else 0, 1000)]
    assert seen == list(range(1, 151))
