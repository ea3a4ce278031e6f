import re

import pytest

from shelfgate.infra.db import tables
from tests.support.console import form_values, links, words
from tests.support.receiver import OK
from tests.support.websites import answering

HOSTILE = "<script>alert(1)</script>"
REFUSING = answering(HOSTILE, "400 Bad Request", retry_after="600")


def form(hook, **changes):
    usual = {"event_types": ["ProductPublished"], "batch_size": "1", "per_minute": "6000"}
    return {"name": HOSTILE, "url": f"{hook.url}/hush"} | usual | changes


@pytest.mark.only("mysql")
def test_an_admin_adds_an_endpoint_and_an_operator_gets_its_events_through(console, shop, receiver):
    admin, operator, hook = console.sign_in("admin"), console.sign_in("operator"), receiver(usual=REFUSING)
    hook.secret = re.search(r"whsec_[\w+/=]+", admin.post("/deliveries/endpoints/new", **form(hook)).text)[0]
    (endpoint,) = shop.rows(tables.webhook_endpoint)
    page = f"/deliveries/endpoints/{endpoint.id}"
    shop.upload("sku,title,price\nA,Mug,10\nB,Cup,10\n")
    shop.work()
    message = f"{page}/messages/{shop.rows(tables.webhook_message)[0].id}"
    of_mug = f"/products/{shop.live('A').id}/events"

    assert "Failing next attempt in 10 minutes 0 / 2 2 changes" in operator.read("/deliveries")
    assert "The last attempt failed The answer had status 400." in spaced(operator.get(page))
    assert re.search(r"JSON-LD Delivered .*</script> Waits for a retry", spaced(operator.get(of_mug)))
    operator.post(f"{message}/resend")
    shop.work()
    assert operator.read(message).count("Retry set for") == len(hook.got) == 2

    hook.usual = OK
    operator.post(f"{message}/skip")
    shop.work()
    assert [event["product"] for event in hook.events] == ["B"]
    assert f"{HOSTILE} Skipped" in spaced(operator.get(of_mug))
    assert operator.post(f"{message}/skip").status_code == 409
    operator.post(f"{message}/resend")
    ping = operator.post(f"{page}/ping").location
    assert "about to be sent" in operator.read(ping)
    shop.work()
    assert "Sent by operator" in operator.read(ping)
    assert f"{HOSTILE} Delivered" in spaced(operator.get(of_mug))

    operator.post("/deliveries/pause", consumer=endpoint.consumer)
    operator.post("/deliveries/replay", consumer=endpoint.consumer, position="1")
    shop.work()
    assert "gets 2 changes again" in operator.read("/deliveries")
    assert len(hook.events) == 2
    operator.post("/deliveries/resume", consumer=endpoint.consumer)
    shop.work()
    assert [event["product"] for event in hook.events] == ["B", "A", "A", "B"]
    assert all(hook.verify(request) for request in hook.got)

    for url in {"/deliveries", "/audit", message, of_mug, *links(operator.get(page))}:
        if url.startswith(("/deliveries", "/audit", of_mug)):
            text = operator.get(url).text
            assert [told for told in (HOSTILE, "whsec_", "hush", "Something went wrong") if told in text] == [], url


def spaced(response):
    response.data = response.data.replace(b"</", b" </")
    return words(response)


@pytest.mark.only("sqlite")
def test_bad_input_comes_back_with_its_cause_and_what_was_typed(console, shop, receiver):
    admin, hook = console.sign_in("admin"), receiver()
    for changes, cause in [
        ({"name": " "}, "needs a name"),
        ({"url": hook.url.replace("http", "ftp")}, "is not an address that webhooks can be sent to"),
        ({"url": hook.url.replace("//", "//user:word@")}, "with no user name"),
        ({"event_types": ["Nonsense"]}, "neither events nor alerts"),
        ({"alerts": "on", "merchant": "acme"}, "cannot get alerts"),
        ({"batch_size": "1001"}, "from 1 to 1,000"),
        ({"per_minute": "0"}, "from 1 to 6,000"),
    ]:
        response = admin.post("/deliveries/endpoints/new", **form(hook, **changes))
        assert (response.status_code, cause in words(response)) == (422, True), changes
        assert form_values(response)["url"] == [form(hook, **changes)["url"]]
    assert shop.count(tables.webhook_endpoint) == 0
    assert "not a position" in words(admin.post("/deliveries/replay", consumer="search", position="x"))
    assert "not a date and time" in words(admin.post("/deliveries/replay", consumer="search", since="noon"))
    assert admin.post("/deliveries/pause", consumer="nobody").status_code == 404
    assert admin.post("/demo/receivers/up").status_code == 404


@pytest.mark.only("sqlite")
def test_a_disabled_endpoint_holds_nothing_and_a_deleted_one_leaves_no_letter(console, shop, receiver):
    admin, hook = console.sign_in("admin"), receiver().subscribe(shop.site, event_types=["ProductPublished"])
    page = f"/deliveries/endpoints/{hook.endpoint.id}"
    admin.post(f"{page}/disable")
    shop.upload("sku,title,price\nMissed,Mug,10\n")
    shop.work()
    assert "The endpoint is disabled" in admin.read(page)
    admin.post(f"{page}/enable")
    shop.upload("sku,title,price\nSeen,Cup,10\n")
    hook.usual = answering("", "410 Gone")
    shop.work()

    assert [event["product"] for request in hook.got for event in request.events] == ["Seen"]
    assert "Pricing Not sent" in spaced(admin.get(f"/products/{shop.live('Missed').id}/events"))
    (letter,) = (link for link in links(admin.get(page)) if link.startswith("/dead-letters/"))
    assert page in links(admin.get(letter))
    admin.post(f"{page}/delete")
    assert (admin.get(page).status_code, shop.rows(tables.dead_letter)[0].status) == (404, "RESOLVED")
    assert "No endpoints yet" in admin.read("/deliveries")
