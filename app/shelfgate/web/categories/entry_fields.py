"""Field types for the forms of categories and rule templates. Their errors name the field's label."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Collection
from decimal import Decimal
from typing import Any, TypeVar

from shelfgate.errors import Problem, Refusal, SetupCode
from shelfgate.i18n import _
from shelfgate.model.money import decimal_text
from shelfgate.web.common import forms

T = TypeVar("T")

_NUMBER = re.compile(r"-?[0-9]{1,13}(?:\.[0-9]{1,4})?")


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


class Entry(forms.Field[T | None]):
    """Stripped text that `convert` turns into a value. Where `when(form)` is false, the input is ignored."""

    def __init__(
        self,
        label: str,
        *,
        required: bool = False,
        limit: int = 255,
        when: Callable[[Any], bool] = lambda _form: True,
        **options: Any,
    ) -> None:
        super().__init__(label, **options)
        self.required, self.limit, self.when = required, limit, when

    def convert(self, text: str) -> T:
        raise NotImplementedError

    def parse(self, text: str) -> T | None:
        text = text.strip()
        if not self.when(self.form) or not (text or self.required):
            return None
        if not text:
            raise SetupCode.ENTRY_EMPTY.refusal(label=self.title)
        if len(text) > self.limit:
            raise SetupCode.ENTRY_TOO_LONG.refusal(label=self.title, limit=self.limit)
        return self.convert(text)

    def invalid(self, expected: str, value: str = "") -> Problem:
        typed = (value or self.text)[:60]
        return SetupCode.ENTRY_INVALID.error(self.name, value=typed, label=self.title, expected=expected)


class Text(Entry[str]):
    def convert(self, text: str) -> str:
        return text


class Checked(Entry[T]):
    """Text, even empty, for a function that returns its value or raises a `Refusal`."""

    def __init__(self, label: str, check: Callable[[str], T], **options: Any) -> None:
        super().__init__(label, **options)
        self.check = check

    def parse(self, text: str) -> T | None:
        return self.check(text) if self.when(self.form) else None


class Choice(Entry[str]):
    """One of `choices`, or of `offered(form)` for values that have no translated names."""

    def __init__(self, label: str, offered: Callable[[Any], Collection[str]] | None = None, **options: Any) -> None:
        super().__init__(label, **options)
        self.offered = offered(self.form) if offered else self.choices

    def convert(self, text: str) -> str:
        if text not in self.offered:
            raise Refusal(self.invalid(_("Choose one from the list.")))
        return text


class TextList(Entry[tuple[str, ...]]):
    def __init__(self, label: str, separator: str, **options: Any) -> None:
        super().__init__(label, limit=20_000, **options)
        self.separator = separator

    def convert(self, text: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(self.separator)))))


class Amount(Entry[Decimal]):
    signed = False

    def convert(self, text: str) -> Decimal:
        if not _NUMBER.fullmatch(text) or (text[0] == "-" and not self.signed):
            raise Refusal(self.invalid(_("Use a number such as 14.90, with a point and at most four decimals.")))
        return Decimal(decimal_text(Decimal(text)))


class SignedAmount(Amount):
    signed = True


class Integer(Entry[int]):
    def __init__(self, label: str, least: int, most: int, **options: Any) -> None:
        super().__init__(label, **options)
        self.least, self.most = least, most

    def convert(self, text: str) -> int:
        if not (re.fullmatch("[0-9]{1,9}", text) and self.least <= int(text) <= self.most):
            expected = _("Use a whole number from %(least)s to %(most)s.", least=self.least, most=self.most)
            raise Refusal(self.invalid(expected))
        return int(text)
