"""Reads the inputs of an admin's form, and collects a problem for each that cannot be used."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from typing import TypeVar

from shelfgate.errors import Problem, Refusal, SetupCode
from shelfgate.i18n import _
from shelfgate.model.money import decimal_text

T = TypeVar("T")

_NUMBER = re.compile(r"-?[0-9]{1,13}(?:\.[0-9]{1,4})?")
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")


def name_from_label(label: str) -> str:
    """Make a column name: `Größe` gives `grosse`, `3D model` gives `field_3d_model`.

    A label with letters outside the Latin alphabet gives `field_` and a digest of it, since categories that share a
    name share a column, and so two labels must not get the same one.
    """
    letters = unicodedata.normalize("NFKD", label.strip().casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    name = re.sub(r"[^a-z0-9]+", "_", plain).strip("_")
    if not name or any(letter.isalnum() and not letter.isascii() for letter in plain):
        return f"field_{hashlib.sha256(letters.encode(errors='replace')).hexdigest()[:6]}"
    return (name if name[0].isalpha() else f"field_{name}")[:40]


class Inputs:
    """`prefix` and a name make an input's id, which its problem carries as the field."""

    def __init__(
        self, typed: Mapping[str, str], labels: Mapping[str, str], problems: list[Problem], prefix: str = ""
    ) -> None:
        self._typed, self._labels, self._problems, self._prefix = typed, labels, problems, prefix

    def text(self, name: str, *, required: bool = False, limit: int = 255) -> str:
        text = self._typed.get(name, "").strip()
        if required and not text:
            self._problems.append(SetupCode.ENTRY_EMPTY.error(self._prefix + name, label=_(self._labels[name])))
        elif len(text) > limit:
            self._problems.append(
                SetupCode.ENTRY_TOO_LONG.error(self._prefix + name, label=_(self._labels[name]), limit=limit)
            )
        return text

    def name(self, name: str, taken: Collection[str]) -> str:
        """A name for machines. Left empty, it is made from the label."""
        text = self.text(name) or name_from_label(self._typed.get("label", ""))
        if not _NAME.fullmatch(text):
            self.refuse(name, _("Use up to 40 small letters, digits and underscores, starting with a letter."))
        elif text in taken:
            self.refuse(name, _("Another entry has that name."), text)
        return text

    def choice(self, name: str, choices: Collection[str], *, required: bool = True) -> str | None:
        text = self.text(name, required=required)
        if text and text not in choices:
            self.refuse(name, _("Choose one from the list."))
        return text if text in choices else None

    def lines(self, name: str, separator: str) -> tuple[str, ...]:
        parts = (part.strip() for part in self.text(name, limit=20_000).split(separator))
        return tuple(dict.fromkeys(part for part in parts if part))

    def number(self, name: str, *, signed: bool = False) -> Decimal | None:
        text = self.text(name)
        if _NUMBER.fullmatch(text) and (signed or text[0] != "-"):
            return Decimal(decimal_text(Decimal(text)))
        if text:
            self.refuse(name, _("Use a number such as 14.90, with a point and at most four decimals."))
        return None

    def whole(self, name: str, least: int, most: int, *, required: bool = False) -> int | None:
        text = self.text(name, required=required)
        if re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most:
            return int(text)
        if text:
            self.refuse(name, _("Use a whole number from %(least)s to %(most)s.", least=least, most=most))
        return None

    def checked(self, name: str, check: Callable[[str], T]) -> T | None:
        try:
            return check(self._typed.get(name, ""))
        except Refusal as refusal:
            self._problems.append(refusal.problem)
            return None

    def refuse(self, name: str, expected: str, value: str = "") -> None:
        typed, label = (value or self._typed.get(name, ""))[:60], _(self._labels[name])
        self._problems.append(
            SetupCode.ENTRY_INVALID.error(self._prefix + name, value=typed, label=label, expected=expected)
        )
