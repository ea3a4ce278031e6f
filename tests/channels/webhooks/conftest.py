import socket
from dataclasses import replace

import pytest

from tests.support.receiver import Receiver


@pytest.fixture
def site(site, database):
    """One that may post to loopback."""
    return replace(site, settings=site.settings.model_copy(update={"allow_private_addresses": True}))


@pytest.fixture
def receiver():
    started = []

    def start(*script, **options):
        started.append(Receiver(*script, **options))
        return started[-1]

    yield start
    for one in started:
        one.stop()


@pytest.fixture
def names(monkeypatch):
    """The addresses of host names that end in `.test`. The others of those are unknown."""
    known, real = {}, socket.getaddrinfo

    def look_up(host, *args, **options):
        if host.endswith(".test") and host not in known:
            raise socket.gaierror
        address = known.get(host, host)
        return real(address() if callable(address) else address, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known
