from decimal import Decimal

import pytest
from hypothesis import given, settings, strategies as st

from shelfgate.formats import NeedsAnswer, Question
from shelfgate.model.source import UNCOUNTED
from tests.formats.support import column, read, refusal


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("14,90", "14.9"),
        ("1.299,00", "1299"),
        ("1 299,00", "1299"),
        ("1,299.00", "1299"),
        ("1'299.50", "1299.5"),
        ("1,23,456.00", "123456"),
        ("1.299,-", "1299"),
        ("0,125", "0.125"),
        (".5", "0.5"),
        ("１２．５０", "12.5"),
        ("19.990000000000002", "19.99"),
        ("0", "0"),
        ("100", "100"),
    ],
)
def test_a_price_is_the_number_meant(written, meant):
    result = read(column("price", written))
    assert (result.sku("price"), result.problems) == ([meant], [[]])


@pytest.mark.parametrize(
    "written",
    ["13o", "call us", "每满100减50", "NaN", "-5", "(5)", "10-12", "1e3", "10²", "12,34,5", "5%", "2 for 5", "5k"],
)
def test_what_is_no_price_is_never_stripped_to_its_digits(written):
    result = read(column("price", written, "5"))
    assert (result.sku("price"), result.problems) == ([None, "5"], [["PRICE_INVALID"], []])


def test_the_decimal_mark_is_decided_per_column_by_all_its_rows():
    rows = "A;2,400;9,400\n" * 300 + "B;14,90;20.50\n"
    assert read("sku;price;compare_at_price\n" + rows).rows[0].sku == {"price": "2.4", "compare_at_price": "9400"}


def test_an_unclear_column_follows_the_rest_of_the_file():
    assert read("sku;price;Cost\nA;2,400;1200.50\n").sku("price") == ["2400"]
    assert read("sku;price;sale_price\nA;2,400;1,95\n").sku("price") == ["2.4"]


def test_an_unclear_decimal_mark_is_asked_about():
    with pytest.raises(NeedsAnswer) as caught:
        read(column("price", "2,400"))
    (question,) = caught.value.questions
    assert question.choice == "decimal" and "--decimal" in question.problem.remedy_with_option
    assert Question.from_json(question.to_json()) == question
    assert read(column("price", "2,400"), decimal=".").sku("price") == ["2400"]
    assert refusal(column("price", "2,400", "1,50", "1.50")).code.name == "DECIMAL_NEEDED"


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    amounts=st.lists(st.tuples(st.integers(0, 10**10), st.integers(0, 4)), min_size=1, max_size=3),
    marks=st.sampled_from([".", ".,", ". ", ".'", ",", ",.", ", ", ",\xa0", ",\u202f"]),
    frame=st.sampled_from(["{}", "€{}", "{} €", "{} EUR", "EUR {}", "{} руб.", "US${}"]),
    wide=st.booleans(),
)
def test_any_price_is_read_exactly_or_asked_about(amounts, marks, frame, wide):
    prices = [Decimal(digits).scaleb(-places) for digits, places in amounts]
    notation = {ord("."): marks[0], ord(","): marks[1:]} | ({48 + d: 0xFF10 + d for d in range(10)} if wide else {})
    data = column("price", *(frame.format(f"{price:,f}".translate(notation)) for price in prices))
    try:
        result = read(data)
    except NeedsAnswer as asked:
        assert asked.questions[0].choice == "decimal"
        result = read(data, decimal=marks[0])
    assert list(map(Decimal, result.sku("price"))) == prices


def test_a_cell_or_a_header_names_the_currency():
    assert read(column("price", "€14,90", "3 USD", "4")).sku("currency") == ["EUR", "USD", None]
    assert read(column("Price (GBP)", "4")).sku("currency") == ["GBP"]
    assert read(column("price", "￥366.80"), currency="CNY").rows[0].sku == {"price": "366.8", "currency": "CNY"}
    assert refusal(column("price", "￥366.80")).code.name == "SYMBOL_AMBIGUOUS"
    assert not read(column("price", "4")).reading.names_currency


def test_a_symbol_is_never_overridden_by_the_chosen_currency():
    result = read(column("price", "€5", "$5"), currency="GBP")
    assert result.problems == [["CURRENCY_DIFFERS"], ["CURRENCY_UNCLEAR"]]
    assert [row.sku for row in result.rows] == [{"price": "5", "currency": "EUR"}, {}]


def test_a_compare_at_price_that_is_no_higher_is_dropped():
    result = read("sku,price,compare_at_price\nA,5,5\nB,5,6\n")
    assert (result.sku("compare_at_price"), result.problems) == ([None, "6"], [["COMPARE_AT_DROPPED"], []])


@pytest.mark.parametrize(
    "written", ["2027-04-03", "2027年4月3日", "3.4.2027", "2027/4/3", "3 Apr 2027", "April 3, 2027"]
)
def test_clear_dates_just_work(written):
    assert read(column("price_valid_until", written)).sku("price_valid_until") == ["2027-04-03"]


def test_the_day_order_comes_from_other_dates_or_is_asked():
    assert read(column("price_valid_until", "03/04/2027", "04/25/2027")).sku("price_valid_until")[0] == "2027-03-04"
    assert read(column("price_valid_until", "03/04/2027", "25/04/2027")).sku("price_valid_until")[0] == "2027-04-03"
    assert refusal(column("sale_from", "03/04/2027")).code.name == "DATE_ORDER_NEEDED"


def test_a_sale_runs_over_whole_days_in_the_sites_zone():
    result = read("sku,sale_from,sale_until\nA,2027-04-03,2027-04-03\nB,2027-04-03 1:30 PM,2027-02-30\n")
    assert result.rows[0].sku == {"sale_from": "2027-04-02T22:00:00Z", "sale_until": "2027-04-03T22:00:00Z"}
    assert (result.rows[1].sku, result.problems[1]) == ({"sale_from": "2027-04-03T11:30:00Z"}, ["DATE_INVALID"])


def test_codes_keep_their_zeros_and_are_never_expanded():
    result = read("sku,price\n00731,1\n'007,1\ncap-red ,1\n2.00001E+12,1\n")
    assert (result.codes, result.problems[3]) == (["00731", "007", "cap-red", None], ["DIGITS_LOST"])


def test_a_bad_barcode_is_a_warning():
    result = read(column("gtin", "4006381333931", "4006381333932", "36000291452", "2.00001E+12"))
    assert result.sku("gtin") == ["4006381333931", "4006381333932", "36000291452", None]
    assert result.problems == [[], ["GTIN_CHECK_DIGIT"], ["GTIN_ZERO_LOST"], ["DIGITS_LOST"]]
    assert "036000291452" in result.rows[2].problems[0].message
    assert not any(row.errors for row in result.rows)


def test_stock():
    result = read(column("stock", "7", "-2", "1,044", "not counted", "[clear]", "", "10+"))
    assert [row.stock for row in result.rows] == [7, -2, 1044, UNCOUNTED, UNCOUNTED, None, None]
    assert result.problems[-1] == ["STOCK_INVALID"]
    assert read(column("stock", "+2")).problems == [["STOCK_IS_DIFFERENCE"]]


def test_an_absent_column_and_an_empty_cell_touch_nothing():
    (row,) = read("sku,price,brand\nA1,9,\n").rows
    assert (row.product_key, row.options, row.product, row.sku, row.stock) == (None, None, {}, {"price": "9"}, None)


def test_clearing():
    data = "sku,brand,mpn,gtin\nA1,[clear],,[keep]\n"
    assert read(data).rows[0].product == {"brand": None}
    assert read(data, empty_clears=True).rows[0].sku == {"mpn": None}


def test_an_escaped_carriage_return_leaves_two_clean_lines():
    assert read('sku,description\nA,"Soft_x000D_\nWarm"\n').product("description") == ["Soft\nWarm"]


def test_a_row_without_a_key_is_reported():
    result = read("sku,title,price\nA,Mug,5\n,Ask us for more,\nAll prices include VAT.\nTotal,,5\n")
    assert result.codes == ["A", None, None, None]
    assert result.problems == [[], ["KEY_MISSING"], ["ROW_IS_NOTE"], ["ROW_IS_NOTE"]]


def test_pictures_are_split_but_not_at_a_comma_inside_a_link():
    result = read(column("images", "https://x.test/w_1,h_2/a.jpg,https://x.test/b", "a b.jpg; c.png"))
    assert result.product("images") == [["https://x.test/w_1,h_2/a.jpg", "https://x.test/b"], ["a b.jpg", "c.png"]]
    assert result.problems == [[], ["IMAGE_RELATIVE"]]
