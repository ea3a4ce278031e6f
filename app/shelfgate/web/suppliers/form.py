"""The supplier's form as values and back."""

from typing import Any

from werkzeug.datastructures import MultiDict

from shelfgate import files
from shelfgate.accounts import merchants
from shelfgate.i18n import _
from shelfgate.model.document import Status
from shelfgate.model.hosts import is_web_address
from shelfgate.suppliers.setup import Connector, Setup, invalid, shop_tables

_PLAIN = tuple(name for name in Setup.model_fields if name not in ("connector", "mapping", "choices"))
_NUMBERS = {name for name, field in Setup.model_fields.items() if field.annotation is int}
_CHOICES = (
    *("currency", "decimal", "date_order", "image_base_url", "sheet", "encoding", "header_row"),
    *("add_tax", "price_per", "hidden_rows", "date_codes"),
)
_MAX_LINES = 200


def first_setup(connector: Connector) -> Setup:
    if connector == Connector.SQL:
        return shop_tables()
    if connector == Connector.FEED:
        return Setup(connector=connector, seconds=120)
    return Setup(connector=connector, page_size=100, per_minute=120)


def values_of(setup: Setup) -> dict[str, Any]:
    choices = {name: getattr(setup.choices, name) for name in _CHOICES}
    words = ", ".join(f"{word}={status}" for word, status in setup.choices.status_words.items())
    return {name: getattr(setup, name) for name in _PLAIN} | choices | {"status_words": words, "lines": setup.mapping}


def typed_values(form: MultiDict[str, str], setup: Setup) -> dict[str, Any]:
    """What was typed, over the values of the inputs that this connector's form does not have."""
    values = values_of(setup)
    pairs = zip(form.getlist("field"), form.getlist("source"), strict=False)
    lines = [(name.strip(), source.strip()) for name, source in pairs if source.strip()][:_MAX_LINES]
    if "=" in form.get("answer", ""):
        lines = _with_answer(lines, form["answer"])
    return values | {name: form[name].strip() for name in values if name in form} | {"lines": lines}


def _with_answer(lines: list[tuple[str, str]], answer: str) -> list[tuple[str, str]]:
    """The mapping with a question's `COLUMN=FIELD`, which takes the field from any other column."""
    column, _equals, field = answer.rpartition("=")
    is_shared = field in (files.IGNORE, "images")
    others = [(files.IGNORE if name == field and not is_shared else name, one) for name, one in lines if one != column]
    return [*others, (field, column)]


def is_answered(question: files.Question, setup: Setup) -> bool:
    """Whether these settings settle a question that a run has raised."""
    if question.word is not None:
        return question.word in setup.choices.status_words
    if question.choice != "mapping":
        return getattr(setup.choices, question.choice) is not files.Choices.model_fields[question.choice].default
    return any(column == question.column or name == question.problem.field for name, column in setup.mapping)


def read(values: dict[str, Any], connector: Connector) -> Setup:
    if unnamed := next((source for name, source in values["lines"] if not name), None):
        raise invalid("mapping", _("Choose the field that “%(source)s” feeds.", source=unnamed[:80]))
    choices = {name: values[name] for name in _CHOICES if values[name] != ""}
    choices |= {"currency": merchants.checked_currency(values["currency"]), "status_words": _words(values)}
    if choices.get("image_base_url") and not is_web_address(choices["image_base_url"]):
        raise invalid("image_base_url", _("The address must start with https:// or http://, and hold no user name."))
    plain = {name: values[name] for name in _PLAIN if not (name in _NUMBERS and values[name] == "")}
    plain |= {name: plain[name].removesuffix("[]") for name in ("records", "variants")}
    return Setup.parse(plain | {"connector": connector, "mapping": values["lines"], "choices": choices})


def _words(values: dict[str, Any]) -> dict[str, str]:
    pairs = (entry.rpartition("=") for entry in values["status_words"].split(",") if entry.strip())
    words = {word.strip(): status.strip().lower() for word, _equals, status in pairs}
    if "" in words or not set(words.values()) <= set(Status):
        raise invalid("status_words", _("Write each as WORD=online, WORD=offline or WORD=preorder."))
    return words
