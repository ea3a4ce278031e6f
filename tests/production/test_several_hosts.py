"""gunicorn and two workers, each in a home of its own, started by the command lines of the systemd units."""

import re
import shlex
from pathlib import Path

import httpx
import pytest
from sqlalchemy import update

from shelfgate import clock
from shelfgate.errors import Refusal
from shelfgate.infra import host_check
from shelfgate.infra.db import tables
from shelfgate.infra.settings import Settings
from shelfgate.infra.site import open_site
from shelfgate.ops import backup
from shelfgate.ops.inspections import runs
from shelfgate.ops.verify import run_checks
from tests.support.api import token_for
from tests.support.processes import Commands
from tests.support.servers import free_port, is_listening, wait_until
from tests.support.shop import Shop

UNITS = Path(__file__).parents[2] / "deploy" / "systemd"
KEYS = {"secret_key": "s" * 32, "data_key": "d" * 32}


def command_of(unit):
    program, *args = shlex.split(re.search("^ExecStart=(.*)", (UNITS / f"{unit}.service").read_text(), re.M)[1])
    return Path(program).name, args


@pytest.mark.only("mysql")
def test_hosts_that_share_no_disk_import_a_file_and_fire_a_schedule_once(site, shop, redis, bucket, tmp_path):
    shared, port, started = bucket | KEYS, free_port(), []

    def host(name, **changed):
        (tmp_path / name).mkdir()
        commands = Commands(site.settings, tmp_path / name)
        given = shared | {"home": tmp_path / name} | changed
        commands.env |= {f"SHELFGATE_{setting.upper()}": str(value) for setting, value in given.items()}
        started.append(commands)
        return commands

    try:
        program, args = command_of("shelfgate-web")
        web = host("web").start(*(arg.replace(":8000", f":{port}") for arg in args), module=program)
        workers = [host(u).start(*command_of(u)[1]) for u in ("shelfgate-worker@", "shelfgate-worker-short")]
        wait_until(lambda: web.poll() is not None or (is_listening(port) and shop.count(tables.worker) == 2))
        assert web.poll() is None, web.log.read_text()
        bearer = {"Authorization": f"Bearer {token_for(site, 'operator')}"}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}/api/v1", headers=bearer, timeout=60) as client:
            sheet = "sku,title,price\n" + "".join(f"S{n},Mug {n},{n}\n" for n in range(60))
            accepted = client.post("/imports", data={"merchant": "acme"}, files={"file": ("mugs.csv", sheet)})
            path = f"/tasks/{accepted.json()['task_id']}"
            wait_until(lambda: shop.count(tables.task, tables.task.c.finished_at.is_not(None)), "the import")
            assert [client.get(path).json()[name] for name in ("published", "failed")] == [59, 1]
            assert "S0,Mug 0,0" in client.get(f"{path}/failed-rows").text

        due = update(tables.schedule).where(tables.schedule.c.kind == runs.DAILY.kind).values(next_at=clock.now())
        assert site.db.transact(lambda conn: conn.execute(due).rowcount) == 1
        wait_until(lambda: shop.count(tables.inspection_run, tables.inspection_run.c.finished_at.is_not(None)))
        since = clock.now()  # each worker sweeps right after its heartbeat
        wait_until(lambda: shop.count(tables.worker, tables.worker.c.heartbeat_at > since) == 2, "both workers")
        assert shop.count(tables.inspection_run) == 1

        stray = host("stray", data_key="x" * 32).start(*args, module=program)
        assert (stray.wait(60), stray.log.read_text()[:15]) == (4, "DATA_KEY_WRONG:")

        running = open_site(Settings(**site.settings.model_dump() | shared | {"home": tmp_path / "saver"}))
        backup.make(running, tmp_path / "backup.zip")
        running.db.engine.dispose()
        for process in (web, *workers):
            assert process.poll() is None and "Traceback" not in process.log.read_text(), process.log.read_text()
    finally:
        for commands in started:
            commands.stop_all()
    assert not [*tmp_path.glob("*/blobs"), *tmp_path.glob("*/*-key")]

    backup.restore(Settings(home=tmp_path / "laptop"), tmp_path / "backup.zip")
    laptop = open_site(Settings(home=tmp_path / "laptop"))
    host_check.check_process(laptop)
    assert not any(run_checks(laptop).values())
    assert Shop.existing(laptop).lines() == shop.lines()


@pytest.mark.only("sqlite")
def test_a_host_with_other_files_or_keys_is_told_so(site, tmp_path, caplog):
    database = {"database_url": f"sqlite:///{site.db.engine.url.database}"}

    def join(name, **changed):
        given = KEYS | database | {"home": tmp_path / name, "blobs": str(tmp_path / "shared")} | changed
        try:
            host_check.check_process(open_site(Settings(**given)), signs_sessions=True)
        except Refusal as refusal:
            return refusal.problem.code.name
        return "joined"

    assert join("a", data_key=None) == join("a", secret_key=None) == "KEY_NEEDED"
    assert join("a") == join("b") == "joined"
    assert join("c", data_key="x" * 32) == join("c", data_key=None, blobs=None) == "DATA_KEY_WRONG"
    assert join("d", blobs=None) == join("d", blobs=str(tmp_path / "other")) == "BLOBS_NOT_SHARED"
    assert not caplog.messages
    assert join("e", secret_key="x" * 32) == "joined"
    assert "SHELFGATE_SECRET_KEY differs" in caplog.text
