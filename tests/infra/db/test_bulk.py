import pytest
from sqlalchemy import select

from shelfgate import clock
from shelfgate.infra.db import delete_in, fetch_in, insert_many
from shelfgate.infra.db.tables import brand


@pytest.mark.parametrize("odd", ["007", "1e3", 'say "\\"', "é茶🍵", "a\0b", "tab\t", "null"])
def test_a_long_list_of_keys_finds_what_a_short_one_does(site, odd):
    keys = [odd, *(f"key {n}" for n in range(150))]
    with site.db.write() as conn:
        insert_many(conn, brand, [{"name_key": k, "name": "x", "created_at": clock.now()} for k in (*keys, "a", "7")])
        for asked in (keys[:3], keys):
            found = fetch_in(conn, select(brand.c.name_key), brand.c.name_key, asked)
            assert sorted(row.name_key for row in found) == sorted(asked)
        delete_in(conn, brand.c.name_key, keys)
        assert sorted(conn.scalars(select(brand.c.name_key).where(brand.c.name == "x"))) == ["7", "a"]
