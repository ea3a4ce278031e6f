"""Deliveries to a receiver on loopback, by a worker in this process."""

import base64
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import WebhookVerificationError

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import Cursor, consumers
from shelfgate.channels import webhooks
from shelfgate.channels.status import consumer_status
from shelfgate.channels.webhooks import actions, attempts as webhook_attempts, endpoints, retention
from shelfgate.channels.webhooks.consumer import WEBHOOKS
from shelfgate.channels.webhooks.subscription import Subscription
from shelfgate.errors import Refusal
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.db import tables
from shelfgate.infra.jobs import ensure_singletons
from shelfgate.worker import embedded
from tests.support.receiver import DOWN, OK
from tests.support.sheets import things
from tests.support.shop import Shop
from tests.support.websites import answering

sqlite_only = pytest.mark.only("sqlite")
PUBLISHED = ["ProductPublished"]


def do(site, action, *args):
    return site.db.transact(lambda conn: action(conn, COMMAND_LINE, *args))


def with_settings(site, **changes):
    return replace(site, settings=site.settings.model_copy(update=changes))


def causes(shop):
    return [row.problem and row.problem["code"] for row in shop.rows(tables.webhook_attempt)]


def test_a_receiver_that_fails_hangs_and_recovers_gets_every_event_in_order(site, shop, receiver, travel, monkeypatch):
    monkeypatch.setattr(WEBHOOKS, "retry_pauses", (3000,))  # however slow the machine, only `travel` ends a pause
    elsewhere = receiver()
    flaky = receiver(OK, DOWN).subscribe(site, batch_size=7)
    busy = answering("slow down", "429 Too Many Requests", retry_after="7200")
    moved = answering("", "307 Temporary Redirect", location=elsewhere.url)
    flaky.script += [flaky.hang, busy, moved, DOWN]
    shop.upload("sku,title,price\nA,Mug,100\nB,Cup,100\n")
    shop.work()

    def an_hour_passes(site=site):
        travel(minutes=61)
        embedded.work(site, burst=True)
        return len(flaky.got)

    assert an_hour_passes(with_settings(site, webhook_seconds=0.3)) == 3
    shop.upload("sku,price\nB,101\nA,101\n")
    assert [an_hour_passes() for _ in range(3)] == [4, 4, 5]  # the receiver has asked for two hours
    assert shop.count(tables.dead_letter) == 0
    shop.upload("sku,price,stock\nA,102,4\n")
    flaky.usual = DOWN
    an_hour_passes()
    (letter,) = shop.rows(tables.dead_letter)
    assert (letter.error_stage, letter.error_code, letter.resolved_at) == ("OUTBOX", "WEBHOOK_FAILING", None)
    an_hour_passes()
    (letter,) = shop.rows(tables.dead_letter)
    assert (letter.status, letter.retry_count) == ("PENDING", 1)
    failed = flaky.got[1:]
    flaky.usual = OK
    an_hour_passes()

    with site.db.read() as conn:
        logged = outbox.events_after(conn, Cursor(), 1000).events
        assert consumer_status(conn, flaky.endpoint.consumer).behind == 0
    assert [event["id"] for event in flaky.events] == [event.id for event in logged]
    of_a = [event["version"] for event in flaky.events if (event["product"], event["type"]) == ("A", *PUBLISHED)]
    assert of_a == [1, 2, 3]
    assert all(flaky.verify(request)["type"] == "events" and len(request.events) <= 7 for request in flaky.got)
    assert {(request.id, request.body) for request in failed} == {(flaky.accepted[1].id, flaky.accepted[1].body)}
    assert [letter.status for letter in shop.rows(tables.dead_letter)] == ["RESOLVED"]
    assert elsewhere.got == []
    attempts = shop.rows(tables.webhook_attempt)
    assert [row.status_code for row in attempts[:6]] == [200, 503, None, 429, 307, 503]
    assert attempts[1].excerpt == "down for repairs"
    assert [row.retry_at is not None for row in attempts] == [row.status_code != 200 for row in attempts]


@sqlite_only
def test_each_endpoint_gets_what_it_chose_from_when_it_was_added(site, shop, receiver):
    other = Shop(site, "other")
    shop.upload("sku,title,price\nEarly,Mug,10\n")
    prices = receiver().subscribe(site, event_types=["OfferChanged"], merchant_id=shop.merchant.id)
    alarms = receiver().subscribe(site, event_types=[], alerts=True)
    task = shop.upload("sku,title,price\nÄ 1,Mug,10\n")
    other.upload("sku,title,price\nTheirs,Mug,10\n")
    shop.upload("sku,title\nÄ 1,Big mug\n")
    site.db.transact(lambda conn: webhooks.send_alert(conn, {"kind": "outbox_lag"}))
    shop.work()

    (event,) = prices.events
    assert datetime.fromisoformat(event.pop("timestamp")) == shop.rows(tables.outbox_event)[1].created_at
    assert event == {
        "id": "evt_2_3",
        "type": "OfferChanged",
        "position": 2,
        "merchant": "acme",
        "product": "Ä 1",
        "product_id": shop.live("Ä 1").id,
        "version": 1,
        "trace_id": task.row.trace_id,
    }
    assert [prices.verify(request)["type"] for request in prices.got] == ["events"]
    assert [alarms.verify(request)["data"] for request in alarms.got] == [{"kind": "outbox_lag"}]
    assert {row.watermark for row in shop.rows(tables.outbox_consumer)} == {4}


@sqlite_only
def test_a_replay_while_a_batch_is_in_flight_sends_everything_again(site, shop, receiver):
    def replay_then_accept(environ, start_response):
        do(site, consumers.replay, hook.endpoint.consumer, 1)
        return OK(environ, start_response)

    hook = receiver(OK, replay_then_accept).subscribe(site, event_types=PUBLISHED, batch_size=1)
    shop.upload(things(3))
    shop.work()

    assert [request.events[0]["position"] for request in hook.got] == [1, 2, 1, 2, 3]


@sqlite_only
def test_the_rate_limit_spaces_the_messages(site, shop, receiver, travel):
    hook = receiver().subscribe(site, event_types=PUBLISHED, batch_size=1, per_minute=1)
    shop.upload(things(3))
    counts = []
    for _minute in range(3):
        shop.work()
        counts.append(len(hook.got))
        travel(seconds=61)

    assert counts == [1, 2, 3]


@sqlite_only
def test_a_batch_that_waits_is_made_anew_for_a_narrower_filter(site, shop, receiver):
    hook = receiver().subscribe(site, event_types=PUBLISHED)
    Shop(site, "other").upload(things(1))
    shop.upload(things(1))
    hook.script = [answering("later", "503 Service Unavailable", retry_after="600")]
    shop.work()
    endpoints.change(
        site, COMMAND_LINE, hook.endpoint, Subscription("Ours", hook.url, PUBLISHED, False, shop.merchant.id)
    )
    shop.work()

    assert [event["merchant"] for event in hook.events] == ["acme"]
    with pytest.raises(Refusal, match="MESSAGE_OF_OTHER_MERCHANTS"):
        do(site, actions.resend, hook.endpoint, shop.rows(tables.webhook_message)[0])


@sqlite_only
def test_gone_pauses_the_endpoint_and_a_long_answer_is_no_failure(site, shop, receiver):
    hook = receiver(answering("", "410 Gone"), answering("x" * 100_000)).subscribe(site)
    shop.upload(things(1))
    shop.work()
    assert [(row.error_code, row.status) for row in shop.rows(tables.dead_letter)] == [("WEBHOOK_GONE", "PENDING")]
    assert len(hook.got) == 1

    do(site, consumers.resume, hook.endpoint.consumer)
    shop.work()
    assert (causes(shop), hook.got[0].body) == (["WEBHOOK_REFUSED", None], hook.got[1].body)
    assert len(shop.rows(tables.webhook_attempt)[1].excerpt) == 1000
    assert shop.rows(tables.dead_letter)[0].status == "RESOLVED"


@sqlite_only
def test_both_secrets_sign_during_the_overlap_and_neither_is_stored_readably(site, shop, receiver, travel):
    hook = receiver().subscribe(site)
    new = endpoints.rotate(site, COMMAND_LINE, hook.endpoint, timedelta(hours=24))
    for _day in range(2):
        do(site, actions.ping, hook.endpoint)
        shop.work()
        travel(hours=25)

    during, after = hook.got
    assert hook.verify(during) == hook.verify(during, new)
    assert hook.verify(after, new)["type"] == "ping"
    with pytest.raises(WebhookVerificationError):
        hook.verify(after)
    stored = b"".join(path.read_bytes() for path in site.settings.home.glob("shelfgate.db*"))
    assert not any(form in stored for form in (new[6:].encode(), base64.b64decode(new[6:])))


@sqlite_only
def test_a_private_address_is_refused_when_it_is_saved_and_when_it_is_used(site, shop, receiver, names):
    strict, hook = with_settings(site, allow_private_addresses=False), receiver()
    with pytest.raises(Refusal, match="ENDPOINT_URL_PRIVATE"):
        hook.subscribe(strict)
    endpoints.add(strict, COMMAND_LINE, Subscription("Later", hook.url.replace("127.0.0.1", "hooks.test")))
    names["hooks.test"] = "127.0.0.1"
    shop.upload(things(1))
    embedded.work(strict, burst=True)

    assert (set(causes(shop)), hook.requests) == ({"FETCH_ADDRESS_PRIVATE"}, [])


def test_old_messages_are_pruned_unless_they_still_wait(site, shop, receiver, travel):
    hook = receiver(OK, usual=DOWN).subscribe(site, event_types=PUBLISHED, batch_size=1)
    shop.upload(things(2))
    shop.work()
    do(site, consumers.pause, hook.endpoint.consumer)
    travel(days=31)
    ensure_singletons(site.db, retention.ROUND.job)
    shop.work()

    assert [row.status for row in shop.rows(tables.webhook_message)] == ["WAITING"]
    assert shop.count(tables.webhook_attempt) == 0


@pytest.mark.parametrize(
    ("failures", "header", "seconds"),
    [
        (1, None, 2),
        (4, None, 300),
        (99, None, 3600),
        (1, " 120 ", 120),
        (4, "1", 300),
        (1, "9" * 400, 86400),
        (1, "Thu, 01 Jan 2026 00:10:00 GMT", 600),
        (1, "Wed, 01 Jan 2020 00:10:00 GMT", 2),
        (1, "soon", 2),
        (1, "-5", 2),
    ],
)
def test_the_pause_grows_and_retry_after_can_only_lengthen_it(failures, header, seconds, monkeypatch):
    now = datetime(2026, 1, 1, tzinfo=UTC)
    monkeypatch.setattr(clock, "now", lambda: now)
    assert WEBHOOKS.retry_time(failures, webhook_attempts.retry_after_seconds(header or "", now)) == now + timedelta(
        seconds=seconds
    )
