from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from shelfgate.infra.db import tables
from shelfgate.infra.jobs.schedule import PeriodicJob, enqueue_due

HOURLY = [PeriodicJob("chime", timedelta(hours=1))]


def look_together(site):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: enqueue_due(site.db, HOURLY), range(4)))


def finish_all(site):
    return site.db.transact(lambda conn: conn.execute(tables.job.delete()).rowcount)


def test_a_round_fires_once_however_many_look_and_however_many_were_missed(site, travel):
    look_together(site)
    assert finish_all(site) == 0
    travel(hours=5)
    look_together(site)
    assert finish_all(site) == 1
    look_together(site)
    assert finish_all(site) == 0


def test_a_round_is_skipped_while_the_last_is_still_at_work(site, travel):
    for _ in range(3):
        enqueue_due(site.db, HOURLY)
        travel(hours=1)
    assert finish_all(site) == 1
