"""Words for statuses, availabilities, yes and no in several languages, listed with `|` between them."""

import re
import unicodedata
from functools import lru_cache

from shelfgate.model.document import Availability, Status


def match_key(text: str) -> str:
    """Remove case, accents, spaces and punctuation from a word or a header."""
    return _match_key(text[:200])


@lru_cache(maxsize=4096)
def _match_key(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def word_set(words: str) -> frozenset[str]:
    return frozenset(map(match_key, words.split("|")))


def _table(meanings: dict[str, str]) -> dict[str, str]:
    return {word: str(meaning) for meaning, words in meanings.items() for word in word_set(words)}


_YES = "1|true|yes|y|on|ja|wahr|oui|vrai|sí|verdadero|sim|да|истина|是|はい"
_NO = "0|false|no|n|off|nein|falsch|non|faux|falso|não|нет|ложь|否|いいえ"
_PREORDER = "preorder|presale|预售|预订|預購|予約|vorbestellung|précommande|preventa|предзаказ"
_YES_OR_NO = _table({"yes": _YES, "no": _NO})
_STATUSES = _table(
    {
        Status.ONLINE: _YES
        + "|online|active|enabled|enable|published|publish|live|visible|listed|available|for sale|on sale"
        "|上架|已上架|上架中|在售|销售中|出售中|启用|正常|有效|啟用|販売中|公開|aktiv|veröffentlicht|actif|activé"
        "|en ligne|publié|activo|activa|publicado|habilitado|ativo|attivo|активен|активный|активно|включен"
        "|включено|опубликован|опубликовано|в продаже",
        Status.OFFLINE: _NO
        + "|offline|inactive|disabled|disable|draft|archived|hidden|unpublished|private|discontinued"
        "|下架|已下架|未上架|停售|禁用|停用|无效|草稿|仓库中|非公開|販売終了|inaktiv|deaktiviert|entwurf|inactif"
        "|désactivé|hors ligne|brouillon|inactivo|inactiva|borrador|deshabilitado|inativo|неактивен"
        "|неактивный|выключен|отключен|отключено|скрыт|черновик|архив|снят с продажи",
        Status.PREORDER: _PREORDER,
    }
)
_AVAILABILITIES = _table(
    {
        Availability.IN_STOCK: _YES
        + "|in stock|available|limited availability|有货|现货|有貨|在庫あり|auf lager|lieferbar|verfügbar|vorrätig"
        "|en stock|disponible|в наличии|есть",
        Availability.OUT_OF_STOCK: _NO
        + "|out of stock|sold out|unavailable|not available|discontinued|无货|缺货|售罄|缺貨|在庫なし|ausverkauft"
        "|nicht auf lager|nicht lieferbar|nicht verfügbar|épuisé|rupture de stock|agotado|sin stock"
        "|нет в наличии",
        Availability.BACKORDER: "backorder|on backorder|backordered|available for order|可预订|nachbestellt"
        "|sur commande|bajo pedido|под заказ",
        **{own: own for own in (Availability.WITHHELD, Availability.BY_COUNT, Availability.COUNT_BACKORDER)},
        Status.PREORDER: _PREORDER,
    }
)
NOT_COUNTED = word_set("not counted|uncounted|untracked|not tracked|unlimited|不限|无限|unbegrenzt|illimité")
PIECES = word_set("pc|pcs|piece|pieces|unit|units|ea|件|个|個|台|套|stk|st|stück|pièces|uds|unidades|шт")
CONDITIONS = _table(
    {
        "new": "new|brand new|全新|新品|neu|neuf|nuevo|новый",
        "used": "used|second hand|二手|中古|gebraucht|occasion|usado|б/у",
        "refurbished": "refurbished|翻新|generalüberholt|reconditionné|reacondicionado|восстановленный",
    }
)
# What people and database dumps put where there is no value.
PLACEHOLDERS = frozenset({"-", "--", "–", "—", "/", "n/a", "na", "null", "none", "nan", "\\n", "无"})
_TOTALS = word_set("total|totals|subtotal|grand total|合计|总计|小计|合計|summe|gesamt|итого|всего")
_SENTENCE = re.compile(r"^(?:#|\*|//) |[:：](?:\s|$)|[：，。]|(?:\S+\s+){2,}\S+[.!]$|(?:[^\W\d]+,?\s+){3,}\w")


def _word(text: str) -> str:
    """Return a word's lookup key. A number such as `-1` or `0.1` keeps its punctuation."""
    return text if not text.isalnum() and any(char.isdigit() for char in text[:200]) else match_key(text)


def yes_or_no(text: str) -> bool | None:
    answer = _YES_OR_NO.get(_word(text))
    return None if answer is None else answer == "yes"


def status_of(text: str) -> str | None:
    return _STATUSES.get(_word(text))


def availability_of(text: str) -> str | None:
    """Return the availability that a text names, or `preorder`, which feeds give in the same column."""
    return _AVAILABILITIES.get(_word(text.rpartition("schema.org/")[2]))


def is_total(text: str) -> bool:
    return len(text) < 14 and not text[-1:].isdigit() and match_key(text) in _TOTALS


def is_sentence(text: str) -> bool:
    return _SENTENCE.search(text[:200]) is not None
