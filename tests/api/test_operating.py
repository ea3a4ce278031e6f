import pytest

from tests.support.api import Client, problem


def test_a_decision_holds_only_for_the_content_that_was_seen(site, shop):
    shop.upload("sku,title,price\nA,Mug,100\nB,Pan,100\nC,Pot,100\n")
    reviewer = Client.of(site, "reviewer", "reviewer", "operator")
    author = Client.of(site, "merchant", shop=shop, app=reviewer.app)
    task = author.finish(author.batch(*({"product": key, "skus": [{"price": "10"}]} for key in "ABC")))
    mug, pan, pot = (f"/reviews/{one['review_id']}" for one in reviewer.walk("/reviews", task_id=task["task_id"]))
    read = reviewer.read(mug)
    assert [(c["sku"], c["field"], c["before"], c["after"]) for c in read["changes"]] == [
        ("A", "price", "100.00", "10.00")
    ]
    assert [rule["rule"] for rule in read["risk"]["rules"]] == ["PRICE_MOVE"]

    def decide(path, decision, seen=None, **more):
        return reviewer.post(f"{path}/decision", decision=decision, seen=seen or reviewer.read(path)["seen"], **more)

    shop.upload("sku,title\nA,Large mug\n")
    assert problem(decide(mug, "approve", read["seen"])) == (409, "CHANGED_SINCE_SEEN")
    assert decide(mug, "approve").json["status"] == "APPROVED"
    assert problem(decide(mug, "approve", read["seen"])) == (409, "ALREADY_DECIDED")
    assert problem(decide(pan, "reject")) == (422, "REASON_NEEDED")
    assert decide(pan, "reject", note="Too low").json["note"] == "Too low"
    assert decide(pot, "send_back", note="A typo?").json["status"] == "SENT_BACK"
    shop.work()
    assert (reviewer.read(mug)["published_version"], shop.sku("A")["price"]) == (3, "10.00")

    reviewer.finish(reviewer.batch({"product": "B", "skus": [{"price": "5"}]}, merchant="acme"))
    (own,) = reviewer.walk("/reviews")
    assert problem(decide(f"/reviews/{own['review_id']}", "approve")) == (403, "OWN_CHANGE")


@pytest.mark.only("sqlite")
def test_a_patch_that_breaks_its_worker_is_a_dead_letter_that_can_be_sent_again(site, shop, monkeypatch):
    client = Client.of(site, "operator")
    patches = [{"product": key, "title": key, "skus": [{"price": "10"}]} for key in "AB"]
    with monkeypatch.context() as broken:
        broken.setattr("shelfgate.pipeline.plan.job.plan_edits", lambda *_: 1 / 0)
        broken.setattr("shelfgate.worker.execute.MAX_ATTEMPTS", 1)
        task = client.finish(client.batch(*patches, merchant="acme"))
    found = client.walk("/dead-letters", task_id=task["task_id"], type="RETRYABLE")
    first, second = (f"/dead-letters/{one['dead_letter_id']}" for one in sorted(found, key=lambda f: f["object_key"]))
    assert client.post(f"{first}/assign", assignee="operator").json["assignee"] == "operator"
    assert client.post(f"{first}/note", note="Looking").json["note"] == "Looking"
    assert client.post(f"{second}/ignore", note="Not wanted").json["status"] == "IGNORED"
    assert problem(client.post(f"{second}/retry")) == (409, "LETTER_CLOSED")
    assert client.post(f"{first}/retry").json["status"] == "RETRYING"
    shop.work()
    assert (client.read(first)["status"], client.walk("/dead-letters")) == ("RESOLVED", [])
    assert [line["product"] for line in shop.lines()] == ["A"]


def test_the_event_log_is_read_to_its_end_and_then_from_there(site, shop):
    client = Client.of(site, "merchant", shop=shop)
    shop.upload("sku,title,price\nA,Mug,100\nB,Pan,100\n")
    events, page = [], {"next_cursor": "", "has_more": True}
    while page["has_more"]:
        page = client.read("/events", cursor=page["next_cursor"], limit=5)
        events += page["data"]
    assert len(events) > 5 and events == client.read("/events")["data"]
    assert client.read("/events", cursor="now")["next_cursor"] == page["next_cursor"]
    task = shop.upload("sku,price\nB,101\n")
    (event,) = client.read("/events", cursor=page["next_cursor"], type="OfferChanged")["data"]
    assert (event["product"], event["version"], event["trace_id"]) == ("B", 2, task.row.trace_id)
    assert client.read(f"/products/{event['product_id']}/versions/2")["skus"][0]["price"] == "101.00"
