import pytest


@pytest.fixture
def merchant(console, shop):
    """A signed-in user of the shop."""
    return console.sign_in("merchant", shop=shop)
