"""Brands that a shop writes as terms of a tree."""

import re

_LIST_COMMA = re.compile(r"(?<!\\),")


def most_specific_brand(text: str, *, is_list: bool) -> str:
    r"""Return the deepest term of a list such as `Oka, Oka > Oka Pro`, in which `\,` is a comma inside a name.

    A plain comma separates terms only if `is_list` is set, or if the text has a path or an escaped comma.
    """
    if not (is_list or " > " in text or "\\," in text):
        return text
    paths = [[term.strip() for term in path.split(" > ")] for path in _LIST_COMMA.split(text) if path.strip()]
    return max(paths, key=len, default=[text])[-1].replace("\\,", ",")
