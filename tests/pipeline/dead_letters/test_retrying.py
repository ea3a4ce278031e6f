"""Retries really send the thing again."""

from dataclasses import replace
from datetime import timedelta

import pytest

from shelfgate import clock
from shelfgate.channels.jsonld import renderer
from shelfgate.channels.quality.consumer import QUALITY
from shelfgate.channels.search.consumer import SEARCH
from shelfgate.infra import dead_letters
from shelfgate.infra.db import tables
from shelfgate.infra.dead_letters import ActionName, DeadLetterAction
from shelfgate.infra.jobs import ensure_singletons
from shelfgate.ops.verify import run_checks
from shelfgate.pipeline.apply.batch import Batch
from shelfgate.worker import dead_letter_retries
from shelfgate.worker.embedded import run_next
from shelfgate.worker.registry import HANDLERS
from tests.support.shop import COLLEAGUE, OPERATOR, Task

MUG = "sku,title,price,images\nA,Mug,10,https://cdn.example.com/a.jpg\n"


@pytest.fixture
def fault(monkeypatch):
    """`fault(holder, name)` breaks a function until `fault.mend()`."""
    monkeypatch.setattr("shelfgate.worker.execute._LONGEST_PAUSE", 0)
    with monkeypatch.context() as patches:

        def fail(*_args, **_options):
            raise ValueError("out of order")

        def begin(holder, name):
            patches.setattr(holder, name, fail)

        begin.fail, begin.patches, begin.mend = fail, patches, patches.undo
        yield begin


def letter(shop):
    (only,) = shop.rows(tables.dead_letter)
    return only


def run_retries(shop):
    ensure_singletons(shop.site.db, dead_letter_retries.JOB)
    while run_next(shop.site):
        pass
    for task in shop.rows(tables.task):
        Task(shop, task).finish()


def retry(shop):
    letter_id = letter(shop).id
    shop.site.db.transact(lambda conn: dead_letters.act(conn, OPERATOR, letter_id, DeadLetterAction(ActionName.RETRY)))


def test_a_fault_is_retried_five_times_with_growing_pauses_and_then_by_hand(shop, fault, travel):
    fault(Batch, "apply_plan")
    first = shop.upload(MUG, by=COLLEAGUE)
    for tried, minutes in enumerate((1, 5, 30, 120, 480)):
        run_retries(shop)
        assert (letter(shop).status, letter(shop).retry_count) == ("PENDING", tried), "it is not due yet"
        assert round((letter(shop).next_retry_at - clock.now()) / timedelta(minutes=1)) == minutes
        travel(minutes=minutes)
        run_retries(shop)
    assert (letter(shop).status, letter(shop).retry_count, letter(shop).next_retry_at) == ("FAILED", 5, None)

    fault.mend()
    retry(shop)
    run_retries(shop)
    last = Task(shop, shop.rows(tables.task)[-1])
    assert (letter(shop).status, shop.sku("A")["price"]) == ("RESOLVED", "10.00")
    assert (first.counts, last.counts, last.row.operator_id) == ({"failed": 1}, {"published": 1}, "colleague")


@pytest.mark.only("sqlite")
def test_an_automatic_retry_does_not_undo_a_later_change(shop, fault, travel):
    shop.upload(MUG)
    fault(Batch, "apply_plan")
    shop.upload("sku,price\nA,11\n")
    fault.mend()
    shop.upload("sku,price\nA,12\n", by=COLLEAGUE)
    travel(minutes=1)
    run_retries(shop)
    waiting = Task(shop, shop.rows(tables.task)[-1])
    assert (shop.sku("A")["price"], waiting.status, letter(shop).status) == ("12.00", "DRAFT", "MANUAL_FIX")
    waiting.cancel()
    assert letter(shop).status == "IGNORED"


@pytest.mark.only("sqlite")
def test_a_letter_stays_open_while_its_rows_wait_for_review(shop, fault, travel):
    shop.upload(MUG)
    fault(Batch, "apply_plan")
    shop.upload("sku,price\nA,50\n")
    fault.mend()
    travel(minutes=1)
    run_retries(shop)
    assert letter(shop).status == "RETRYING"
    Task(shop, shop.rows(tables.task)[-1]).approve()
    assert (letter(shop).status, shop.sku("A")["price"]) == ("RESOLVED", "50.00")


@pytest.mark.only("sqlite")
def test_a_file_that_could_not_be_read_is_read_again(shop, fault, travel):
    fault.patches.setitem(HANDLERS, "parse", replace(HANDLERS["parse"], run=fault.fail))
    shop.upload(MUG)
    fault.mend()
    travel(minutes=1)
    run_retries(shop)
    assert (letter(shop).error_stage, letter(shop).status, shop.sku("A")["price"]) == ("PARSE", "RESOLVED", "10.00")


@pytest.mark.only("sqlite")
def test_rows_that_cannot_be_sent_count_as_a_failed_retry(shop, fault, travel):
    fault(Batch, "apply_plan")
    shop.upload(MUG)
    fault(dead_letter_retries.retry, "send")
    travel(minutes=1)
    run_retries(shop)
    assert (letter(shop).status, letter(shop).retry_count, shop.count(tables.job)) == ("PENDING", 1, 0)


@pytest.mark.damages
@pytest.mark.only("sqlite")
def test_verify_finds_a_letter_that_waits_in_vain(shop):
    task = shop.upload("sku,title,price\nA,Mug,0\n")
    with shop.site.db.write() as conn:
        conn.execute(tables.dead_letter.update().values(retry_task_id=task.id, status="IGNORED"))
    assert len(run_checks(shop.site)["No dead letter waits for a retry that has ended"]) == 2


@pytest.mark.only("sqlite")
def test_a_document_is_rendered_again(shop, fault, travel):
    fault(renderer, "_fill")
    shop.upload(MUG)
    shop.work()
    retry(shop)
    shop.work()
    assert (letter(shop).error_stage, letter(shop).status, letter(shop).retry_count) == ("JSONLD", "PENDING", 1)
    fault.mend()
    travel(minutes=5)
    shop.work()
    assert (letter(shop).status, shop.count(tables.jsonld_artifact)) == ("RESOLVED", 1)


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(("channel", "stage"), [(SEARCH, "INDEX"), (QUALITY, "OUTBOX")])
def test_a_consumer_that_keeps_failing_has_one_letter_until_it_catches_up(shop, fault, travel, channel, stage):
    shop.upload(MUG)
    fault(type(channel), "prepare")
    fault.patches.setattr(channel, "retry_pauses", (20,))
    for _ in range(2):
        travel(seconds=21)
        shop.work()
    assert (letter(shop).error_stage, letter(shop).problem["params"]) == (stage, {"cause": "ValueError: out of order"})
    fault.mend()
    retry(shop)
    shop.work()
    assert (letter(shop).status, letter(shop).retry_count) == ("RESOLVED", 1)
