"""The rule for user names and merchant codes, which appear in URLs, file names and logs."""

import re

from shelfgate.errors import ActionCode

_NAME = re.compile(r"\w[\w.@-]{0,63}")


def checked_name(field: str, text: str) -> str:
    if not _NAME.fullmatch(text.strip()):
        raise ActionCode.NAME_INVALID.refusal(field, value=text[:80])
    return text.strip()
