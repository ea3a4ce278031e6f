from datetime import UTC, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from shelfgate.errors import Refusal
from shelfgate.sources import typed_values

BERLIN = ZoneInfo("Europe/Berlin")


def refusal(read, *args):
    with pytest.raises(Refusal) as raised:
        read(*args)
    return raised.value.problem


@pytest.mark.parametrize(
    ("text", "amount"),
    [("14.90", "14.9"), ("14,90", "14.9"), ("1299", "1299"), ("1,299.00", "1299"), ("1.299,50", "1299.5")],
)
def test_an_amount_with_one_reading_is_read(text, amount):
    assert typed_values.amount(text) == Decimal(amount)


@pytest.mark.parametrize("text", ["1,299", "1.299"])
def test_an_amount_with_two_readings_is_refused_with_a_spelling_for_each(text):
    problem = refusal(typed_values.amount, text)
    assert [typed_values.amount(problem.params[name]) for name in ("large", "small")] == [1299, Decimal("1.299")]


@pytest.mark.parametrize("text", ["-1", "1e3", "12 EUR", "$5", "1,2,3", "0.00001", "NaN", "9" * 20, "5k"])
def test_nothing_is_dropped_to_make_an_amount(text):
    assert refusal(typed_values.amount, text).code.name == "TYPED_NOT_A_NUMBER"


def test_an_amount_with_three_decimals_is_shown_so_that_it_reads_back():
    assert typed_values.amount(typed_values.amount_text(Decimal("1.125"), "KWD")) == Decimal("1.125")


def test_times_are_in_the_sites_zone_and_a_last_day_is_whole():
    assert typed_values.moment("2031-07-01T12:00", BERLIN) == datetime(2031, 7, 1, 10, tzinfo=UTC)
    assert typed_values.moment("2031-01-31", BERLIN, is_end=True) == datetime(2031, 1, 31, 23, tzinfo=UTC)


@pytest.mark.parametrize("text", ["03/04/2031", "2031-02-30", "2031-01-01T25:00", "0001-01-01", "20310101"])
def test_a_date_is_never_guessed(text):
    assert refusal(typed_values.moment, text, BERLIN).code.name == "TYPED_NOT_A_DATE"


@pytest.mark.parametrize("text", ["2031-03-30T02:30", "2031-10-26T02:30"])
def test_a_time_that_the_clocks_skip_or_repeat_is_refused(text):
    assert refusal(typed_values.moment, text, BERLIN).code.name == "TYPED_CLOCK_CHANGE"
