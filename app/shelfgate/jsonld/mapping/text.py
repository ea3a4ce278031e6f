"""Descriptions as plain text."""

import html
import re

import nh3

MAX_DESCRIPTION = 5000

_TAGS_REMOVED = nh3.Cleaner(tags=set(), clean_content_tags={"script", "style", "template", "title", "iframe"})
# These part words, which `<b>` and its kin do not.
_BLOCK = re.compile(
    r"<(?=/?(?:p|div|br|hr|li|[uod]l|d[dt]|h[1-6]|t[dhr]|table|blockquote|pre|section|article|figure|img)\b)",
    re.IGNORECASE,
)


def plain_text(description: str | None) -> str | None:
    if not description:
        return None
    text = description
    if "<" in text:
        text = _TAGS_REMOVED.clean(_BLOCK.sub(" <", text))
    if "&" in text:
        text = html.unescape(text)
    text = " ".join(text.split())
    return f"{text[: MAX_DESCRIPTION - 1].rstrip()}…" if len(text) > MAX_DESCRIPTION else text or None
