from dataclasses import replace

import pytest
from standardwebhooks import Webhook

from shelfgate.catalog.outbox import consumers
from shelfgate.channels.webhooks import endpoints
from shelfgate.channels.webhooks.subscription import Subscription
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.db import tables
from shelfgate.infra.jobs import Lane
from shelfgate.infra.jobs.heartbeats import WorkerHeartbeat
from shelfgate.ops.reports import alerts
from shelfgate.review import decisions
from tests.support.console import Console, words
from tests.support.forms import save
from tests.support.jsonld import Markup
from tests.support.sheets import things
from tests.support.shop import REVIEWER, Shop
from tests.support.websites import Website

sqlite = pytest.mark.only("sqlite")
WARNING = "no worker is running for it"


def checked(site):
    alerts.check(site)
    with site.db.read() as conn:
        return {(row.kind, row.subject): row for row in alerts.open_alerts(conn)}


def kinds(site):
    return sorted(kind for kind, _ in checked(site))


@pytest.fixture
def receiver():
    def app(environ, start_response):
        headers = {name[5:].lower().replace("_", "-"): v for name, v in environ.items() if name.startswith("HTTP_")}
        server.posts.append((environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])), headers))
        start_response("200 OK", [])
        return [b""]

    server = Website(app)
    server.posts = []
    yield server
    server.stop()


def test_an_alert_is_raised_once_clears_itself_and_tells_a_webhook_of_both(site, receiver, travel):
    site = replace(site, settings=site.settings.model_copy(update={"allow_private_addresses": True}))
    shop, operator = Shop(site), Console(site).sign_in("operator")
    _, secret = endpoints.add(site, COMMAND_LINE, Subscription("Pager", receiver.url, (), alerts=True))
    task = shop.start(things(1))
    travel(minutes=9)
    assert checked(site) == {}

    travel(minutes=2)
    assert "“sheet.csv” has stalled" in operator.read("/alerts")  # with no worker to check
    assert "“sheet.csv” has stalled" in operator.read("/")
    (raised,) = checked(site).values()
    assert operator.get(f"/alerts/{raised.id}").location == f"/tasks/{task.public_id}"

    shop.work()
    assert checked(site) == {}
    shop.work()
    page = operator.read("/alerts")
    assert ("No alert is open" in page, "History" in page, shop.count(tables.alert)) == (True, True, 1)
    told = [Webhook(secret).verify(*post)["data"] for post in receiver.posts]
    assert [(one["id"], one["state"], one["kind"], one["subject"]) for one in told] == [
        (raised.id, state, "task_stalled", task.public_id) for state in ("raised", "cleared")
    ]


def test_a_sale_that_waits_for_review_raises_an_alert_as_its_start_nears(console, shop, time):
    reviewer, merchant = console.sign_in("reviewer"), console.sign_in("merchant", shop=shop)
    shop.upload("sku,title,price\nA,Mug,100\nB,Cup,100\n")
    sale = shop.upload("sku,sale_price,sale_from,sale_until\nA,40,2030-03-12,2030-03-14\nB,40,2030-04-01,2030-04-02\n")
    shop.work()
    assert (sale.counts, checked(shop.site)) == ({"in_review": 2}, {})

    time(days=2)
    (raised,) = checked(shop.site).values()
    assert raised.params == {"title": "sheet.csv", "count": 1, "starts_at": "2030-03-12T00:00:00+00:00"}
    assert ["is not reviewed" in visitor.read("/") for visitor in (reviewer, merchant)] == [True, False]
    assert reviewer.get(f"/alerts/{raised.id}").location == f"/review?task={sale.public_id}"
    assert merchant.get(f"/alerts/{raised.id}").status_code == 404

    decisions.approve_all(shop.site, REVIEWER, sale.row)
    assert checked(shop.site) == {}  # nor has the task stalled, although it rested for two days


@sqlite
def test_jsonld_and_lag_alerts_follow_their_thresholds(console, shop, time):
    markup, admin, site = Markup(shop, console), console.sign_in("admin"), shop.site
    markup.add("Mug", "Cup")
    markup.change("Mug", url="ftp://example.com/mug")
    shop.work()
    markup.set_options(sku_source="code")
    shop.work()
    assert sorted(checked(site)) == [("jsonld_dead_letters", "GENERAL"), ("release_held", "")]

    site.db.transact(lambda conn: consumers.pause(conn, COMMAND_LINE, "search"))
    assert admin.post("/releases/accept", release=markup.pointer.newest_release).status_code == 303
    markup.change("Cup", title="Tall cup")
    shop.work()
    time(minutes=6)
    assert kinds(site) == ["jsonld_dead_letters", "outbox_lag"]
    assert "“Search index” is behind It is paused. Changes that wait to be delivered: 1." in admin.read("/alerts")
    assert "The worst seen in the period: 6 min" in admin.read("/dashboard")

    limits = {"jsonld_letters": "2", "lag_minutes": "7", "stalled_minutes": "0", "sale_hours": "24"}
    refused = save(admin, "/alerts", "/thresholds", **limits | {"lag_minutes": "-1"})
    assert (refused.status_code, "must be a whole number" in words(refused)) == (422, True)
    assert save(admin, "/alerts", "/thresholds", **limits).status_code == 303
    assert "No alert is open" in admin.read("/alerts")
    time(minutes=1)
    assert (kinds(site), shop.count(tables.alert)) == (["outbox_lag"], 4)

    site.db.transact(lambda conn: consumers.replay(conn, COMMAND_LINE, "search", 1))
    assert kinds(site) == []  # old events wait from the replay on


def test_whoever_waits_is_told_when_no_worker_serves_their_lane(console, shop, time):
    operator, merchant = console.sign_in("operator"), console.sign_in("merchant", shop=shop)
    export = merchant.post("/exports", format="csv").location
    assert WARNING not in merchant.read(export)

    time(minutes=1)
    WorkerHeartbeat(shop.site, [Lane.QUICK, Lane.BULK]).beat()
    assert [merchant.read(url).count(WARNING) for url in (export, "/", "/products")] == [1, 1, 1]
    page = operator.read("/workers")
    assert ("shelfgate worker --lane long" in page, "Idle just now quick, bulk" in page) == (True, True)
    assert "a whole large file None 0 1 0 60 seconds ago" in page

    WorkerHeartbeat(shop.site, [Lane.LONG]).beat()
    assert WARNING not in merchant.read(export)
    time(minutes=1)
    assert ("Silent" in operator.read("/workers"), WARNING in merchant.read(export)) == (True, True)

    shop.work()
    shop.upload(things(1))  # leaves events for the consumers, and no job
    assert WARNING not in operator.read("/")
    time(minutes=1)
    assert WARNING in operator.read("/")
