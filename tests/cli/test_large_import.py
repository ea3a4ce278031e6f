"""A large import shares its batches with a second process."""

import json

import pytest

from shelfgate.infra.db import tables
from tests.support.sheets import things

pytestmark = pytest.mark.only("sqlite")


def test_two_processes_publish_each_row_once(shop, commands, tmp_path):
    sheet = tmp_path / "large.csv"
    sheet.write_text("sku,title,price,description\n" + "".join(f"S{n},T,5,{'word ' * 80}\n" for n in range(1600)))
    (tmp_path / "csv.py").write_text("raise SystemExit('a module of the folder that the user is in')")
    done = commands.run("import", sheet, "--merchant", "large", "--currency", "EUR", "--json")
    assert (done.returncode, done.stderr, json.loads(done.stdout)["published"]) == (0, "", 1600)
    assert shop.count(tables.snapshot) == shop.count(tables.outbox_event) == 1600


def test_the_second_process_stops_after_one_job_when_its_command_is_gone(shop, commands):
    task = shop.start(things(3))
    assert commands.run("assist", task.row.id, stdin="").returncode == 0
    assert (task.row.total_count, shop.count(tables.sku)) == (3, 0)
    assert [job.kind for job in shop.rows(tables.job) if job.task_id] == ["plan"]
