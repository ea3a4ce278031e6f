import threading

import pytest

from tests.support.jsonld import Markup
from tests.support.websites import Website, answering


@pytest.fixture
def markup(shop, console):
    return Markup(shop, console)


@pytest.fixture
def website():
    started = []

    def start(app):
        started.append(Website(app))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def trickling():
    """An application that never finishes its answer, and never falls silent either."""
    over = threading.Event()

    def chunks():
        while not over.wait(0.02):
            yield b" "

    yield answering(chunks)
    over.set()
