import json
import os
import signal
import urllib.request

import pytest

from shelfgate.infra.db import tables
from tests.support.processes import living_in_session
from tests.support.servers import is_listening, wait_until
from tests.support.sheets import read_csv

sqlite_only = pytest.mark.only("sqlite")


@pytest.fixture
def import_sheet(commands):
    def run(content, *options):
        (commands.folder / "sheet.csv").write_bytes(content.encode())
        return commands.run("import", "sheet.csv", "--merchant", "new-shop", "--json", *options)

    return run


def test_import_review_export_and_verify(commands, import_sheet):
    first = import_sheet("sku,title,price,stock\nA1,Mug,10,4\nA2,Cup,free,1\n", "--currency", "eur")
    summary = json.loads(first.stdout)
    assert first.returncode == 3
    assert summary.items() >= {"status": "PARTIAL_FAILED", "total": 2, "published": 1, "failed": 1}.items()
    assert [line["row_no"] for line in read_csv(commands.run("task", "errors", summary["task_id"]).stdout)] == ["3"]

    dry = json.loads(import_sheet("sku,price\nA1,20\n", "--dry-run").stdout)
    held = import_sheet("sku,price\nA1,20\n")
    assert (held.returncode, dry["in_review"], json.loads(held.stdout)["status"]) == (0, 1, "REVIEWING")
    approved = json.loads(commands.run("task", "approve", json.loads(held.stdout)["task_id"], "--json").stdout)
    assert (approved["status"], approved["published"]) == ("PUBLISHED", 1)

    line = json.loads(commands.run("export", "--merchant", "new-shop").stdout)
    assert line.items() >= {"sku": "A1", "price": "20.00", "currency": "EUR", "stock": 4, "version": 2}.items()
    listed = json.loads(commands.run("task", "list", "--json").stdout)
    assert [task["status"] for task in listed] == ["PUBLISHED", "DRAFT", "PARTIAL_FAILED"]
    assert commands.run("verify").returncode == 0


@sqlite_only
@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        ("", [], "empty"),
        ("sku,title,price\nA,A,5\n", [], "--currency"),
        ('sku,title,price\nA,A,"2,400"\n', ["--currency", "EUR"], "--decimal"),
        ("sku,title,price\nA,A,5\n", ["--currency", "EURO"], "not a currency"),
        ("sku,title,price\nA,A,5\n", ["--category", "NOPE"], "NOPE"),
        ("sku,title,price\nA,A,5\n", ["--map", "Preis=price"], "Preis"),
        ("sku,title,price\nA,A,5\n", ["--map", "price"], "COLUMN=FIELD"),
    ],
)
def test_a_refusal_exits_with_2_and_names_its_cause(shop, import_sheet, content, options, said):
    done = import_sheet(content, *options)
    assert (done.returncode, done.stdout, said in done.stderr) == (2, "", True)
    assert shop.count(tables.sku) == 0


@sqlite_only
def test_a_wrong_setting_is_named(site, commands):
    (site.settings.home / "shelfgate.toml").write_text("lease_seconds = 'soon'\n")
    assert "lease_seconds" in commands.run("verify").stderr
    commands.env["SHELFGATE_LEASE_SECONDS"] = "5"
    assert commands.run("verify").returncode == 0


@sqlite_only
def test_a_user_added_by_command_can_sign_in(commands, console):
    add = ("user", "add", "kim", "--role", "merchant", "--merchant", "oka", "--password-stdin")
    assert commands.run(*add, stdin="a long password\n").returncode == 0
    assert "already in use" in commands.run(*add, stdin="a long password\n").stderr
    assert console.visitor().post("/sign-in", name="kim", password="a long password").status_code == 303


@sqlite_only
@pytest.mark.parametrize("stop", [lambda pid: os.kill(pid, signal.SIGTERM), lambda pid: os.killpg(pid, signal.SIGINT)])
def test_serve_prints_the_setup_link_works_and_leaves_no_process(shop, commands, stop):
    server = commands.serve()
    link = next(word for word in server.log.read_text().split() if "/setup/" in word)
    assert b"Create the first admin" in urllib.request.urlopen(link).read()
    assert urllib.request.urlopen(f"{server.url}/readyz").status == 200
    assert "already in use" in commands.run("serve", "--port", server.url.rpartition(":")[2]).stderr
    task = shop.start("sku,title,price\nA,A,5\n")
    wait_until(lambda: task.status == "PUBLISHED" and shop.count(tables.worker) == 3)
    stop(server.pid)
    assert server.wait(60) == 0
    assert living_in_session(server) == []
    assert not is_listening(int(server.url.rpartition(":")[2]))
    assert "Traceback" not in server.log.read_text()


@sqlite_only
def test_serve_replaces_workers_that_die(shop, commands):
    commands.serve()
    wait_until(lambda: shop.count(tables.worker) == 3)
    for worker in shop.rows(tables.worker):
        os.kill(int(worker.id.rpartition(":")[2]), signal.SIGKILL)
    task = shop.start("sku,title,price\nA,A,5\n")
    assert wait_until(lambda: task.counts == {"published": 1})


@sqlite_only
def test_a_mapping_is_remembered_for_a_generic_sheet_only(shop, import_sheet):
    import_sheet("Nr,Name,Spalte\nA,Mug,10\n", "--map", "Nr=sku", "--map", "Spalte=price", "--currency", "EUR")
    again = import_sheet("Nr,Name,Spalte\nA,Mug,11\n")
    assert (json.loads(again.stdout)["published"], "as they were the last time" in again.stderr) == (1, True)
    import_sheet("sku,title,price\nA,Mug,12\n", "--map", "price=ignore")
    assert json.loads(import_sheet("sku,title,price\nA,Mug,12\n").stdout)["published"] == 1
