import pytest

from shelfgate.sources.suppliers import fetch_job
from tests.support.suppliers import Catalog, record


@pytest.fixture
def loopback(site, monkeypatch):
    """Lets the site reach the tests' servers, and shortens its pauses between tries."""
    monkeypatch.setitem(vars(site), "settings", site.settings.model_copy(update={"allow_private_addresses": True}))
    monkeypatch.setattr(fetch_job, "FIRST_PAUSE", 0.001)


@pytest.fixture
def server(loopback):
    catalog = Catalog(map(record, range(1, 7)))
    yield catalog
    catalog.stop()
