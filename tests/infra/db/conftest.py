import pytest

from shelfgate.infra.settings import Settings
from tests.support.servers import MysqlDatabase


@pytest.fixture
def empty(database, tmp_path):
    """The settings of a database without tables."""
    mysql = MysqlDatabase(tmp_path, "upgrading", migrate=False) if database == "mysql" else None
    yield Settings(home=tmp_path / "home", database_url=mysql and mysql.url)
    if mysql:
        mysql.drop()
