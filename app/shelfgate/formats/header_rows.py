"""Headers that take two rows, such as `Price` merged over `Wholesale` and `Retail`."""

import re
from collections.abc import Sequence

from shelfgate.formats.cells import clean_text
from shelfgate.formats.containers.base import SheetLine
from shelfgate.formats.dialects import header_score, keywords
from shelfgate.formats.dialects.dialect import mostly
from shelfgate.formats.values.currency import is_amount

_LONGEST_LABEL = 40
_YEAR = re.compile(r"20\d\d")


def labels_below(header: SheetLine, line: SheetLine, data: Sequence[SheetLine]) -> dict[int, str]:
    """Return a header's second row by column, or nothing if `line` is data, a heading or a repeated header."""
    names, labels = _texts(header), _labels(header, line)
    first = next((index for index, name in names.items() if name), 0)
    if line.row_no != header.row_no + 1 or first in labels or not all(map(_is_label, labels.values())):
        return {}
    over_numbers = [index for index in labels if _holds_numbers(index, data)]
    is_split = any(not names.get(index) or names[index] == names.get(index - 1) for index in labels)
    is_header = len(over_numbers) == len(labels) or (is_split and bool(over_numbers))
    has_year_as_price = not is_split and any(map(_YEAR.fullmatch, labels.values()))
    return labels if is_header and not has_year_as_price else {}


def labels_above(header: SheetLine, line: SheetLine) -> dict[int, str]:
    """Return the group names in the row above a header, for each column that they span. A title row has none."""
    names, texts, labels = _texts(header), _texts(line), _labels(header, line)
    if not names or line.row_no != header.row_no - 1 or any(re.search(r"[:：\d]", text) for text in labels.values()):
        return {}
    is_merged = any(text == names.get(index) for index, text in texts.items())
    is_distinctive = any(index > min(names) + 1 and _names_a_group(label) for index, label in labels.items())
    if not (is_merged or is_distinctive) or not all(map(_is_label, labels.values())):
        return {}
    spanned: dict[int, str] = {}
    for index in range(max(names) + 1):
        if label := labels.get(index) or (index not in texts and spanned.get(index - 1)):
            spanned[index] = label
    return spanned


def join_headers(names: Sequence[str], labels: dict[int, str]) -> list[str]:
    """Return one name for each column: the header's own, with the other row's label in brackets."""
    result, group = [], ""
    for index in range(max(len(names), max(labels, default=-1) + 1)):
        own, label = names[index] if index < len(names) else "", labels.get(index, "")
        group = own or (group if label else "")
        result.append(f"{group} ({label})" if group and label else own or label)
    return result


def _texts(line: SheetLine) -> dict[int, str]:
    return {index: text for index, cell in enumerate(line.cells) if (text := clean_text(cell))}


def _labels(header: SheetLine, line: SheetLine) -> dict[int, str]:
    """Return the line's texts that differ from the header's. A cell merged over both rows is the same in each."""
    names = _texts(header)
    return {index: text for index, text in _texts(line).items() if text != names.get(index)}


def _is_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and (not is_amount(text) or _YEAR.fullmatch(text) is not None)


def _names_a_group(label: str) -> bool:
    words = keywords.spaced(label)
    is_tax = keywords.matches(label, keywords.WITHOUT_TAX, keywords.WITH_TAX)
    return len(words.split()) <= 2 and bool(header_score([label]) or is_tax or keywords.COST.match(words))


def _holds_numbers(index: int, data: Sequence[SheetLine]) -> bool:
    texts = [text for line in data if index < len(line.cells) and (text := clean_text(line.cells[index]))]
    return mostly(texts, is_amount)
