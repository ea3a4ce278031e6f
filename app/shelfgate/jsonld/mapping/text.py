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
# Tags without attributes, in which a parser neither moves nor drops any text.
_SIMPLE_TAG = re.compile(r"</?(?:p|br|b|i|u|em|strong|span|div|ul|ol|li|h[1-6]) ?/?>")
_NEEDS_A_PARSER = re.compile("[<&\0\ufeff]")


def plain_text(description: str | None) -> str | None:
    if not description:
        return None
    text = description
    if "<" in text:
        text = _without_tags(_BLOCK.sub(" <", text))
    if "&" in text:
        text = html.unescape(text)
    text = " ".join(text.split())
    return f"{text[: MAX_DESCRIPTION - 1].rstrip()}…" if len(text) > MAX_DESCRIPTION else text or None


def _without_tags(markup: str) -> str:
    bare = _SIMPLE_TAG.sub("", markup)
    return _TAGS_REMOVED.clean(markup) if _NEEDS_A_PARSER.search(bare) else bare
