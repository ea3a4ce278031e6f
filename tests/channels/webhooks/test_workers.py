"""Real workers beside a receiver that hangs."""

import subprocess
import sys

import pytest

from shelfgate.channels.status import consumer_statuses
from shelfgate.infra.db import tables
from shelfgate.worker import sweeper
from tests.support.processes import living_in_session
from tests.support.servers import wait_until
from tests.support.sheets import things


def others_go_on_while_one_hangs(shop, commands, receiver):
    commands.env |= {"SHELFGATE_ALLOW_PRIVATE_ADDRESSES": "true", "SHELFGATE_WEBHOOK_SECONDS": "120"}
    slow, quick = receiver().subscribe(shop.site, "Slow"), receiver().subscribe(shop.site, "Quick")
    slow.script = [slow.hang]
    worker = commands.start("worker")
    shop.start("sku,title,price\nA,Mug,10\n")
    wait_until(lambda: slow.got, "the request that hangs")
    shop.start("sku,title,price\nB,Cup,10\n")

    def behind():
        with shop.site.db.read() as conn:
            return {one.title: one.behind for one in consumer_statuses(conn) if one.behind}

    wait_until(lambda: behind() == {"Slow": 2} and quick.events[-1]["product"] == "B", "all the others")
    assert len(slow.got) == 1

    worker.terminate()
    assert worker.wait(60) == 0
    assert living_in_session(worker) == []
    assert "Traceback" not in worker.log.read_text()
    assert shop.count(tables.job, tables.job.c.kind == "webhook", tables.job.c.lease_token.is_not(None)) == 0
    assert commands.run("worker", "--burst").returncode == 0
    assert slow.events == quick.events
    assert slow.got[0].id == slow.got[1].id


@pytest.mark.only("sqlite")
def test_a_lone_worker(shop, commands, receiver):
    others_go_on_while_one_hangs(shop, commands, receiver)


@pytest.mark.only("mysql")
def test_an_rq_worker(redis, shop, commands, receiver):
    others_go_on_while_one_hangs(shop, commands, receiver)


STOPPED_IN_A_SWEEP = """
import signal
from shelfgate.cli import main
from shelfgate.worker import sweeper

def stopped(site, conn):
    signal.raise_signal(signal.SIGTERM)
    print("the sweep went on")
    return []

sweeper.JOB_FINDERS.insert(0, stopped)
main(["worker"])
"""


@pytest.mark.only("mysql")
def test_an_rq_worker_that_is_told_to_stop_finishes_its_sweep(redis, commands):
    command = [sys.executable, "-c", STOPPED_IN_A_SWEEP]
    done = subprocess.run(command, env=commands.env, capture_output=True, text=True, timeout=90)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (0, "the sweep went on\n", False)


@pytest.mark.only("sqlite")
def test_an_import_that_waits_for_its_task_calls_no_endpoint(shop, receiver):
    hook = receiver().subscribe(shop.site)
    shop.upload(things(1))
    sweeper.sweep(shop.site)

    assert shop.upload(things(2)).status == "PUBLISHED"
    assert (hook.got, shop.count(tables.job, tables.job.c.kind == "webhook")) == ([], 1)


@pytest.mark.only("sqlite")
def test_a_fault_in_one_part_of_the_sweep_stops_no_publish(shop, monkeypatch, caplog):
    monkeypatch.setattr(sweeper, "JOB_FINDERS", [lambda site, conn: 1 / 0, *sweeper.JOB_FINDERS])
    task = shop.start(things(1))
    shop.work()

    assert (task.status, caplog.text.count("could not say which jobs are due")) == ("PUBLISHED", 1)
