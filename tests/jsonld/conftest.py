import pytest

from tests.support.markup import Markup


@pytest.fixture
def markup(shop, console):
    return Markup(shop, console)
