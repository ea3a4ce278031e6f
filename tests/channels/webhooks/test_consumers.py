from datetime import timedelta

import pytest

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import Cursor, EventFilter, EventType, consumers, feed
from shelfgate.catalog.outbox.events import types_in
from shelfgate.channels.jsonld import outcomes
from shelfgate.channels.status import consumer_status
from shelfgate.errors import Refusal
from shelfgate.infra.db import tables
from tests.support.sheets import things
from tests.support.shop import OPERATOR, Shop


def standing(site, name):
    with site.db.read() as conn:
        return consumer_status(conn, name)


def do(site, action, *args):
    return site.db.transact(lambda conn: action(conn, OPERATOR, *args))


@pytest.mark.only("sqlite")
def test_a_consumer_is_paused_resumed_and_replayed_alone(site, shop, travel):
    shop.upload(things(2))
    do(site, consumers.pause, "quality")
    travel(hours=2)
    shop.upload("sku,title,price\nLate,Late,5\n")
    shop.work()

    paused = standing(site, "quality")
    assert (paused.watermark, paused.behind, paused.paused, paused.age > timedelta(hours=1)) == (0, 3, True, True)
    assert (standing(site, "search").behind, standing(site, "search").age) == (0, timedelta())
    assert do(site, consumers.replay, "quality", 3) == 0  # it must not skip the first two
    do(site, consumers.resume, "quality")
    shop.work()
    assert standing(site, "quality").watermark == 3

    assert do(site, consumers.replay, "quality", clock.now() + timedelta(hours=1)) == 0
    assert do(site, consumers.replay, "quality", clock.now() - timedelta(hours=1)) == 1
    assert do(site, consumers.replay, "quality", 1) == 2
    with pytest.raises(Refusal, match="ends at 3"):
        do(site, consumers.replay, "quality", 4)
    done = [row.action for row in shop.rows(tables.audit_log) if row.action.startswith("consumer.")]
    assert done == ["consumer.paused", "consumer.resumed", "consumer.replayed", "consumer.replayed"]


@pytest.mark.only("sqlite")
def test_a_replay_is_not_undone_by_a_delivery_in_flight(site, shop, monkeypatch):
    shop.upload("sku,title,price\nA,A,5\n")
    shop.work()
    shop.upload("sku,title,price\nB,B,5\n")
    slices, render = [], outcomes.render_products

    def render_during_a_replay(db, spu_ids, *args):
        if not slices:
            do(site, consumers.replay, "jsonld", 1)
        slices.append(len(spu_ids))
        return render(db, spu_ids, *args)

    monkeypatch.setattr(outcomes, "render_products", render_during_a_replay)
    shop.work()

    assert slices == [1, 2]


def test_every_page_size_and_filter_reads_each_event_once(site, shop, monkeypatch):
    other = Shop(site, "other")
    for one in (shop, other, other, other, shop):
        one.upload(f"sku,title,price\nS{one.count(tables.outbox_event)},Mug,5\n")
    monkeypatch.setattr(feed, "WINDOW", 2)

    def read(limit, selection):
        events, cursor, has_more = [], "", True
        while has_more:
            page = outbox.events_after(conn, Cursor.parse(cursor), limit, selection)
            assert len(page.events) <= limit
            events, cursor, has_more = events + page.events, str(page.cursor), page.has_more
        assert cursor == "5"
        return events

    with site.db.read() as conn:
        everything = read(1000, EventFilter())
        assert len({event.id for event in everything}) == sum(
            len(types_in(row.event_types)) for row in outbox.read(conn, 0, 10)
        )
        assert all(read(limit, EventFilter()) == everything for limit in (1, 2, 5, 6, 7))
        ours = EventFilter([EventType.OFFER], shop.merchant.id)
        assert [(event.id, event.merchant, event.product) for event in read(1, ours)] == [
            ("evt_1_3", "acme", "S0"),
            ("evt_5_3", "acme", "S4"),
        ]
        pages = [feed.changes_before(conn, None, ours)]
        while pages[-1].next_after:
            pages.append(feed.changes_before(conn, pages[-1].next_after, ours))
        assert [[row.position for row in page.rows] for page in pages] == [[5], [], [1]]
