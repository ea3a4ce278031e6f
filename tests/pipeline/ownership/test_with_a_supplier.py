"""People and a real feed write the same products."""

from datetime import date, timedelta

import pytest

from shelfgate import clock
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.db import tables
from shelfgate.infra.jobs import Lane, ensure_singletons
from shelfgate.infra.site import open_site
from shelfgate.model.patch import Patch
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.ownership import clashes
from shelfgate.sources.suppliers import load_job, protections, registry, runs
from shelfgate.sources.suppliers.run_state import RunKind
from shelfgate.sources.suppliers.setup import Connector, Setup
from shelfgate.worker.embedded import run_next
from shelfgate.worker.inspections import inspect_now
from tests.support.categories import change_category, template
from tests.support.console import form_values, words
from tests.support.editing import OpenForm
from tests.support.forms import save
from tests.support.shop import Task
from tests.support.websites import Website, answering

HEAD = "sku,title,price,brand,status\n"


class Feed:
    def __init__(self, shop, website):
        self.shop, self.website = shop, website
        self.site = open_site(shop.site.settings.model_copy(update={"allow_private_addresses": True}))
        setup = Setup(connector=Connector.FEED, address=f"{website.url}/feed.csv", full_hours=0, per_minute=60_000)
        with self.site.db.write() as conn:
            self.row = registry.add(self.site, conn, COMMAND_LINE, "mill", shop.merchant.id, setup, "", trusted=True)

    def plan(self, *lines, head=HEAD):
        """A full run, up to the moment before its plan is applied."""
        self.website.app = answering(head + "\n".join(lines) + "\n", content_type="text/csv")
        self.site.db.transact(lambda conn: runs.start(conn, self.row, RunKind.FULL, COMMAND_LINE))
        while run_next(self.site, [Lane.OUTSIDE]):
            pass
        with self.site.db.read() as conn:
            wanted = load_job.job_for(conn, self.row.id)
        if wanted:
            ensure_singletons(self.site.db, wanted)
        while not self.shop.count(tables.job, tables.job.c.kind == "apply"):
            assert run_next(self.site)
        return Task(self.shop, self.shop.rows(tables.task)[-1])

    def sync(self, *lines, head=HEAD):
        return self.plan(*lines, head=head).finish()

    @property
    def clashes(self):
        with self.site.db.read() as conn:
            return clashes.count(conn, self.row.id)


@pytest.fixture
def feed(shop):
    website = Website(answering(""))
    started = Feed(shop, website)
    yield started
    started.site.db.engine.dispose()
    website.stop()


def state(shop, code="A"):
    line = shop.sku(code)
    return line["title"], line["price"], line["status"]


def inspect(shop):
    ensure_singletons(shop.site.db, protections.EXPIRY_JOB.job)
    while run_next(shop.site):
        pass


def test_an_edit_is_protected_until_its_day_and_then_handed_back(shop, feed, console, travel):
    operator = console.sign_in("olga", "operator")
    feed.sync("A,MUG,100,,online")
    page = f"/products/{shop.live('A').id}"
    form = OpenForm(operator, f"{page}/edit")
    form.press("diff", {"p.title": "Stoneware mug"})
    assert "This overrides mill" in form.words
    day = (clock.now() + timedelta(days=3)).date().isoformat()
    unexplained = operator.post(f"/drafts/{form.draft_id}/submit", revision=form.values["revision"], until=day)
    assert "needs a reason" in words(unexplained)
    form.submit(shop, until=day, reason="No shouting")
    assert "Title Stoneware mug MUG" in operator.read(page), "the value that it replaced is known at once"

    run = feed.sync("A,BIG MUG,105,,online")
    assert (state(shop), run.warnings) == (("Stoneware mug", "105.00", "online"), [(2, "FIELD_PROTECTED")])
    assert f"Until {date.fromisoformat(day):%-d %b %Y} olga: No shouting" in operator.read("/clashes?supplier=mill")
    assert feed.sync("A,BIG MUG,105,,online").counts == {"unchanged": 1}
    feed.sync("A,Stoneware mug,105,,online")
    assert feed.clashes == 0
    feed.sync("A,HUGE MUG,105,,online")

    later = (clock.now() + timedelta(days=6)).date().isoformat()
    save(operator, f"{page}/ownership", action="extend", field="p:title", until=later, reason="Still shouting")
    travel(days=5)
    inspect(shop)
    assert (state(shop)[0], feed.clashes) == ("Stoneware mug", 1)
    travel(days=2)
    assert inspect_now(shop.site, COMMAND_LINE).figures["handed_back"] == 1
    assert (state(shop)[0], shop.count(tables.field_override)) == ("HUGE MUG", 0)
    assert shop.rows(tables.task)[-1].source_type == "SUPPLIER"


@pytest.mark.only("sqlite")
def test_a_risky_clash_goes_to_review_once_and_its_approval_ends_the_protection(shop, feed):
    feed.sync("A,Mug,100,,online")
    shop.upload("sku,title,price\nA,Our mug,95\n")
    risky = feed.sync("A,Their mug,50,,online")
    assert [flag["rule"] for flag in risky.changes[0].risk["flags"]] == ["PRICE_MOVE", "CLASH"]
    feed.sync("A,Their mug,50,Oka,online")
    assert (risky.status, shop.sku("A")["brand"]) == ("REVIEWING", "Oka"), "a repeat leaves it in the queue"
    risky.reject("Ours stands")
    assert feed.sync("A,Their mug,50,Oka,online").counts == {"unchanged": 1}

    feed.sync("A,Their mug,40,Oka,online").approve()
    assert state(shop) == ("Our mug", "40.00", "online")
    assert [row.field for row in shop.rows(tables.field_override)] == ["title"]


def test_an_edit_that_lands_after_the_plan_or_the_review_began_still_stands(shop, feed):
    feed.sync("A,Mug,100,,online")
    run = feed.plan("A,Their mug,101,,online")
    shop.edit(Edit("A", 1, Patch({"title": "Our mug"})))
    assert (run.finish().errors, state(shop)) == ([], ("Our mug", "101.00", "online"))

    waiting = feed.sync("A,Their mug,200,,online")
    shop.upload("sku,price\nA,99\n")
    assert (waiting.approve().errors, state(shop)[1], feed.clashes) == ([], "99.00", 2)


@pytest.mark.only("sqlite")
def test_what_a_person_took_offline_stays_offline_until_they_say(shop, feed, console, travel):
    shop.upload("sku,title,price\nEARLY,Pan,10\n")
    shop.upload("sku,status\nEARLY,offline\n")
    assert shop.count(tables.field_override) == 0, "without a supplier nothing is kept"
    listed = ("A,Mug,10,,online", "EARLY,Pan,10,,online")
    feed.sync(*listed)
    shop.upload("sku,status\nA,offline\n")
    travel(days=400)
    inspect(shop)
    assert {code for _, code in feed.sync(*listed).warnings} == {"KEPT_OFFLINE"}
    assert [line["status"] for line in shop.lines()] == ["offline", "offline"]

    feed.sync("A,Mug,10,,offline", listed[1])
    operator = console.sign_in("olga", "operator")
    for key in ("A", "EARLY"):
        save(operator, f"/products/{shop.live(key).id}/ownership", action="end", field="p:status")
    inspect(shop)
    # A person made EARLY, so the supplier's first change to it waits.
    (waiting,) = shop.rows(tables.task, tables.task.c.status == "REVIEWING")
    Task(shop, waiting).approve()
    assert [line["status"] for line in shop.lines()] == ["offline", "online"]


@pytest.mark.only("sqlite")
def test_a_category_gives_fields_to_operations_and_to_the_system(shop, feed, console):
    admin = console.sign_in("admin")
    url = "/admin/categories/named/GENERAL/edit"
    values = form_values(admin.get(url)) | {"owner-brand": "OPS", "owner-title": "SYSTEM"}
    values["fields-0-choices"] = "new\nused"  # a text area, which `form_values` does not read
    assert "take a product offline" in words(admin.post(url, **values | {"owner-status": "SYSTEM"}))
    saved = admin.post(url, **values)
    assert saved.status_code == 303, words(saved)
    assert (template(shop.site, "GENERAL").ops_fields, template(shop.site, "GENERAL").system_fields) == (
        ("brand",),
        ("title",),
    )

    feed.sync("A,Mug,10,,online")
    feed.sync("A,Mug,10,First,online")
    run = feed.sync("A,Renamed,11,Second,online")
    assert {code for _, code in run.warnings} == {"FIELD_OWNED_BY_OPS", "SYSTEM_FIELD_LEFT_OUT"}
    assert (state(shop), shop.sku("A")["brand"], feed.clashes) == (("Mug", "11.00", "online"), "First", 1)
    assert shop.upload("sku,title\nA,Ours\n").errors == [(2, "FIELD_OWNED_BY_SYSTEM")]
    shop.upload("sku,brand\nA,Second\n")
    assert feed.clashes == 0

    change_category(shop.site, "GENERAL", ops_fields=(), system_fields=())
    feed.sync("A,Renamed,11,Third,online")
    assert (state(shop)[0], shop.sku("A")["brand"], shop.count(tables.field_override)) == ("Renamed", "Third", 0)


@pytest.mark.only("sqlite")
def test_a_place_that_a_person_removed_stays_away_whole(shop, feed):
    change_category(shop.site, "GENERAL", required_objects=("resource",))
    head = "sku,title,price,resource_name,address,latitude,longitude\n"
    feed.sync("A,Tour,100,Tejo,Rua 1,,", head=head)
    assert shop.live("A").product.resource.address == "Rua 1"
    shop.edit(Edit.of(shop.live("A"), Patch({"resource": None}))).approve()

    assert feed.sync("A,Tour,101,Tejo,Rua 1,,", head=head).counts == {"published": 1}, "the place is no news"
    with_coordinates = feed.sync("A,Tour,102,Tejo,Rua 1,38.7,-9.1", head=head)

    assert (with_coordinates.errors, shop.live("A").product.resource) == ([], None)
    assert with_coordinates.counts == {"in_review": 1}
    with_coordinates.approve()
    assert (shop.live("A").product.resource.latitude, shop.live("A").product.skus[0].price) == ("38.7", 102)
