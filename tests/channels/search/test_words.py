import pytest

from shelfgate.channels.search.words import parse_query, terms_of


def finds(query, title):
    asked = parse_query(query)
    return bool(asked) and all(one.is_among(terms_of([title])) for one in asked)


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("SHIRT lin", "Linen shirt"),
        ("tshirt", "Plain T-shirt"),
        ("t shirt", "Plain T-shirt"),
        ("mens", "Men’s jacket"),
        ("cafe creme", "Café Crème"),
        ("strasse", "Straße"),
        ("iphone15", "iPhone 15 Pro"),
        ("ｉＰｈｏｎｅ １５", "iPhone15"),
        ("teflon 100", "Teflon™ 100% free"),
        ("2025", "Lot 20251224"),
        ("耳机", "无线蓝牙耳机Pro"),
        ("蓝牙 pro", "无线蓝牙耳机Pro"),
        ("无线耳机", "无线蓝牙耳机"),
        ("保温杯", "不锈钢保温杯"),
        ("杯", "不锈钢保温杯"),
        ("钢", "不锈钢保温杯"),
        ("バッグ", "トートﾊﾞｯｸﾞ"),
        ("이어폰", "무선이어폰"),
        ("ЧАЙ", "Чайник"),
        ("साड़ी", "रेशमी साड़ी"),
        ("x" * 40, "x" * 50),
    ],
)
def test_a_title_is_found_by(query, title):
    assert finds(query, title)


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("ring", "Spring jacket"),
        ("linen trousers", "Linen shirt"),
        ("iphone 15", "iPhone 150"),
        ("size s", "Size XL shirt"),
        ("100%", "100 pins"),
        ("耳机", "耳朵机器"),
        ("バッグ", "パック"),
        ("% _", "Anything"),
    ],
)
def test_a_title_is_not_found_by(query, title):
    assert not finds(query, title)
