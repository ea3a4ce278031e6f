import pytest
from sqlalchemy import select

from shelfgate.infra.db import insert_many, keys_across
from shelfgate.infra.db.tables import quality_score, spu
from shelfgate.pipeline import items


@pytest.mark.damages
def test_a_page_from_many_ranges_is_the_page_from_all_their_rows(site):
    score = quality_score.c
    with site.db.write() as conn:
        insert_many(conn, quality_score, [{"spu_id": n, "merchant_id": 1, "score": n % 150} for n in range(1, 601)])
        keys, ranges = select(score.spu_id), [score.score == n for n in range(5, 130)]  # more than one union holds
        assert keys_across(conn, keys, ranges, 127, size=3) == [128, 129, 155, 156]
        assert keys_across(conn, keys, ranges, 457, newest_first=True, size=3) == [456, 455, 429, 428]
        assert keys_across(conn, keys, ranges, 578) == [579]


@pytest.mark.only("sqlite")
def test_sqlite_finds_a_merchants_products_by_their_ids(site):
    query = select(spu.c.title).where(spu.c.merchant_id == 1, spu.c.id.in_(range(500))).order_by(spu.c.id.desc())
    with site.db.read() as conn:
        plan = conn.exec_driver_sql(f"EXPLAIN QUERY PLAN {query.compile(compile_kwargs={'literal_binds': True})}")
        assert "INTEGER PRIMARY KEY" in plan.one().detail


@pytest.mark.only("mysql")
def test_mysql_makes_no_hash_joins(site):
    with site.db.read() as conn:
        if conn.dialect.is_mariadb:
            assert conn.exec_driver_sql("SELECT @@join_cache_level").scalar() == 0
        else:
            assert "block_nested_loop=off" in conn.exec_driver_sql("SELECT @@optimizer_switch").scalar()


@pytest.mark.only("sqlite")
def test_rows_of_an_action_are_found_beyond_a_window_without_any(shop, monkeypatch):
    monkeypatch.setattr(items, "WINDOW", 2)
    shop.upload("sku,title,price,currency\nE,Thing,5,EUR\n")
    task = shop.upload("sku,title,price,currency\n" + "".join(f"{code},Other,5,EUR\n" for code in "ABCDE"))
    with shop.site.db.read() as conn:
        pages = [items.page(conn, task.id, "update", None, after) for after in (None, 1, 3)]
    assert [([row.object_key for row in page.rows], page.next_after) for page in pages] == [
        ([], 1),
        ([], 3),
        (["E"], None),
    ]
