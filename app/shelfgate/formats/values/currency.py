"""Currency codes, symbols and words."""

import re
from functools import lru_cache

from shelfgate.formats.values.numbers import parse_number
from shelfgate.model.money import currencies

_DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU BRL DOP CUP JMD TTD BBD BSD BZD FJD NAD XCD MOP"
_SIGNS = {
    "$": _DOLLARS,
    "¥ ￥": "CNY JPY",
    "元": "CNY TWD HKD",
    "kr kr.": "SEK NOK DKK ISK",
    "rs rs. ₨": "INR PKR LKR NPR",
    "€ euro euros 欧元 евро": "EUR",
    "£": "GBP",
    "rmb 人民币 cn¥ yuan": "CNY",
    "円 日元 jp¥ yen": "JPY",
    "₽ руб руб. р р. рублей rur": "RUB",
    "us$ u$s $us 美元": "USD",
    "ca$ c$ can$": "CAD",
    "a$ au$": "AUD",
    "nz$": "NZD",
    "s$": "SGD",
    "hk$ 港币 港元": "HKD",
    "nt$ 新台幣": "TWD",
    "mx$": "MXN",
    "r$": "BRL",
    "₹": "INR",
    "₩ ￦ 원": "KRW",
    "₴ грн грн.": "UAH",
    "₸ тг": "KZT",
    "₺ tl": "TRY",
    "₪": "ILS",
    "₫ đ": "VND",
    "฿": "THB",
    "₱": "PHP",
    "₦": "NGN",
    "zł": "PLN",
    "kč": "CZK",
    "lei": "RON",
    "fr. sfr sfr.": "CHF",
    "rp rp.": "IDR",
    "rm": "MYR",
}
_BY_SIGN = {sign: tuple(codes.split()) for signs, codes in _SIGNS.items() for sign in signs.split()}
# The codes that are also accepted in lower case. Others, such as `all`, `top` and `cup`, may be words.
_COMMON_CODES = {code for codes in _BY_SIGN.values() for code in codes} - {"CUP", "MOP", "TRY"}


@lru_cache(maxsize=512)
def currencies_of(mark: str) -> tuple[str, ...]:
    """Return the currencies that a code or a symbol can stand for."""
    mark = mark.strip()
    if found := _BY_SIGN.get(mark.lower()):
        return found
    if mark.upper() in currencies() and (mark.isupper() or mark.upper() in _COMMON_CODES):
        return (mark.upper(),)
    code = mark.strip("$€£¥ ")  # as in `USD $`
    return (code,) if code in currencies() else ()


def is_amount(text: str) -> bool:
    """Whether a text is a number with no words around it other than a currency."""
    number = parse_number(text)
    return number is not None and all(map(currencies_of, number.words))


def is_marked_amount(text: str) -> bool:
    number = parse_number(text)
    return number is not None and bool(number.words) and is_amount(text)


def mark_in_header(header: str) -> str | None:
    """Return the currency code or symbol in a header such as `Price (USD)`, `price_eur` or `价格/元`."""
    for token in re.findall(r"[A-Za-z]{0,3}\$|[A-Za-z]+|[а-яА-Я]{3,}|[美欧日港]?元|人民币|\S", header):
        found = currencies_of(token) if len(token) > 2 or not token.isascii() or "$" in token else ()
        if found and (found[0] in _COMMON_CODES or re.search(rf"[(\[]{re.escape(token)}[)\]]", header)):
            return str(token)
    return None
