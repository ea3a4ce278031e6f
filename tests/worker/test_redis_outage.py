"""An RQ worker and the console while a real Redis is stopped, frozen or read-only."""

import signal
from contextlib import contextmanager

import pytest
from redis import Redis
from rq import Worker

from shelfgate.infra.db import tables
from shelfgate.infra.jobs import broker
from tests.support.servers import wait_until
from tests.support.sheets import things

pytestmark = pytest.mark.only("sqlite")


@contextmanager
def stopped(redis):
    redis.stop()
    try:
        yield
    finally:
        redis.start()


@contextmanager
def frozen(redis):
    redis.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        redis.send_signal(signal.SIGCONT)


@contextmanager
def full(redis):
    client = Redis.from_url(redis.url)
    client.config_set("maxmemory", 1)
    try:
        yield
    finally:
        client.config_set("maxmemory", 0)


def publishes(shop, code):
    task = shop.start(f"sku,title,price\n{code},Thing,5\n")
    wait_until(lambda: task.status == "PUBLISHED", f"the import of {code}")


def rq_has_run_a_job(redis):
    return any(worker.successful_job_count for worker in Worker.all(connection=Redis.from_url(redis.url)))


def test_a_worker_starts_without_redis_takes_to_it_and_outlasts_its_loss(shop, redis, commands):
    with stopped(redis):
        worker = commands.start("worker")
        publishes(shop, "A")
    wait_until(lambda: "Redis answers again" in worker.log.read_text(), "the return to Redis")
    publishes(shop, "B")
    wait_until(lambda: rq_has_run_a_job(redis), "a job through RQ")

    with stopped(redis):
        publishes(shop, "C")
        worker.terminate()
        assert worker.wait(60) == 0
    assert (shop.count(tables.worker), "Traceback" in worker.log.read_text()) == (0, False)


@pytest.mark.slow
@pytest.mark.parametrize("outage", [frozen, full])
def test_a_worker_goes_on_and_obeys_sigterm_beside_a_redis_that_takes_no_message(shop, redis, commands, outage):
    worker = commands.start("worker")
    publishes(shop, "Z")
    wait_until(lambda: rq_has_run_a_job(redis), "a job through RQ")
    with outage(redis):
        publishes(shop, "A")
        worker.terminate()
        assert worker.wait(60) == 0


def test_a_burst_finishes_without_redis(shop, redis, commands):
    with stopped(redis):
        task = shop.start(things(3))
        assert commands.run("worker", "--burst").returncode == 0
    assert task.counts == {"published": 3}


def test_readyz_and_the_workers_page_tell_of_redis_and_of_missing_workers(shop, redis, console, travel, monkeypatch):
    monkeypatch.setattr(broker, "RETRY_SECONDS", 0)
    probe, operator = console.visitor().client, console.sign_in("operator")

    def told():
        answer = probe.get("/readyz")
        return answer.status_code, answer.json, "Redis cannot be reached" in operator.get("/workers").text

    with stopped(redis):
        assert told() == (200, {"status": "degraded", "problems": ["Redis cannot be reached or written to"]}, True)
    assert told() == (200, {"status": "ok"}, False)

    shop.start(things(1))
    travel(seconds=30)
    assert told()[1] == {"status": "degraded", "problems": ["jobs are waiting, and no worker is running for them"]}
