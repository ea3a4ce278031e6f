"""How long a request holds a database connection."""

import pytest

from shelfgate.infra.site import store_setting, stored_setting
from shelfgate.web.common.access import page_conn, transact


def test_a_page_s_connection_sees_the_request_s_own_writes_and_is_given_back(console, site):
    with console.app.test_request_context():
        for value in ("first", "second"):
            transact(store_setting, "greeting", value)
            assert stored_setting(page_conn(), "greeting") == value
        assert site.db.engine.pool.checkedout() == 1
    assert site.db.engine.pool.checkedout() == 0


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(("path", "status"), [("/products", 200), ("/review/decisions/1", 404)])
def test_no_connection_outlives_its_request(console, site, path, status):
    assert console.sign_in("admin").get(path).status_code == status
    assert site.db.engine.pool.checkedout() == 0
