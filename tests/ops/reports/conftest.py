from datetime import UTC, datetime, timedelta

import pytest

from shelfgate import clock


@pytest.fixture
def time(monkeypatch):
    """A clock that stands still until `time(seconds=3)` moves it, so that every duration is known."""
    now = [datetime(2030, 3, 9, 15, 0, tzinfo=UTC)]
    monkeypatch.setattr(clock, "now", lambda: now[0])

    def move(**delta):
        now[0] += timedelta(**delta)

    return move
