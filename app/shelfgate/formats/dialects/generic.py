"""Shelfgate's own sheets, and any other sheet: columns are told by their names, then by their values."""

import re
from collections import defaultdict
from collections.abc import Callable

from shelfgate.formats.dialects import header_words as says
from shelfgate.formats.dialects.dialect import Cells, Dialect, Sample, Suggestion, as_parent, header_keys
from shelfgate.formats.dialects.synonyms import NOT_A_PRICE, SCALE_WORD, SYNONYMS
from shelfgate.formats.fields import AMOUNTS, CORE, OPTION, RESERVED, Field
from shelfgate.formats.stamps import STAMP_HEADER, template_named
from shelfgate.formats.values import words
from shelfgate.formats.values.currency import currencies_of, mark_in_header
from shelfgate.formats.values.images import is_picture_link
from shelfgate.formats.values.numbers import narrow, parse_number
from shelfgate.formats.values.units import factor_in_header
from shelfgate.i18n import N_
from shelfgate.model.gtin import is_valid_gtin
from shelfgate.model.source import SourceRow

_RANKS = {
    key: (name, rank)
    for name, lines in SYNONYMS.items()
    for rank, line in enumerate(lines, 1)
    for key in words.listed(line)
}
_OWN_NAME, _GUESS = 0, 9  # the best and the worst rank
_SHORTEST_MISSPELT = 5
# A wrong column for one of these does such harm that a tie is put to the user.
_NEVER_GUESSED = ("sku", "price", "sale_price", "stock")
_TRANSLATED = ("title", "description", *AMOUNTS)
_CORE_NAMES = {words.squash(name): name for name in CORE}
_OPTION = re.compile(r"option\s*[:：](.+)", re.IGNORECASE | re.DOTALL)


class Generic(Dialect):
    name = "generic"
    label = N_("Any other sheet")
    columns = {name: "|".join(lines) for name, lines in SYNONYMS.items()}  # noqa: RUF012
    made_by_hand = True
    plain_keys = True

    def recognises(self, sample: Sample) -> bool:
        return True

    def suggest(self, sample: Sample) -> Suggestion:
        suggestion = Suggestion()
        for index, header in enumerate(sample.headers):
            if header.lower().startswith(STAMP_HEADER):
                suggestion.roles.setdefault("stamp", index)
            elif (option := _OPTION.fullmatch(header)) and not suggestion.feeds(OPTION + option[1].strip()):
                suggestion.fields[index] = [OPTION + option[1].strip()]
        suggest_by_name(sample, suggestion)
        _reconsider(sample, suggestion)
        _suggest_by_value(sample, suggestion)
        return suggestion

    def finish(self, row: SourceRow, cells: Cells) -> None:
        if row.sku_code:
            return
        says = any(value is not None for name, value in row.sku.items() if name not in ("status", "currency"))
        if not (row.options or row.exported or says or cells["stock"] or row.errors):
            as_parent(row)


class Shelfgate(Generic):
    name = "shelfgate"
    label = N_("Shelfgate")

    def recognises(self, sample: Sample) -> bool:
        return template_named(sample.headers) is not None or _has_only_own_names(sample)


def _has_only_own_names(sample: Sample) -> bool:
    own = {words.squash(name) for name in sample.fields}
    named = [header for header in sample.headers if not header.startswith("#")]
    return bool(named) and all(words.squash(header) in own or _OPTION.fullmatch(header) for header in named)


def suggest_by_name(sample: Sample, suggestion: Suggestion) -> None:
    """Give each field that has no column yet the free one whose header fits best."""
    candidates: defaultdict[str, list[tuple[tuple[bool, bool, int], int]]] = defaultdict(list)
    for index, header in enumerate(sample.headers):
        if not suggestion.uses(index) and (meaning := _meaning(sample, index)):
            name, rank = meaning
            is_net = name in AMOUNTS and says.is_net(header)
            is_empty = rank != _OWN_NAME and not sample.values(index)
            candidates[name].append(((is_empty, is_net, rank), index))
    for name, found in candidates.items():
        if suggestion.feeds(name):
            continue
        best = [index for merit, index in found if merit == min(found)[0]]
        if name == "images":
            best = [index for _, index in found]
        elif len(best) > 1 and name in _NEVER_GUESSED and len({tuple(sample.values(i)) for i in best}) > 1:
            suggestion.ties[name] = best
            continue
        suggestion.fields.update({index: [name] for index in best[: None if name == "images" else 1]})


def _meaning(sample: Sample, index: int) -> tuple[str, int] | None:
    header = sample.headers[index].removesuffix(f" (#{index + 1})")  # a repeated header competes as an equal
    if (name := header.strip("* ")) in sample.fields:
        return None if needs_confirming(sample, index, name) else (name, _OWN_NAME)
    if own := own_field_named(header, sample.fields):
        return (own, _OWN_NAME) if _values_fit(sample, index, own) else None
    whole, stem = header_keys(header)
    lower, spaced = header.lower(), says.spaced(header)
    numbered = _RANKS.get(whole + "no") if header.rstrip("* ").endswith("#") else None  # `Item #` is no title
    meaning = numbered or _RANKS.get(whole) or _RANKS.get(stem) or _field_labelled(sample, stem)
    if not meaning and _RANKS.get(stem.rstrip("0123456789"), ("",))[0] == "images":
        meaning = "images", 1
    if not meaning and _could_name_price(header):
        meaning = ("price", _GUESS) if _most(sample.values(index), parse_number) else None
    if not meaning or (meaning[0] in AMOUNTS and (says.COST.search(spaced) or SCALE_WORD.search(lower))):
        return None
    name, rank = meaning
    if name == "price" and whole != stem:  # as in `Price (MSRP)` and `价格（原价）`
        hint = _RANKS.get(whole.replace(stem, "", 1)) or _RANKS.get(whole.replace(stem, "", 1) + stem)
        name = hint[0] if hint and hint[0] in AMOUNTS else name
    known = name in sample.fields or name.startswith(OPTION)
    is_read = known and _values_fit(sample, index, name) and not needs_confirming(sample, index, name)
    return (name, rank) if is_read else None


def _could_name_price(header: str) -> bool:
    spaced = says.spaced(header)
    if says.is_gross(header) and len(says.WITH_TAX.sub("", header_keys(header)[1])) < 4:  # `Brutto`, `PV TTC`
        return True
    return bool(says.PRICE.search(spaced)) and not NOT_A_PRICE.search(header.lower())


def needs_confirming(sample: Sample, index: int, name: str) -> bool:
    """Whether a column that seems to hold the field may hold something else, so that only the user can map it."""
    header = sample.headers[index]
    if name in _TRANSLATED and field_in_language(header):
        return True
    if name not in AMOUNTS:
        return False
    if is_foreign(header, sample.currency):
        return True
    spaced, signs = says.spaced(header), [narrow(value)[:1] for value in sample.values(index)]
    # Under a price's own name, a few signed cells are slips that fail their rows.
    is_signed = signs.count("+") > len(signs) / 2
    if not synonym_of(header):
        is_signed = "+" in signs or signs.count("-") > len(signs) / 2
    return is_signed or bool(says.DIFFERENCE.search(spaced) or says.COST_OR_PRICE.search(spaced))


def is_foreign(header: str, currency: str | None) -> bool:
    """Whether a header names another currency than the expected one."""
    mark = mark_in_header(header) if currency else None
    return mark is not None and currency not in currencies_of(mark)


def synonym_of(header: str) -> str | None:
    """The field that a header is a known name of, whatever its values are."""
    return next((_RANKS[key][0] for key in header_keys(header) if key in _RANKS), None)


def field_in_language(header: str) -> str | None:
    """The field of a header such as `title_de` or `英文名称`."""
    rest = None if header_keys(header)[0] in _RANKS else says.without_language(header)
    name = rest and synonym_of(rest)
    return name if name in _TRANSLATED else None


def field_resembling(header: str) -> str | None:
    """The field whose name, in any language, is one slip of the keyboard away from the header."""
    key = header_keys(header)[1]
    if key in _RANKS or len(key) < _SHORTEST_MISSPELT - 1:
        return None
    names = (*_CORE_NAMES.items(), *((known, name) for known, (name, _rank) in sorted(_RANKS.items())))
    return next((name for known, name in names if len(known) >= _SHORTEST_MISSPELT and _one_edit(key, known)), None)


def _one_edit(one: str, other: str) -> bool:
    """Whether two words differ by a missing letter, a wrong one, or two that changed places."""
    same = next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[same:], other[same:]
    is_swap = one[:2] == other[1::-1] and one[2:] == other[2:]
    return one[1:] in (other, other[1:]) or one == other[1:] or is_swap


def own_field_named(header: str, fields: dict[str, Field]) -> str | None:
    """The category's own field that has this header as its label or column name. A core field's name is never one."""
    for key in header_keys(header):
        if key in _CORE_NAMES:
            return None
        for field in fields.values():
            if key and field.name not in RESERVED and key in (words.squash(field.name), words.squash(field.label)):
                return field.name
    return None


def _field_labelled(sample: Sample, key: str) -> tuple[str, int] | None:
    for field in sample.fields.values():
        if key and key in (words.squash(field.name), words.squash(field.label)):
            return field.name, 1
    return None


def _values_fit(sample: Sample, index: int, name: str) -> bool:
    """Some headers mean the field only if their values agree."""
    values, header, field = sample.values(index), sample.headers[index], sample.fields.get(name)
    if name == "sku" and header_keys(header)[1] in ("id", "编号", "編號"):
        return values != [str(number) for number in range(1, len(values) + 1)]  # these only count the rows
    if name == "availability":
        return not values or _most(values, words.availability_of)
    if name in ("images", "url"):
        return not values or any("." in value or "/" in value or value[0] == "[" for value in values)
    if field and field.unit == "GRM":
        has_unit = _most(values, lambda value: (number := parse_number(value)) and number.words)
        return has_unit or factor_in_header(header, field.unit) is not None or _has_only_own_names(sample)
    if field and field.kind == "choice":
        choices = set(map(words.squash, field.choices))
        return all(key in choices or key in words.CONDITIONS for key in map(words.squash, values))
    return True


def _most(values: list[str], test: Callable[[str], object]) -> bool:
    return sum(bool(test(value)) for value in values) > len(values) / 2


def _reconsider(sample: Sample, suggestion: Suggestion) -> None:
    """Some headers take their meaning from the columns beside them."""
    fields = suggestion.fields
    spelled_otherwise = {
        names[0]: index for index, names in fields.items() if sample.headers[index].strip("* ") != names[0]
    }
    index = spelled_otherwise.get("product")
    if index is not None and header_keys(sample.headers[index])[1] == "product" and not suggestion.feeds("title"):
        fields[index] = ["title"]
    # With nothing to be a reduction of, a “sale price” is the price that the thing is sold at.
    index = spelled_otherwise.get("sale_price")
    is_price_list = suggestion.feeds("title") or suggestion.feeds("compare_at_price")
    has_other = "price" in suggestion.ties or any(map(suggestion.feeds, ("price", "sale_from", "sale_until")))
    if index is not None and is_price_list and not has_other:
        fields[index] = ["price"]
    # A price list that has no name for its items describes them in a few words instead.
    index = spelled_otherwise.get("description")
    if index is not None and suggestion.feeds("price") and not suggestion.feeds("title"):
        is_brief = all(len(value) <= 100 and "<" not in value for value in sample.values(index))
        if is_brief and not _has_only_own_names(sample):
            fields[index] = ["title"]
    # Without a product key there are no variants for a size or a colour to tell apart.
    if not suggestion.feeds("product"):
        for name, index in spelled_otherwise.items():
            if name.startswith(OPTION) and not _OPTION.fullmatch(sample.headers[index]):
                del fields[index]


def _is_marked_amount(text: str) -> bool:
    number = parse_number(text)
    return number is not None and bool(number.words) and all(map(currencies_of, number.words))


def _suggest_by_value(sample: Sample, suggestion: Suggestion) -> None:
    tests: dict[str, Callable[[str], bool]] = {
        "images": is_picture_link,
        "gtin": lambda text: len(text) > 8 and is_valid_gtin(text),
        "price": _is_marked_amount,
    }
    for name, test in tests.items():
        fitting = [
            index
            for index, header in enumerate(sample.headers)
            # An amount under a header that is not a price's is a cost, a fee or a tax.
            if not suggestion.uses(index) and (name != "price" or header.startswith("#"))
            if (values := sample.values(index)) and all(map(test, values))
            if name != "gtin" or len(values) > 2
            if not needs_confirming(sample, index, name)
        ]
        if len(fitting) == 1 and not suggestion.feeds(name) and name not in suggestion.ties:
            suggestion.fields[fitting[0]] = [name]
