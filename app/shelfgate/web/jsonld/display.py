"""Prepares JSON-LD for templates: syntax highlighting and diffs."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from shelfgate.channels.jsonld.differences import Difference, ProductDifferences
from shelfgate.i18n import _
from shelfgate.web.common.diffs import Row, Section

MAX_ROWS = 40
_TOKEN = re.compile(r'(?P<name>"(?:[^"\\]|\\.)*"(?=:))|(?P<text>"(?:[^"\\]|\\.)*")|(?P<literal>[\w.+-]+)|[^"\w.+-]+')


def highlighted(document: Any) -> Iterator[tuple[str | None, str]]:
    """Yield the kind and the text of each JSON token. The joined texts are safe inside a script element."""
    text = json.dumps(document, indent=2, ensure_ascii=False).replace("<", "\\u003c")
    return ((token.lastgroup, token[0]) for token in _TOKEN.finditer(text))


def section(title: str, differences: Sequence[Difference], *, is_new: bool = False) -> Section:
    rows = [
        Row(path, [] if before is None else [(before, False)], [] if after is None else [(after, False)])
        for path, before, after in differences[:MAX_ROWS]
    ]
    if len(differences) > MAX_ROWS:
        rows.append(Row(_("And %(count)s more.", count=len(differences) - MAX_ROWS), [], []))
    return Section(title, is_new, rows)


def changed_section(product: ProductDifferences) -> Section:
    if product.is_gone:
        return Section(product.title, False, [Row(_("JSON-LD"), [(_("Served"), False)], [(_("Withdrawn"), True)])])
    return section(product.title, product.differences, is_new=product.is_new)
