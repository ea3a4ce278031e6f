"""Translation, for requests, jobs and commands alike. English needs no catalog."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from babel.support import NullTranslations

ENGLISH = "en"
LANGUAGES = {ENGLISH: "English", "zh-Hans": "中文"}  # by BCP 47 tag, each in its own words
CATALOGS = Path(__file__).with_name("translations")

language: ContextVar[str] = ContextVar("language", default=ENGLISH)

Wording = list[Any]  # JSON: an English text and its parameters, each a text, a number or a wording


class Phrase(str):
    """A translated text that keeps its wording, so that it can be stored and translated into another language later."""

    text: str
    params: dict[str, object]

    @property
    def wording(self) -> Wording:
        return [self.text, {name: _storable(value) for name, value in self.params.items()}]


def N_(text: str) -> str:
    """Mark a text for extraction; it is translated where it is shown."""
    return text


def _(text: str, /, **params: object) -> str:
    """Translate a text and fill in its `%(name)s` places. Call it when the text is wanted, never on import."""
    tag = language.get()
    translated = text if tag == ENGLISH or not text else translations(tag).gettext(text)
    phrase = Phrase(translated % params if params else translated)
    phrase.text, phrase.params = text, params
    return phrase


def pgettext(context: str, text: str) -> str:
    """Translate a word that has another meaning in another context."""
    tag = language.get()
    return text if tag == ENGLISH else str(translations(tag).pgettext(context, text))


def translate_wording(wording: Wording) -> str:
    text, params = wording
    return _(
        text, **{name: translate_wording(value) if isinstance(value, list) else value for name, value in params.items()}
    )


def wordings_of(params: Mapping[str, object]) -> dict[str, dict[str, Wording]]:
    """The wordings of the phrases among `params`, to be stored with them and read by `translate_stored`."""
    found = {name: value.wording for name, value in params.items() if isinstance(value, Phrase)}
    return {"wordings": found} if found else {}


def translate_stored(stored: Mapping[str, Any]) -> dict[str, str]:
    return {name: translate_wording(wording) for name, wording in stored.get("wordings", {}).items()}


def in_english(text: str) -> str:
    """A phrase in English, for comparisons that must not depend on the reader's language."""
    with use_language(ENGLISH):
        return translate_wording(text.wording) if isinstance(text, Phrase) else text


def join_list(things: Iterable[object]) -> str:
    """Join values with the current language's comma."""
    return pgettext("between the things of a list", ", ").join(map(str, things))


def reset_language(_error: BaseException | None) -> None:
    """Go back to English at the end of a request, since its thread is reused."""
    language.set(ENGLISH)


@contextmanager
def use_language(tag: str) -> Iterator[None]:
    token = language.set(tag)
    try:
        yield
    finally:
        language.reset(token)


def best_language(accepted: Iterable[tuple[str, float]]) -> str | None:
    """The first supported language of a parsed Accept-Language header. Any region or script of a language matches."""
    ours = {tag.partition("-")[0]: tag for tag in LANGUAGES}
    wanted = (tag.replace("_", "-").partition("-")[0].lower() for tag, quality in accepted if quality)
    return next((ours[name] for name in wanted if name in ours), None)


def locale_of(tag: str) -> str:
    """A language tag as Babel and gettext spell it."""
    return tag.replace("-", "_")


@cache
def translations(tag: str) -> NullTranslations:
    """A language's catalog, compiled in memory on first use so that installing needs no build step."""
    from babel.messages import mofile, pofile
    from babel.support import NullTranslations, Translations

    if tag == ENGLISH:
        return NullTranslations()
    compiled = io.BytesIO()
    with (CATALOGS / f"{locale_of(tag)}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    compiled.seek(0)
    return Translations(compiled)


def _storable(value: object) -> object:
    if isinstance(value, Phrase):
        return value.wording
    return value if isinstance(value, int) else str(value)
