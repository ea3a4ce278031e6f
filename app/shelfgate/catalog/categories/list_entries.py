"""Input validation and the search condition that the master data lists share."""

import re
from typing import Any

from babel import Locale
from sqlalchemy import ColumnElement, func, literal, true

from shelfgate.errors import RowCode, SetupCode
from shelfgate.i18n import _
from shelfgate.infra.db.columns import Key
from shelfgate.model.keys import MAX_KEY_LENGTH, fold, key_fits

_CODE = re.compile(r"[A-Z][A-Z0-9_]{0,31}")


def matches(folded: ColumnElement[Any], search: str) -> ColumnElement[bool]:
    return func.instr(folded, literal(fold(search), Key)) > 0 if search.strip() else true()


def validate_countries(field: str, label: str, text: str) -> tuple[str, ...]:
    codes = tuple(dict.fromkeys(text.upper().replace(",", " ").split()))
    for code in codes:
        if not (len(code) == 2 and code.isalpha() and code in Locale("en").territories):
            expected = _("Use two-letter country codes, such as DE.")
            raise SetupCode.ENTRY_INVALID.refusal(field, value=code[:40], label=label, expected=expected)
    return codes


def validate_code(text: str) -> str:
    code = text.strip().upper()
    if not _CODE.fullmatch(code):
        raise SetupCode.CODE_INVALID.refusal("code", value=text[:40])
    return code


def validate_text(field: str, label: str, text: str) -> str:
    if not (text := text.strip()):
        raise SetupCode.ENTRY_EMPTY.refusal(field, label=label)
    if not key_fits(text):
        raise RowCode.VALUE_TOO_LONG.refusal(field, limit=MAX_KEY_LENGTH)
    return text
