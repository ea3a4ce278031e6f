"""A sheet made by hand asks about what it would leave unread, and its answers give the right offer."""

import pytest

from tests.formats.support import look, read, refusal, saved, workbook_of


def sheet(header, *values, price="Price"):
    rows = (f"A{n};Item {n};{40 + 10 * n};{value}\n" for n, value in enumerate(values))
    return f"SKU;Name;{price};{header}\n" + "".join(rows)


def asked(data, **choices):
    return [(question.problem.code.name, question.column) for question in look(data, **choices).questions]


def offers(result):
    return list(zip(result.sku("price"), result.sku("sale_price"), strict=True))


RISKY = {
    "SECOND_AMOUNT": ["Web price: 35 45", "Prix club: 35 45", "Kanal B: 38,90 47,50", "Tuesday: 38 49", "X: €5 €900"],
    "DISCOUNT_COLUMN": [
        "Discount: 10 0", "Rabatt in %: 5 10", "Remise: 5 10", "Descuento: 5 10", "Скидка: 5 10", "折扣: 8.5 9",
        "discountValue: 0 3", "Promo: 2for1 3for2",
    ],
    "PRICE_DIFFERENCE_COLUMN": [
        "Surcharge: 2 0", "Aufpreis: 2 4", "Supplément: 2 4", "Recargo: 2 4", "Надбавка: 2 4", "加价: 2 4", "XL: +2 +4"
    ],
    "TAX_COLUMN": [
        "VAT: 20 20", "MwSt.-Satz: 19 7", "Taux TVA: 20 5,5", "IVA: 21 10", "Ставка НДС: 20 10", "税率: 13% 9%"
    ],
    "PERCENTAGE_COLUMN": ["Alennus: 10% 25%"],
    "PACK_SIZE_COLUMN": [
        "Pack size: 1 12", "PE: 1 100", "Conditionnement: 6 12", "Unidades por caja: 6 1", "В упаковке: 10 1",
        "装箱数: 24 12", "Unit: pcs dozen", "Basis: 1 100", "Jm: /100 /10",
    ],
    "VISIBILITY_COLUMN": [
        "Show in shop: yes no", "Sichtbar: ja nein", "En ligne: oui non", "Mostrar: sí no", "Показывать: да нет",
        "是否显示: 是 否", "Hidden: x x", "sale_ok: True True", "Lifecycle: active draft", "Sold out?: no yes",
        "Julkaistu: yes no", "Retired: yes yes", "Ready: 1 0",
        "Available from: 2031-05-01 2031-06-01",
    ],
    "CURRENCY_COLUMN": ["Ccy: EUR PLN"],
    "PRICE_DATE_COLUMN": ["Valid from: 2031-01-01 2031-02-01"],
    "HEADER_RESEMBLES_FIELD": ["stok: 1 900", "Discription: Soft Warm", "Current stock: 3 400", "Bestnad: 3 400",
                               "Qty North: 3 400"],
    "HEADER_NAMES_LANGUAGE": ["title_fr: Un Deux", "Description (German): Eins Zwei", "英文名称: One Two"],
    "HEADER_NAMES_CURRENCY": ["price_gbp: 30 40", "Preis (CHF): 30 40"],
}  # fmt: skip
HARMLESS = [
    "Notes: fragile reorder", "Colour: red blue", "Cost: 35.50 44.00", "EK netto: 35,50 44,00", "成本价: 30 40",
    "Prix d'achat HT: 30 40", "Supplier discount: 10 20", "Margin: 20% 30%", "Length (cm): 41.50 52.00",
    "Shipping cost: 4.90 4.90", "Fragile: yes no", "Publisher: Holm Oka",
    "Tax class: standard reduced", "Discount: 0 0", "Pack size: 1 1",
    "Updated: 2026-01-05 2026-02-01", "Categories: Mugs Pans", "Min. stock: 40 50", "Einheit: Stk kg", "Tags: a b",
    "Rating: 4.50 3.75", "Origin: DE FR", "Year: 2024 2025", "Lieferzeit: 2-3 5", "备注: 热卖 新品", "Примечание: а б",
    "Recyclable: yes no", "Gluten free: yes no", "Seats: 1 1", "Ccy: EUR EUR", "Cost currency: USD CNY",
]  # fmt: skip


def parts(case):
    header, _, values = case.rpartition(": ")
    return header, values.split()


@pytest.mark.parametrize(("code", "case"), [(code, case) for code, cases in RISKY.items() for case in cases])
def test_a_column_that_could_change_the_offer_is_asked_about(code, case):
    header, values = parts(case)
    data = sheet(header, *values)
    (question,) = look(data, currency="EUR").questions
    assert (question.problem.code.name, question.column) == (code, header)
    for answer, _label in question.answers:
        assert not look(data, currency="EUR", mapping=[answer.rsplit("=", 1)]).questions, answer
    kept = read(data, currency="EUR", keep_unread=True)
    assert (kept.reading.unread, offers(kept)) == ([header], [("40", None), ("50", None)])


@pytest.mark.parametrize("case", HARMLESS)
def test_a_harmless_column_asks_nothing(case):
    header, values = parts(case)
    assert asked(sheet(header, *values), currency="EUR") == []


def test_unknown_words_about_a_life_cycle_are_asked_about():
    assert asked(sheet("Life cycle", "current", "retired")) == [("VISIBILITY_COLUMN", "Life cycle")]


def test_a_value_far_down_the_file_is_asked_about():
    data = sheet("Discount", *[""] * 2500, "10")
    assert asked(data) == []
    assert refusal(data).code.name == "DISCOUNT_COLUMN"


def test_extra_leaves_a_column_unread_and_answers_for_it():
    assert read(sheet("Discount", 10), mapping=[("Discount", "extra")]).reading.unread == ["Discount"]


def test_any_dates_or_switch_beside_a_sale_price_are_asked_about():
    data = "SKU;Price;Sale price;Alkaa;Käytössä;Created\nA;40;30;2031-05-01;no;2026-01-01\n"
    assert asked(data) == [("PRICE_DATE_COLUMN", "Alkaa"), ("SALE_SWITCH_COLUMN", "Käytössä")]


@pytest.mark.parametrize("period", ["26 Nov 2031 - 29 Nov 2031", "November 26-29", "KW 48", "11月11日至12日"])
def test_a_period_in_words_beside_a_sale_price_is_asked_about(period):
    assert asked(f"SKU;Price;Sale price;Window\nA;40;30;{period}\n") == [("PRICE_DATE_COLUMN", "Window")]


def test_a_sale_switch_ends_the_sale_unless_it_says_yes():
    data = "SKU;Price;Sale price;Deal\nA;40;30;yes\nB;40;30;no\nC;40;30;\nD;40;30;maybe\n"
    result = read(data, mapping=[("Deal", "price:on_sale")])
    assert [row.sku["sale_price"] for row in result.rows[:3]] == ["30", None, None]
    assert result.problems[3] == ["BOOLEAN_INVALID"]


@pytest.mark.parametrize(
    ("target", "value", "offer"),
    [
        ("discount_percent", "25", ("40", "30")),
        ("discount_percent", "-33,3 %", ("40", "26.68")),
        ("discount_percent", "0", ("40", None)),
        ("discount_fraction", "0.25", ("40", "30")),
        ("discount_factor", "7.5折", ("40", "30")),
        ("discount_factor", "0.75", ("40", "30")),
        ("discount_amount", "€2.50", ("40", "37.5")),
        ("discount_amount", "10%", ("40", "36")),
        ("surcharge", "+2.50", ("42.5", None)),
        ("tax_rate", "19", ("47.6", None)),
        ("tax_rate", "0.077", ("43.08", None)),
        ("pack_size", "per 1000", ("0.04", None)),
        ("pack_size", "box of 12", ("3.3333", None)),
        ("pack_size", "", ("40", None)),
    ],
)
def test_an_answer_works_out_the_price(target, value, offer):
    result = read(sheet("X", value), mapping=[("X", f"price:{target}")])
    assert (offers(result), result.problems) == ([offer], [[]])


@pytest.mark.parametrize(
    ("target", "value"),
    [
        ("discount_percent", "100"),
        ("discount_percent", "0.25"),
        ("discount_amount", "41"),
        ("discount_amount", "2 for 1"),
        ("surcharge", "-40"),
        ("tax_rate", ""),
        ("tax_rate", "reduced"),
        ("pack_size", "0"),
        ("pack_size", "5 kg"),
    ],
)
def test_a_value_that_cannot_be_applied_fails_its_row(target, value):
    assert read(sheet("X", value), mapping=[("X", f"price:{target}")]).problems == [["ADJUSTMENT_INVALID"]]


def test_a_discount_without_a_price_fails_its_row():
    result = read("SKU;Price;X\nA;;10\nB;;0\n", mapping=[("X", "price:discount_percent")])
    assert result.problems == [["ADJUSTMENT_WITHOUT_PRICE"], []]


def test_tax_is_added_after_the_discount_and_rounded_for_the_currency():
    mapping = [("Off", "price:discount_percent"), ("Tax", "price:tax_rate")]
    result = read("SKU;Price;Off;Tax\nA;999;10;8\n", mapping=mapping, currency="JPY")
    assert offers(result) == [("1079", "971")]


def test_columns_that_say_no_by_yes():
    mapping = [("Hidden", "status:hidden"), ("Gone", "availability:sold_out")]
    result = read("SKU;Price;Hidden;Gone\nA;5;x;no\nB;5;no;yes\n", mapping=mapping)
    assert (result.sku("status"), result.sku("availability")) == (["offline", "online"], ["in_stock", "out_of_stock"])


@pytest.mark.parametrize(
    "header",
    [
        "Price tax excluded",
        "Preis zzgl. 19% USt",
        "Price excl. VAT",
        "Preis zzgl. MwSt.",
        "Prix HT",
        "Precio sin IVA",
        "Цена без НДС",
        "不含税价",
        "Price (net)",
    ],
)
def test_a_price_without_tax_is_asked_about(header):
    data = f"SKU;{header}\nA;50\n"
    assert asked(data) == [("PRICE_WITHOUT_TAX", header)]
    answers = ({"add_tax": 20}, {"add_tax": 0}, {"keep_unread": True})
    assert [read(data, **answer).sku("price") for answer in answers] == [["60"], ["50"], ["50"]]


def test_a_tax_column_beside_a_net_price_is_one_question():
    data = sheet("VAT rate", 20, 10, price="Net price")
    assert asked(data) == [("PRICE_WITHOUT_TAX_RATE", "VAT rate")]
    assert read(data, mapping=[("VAT rate", "price:tax_rate")]).sku("price") == ["48", "55"]
    assert read(data, mapping=[("VAT rate", "ignore")]).sku("price") == ["40", "50"]


@pytest.mark.parametrize(
    "headers",
    ["Preis netto;MwSt;Preis brutto", "Prix HT;TVA;Prix TTC", "Net;VAT %;Gross",
     "Price tax excluded;Tax;Price tax included", "Nettopreis;USt;Preis inkl. 19 % MwSt.", "不含税价;税率;含税价",
     "Price ex VAT;VAT;Price inc VAT", "Цена без НДС;НДС;Цена с НДС"],
)  # fmt: skip
def test_beside_a_net_column_the_gross_one_is_the_price(headers):
    assert read(f"SKU;{headers}\nA;50;20;60\n").sku("price") == ["60"]


def test_a_price_for_several_units_is_asked_about():
    data = "SKU;Preis je 100\nA;12,50\n"
    assert asked(data) == [("PRICE_FOR_SEVERAL", "Preis je 100")]
    assert read(data, price_per=100).sku("price") == ["0.125"]


@pytest.mark.parametrize("column", ["Price impact\nA;5;2", "Preisaufschlag\nA;5;2", "Price\nA;5;+2.00"])
def test_a_difference_is_never_the_price(column):
    data = f"SKU;Stock;{column}\n"
    assert [code for code, _ in asked(data)] == ["PRICE_DIFFERENCE_COLUMN"]
    assert read(data, keep_unread=True).sku("price") == [None]


def test_one_signed_price_fails_its_row():
    assert read("sku,price\nA,5\nB,6\nC,+2\n").problems == [[], [], ["PRICE_INVALID"]]


def test_an_erps_standard_price_is_not_taken_for_the_price():
    data = "sku,name,standard_price,list_price\nA,Chair,30,70\n"
    assert asked(data) == [("LIST_PRICE_ALONE", "list_price"), ("SECOND_AMOUNT", "standard_price")]
    assert read(data, keep_unread=True).sku("price") == [None]


@pytest.mark.parametrize(
    "top",
    [
        "SKU,Name,Price,\n,,Trade,Retail",
        "SKU,Name,Price,\nSKU,Name,Cost,Shop",
        ",,Purchase,Retail\nSKU,Name,Price,Price",
    ],
)
def test_a_price_under_a_header_of_two_rows_is_confirmed(top):
    data = f"{top}\nA,Mug,4,9\nB,Pan,11,25\n"
    assert [code for code, _ in asked(data)] == ["PRICE_COLUMN_UNSURE"]
    result = read(data, mapping=[("#4", "price")])
    assert (result.sku("price"), [row.row_no for row in result.rows]) == (["9", "25"], [3, 4])


@pytest.mark.parametrize(
    "top", ["Acme Ltd,,Price list\nSKU,Name,Price", "Supplier,Acme\nSKU,Name,Price", "SKU,Name,Price\n,Kitchen,"]
)
def test_a_title_or_a_heading_is_no_second_header_row(top):
    preview = look(f"{top}\nA,Mug,4\nB,Pan,11\n")
    assert ([column.header for column in preview.columns], preview.questions) == (["SKU", "Name", "Price"], ())


def test_a_header_of_control_characters_below_a_title_names_no_column():
    preview = look("Price list,,\n\x01,\x01,\x01\n" + "".join(f"A{n},Blue mug,{n}.50\n" for n in range(30)))
    assert [column.header for column in preview.columns] == ["#1", "#2", "#3"]


def test_a_price_with_an_unknown_word_on_it_is_confirmed():
    assert asked("SKU,Staff price\nA,4\n") == [("PRICE_COLUMN_UNSURE", "Staff price")]
    assert [asked(f"SKU,{header}\nA,4\n") for header in ("Web shop price", "Endkundenpreis 2027", "门店售价")] == [
        []
    ] * 3


def test_a_price_under_no_name_is_confirmed():
    assert asked("SKU,Name,,Stock\nA,Mug,€4,1\n") == [("PRICE_COLUMN_UNSURE", "#3")]


def test_the_likely_keys_are_offered():
    (question,) = look("Hylly,Tunnus,Name,Price\n1,K-10,Mug,4\n1,K-11,Pan,9\n1,K-12,Pot,9\n").questions
    assert [answer for answer, _ in question.answers] == ["Tunnus=sku"]


def test_hidden_rows_are_asked_about():
    workbook = workbook_of(["sku", "price"], ["A", 5], ["B", 6])
    workbook.active.row_dimensions[3].hidden = True
    data = saved(workbook)
    assert (refusal(data).code.name, refusal(data).params) == ("HIDDEN_ROWS_FOUND", {"row": 3})
    assert read(data, hidden_rows="read").sku("price") == ["5", "6"]
    for answer in ({"hidden_rows": "skip"}, {"keep_unread": True}):
        assert [row.skipped and row.skipped.code.name for row in read(data, **answer).rows] == [None, "ROW_HIDDEN"]


def test_a_remembered_mapping_answers_only_what_the_user_decided():
    data = "Nr;Price change;Sichtbar\nA;2;nein\n"
    remembered = [("Nr", "sku"), ("Price change", "price"), ("Sichtbar", "ignore")]
    assert [column for _, column in asked(data, remembered=remembered)] == ["Price change", "Sichtbar"]
    assert read(data, remembered=remembered, answered=["Price change", "Sichtbar"]).sku("price") == ["2"]
