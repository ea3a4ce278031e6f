import pytest

from tests.support.stock import Stock


@pytest.fixture
def stock(shop):
    return Stock(shop)
