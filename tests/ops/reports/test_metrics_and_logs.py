import json
import logging
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy.exc import StatementError

from shelfgate.infra import logs
from shelfgate.infra.accounts import COMMAND_LINE, tokens, users
from tests.support.console import Console, add_user
from tests.support.servers import free_port, is_listening, wait_until
from tests.support.sheets import things
from tests.support.shop import Shop

SECRET = "zz0123456789secret"


def token_of(site, name):
    add_user(site, name)
    return site.db.transact(lambda conn: tokens.add(conn, COMMAND_LINE, users.find(conn, name)))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_metrics_need_a_token_and_count_what_any_process_did(site, time):
    site = replace(site, settings=site.settings.model_copy(update={"metrics_token": SECRET}))
    shop, admin = Shop(site), Console(site).sign_in("admin")
    task = shop.start(things(3) + "BAD,Bad,free,1\n")
    time(seconds=2)
    task.finish()
    shop.start(things(1))
    time(seconds=30)

    given = [{}, bearer("wrong"), bearer("é"), bearer(token_of(site, "support")), bearer(token_of(site, "operator"))]
    assert [admin.get("/metrics", headers=headers).status_code for headers in given] == [401, 401, 401, 401, 200]
    families = text_string_to_metric_families(admin.get("/metrics", headers=bearer(SECRET)).text)
    found = {" ".join([s.name[10:], *s.labels.values()]): s.value for family in families for s in family.samples}
    expected = {
        **{"rows_total published": 3, "rows_total failed": 1, "publishes_total": 3, "tasks_unfinished PENDING": 1},
        **{"task_queue_seconds_bucket 1.0": 0, "task_queue_seconds_bucket 5.0": 1, "task_queue_seconds_sum": 2},
        **{"jobs_due quick": 1, "jobs_oldest_due_seconds quick": 30, "workers_alive quick": 0},
        **{"outbox_lag_events jsonld": 3, "outbox_lag_seconds jsonld": 30},
        **{"products_on_sale GENERAL": 3, "products_with_jsonld GENERAL": 0},
    }
    assert {name: found[name] for name in expected} == expected


@pytest.mark.only("sqlite")
def test_gunicorn_and_rq_log_json_under_the_tasks_trace_id(shop, redis, commands, tmp_path):
    port, token = free_port(), token_of(shop.site, "operator")
    command = [
        sys.executable,
        "-m",
        "gunicorn",
        "--no-control-socket",
        "--preload",
        f"--bind=127.0.0.1:{port}",
        "wsgi:app",
    ]
    with (tmp_path / "web.log").open("wb") as out:
        web = subprocess.Popen(command, env=commands.env, cwd=Path(__file__).parents[3], stderr=out)
    try:
        wait_until(lambda: is_listening(port))
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:
            sheet = {"file": ("a.csv", things(1).encode())}
            sent = client.post("/api/v1/imports", files=sheet, data={"merchant": "acme"}, headers=bearer(token))
            client.get(f"/setup/{SECRET}?token={SECRET}", headers={"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"})
    finally:
        web.terminate()
        web.wait()
    text = (tmp_path / "web.log").read_text() + commands.run("worker", "--burst").stderr
    lines, trace_id = [json.loads(line) for line in text.splitlines()], sent.json()["trace_id"]

    assert sent.headers["X-Trace-Id"] == trace_id
    traced = [line.get("job") or (line["user"], line["status"]) for line in lines if line.get("trace_id") == trace_id]
    assert traced == [("operator", 202), "parse", "plan", "apply"]
    assert [line["path"] for line in lines if line.get("trace_id") == "ab" * 16] == ["/setup/***"]
    assert (token in text, SECRET in text) == (False, False)


@pytest.mark.parametrize(
    "error",
    [
        OSError(f"cannot reach mysql+pymysql://shop:{SECRET}@db/shop"),
        OSError(f"redis://:{SECRET}@cache:6379/0 refused"),
        OSError(f"404 for 'https://hooks.example.com/services/{SECRET}'"),
        OSError(f"Error handling request GET /feed?key={SECRET}"),
        OSError(f"Error handling request /setup/{SECRET}"),
        ValueError(f"Illegal header value b'Bearer {SECRET}\\n', sg_{SECRET}, whsec_{SECRET} \udcff"),
        StatementError("failed", "INSERT INTO t VALUES (?, ?)", ("a]\nb", SECRET), None),
    ],
)
def test_what_a_library_says_is_logged_without_its_secrets(error):
    record = logging.LogRecord("x", logging.ERROR, "", 0, "failed: %s", (error,), (type(error), error, None))
    with logs.context("abc"):
        text = logs.JsonFormatter().format(record)
    line = json.loads(text)
    assert (SECRET in text, line["trace_id"], type(error).__name__ in line["exception"]) == (False, "abc", True)
