import threading

import pytest

from shelfgate.errors import Refusal
from shelfgate.infra.accounts import Actor, Role
from shelfgate.infra.db import tables
from shelfgate.pipeline import listings
from shelfgate.pipeline.statuses import Outcome
from shelfgate.review import decisions
from tests.support.shop import COLLEAGUE, REVIEWER, Shop

MUG = "sku,title,price,stock\nA1,Mug,100,4\n"
HALVED = "sku,price\nA1,50\n"


@pytest.fixture
def waiting(shop):
    shop.upload(MUG)
    return shop.upload(HALVED)


def queue_length(site):
    with site.db.read() as conn:
        return listings.queue_length(conn)


def test_an_approved_change_records_who_made_and_who_approved_it(shop, waiting):
    assert waiting.approve().status == "PUBLISHED"
    entry = shop.rows(tables.change_log)[-1]
    assert (entry.version, entry.author, entry.approver, entry.task_id) == (2, "operator", "reviewer", waiting.id)
    assert entry.changes == [[shop.sku("A1")["sku_id"], "price", "100", "50"]]
    assert shop.rows(tables.outbox_event)[-1].trace_id == waiting.row.trace_id


def test_a_rejection_needs_a_reason_and_the_row_shows_it(shop, waiting):
    with pytest.raises(Refusal, match="REASON_NEEDED"):
        waiting.reject(" ")
    assert waiting.reject("Too cheap").status == "REJECTED"
    assert waiting.problems()[0][1].message == "reviewer rejected the change: Too cheap"
    assert shop.sku("A1")["price"] == "100.00"


def test_a_repeat_of_a_rejected_value_shows_that_rejection(shop, waiting):
    waiting.reject("Too cheap")
    ((_, warning),) = shop.upload(HALVED).problems(warnings=True)
    assert (warning.code.name, warning.params["reason"]) == ("REJECTED_BEFORE", "Too cheap")


def test_nobody_but_an_admin_reviews_their_own_change(shop, waiting):
    with pytest.raises(Refusal, match="OWN_CHANGE"):
        waiting.approve(by=Actor("operator", frozenset({Role.OPERATOR, Role.REVIEWER})))
    waiting.approve(by=Actor("operator", frozenset({Role.ADMIN})))
    assert shop.rows(tables.audit_log)[-1].detail["own"] is True


def test_an_approval_holds_only_for_what_the_reviewer_saw(shop, waiting):
    seen = waiting.examine().seen
    shop.upload("sku,title\nA1,Golden mug\n", by=COLLEAGUE)
    with pytest.raises(Refusal, match="CHANGED_SINCE_SEEN"):
        decisions.decide(shop.site, REVIEWER, waiting.row, 0, Outcome.APPROVED, seen=seen)
    assert waiting.finish().counts == {"in_review": 1}


def test_two_reviewers_cannot_both_decide(shop, waiting):
    seen, outcomes, start = waiting.examine().seen, [], threading.Barrier(2)

    def decide(outcome):
        start.wait()
        try:
            decisions.decide(shop.site, REVIEWER, waiting.row, 0, outcome, seen=seen, note="because")
            outcomes.append("decided")
        except Refusal as refusal:
            outcomes.append(refusal.problem.code.name)

    threads = [threading.Thread(target=decide, args=(outcome,)) for outcome in (Outcome.APPROVED, Outcome.REJECTED)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert sorted(outcomes) == ["ALREADY_DECIDED", "decided"]
    assert waiting.finish().counts in ({"published": 1}, {"failed": 1})


def test_a_change_of_another_field_meanwhile_is_kept(shop, waiting):
    shop.upload("sku,title\nA1,Golden mug\n", by=COLLEAGUE)
    assert waiting.approve().counts == {"published": 1}
    assert [shop.sku("A1")[name] for name in ("title", "price", "version")] == ["Golden mug", "50.00", 3]


def test_a_change_of_the_same_field_meanwhile_is_a_conflict(shop, waiting):
    shop.upload("sku,price\nA1,110\n", by=COLLEAGUE)
    ((_, problem),) = waiting.approve().problems()
    assert (problem.code.name, problem.params) == ("VERSION_CONFLICT", {"base": "100", "live": "110", "proposed": "50"})
    assert shop.sku("A1")["price"] == "110.00"
    assert [letter.error_type for letter in shop.rows(tables.dead_letter)] == ["VERSION_CONFLICT"]


def test_a_rebased_change_is_scored_again(shop):
    shop.upload(MUG)
    sale = shop.upload("sku,sale_price\nA1,85\n", confirmed=False)
    shop.upload("sku,price\nA1,120\n", by=COLLEAGUE)
    assert sale.confirm().counts == {"in_review": 1}


def test_an_approval_does_not_cover_a_risk_that_arose_after_it(shop):
    shop.upload(MUG)
    sale = shop.upload("sku,sale_price\nA1,70\n")
    decisions.approve_all(shop.site, REVIEWER, sale.row)
    shop.upload("sku,price\nA1,120\n", by=COLLEAGUE)
    assert sale.finish().counts == {"in_review": 1}
    assert sale.approve().counts == {"published": 1}


def test_an_identical_proposal_joins_the_one_that_waits(shop, waiting):
    again = shop.upload(HALVED)
    assert (again.counts, queue_length(shop.site)) == ({"in_review": 1}, 1)
    waiting.approve()
    assert (again.finish().counts, shop.sku("A1")["version"]) == ({"published": 1}, 2)


def test_a_joined_proposal_takes_the_place_of_a_cancelled_one(shop, waiting):
    again = shop.upload(HALVED)
    assert waiting.cancel().errors == [(2, "CANCELLED")]
    assert queue_length(shop.site) == 1
    assert again.reject("No").status == "REJECTED"


@pytest.mark.parametrize(("price", "queued"), [("40", 1), ("95", 0), ("100", 0)])
def test_a_newer_value_from_the_same_author_supersedes(shop, waiting, price, queued):
    shop.upload(f"sku,price\nA1,{price}\n")
    assert (waiting.counts, waiting.warnings) == ({"unchanged": 1}, [(2, "SUPERSEDED")])
    assert queue_length(shop.site) == queued


def test_only_the_fields_that_the_newer_file_names_are_superseded(shop):
    shop.upload(MUG)
    older = shop.upload("sku,title,price\nA1,Cup,50\n")
    shop.upload("sku,title\nA1,Beaker\n")
    assert older.approve().counts == {"published": 1}
    assert (shop.sku("A1")["title"], shop.sku("A1")["price"]) == ("Beaker", "50.00")


def test_a_daily_file_of_new_products_keeps_one_entry_and_the_latest_count(site):
    shop = Shop(site, trusted=False)
    first, second = shop.upload(MUG), shop.upload(MUG.replace(",4", ",3"))
    assert queue_length(site) == 1
    second.approve()
    first.finish()
    assert [(line["stock"], line["version"]) for line in shop.lines()] == [(3, 1)]
