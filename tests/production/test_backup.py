import json
import zipfile

import pytest
from sqlalchemy import select

from shelfgate.errors import Refusal
from shelfgate.infra.db import tables
from shelfgate.infra.db.migrate import upgrade
from shelfgate.infra.settings import Settings
from shelfgate.infra.site import BLOBS_FOLDER, open_site, store_setting, stored_setting, unmigrated_site
from shelfgate.ops import backup
from shelfgate.ops.backup import dump
from shelfgate.ops.verify import run_checks
from tests.support.production import mariadb_server
from tests.support.shop import Shop, Task

SHEET = "sku,title,price,stock,price_valid_until\né,茶杯 🍵 \\,10.0001,3,2099-12-31\ne,Mug,100,,\nbad,Pot,free,,\n"


def every_row(site):
    with site.db.read() as conn:
        return {t.name: conn.execute(select(t).order_by(*t.primary_key)).all() for t in tables.metadata.sorted_tables}


def saved_rows(site):
    """Without what a restore adds, and without the next numbers, which it raises."""
    rows = every_row(site)
    return rows | {
        "site_restore": [],
        "counter": [row.name for row in rows["counter"]],
        "jsonld_pointer": [row._asdict() | {"newest_release": 0} for row in rows["jsonld_pointer"]],
        "site_setting": [row for row in rows["site_setting"] if row.name != BLOBS_FOLDER],
        "product_audit_log": [row for row in rows["product_audit_log"] if row.action != "site.restored"],
    }


def in_the_midst_of_work(site):
    """A site with a change in review, a task that no worker has begun, and something sealed."""
    shop = Shop(site)
    shop.upload(SHEET)
    waiting = shop.upload("sku,price\ne,10\n")
    shop.work()
    begun = shop.start("sku,title,price\nnew,Pan,5\n")
    return waiting.row, begun.row, site.db.transact(site.sealing_vault).seal(b"a code", "test")


def goes_on(site, waiting, begun, sealed):
    shop = Shop.existing(site)
    assert Task(shop, waiting).approve().counts == Task(shop, begun).finish().counts == {"published": 1}
    shop.work()
    assert {line["sku"]: line["price"] for line in shop.lines()} == {"é": "10.0001", "e": "10.00", "new": "5.00"}
    assert site.vault().unseal(sealed, "test") == b"a code"
    assert not any(run_checks(site).values())


def test_a_backup_is_of_one_moment_while_the_site_works(site, tmp_path, monkeypatch):
    state, copy_table = in_the_midst_of_work(site), dump._copy_table
    before = saved_rows(site)

    def copy_while_others_publish(conn, archive, table):
        if table is tables.metadata.sorted_tables[0]:
            Shop.existing(site).upload("sku,title,price\nlate,Late,1\ne,Changed,\n")
        return copy_table(conn, archive, table)

    monkeypatch.setattr(dump, "_copy_table", copy_while_others_publish)
    backup.make(site, tmp_path / "backup.zip")
    assert saved_rows(site) != before and (tmp_path / "backup.zip").stat().st_mode & 0o077 == 0
    backup.restore(Settings(home=tmp_path / "new"), tmp_path / "backup.zip")
    restored = open_site(Settings(home=tmp_path / "new"))
    assert saved_rows(restored) == before
    goes_on(restored, *state)


@pytest.mark.only("sqlite")
def test_an_embedded_home_moves_to_mysql_by_the_two_commands(site, mysql, commands):
    state = in_the_midst_of_work(site)
    with site.db.write() as conn:  # the highest id is that of a job which has ended
        conn.execute(tables.job.insert().values(every_row(site)["job"][0]._asdict() | {"id": 999}))
        conn.execute(tables.job.delete().where(tables.job.c.id == 999))
    assert commands.run("backup", "site.zip").returncode == 0
    mysql.empty()
    commands.env["SHELFGATE_DATABASE_URL"] = mysql.url
    assert commands.run("restore", "site.zip").stdout.startswith("Restored")
    moved = open_site(Settings(home=site.settings.home, database_url=mysql.url))
    assert saved_rows(moved) == saved_rows(site)
    shop = Shop.existing(moved)
    shop.start("sku,title\nnew,Pan\n", confirmed=False)
    assert shop.rows(tables.job)[-1].id > 999
    goes_on(moved, *state)
    moved.db.engine.dispose()


@pytest.mark.only("sqlite")
def test_mariadb_takes_a_site_and_works_on(site, tmp_path):
    state = in_the_midst_of_work(site)
    backup.make(site, tmp_path / "backup.zip")
    with mariadb_server(tmp_path) as url:
        settings = Settings(home=tmp_path / "home", database_url=url)
        backup.restore(settings, tmp_path / "backup.zip")
        moved = open_site(settings)
        assert moved.db.engine.connect().dialect.is_mariadb and saved_rows(moved) == saved_rows(site)
        goes_on(moved, *state)
        assert backup.make(moved, tmp_path / "again.zip").rows == sum(map(len, every_row(moved).values()))
        moved.db.engine.dispose()


@pytest.mark.only("sqlite")
def test_what_would_lose_data_is_refused_before_anything_is_written(site, shop, tmp_path):
    shop.upload(SHEET)
    site.db.transact(site.sealing_vault)
    sound, home = tmp_path / "sound.zip", tmp_path / "new"
    manifest = backup.make(site, sound)

    def rewritten(without="", **changed):
        with zipfile.ZipFile(sound) as old, zipfile.ZipFile(tmp_path / "changed.zip", "w") as new:
            for name in set(old.namelist()) - {without, "manifest.json"}:
                new.writestr(name, old.read(name))
            new.writestr("manifest.json", json.dumps(manifest.model_dump(mode="json") | changed))
        return (tmp_path / "changed.zip").read_bytes()

    def refusal(content, **settings):
        (tmp_path / "tried.zip").write_bytes(content)
        with pytest.raises(Refusal) as refused:
            backup.restore(Settings(**{"home": home} | settings), tmp_path / "tried.zip")
        return refused.value.problem.code.name

    fewer_rows = [table.model_dump() | {"rows": 0} for table in manifest.tables]
    for damaged in (
        b"",
        sound.read_bytes()[:-100],
        rewritten().replace(b"Mug", b"Jug", 1),
        rewritten(without=f"blobs/{manifest.blobs[0]}"),
        rewritten(tables=fewer_rows),
        rewritten(blobs=["../outside"]),
    ):
        assert refusal(damaged) == "BACKUP_DAMAGED"
    assert refusal(rewritten(revision="9999")) == refusal(rewritten(format=2, tables=7)) == "BACKUP_TOO_NEW"
    assert not home.exists()
    assert refusal(sound.read_bytes(), home=site.settings.home) == "RESTORE_OVERWRITES"
    assert refusal(sound.read_bytes(), data_key="x" * 32) == "RESTORE_KEY_DIFFERS"
    backup.make(site, tmp_path / "keyless.zip", with_keys=False)
    assert refusal((tmp_path / "keyless.zip").read_bytes()) == "RESTORE_KEY_MISSING"
    assert [path.name for path in home.iterdir() if path.stat().st_size] == []
    with pytest.raises(Refusal, match="BACKUP_EXISTS"):
        backup.make(site, sound)
    with pytest.raises(Refusal, match="NO_SITE"):
        backup.make(unmigrated_site(Settings(home=home)), tmp_path / "nothing.zip")


def test_an_older_database_is_saved_as_it_is_and_brought_up_to_date_when_restored(tmp_path):
    older = unmigrated_site(Settings(home=tmp_path / "old"))
    upgrade(older.db, "0001")
    older.db.transact(lambda conn: store_setting(conn, "kept", "yes"))
    assert backup.make(older, tmp_path / "backup.zip").revision == "0001"
    backup.restore(Settings(home=tmp_path / "new"), tmp_path / "backup.zip")
    with unmigrated_site(Settings(home=tmp_path / "new")).db.read() as conn:
        assert stored_setting(conn, "kept") == "yes" and conn.execute(select(tables.category_template)).first()
    open_site(Settings(home=tmp_path / "migrated"))
    with pytest.raises(Refusal, match="RESTORE_NEEDS_EMPTY"):
        backup.restore(Settings(home=tmp_path / "migrated"), tmp_path / "backup.zip")
