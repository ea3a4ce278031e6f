from dataclasses import replace

import pytest
from redis import Redis
from sqlalchemy import event

from shelfgate import clock
from shelfgate.channels import cache
from shelfgate.channels.cache import store
from shelfgate.channels.cache.consumer import CACHE
from shelfgate.channels.quality import IssueKind
from shelfgate.channels.status import consumer_status, prune_delivered
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.jobs import ensure_singletons
from shelfgate.ops.inspections import derived_data
from shelfgate.ops.reports import alerts
from shelfgate.worker import embedded
from shelfgate.worker.inspections import inspect_now


def read(site, spu_id):
    """The product, and whether its document came from the database."""
    statements = []
    with site.db.read() as conn:
        event.listen(conn, "before_cursor_execute", lambda _conn, _cursor, text, *_rest: statements.append(text))
        return cache.published(site, conn, spu_id), any("snapshot" in text for text in statements)


def test_the_cache_follows_the_catalog_and_never_serves_an_older_version(site, shop, redis, console):
    shop.upload("sku,title,price,sale_price,sale_until\nA,Mug,10.50,9,2099-01-01\nB,Pan,20,,\n")
    spu_id, client = shop.live("A").id, Redis.from_url(redis.url)
    key, support = store.key_of(spu_id), console.sign_in("support")
    assert read(site, spu_id) == (shop.live("A"), True)
    assert read(site, spu_id) == (shop.live("A"), False)
    assert read(site, 999) == (None, False)
    first = client.get(key)

    shop.upload("sku,price\nA,11\nB,21\n")
    shop.work()
    assert read(site, spu_id) == (shop.live("A"), False)
    assert client.keys("shelfgate:product:*") == [key.encode()]  # nobody has read the other
    assert client.ttl(key) > 0

    for wrong in (first, b"", client.get(key)[:-5]):  # a slow writer or an old dump; damage
        client.set(key, wrong)
        assert read(site, spu_id) == (shop.live("A"), True)

    client.set(key, first)
    assert "The cache holds an older version" in support.read(f"/products/{spu_id}")
    assert inspect_now(site, COMMAND_LINE).figures["repaired:cache_behind"] == 1
    assert read(site, spu_id) == (shop.live("A"), False)

    client.flushall()
    assert read(site, spu_id) == (shop.live("A"), True)


@pytest.mark.only("sqlite")
def test_while_redis_is_away_reads_go_on_and_the_consumer_keeps_its_place(site, shop, redis, travel):
    shop.upload("sku,title,price\nA,Mug,10\n")
    spu_id = shop.live("A").id
    redis.stop()
    assert read(site, spu_id) == read(site, spu_id) == (shop.live("A"), True)
    assert derived_data.compare(site, IssueKind.CACHE_BEHIND, [spu_id]) is None
    ensure_singletons(site.db, CACHE.job())
    assert embedded.run_next(site)
    with site.db.read() as conn:
        assert consumer_status(conn, CACHE.name).behind == 1

    redis.start()
    travel(minutes=1)
    shop.work()
    with site.db.read() as conn:
        assert consumer_status(conn, CACHE.name).behind == 0
    assert [read(site, spu_id)[1] for _ in range(2)] == [True, False]


def test_the_consumer_goes_when_redis_is_taken_out_of_the_settings_and_returns_with_it(site, shop, redis, travel):
    def behind():
        with site.db.read() as conn:
            status = consumer_status(conn, CACHE.name)
        return status and status.behind

    shop.upload("sku,title,price\nA,Mug,10\n")
    shop.work()
    without_redis = replace(site, settings=site.settings.model_copy(update={"redis_url": None}))
    shop.upload("sku,price\nA,11\n")
    embedded.work(without_redis, burst=True)
    assert behind() == 1  # another worker may still have Redis

    travel(minutes=10)
    embedded.work(without_redis, burst=True)
    alerts.check(without_redis)
    with site.db.write() as conn:
        assert alerts.open_alerts(conn) == []
        assert prune_delivered(conn, clock.now(), 100) == 2
    assert behind() is None

    shop.upload("sku,price\nA,12\n")
    shop.work()
    assert behind() == 0
