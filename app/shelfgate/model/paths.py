"""Patch paths: the keys that lead to a value in nested objects, joined by dots. A backslash escapes a dot in a key."""

import re
from typing import Any

_KEY = re.compile(r"(?:^|\.)((?:[^.\\]|\\.)*)", re.DOTALL)
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)


def child(path: str, key: str) -> str:
    return path + "." + key.replace("\\", "\\\\").replace(".", "\\.")


def first(path: str) -> str:
    """The name of the field that a path starts in. Field names have no dots."""
    return path.partition(".")[0]


def split(path: str) -> list[str]:
    return [_ESCAPED.sub(r"\1", key) for key in _KEY.findall(path)] if "\\" in path else path.split(".")


def leaves(path: str, tree: dict[str, Any], depth: int | None = None) -> dict[str, Any]:
    """The values under `path` by their own paths. Objects below `depth` levels count as values."""
    if depth == 0:
        return {path: tree}
    values: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            values |= leaves(child(path, key), value, depth and depth - 1)
        else:
            values[child(path, key)] = value
    return values


def write(tree: dict[str, Any], keys: list[str], value: Any) -> None:
    """Set a leaf of `tree`, or remove it if `value` is None. An object that loses its last member is removed too."""
    key, *rest = keys
    if rest:
        inner = dict(tree[key]) if isinstance(tree.get(key), dict) else {}
        write(inner, rest, value)
        value = inner or None
    if value is None:
        tree.pop(key, None)
    else:
        tree[key] = value
