"""A restored site beside, or in place of, the site that went on after its backup."""

import io
import json
import re
from itertools import count

import pytest
from playwright.sync_api import expect

from shelfgate import catalog, clock
from shelfgate.catalog.categories import current_templates, templates
from shelfgate.channels.jsonld import consumer as jsonld_consumer
from shelfgate.channels.status import consumer_statuses
from shelfgate.errors import Refusal
from shelfgate.infra import host_check
from shelfgate.infra.db import tables
from shelfgate.infra.settings import Settings
from shelfgate.infra.site import open_site
from shelfgate.ops import backup
from shelfgate.ops.backup import after_restore
from shelfgate.ops.reports import site_totals
from shelfgate.ops.verify import run_checks
from shelfgate.worker import embedded
from shelfgate.worker.retention import prune_now
from tests.support.api import Client, problem
from tests.support.console import Console, add_user, words
from tests.support.history import roll_back, undo
from tests.support.jsonld import Markup
from tests.support.processes import Commands
from tests.support.receiver import Receiver
from tests.support.servers import MysqlDatabase
from tests.support.shop import OPERATOR, Shop, Task
from tests.support.stock import MUG, PICTURE, VOUCHER, Stock

sqlite = pytest.mark.only("sqlite")
CODES = [f"GIFT-000{n}" for n in range(1, 6)]


@pytest.fixture
def saved(tmp_path):
    """`saved(site)` makes a backup, and returns a function that restores it into a new home each time."""
    numbers, opened = count(), []

    def make(site):
        path = tmp_path / f"{next(numbers)}.zip"
        backup.make(site, path)

        def restore(**settings):
            chosen = Settings(home=tmp_path / f"home-{next(numbers)}", allow_private_addresses=True, **settings)
            backup.restore(chosen, path)
            opened.append(open_site(chosen))
            return Shop.existing(opened[-1])

        restore.path = path
        return restore

    yield make
    for site in opened:
        assert not any(run_checks(site).values())
        site.db.engine.dispose()


def contents(store):
    found = {}
    for key in store.keys():  # noqa: SIM118
        with store.open(key) as blob:
            found[key] = blob.read()
    return found


@pytest.mark.parametrize("kind", ["folder", "bucket"])
def test_sites_that_share_a_store_keep_their_files_whatever_the_other_does(request, tmp_path, saved, travel, kind):
    shared = request.getfixturevalue("bucket") if kind == "bucket" else {"blobs": str(tmp_path / "shared")}
    live = Shop(open_site(Settings(home=tmp_path / "live", data_key="k" * 32, **shared)))
    host_check.check_process(live.site)
    live.upload(MUG)
    begun = live.start("sku,title,price\nPAN,Pan,5\n")
    restore = saved(live.site)
    live.upload("sku,price\nMUG,11\n", confirmed=False)
    first, second = restore(**shared), restore(**shared)

    def works_and_prunes(shop, *others):
        before = [contents(other.site.blobs) for other in others]
        host_check.check_process(shop.site)
        assert Task(shop, begun).finish().counts == {"published": 1}
        for _ in range(2):
            shop.work()
            prune_now(shop.site, 0)
            travel(days=2)
        assert all(before) and [contents(other.site.blobs) for other in others] == before

    works_and_prunes(first, live, second)
    assert [key.split("/")[0] for key in contents(first.site.blobs)] == ["marks"]
    works_and_prunes(live, second)
    works_and_prunes(second, live)
    assert backup.make(live.site, tmp_path / "live.zip").blobs == sorted(contents(live.site.blobs))
    assert saved(second.site)(**shared).sku("PAN")["price"] == "5.00"


def work_and_collect_numbers(shop, name):
    """Every number that a day's work gives out, by series."""

    def numbers():
        keyed = [table for table in tables.metadata.sorted_tables if table.c.get("id") is not None]
        found = {(table.name, row.id) for table in keyed for row in shop.rows(table) if isinstance(row.id, int)}
        found |= {("position", row.position) for row in shop.rows(tables.outbox_event)}
        found |= {("release", row.number) for row in shop.rows(tables.jsonld_release)}
        found |= {(f"version of {row.spu_id}", row.version) for row in shop.rows(tables.snapshot)}
        return found | {(f"version of {row.code}", row.version) for row in shop.rows(tables.category_template)}

    before = numbers()
    for n in range(3):
        shop.upload(f"sku,title,price,stock,images\nMUG,{name} {n},10,{n},\n{name}{n},New,5,1,{PICTURE}\nbad,Bad,x,,\n")
        shop.work()
    with shop.site.db.write() as conn:
        templates.save(conn, OPERATOR, current_templates(conn)["TOP_UP"].model_copy(update={"name": name}))
    return numbers() - before


@sqlite
def test_no_number_is_given_out_twice_however_often_a_backup_is_restored(shop, saved):
    shop.upload(MUG)
    shop.work()
    restore = saved(shop.site)
    first, second = restore(), restore()
    restore_again = saved(first.site)
    given = [work_and_collect_numbers(one, name) for one, name in ((shop, "A"), (first, "B"), (second, "C"))]
    given.append(work_and_collect_numbers(restore_again(), "D"))
    series = {"product_sku_tab", "product_spu_tab", "stock_ledger", "position", "release", "version of TOP_UP"}
    for numbers in given:
        assert {name for name, _ in numbers} >= series | {f"version of {shop.live('MUG').id}"}
    assert len(set().union(*given)) == sum(map(len, given))
    assert max(number for numbers in given for _, number in numbers) < 10**15


@sqlite
def test_a_restore_is_finished_by_running_it_again_and_until_then_the_site_is_closed(shop, tmp_path, saved, travel):
    shop.upload(MUG)
    path, settings = saved(saved(shop.site)().site).path, Settings(home=tmp_path / "new")
    travel(hours=-1)
    with pytest.raises(Refusal, match="RESTORE_CLOCK_BEHIND"):
        backup.restore(settings, path)
    with pytest.raises(Refusal, match="RESTORE_UNFINISHED"):
        open_site(settings)
    travel(hours=1)
    backup.restore(settings, path)
    assert Shop.existing(open_site(settings)).upload("sku,price\nMUG,11\n").counts == {"published": 1}
    with pytest.raises(Refusal, match="RESTORE_OVERWRITES"):
        backup.restore(settings, path)


@pytest.fixture
def own_database(database, tmp_path):
    """The database that other tests share would keep its raised ids."""
    mysql = MysqlDatabase(tmp_path, "restored", migrate=False) if database == "mysql" else None
    site = open_site(Settings(home=tmp_path, database_url=mysql and mysql.url, allow_private_addresses=True))
    yield Shop(site)
    faults = [fault for found in run_checks(site).values() for fault in found]
    site.db.engine.dispose()
    if mysql:
        mysql.drop()
    assert not faults


def test_history_events_search_and_reports_work_across_the_gap(own_database, monkeypatch, travel, request):
    shop, site = own_database, own_database.site
    receiver = Receiver().subscribe(site, event_types=["ProductPublished"])
    request.addfinalizer(receiver.stop)
    console, api = Console(site), Client.of(site, "admin")
    markup, earlier_session = Markup(shop, console), console.sign_in("support")
    shop.upload(f"{MUG}CUP,Tea mug,10,1,{PICTURE}\n")
    shop.work()
    shop.upload("sku,price\nMUG,11\nCUP,11\n")
    monkeypatch.setattr(jsonld_consumer, "SLICE_PRODUCTS", 1)
    while not shop.count(tables.jsonld_artifact, tables.jsonld_artifact.c.end_release.is_not(None)):
        embedded.sweep(site)
        embedded.run_next(site)  # up to the middle of a release
    after_restore.finish(site, clock.now())  # all that a restore does besides loading the rows
    assert earlier_session.get("/").location.startswith("/sign-in")
    operator = console.sign_in("operator")
    raised = shop.upload(f"sku,title,price,images\nMUG,,12,\nJUG,Milk mug,5,{PICTURE}\n")
    mug = shop.live("MUG")
    with site.db.read() as conn:
        assert {one.name: one.behind for one in consumer_statuses(conn)}["jsonld"] == 3
        assert catalog.previous_version(conn, mug.id, mug.version) == 2
    assert len(re.findall(r'href="/products/\d+"', operator.get("/products?q=mug").text)) == 3
    shop.work()

    positions = [1, 2, 3, 4, mug.version, mug.version + 1]
    assert [event["position"] for event in receiver.events] == positions
    for cursor, expected in (("", positions), ("4", positions[4:]), ("900.3", positions[4:])):
        page = api.read("/events", cursor=cursor, type="ProductPublished")
        assert ([event["position"] for event in page["data"]], page["has_more"]) == (expected, False)
    assert [markup.price(shop.sku(code)["sku_id"]) for code in ("MUG", "CUP", "JUG")] == ["12.00", "11.00", "5.00"]
    assert len(re.findall(r'href="/products/\d+"', operator.get("/products?q=mug").text)) == 3
    with site.db.read() as conn:
        assert site_totals.current(site, conn).covered == {"GENERAL": [3, 3]}

    for page in (f"versions/{mug.version}", "compare"):
        assert re.search(r"11\.00.*12\.00", operator.read(f"/products/{mug.id}/{page}"), re.DOTALL)
    assert re.search(r"11\.00.*12\.00", operator.read(f"/tasks/{raised.public_id}/rows/0"), re.DOTALL)
    for page in ("versions/3", "compare?from=3", "versions/3/rollback"):
        assert operator.get(f"/products/{mug.id}/{page}").status_code == 404
    assert problem(api.get(f"/products/{mug.id}/versions/3")) == (404, "NOT_FOUND")
    for key, base, outcome in (("lost", 3, {"failed": 1}), ("live", mug.version, {"published": 1})):
        body = {"merchant": "acme", "patches": [{"product": "MUG", "base_version": base, "title": "Big mug"}]}
        sent = api.send("POST", "/batches", {"Idempotency-Key": key}, json=body).json
        assert Stock(shop).task(sent).finish().counts == outcome
    assert undo(raised).counts == {"published": 2} and shop.sku("MUG")["price"] == "11.00"
    assert roll_back(shop, "MUG", 1).counts == {"published": 1}
    assert shop.live("JUG").version == 2  # a product that is newer than the restore has nothing to skip

    shop.work()
    travel(days=1)
    written = shop.count(tables.outbox_event)
    assert prune_now(site, 0).counts["events"] == written


@pytest.fixture
def pools(shop, saved):
    """A restored site. Since its backup, the site that was lost has handed out two codes."""
    stock = Stock(shop)
    shop.upload(VOUCHER, category="VOUCHER")
    stock.start_codes("GIFT", "\n".join(CODES)).finish()
    stock.send("consume", "GIFT", 1, "before", direct="true")
    stock.send("lock", "GIFT", 3)
    restore = saved(shop.site)
    assert stock.send("consume", "GIFT", 2)["codes"] == CODES[1:3]
    return Stock(restore())


@sqlite
def test_a_pool_refuses_orders_until_it_is_confirmed_and_never_hands_out_a_struck_code(pools):
    api = Client.of(pools.site, "merchant", shop=pools.shop)

    def order(operation, sku="GIFT", operation_id="after", **more):
        return api.post("/stock/commands", sku=sku, operation=operation, quantity=1, operation_id=operation_id, **more)

    pools.start_codes("GIFT-2", "LATER-0001\n").finish()
    for refused in (order("consume"), order("lock"), order("consume", "GIFT-2", direct=True)):
        assert problem(refused) == (409, "POOL_UNCONFIRMED")
    assert [(pool["sku"], pool["unused"]) for pool in api.read("/stock/pools/waiting")["data"]] == [
        ("GIFT", 4),
        ("GIFT-2", 1),
    ]
    assert pools.send("consume", "GIFT", 1, "before", direct="true")["codes"] == CODES[:1]

    handed_out = [*CODES[:3], CODES[1], "LATER-0002"]
    struck = [api.post("/stock/codes/strike", codes=handed_out).json for _ in range(2)]
    assert struck[0] == {"struck": 2, "already_used": 1, "unknown": 1, "unlocked": 1}
    assert struck[1] == {"struck": 0, "already_used": 4, "unknown": 0, "unlocked": 0}
    assert problem(order("consume"))[1] == "POOL_UNCONFIRMED" and pools.of("GIFT") == (2, 2)
    assert [pool["sku"] for pool in api.post("/stock/pools/confirm", skus=["GIFT"]).json["data"]] == ["GIFT"]
    assert order("consume").json["codes"] == [CODES[3]]
    assert problem(order("lock", "GIFT-2", "other"))[1] == "POOL_UNCONFIRMED"
    again = pools.start_codes("GIFT", f"LATER-0002\n{CODES[1]}\nLATER-0003\n").finish()
    assert again.counts == {"published": 1, "unchanged": 1, "failed": 1} and again.errors == [(1, "POOL_CODE_STRUCK")]


@sqlite
def test_the_commands_name_the_pools_strike_codes_and_confirm(shop, saved, tmp_path):
    shop.upload(VOUCHER, category="VOUCHER")
    Stock(shop).start_codes("GIFT", "\n".join(CODES)).finish()
    run = Commands(Settings(home=tmp_path / "new"), tmp_path).run
    told = run("restore", saved(shop.site).path).stdout
    assert "acme GIFT: 5 unused" in told and "stock confirm-pools" in told
    consume = ["stock", "consume", "--merchant=acme", "--sku=GIFT", "--quantity=1", "--operation-id=1", "--direct"]
    refused = run(*consume)
    assert refused.returncode == 2 and "confirm-pools" in refused.stderr
    (tmp_path / "orders.csv").write_text(f"order,code\n17,{CODES[0]}\n18,?\n")
    struck = run("stock", "strike-codes", "orders.csv", "--merchant=acme", "--json")
    assert (struck.returncode, json.loads(struck.stdout)["struck"]) == (3, 1) and "nothing: 3." in struck.stderr
    assert run("stock", "confirm-pools").returncode == 2
    assert run("stock", "confirm-pools", "--merchant=acme", "--sku=gift").returncode == 0
    assert [pool["sku"] for pool in json.loads(run("stock", "waiting-pools", "--json").stdout)] == ["GIFT-2"]
    assert run(*consume).stdout.splitlines()[-1] == CODES[1]
    assert "GIFT-2" in run("stock", "confirm-pools", "--all").stdout


@sqlite
def test_a_merchant_neither_sees_nor_confirms_anothers_pools(pools):
    rival = Console(pools.site).sign_in("merchant", shop=Shop(pools.site, "rival"))
    assert "restore" not in words(rival.get("/"))
    rival.post("/stock/waiting-pools/confirm", sku_id=pools.target("GIFT").id)
    rival.post("/stock/waiting-pools/strike", file=(io.BytesIO(CODES[3].encode()), "codes.txt"))
    assert rival.post("/stock/waiting-pools/confirm", merchant="acme", all="yes").status_code == 404
    assert pools.shop.count(tables.stock_pool_hold) == 2 and pools.of("GIFT") == (4, 3)


@sqlite
def test_a_merchant_goes_from_home_to_confirmed_pools_in_a_browser(pools, browser):
    add_user(pools.site, "merchant", shop=pools.shop)
    with Console(pools.site).served() as url:
        page = browser.sign_in(url, "merchant")
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("link", name="2 pools").click()
        listed = {"name": "orders.txt", "mimeType": "text/plain", "buffer": "\n".join(CODES[:3]).encode()}
        page.get_by_label("File").set_input_files(listed)
        page.get_by_role("button", name="Strike these codes").click()
        expect(page.get_by_text("Struck: 2. Used already: 1. In no pool: 0.")).to_be_visible()
        page.get_by_role("button", name="Confirm all 2").click()
        expect(page.get_by_text("No pool waits")).to_be_visible()
    assert pools.send("consume", "GIFT", 2)["codes"] == CODES[3:]
