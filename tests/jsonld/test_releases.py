import json
import threading

import pytest

from shelfgate.db import tables
from shelfgate.errors import Refusal
from shelfgate.jsonld import consumer, recipes, releases, rendering
from tests.support.console import words


@pytest.fixture
def small_drops_count(monkeypatch):
    monkeypatch.setattr(releases, "SHARP_MINIMUM", 3)


@pytest.fixture
def edit_template(monkeypatch):
    """As if a process had started with the edited file."""

    def edit(old, new):
        sources = dict(rendering.template_sources())
        assert old in sources["product.jsonld.j2"]
        sources["product.jsonld.j2"] = sources["product.jsonld.j2"].replace(old, new)
        monkeypatch.setattr(rendering, "template_sources", lambda: sources)
        rendering._template.cache_clear()

    yield edit
    rendering._template.cache_clear()


def reprice(markup, key, *prices):
    for price in prices:
        markup.change(key, sku={"price": str(price)})
        markup.build()


def test_a_sharp_drop_is_held_until_it_is_accepted(markup):
    keys = [f"P{n}" for n in range(120)]
    markup.add(*keys)
    markup.build()

    markup.change(*keys[:100], status="offline")
    markup.build()
    assert (len(markup.dump()), markup.pointer.objection.code.name) == (120, "RELEASE_SHRANK")

    operator = markup.console.sign_in("operator")
    assert "JSON-LD release is held" in operator.read("/")
    assert "Held: The number of SKUs dropped sharply" in operator.read("/releases")
    assert "Served Withdrawn" in operator.read("/releases/diff")
    assert operator.post("/releases/accept", release=2).status_code == 303
    assert (len(markup.dump()), markup.pointer.hold) == (20, None)
    reprice(markup, keys[-1], 11)
    assert markup.pointer.current_release == 3


@pytest.mark.only("sqlite")
def test_a_drop_in_small_steps_is_held_too_and_time_does_not_end_the_hold(markup, small_drops_count, travel):
    markup.add(*"ABCDEF")
    markup.build()
    for key in "ABC":
        markup.change(key, status="offline")
        markup.build()
    assert len(markup.dump()) == 4

    travel(hours=1)
    reprice(markup, "F", 11)
    assert markup.pointer.hold
    markup.change("A", status="online")
    markup.build()
    assert (markup.pointer.hold, markup.pointer.current_release) == (None, 6)


@pytest.mark.only("sqlite")
def test_accepting_covers_only_the_release_that_was_seen(markup, small_drops_count):
    markup.add(*"ABCDEFG")
    markup.build()
    for keys in ("ABC", "DEF"):
        markup.change(*keys, status="offline")
        markup.build()

    markup.do(releases.accept, 2)

    assert (len(markup.dump()), markup.pointer.objection.params["number"]) == (4, 3)
    with pytest.raises(Refusal):
        markup.do(releases.roll_back, 3)


def test_a_change_of_the_mapping_is_shown_before_it_goes_out(markup):
    (sku_id,) = markup.add("Mug")
    _small, medium = markup.add("Shirt", skus=[{"options": [["Size", size]]} for size in "SM"])
    markup.build()

    markup.set_options(sku_source="code")
    markup.shop.work()

    assert markup.served(sku_id)["sku"] == str(sku_id)
    operator = markup.console.sign_in("operator")
    difference = operator.read("/releases/diff")
    assert f"sku {sku_id} Mug" in difference
    assert f"hasVariant[1].sku {medium} Shirt-2" in difference and "price" not in difference
    assert "The newest release is held" in operator.read(f"/products/{markup.shop.live('Mug').id}/jsonld")
    markup.do(releases.accept, 2)
    assert markup.served(sku_id)["sku"] == "Mug"


@pytest.mark.only("sqlite")
def test_a_changed_template_is_noticed_and_undoing_it_ends_the_hold(markup, edit_template):
    (sku_id,) = markup.add("Mug")
    markup.build()

    edit_template("{{ item.name }}", "{{ item.nmae }}")
    markup.build()
    assert (markup.pointer.objection.code.name, markup.price(sku_id)) == ("RELEASE_RESTYLED", "10.00")
    assert markup.letters() == [("Mug", "MARKUP_NOT_RENDERED", "PENDING")]

    edit_template("{{ item.nmae }}", "{{ item.name }}")
    markup.build()
    assert (markup.pointer.hold, markup.letters()[0][2]) == (None, "RESOLVED")


@pytest.mark.only("sqlite")
def test_a_categorys_mapping_is_noticed(markup):
    markup.add("Mug", attributes={"material": "Tin"})
    markup.build()

    markup.set_category("GENERAL", fields=[{"name": "material", "label": "Material", "jsonld": "pattern"}])
    markup.build()

    assert markup.pointer.objection.code.name == "RELEASE_RESTYLED"


@pytest.mark.only("sqlite")
def test_new_code_that_changes_no_output_holds_nothing_up(markup, monkeypatch):
    mug, _cup = markup.add("Mug", "Cup")
    markup.build()

    monkeypatch.setattr(recipes, "_code_digest", lambda: "upgraded")
    reprice(markup, "Mug", 11)

    assert markup.price(mug) == "11.00"
    assert markup.shop.rows(tables.jsonld_release)[-1].cause == "style"


def test_a_rollback_takes_effect_at_once_and_stays_until_resumed(markup):
    (mug,) = markup.add("Mug")
    markup.build()
    (cup,) = markup.add("Cup")
    reprice(markup, "Mug", 11)
    operator = markup.console.sign_in("operator")

    operator.post("/releases/rollback", release=1)
    assert (markup.price(mug), markup.price(cup)) == ("10.00", None)
    reprice(markup, "Mug", 12)
    assert markup.price(mug) == "10.00"
    assert "Rolled back to release 1" in operator.read("/releases")

    operator.post("/releases/resume")
    assert (markup.price(mug), markup.price(cup)) == ("12.00", "10.00")


@pytest.mark.only("sqlite")
def test_resuming_does_not_ask_again_about_what_was_accepted(markup):
    markup.add("Mug")
    markup.build()
    markup.set_options(sku_source="code")
    markup.build()
    markup.do(releases.accept, 2)
    markup.do(releases.roll_back, 1)

    markup.do(releases.resume)

    assert markup.pointer.current_release == 2


def test_five_releases_are_kept_and_enough_to_go_back_a_day(markup, travel):
    mug, cup = markup.add("Mug", "Cup")
    markup.build()
    reprice(markup, "Mug", *range(11, 17))

    def kept():
        markup.shop.work()
        return [row.number for row in markup.shop.rows(tables.jsonld_release)]

    assert kept() == [1, 2, 3, 4, 5, 6, 7]
    travel(hours=25)
    reprice(markup, "Mug", 17)
    assert kept() == [4, 5, 6, 7, 8]
    assert markup.shop.count(tables.jsonld_artifact) == 6
    markup.do(releases.roll_back, 4)
    assert (markup.price(mug), markup.price(cup)) == ("13.00", "10.00")
    assert markup.console.sign_in("operator").post("/releases/rollback", release=3).status_code == 409


def test_a_reader_that_polls_during_switches_never_sees_half_a_release(markup, monkeypatch):
    monkeypatch.setattr(consumer, "SLICE_SKUS", 2)
    keys = list("ABCDEF")
    sku_ids = markup.add(*keys)
    markup.build()
    seen, done = [], threading.Event()

    def poll():
        get = markup.console.visitor().get
        while not done.wait(0.001):
            seen.extend(get(f"/jsonld/{sku_id}.json").data for sku_id in sku_ids)

    reader = threading.Thread(target=poll)
    reader.start()
    try:
        for price in (11, 12, 13):
            markup.change(*keys, sku={"price": str(price)})
            markup.build()
    finally:
        done.set()
        reader.join()

    # Had one SKU ever been ahead of another, the reader would have seen a price go down.
    prices = [json.loads(body)["offers"]["price"] for body in seen]
    assert prices == sorted(prices)
    assert len(set(prices)) > 1


@pytest.mark.only("sqlite")
def test_the_commands_say_when_a_release_is_held_and_can_settle_it(markup, commands):
    (sku_id,) = markup.add("Mug")
    markup.build()
    markup.set_options(sku_source="code")

    held = commands.run("jsonld", "build")

    assert (held.returncode, "shelfgate jsonld accept 2" in held.stderr) == (3, True)
    assert "  + sku: Mug" in commands.run("jsonld", "diff").stdout
    assert commands.run("jsonld", "accept", 2).returncode == 0
    assert markup.served(sku_id)["sku"] == "Mug"


@pytest.mark.only("sqlite")
def test_the_operator_sees_the_lag_and_rewinds_the_watermark(markup):
    markup.add("Mug", "Cup", url="ftp://example.com")
    operator = markup.console.sign_in("operator")
    page = operator.read("/releases")
    assert "2 changes" in page and "no worker is running" in page
    markup.build()
    assert "Caught up" in operator.read("/releases")
    assert "it is no full web address" in operator.read("/releases/failed?category=GENERAL")
    assert len(operator.get("/releases/deadletter.jsonl").text.splitlines()) == 2

    operator.post("/releases/rewind", to="2020-01-01T00:00")

    assert "Changes to render again: 2" in operator.read("/releases")
    assert "is not a date and time" in words(operator.post("/releases/rewind", to="yesterday"))
