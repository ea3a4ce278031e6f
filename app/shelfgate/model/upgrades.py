"""The stored forms of snapshots, patches and change logs, and how older formats are read.

Format 2 calls a SKU's `undone` `archived`, and its patches have a path for each member of an object field.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from shelfgate.model.diff import changes_between
from shelfgate.model.document import Product
from shelfgate.model.fields import MEMBERS
from shelfgate.model.patch import Patch, expand_objects, flatten

FORMAT = 2


def load_product(stored_format: int, document: Mapping[str, Any]) -> Product:
    """Read a snapshot of any format."""
    return Product.model_validate(upgraded(stored_format, document))


def upgraded(stored_format: int, document: Mapping[str, Any]) -> Mapping[str, Any]:
    """A snapshot's JSON in today's format."""
    if _checked(stored_format) == 1:
        document = {**document, "skus": [_renamed(sku) for sku in document.get("skus", ())]}
    return document


def dump_patch(patch: Patch) -> dict[str, Any]:
    return {"format": FORMAT, "product": patch.product, "skus": list(patch.skus.items())}


def load_patch(data: Mapping[str, Any]) -> Patch:
    """Read a stored patch of any format. One without a number is of format 1."""
    patch = Patch(data["product"], dict(data["skus"]))
    if _checked(data.get("format", 1)) == 1:
        return Patch(expand_objects(patch.product), {n: _renamed(fields) for n, fields in patch.skus.items()})
    return patch


def stored_fingerprint(data: Mapping[str, Any]) -> str:
    """The fingerprint that a patch had when it was stored, which an approval of that time quotes."""
    return Patch(data["product"], dict(data["skus"])).fingerprint()


def load_changes(changes: Iterable[Sequence[Any]]) -> Iterator[list[Any]]:
    """Read a change log entry's (SKU id, path, before, after). Format 1 shows in the paths, so none has a number."""
    for sku_id, name, before, after in changes:
        if name in MEMBERS:
            yield from map(list, changes_between(sku_id, flatten({name: before or {}}), flatten({name: after or {}})))
        else:
            yield [sku_id, "archived" if name == "undone" else name, before, after]


def _renamed(sku: Mapping[str, Any]) -> dict[str, Any]:
    return {"archived" if name == "undone" else name: value for name, value in sku.items()}


def _checked(stored_format: int) -> int:
    if stored_format > FORMAT:
        raise ValueError(f"format {stored_format} was written by a newer version of Shelfgate")
    return stored_format
