"""Paths, cells and thresholds, which need no database."""

from datetime import timedelta
from email.utils import format_datetime

import pytest

from shelfgate import clock
from shelfgate.errors import Refusal
from shelfgate.sources.suppliers import paths
from shelfgate.sources.suppliers.connectors.sql import checked_url
from shelfgate.sources.suppliers.connectors.web import retry_after, with_query
from shelfgate.sources.suppliers.rules import is_unusual

HOTEL = {
    "id": 7,
    "brand": None,
    "place": {"at": [1.5, 2.5]},
    "photos": [{"url": "a"}, {"url": None}, {"url": "b"}],
    "rooms": [{"bed": "king"}, {"bed": "twin", "rate": 0}],
}


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("place.at.1", 2.5),
        ("photos[].url", ["a", "b"]),
        ("rooms[].bed", "twin"),
        ("rooms[].rate | =9", 0),
        ("H{id}-{#}", "H7-2"),
        ("brand.name | maker | =none", "none"),
        ("=a | b", "a | b"),
        ("brand.name", None),
        ("maker.name", paths.ABSENT),
        ("photos[].link", paths.ABSENT),
        ("H{code}", paths.ABSENT),
    ],
)
def test_a_path_tells_a_value_from_null_and_from_nothing(source, value):
    assert paths.scopes(HOTEL, "rooms")[1].value(source) == value


@pytest.mark.parametrize(
    ("gone", "listed", "held"),
    [(20, 100, False), (21, 100, True), (1, 2, False), (2, 3, True), (4, 10, False), (5, 10, True), (0, 0, False)],
)
def test_an_unusual_share(gone, listed, held):
    assert is_unusual(gone, listed, 20) == held


def test_retry_after_in_both_its_forms():
    assert [retry_after(text) for text in ("7", "999999999", "soon", None)] == [7, 86_400, None, None]
    assert 3000 < retry_after(format_datetime(clock.now() + timedelta(hours=1), usegmt=True)) <= 3600


def test_a_query_keeps_the_spelling_of_what_is_not_set():
    assert with_query("https://a.example/?sig=a%2fb&key=1&at=1", {"key": None, "at": "x y"}).endswith(
        "?sig=a%2fb&at=x+y"
    )


def test_a_database_url_is_shown_without_its_user_and_a_wrong_one_is_not_repeated():
    assert checked_url("mysql://me:s%40fe@db.example/shop") == (
        "mysql+pymysql://me:s%40fe@db.example/shop",
        "mysql://db.example/shop",
    )
    for wrong in ("postgresql://me:safe@db.example/shop", "mysql://me:x@safe@db.example/shop", "me:safe", "sqlite://"):
        with pytest.raises(Refusal) as refused:
            checked_url(wrong)
        assert "safe" not in str(refused.value)
