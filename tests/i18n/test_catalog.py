"""The catalogs against the source: nothing is missing, and nothing escapes being marked."""

import ast
import re
from html.parser import HTMLParser

import pytest
from jinja2 import Environment, nodes

from shelfgate import i18n
from shelfgate.errors import all_codes
from shelfgate.infra import resources
from tools import messages

FOREIGN = sorted(i18n.LANGUAGES.keys() - {i18n.ENGLISH})
# Places, a percent sign that a template would take for one, markup, and what a user must type as it stands.
FIXED = re.compile(r"%\(\w+\)[sd]|%|</?\w+[^>]*>|&\w+;|\{\w+\}|\[(?:keep|clear)\]|\(--[\w-]+|SHELFGATE_[A-Z0-9_]+")
# Names and notation, which read the same in every language.
UNIVERSAL = {"Shelfgate", "JSON", "LD", "API", "OpenAPI", "CSV", "xlsx", "SKU", "POST", "ProblemDetails"}
FILE_NAME = re.compile(r"[\w/]+ ?\.jsonl?")


def forms(text):
    return [text] if isinstance(text, str) else list(text)


@pytest.fixture(scope="module", params=FOREIGN)
def catalog(request):
    return messages.read(request.param)


def test_every_marked_text_is_translated_and_no_other_is_kept(catalog):
    marked = {(message.context, message.id) for message in messages.marked() if message.id}
    done = {(m.context, m.id) for m in catalog if m.id and all(forms(m.string)) and not m.fuzzy}
    assert len(marked) > 3000
    assert (marked - done, done - marked) == (set(), set()), "run `make messages`, and translate what it adds"


def test_a_translation_keeps_the_places_and_the_markup(catalog):
    def fixed(text):
        return set(FIXED.findall(text))

    entries = [(forms(message.id)[-1], text) for message in catalog if message.id for text in forms(message.string)]
    assert [(source, text) for source, text in entries if text and fixed(source) != fixed(text)] == []


@pytest.mark.parametrize("tag", FOREIGN)
def test_every_error_has_its_words_and_shows_options_only_to_the_command_line(tag):
    with i18n.use_language(tag):
        for code in all_codes():
            problem = code.error("price")
            assert problem.title != code.title and problem.remedy_with_option != code.remedy, code
            assert problem.message and "(--" not in problem.remedy, code


class _Unmarked(HTMLParser):
    """The words that a template prints by itself, outside what is meant to be typed."""

    def __init__(self, source):
        super().__init__()
        self.words, self._in_code = set(), 0
        parsed = Environment(extensions=["jinja2.ext.i18n"]).parse(source)
        self.feed(" ".join(node.data for node in parsed.find_all(nodes.TemplateData)))

    def handle_starttag(self, tag, attributes):
        self._in_code += tag in ("code", "pre", "kbd")
        for name, value in attributes:
            if name in ("alt", "title", "aria-label", "placeholder", "data-confirm"):
                self.handle_data(value or "")

    def handle_endtag(self, tag):
        self._in_code -= tag in ("code", "pre", "kbd")

    def handle_data(self, data):
        if not self._in_code:
            self.words |= set(re.findall("[A-Za-z]{2,}", FILE_NAME.sub("", data))) - UNIVERSAL


def test_no_template_has_words_of_its_own():
    sample = """<a title="Open it">{{ _("Marked") }} now <code>shelfgate serve</code></a>"""
    assert _Unmarked(sample).words == {"Open", "it", "now"}
    found = {path: _Unmarked(path.read_text()).words for path in resources.TEMPLATES.rglob("*.html")}
    assert {str(path): words for path, words in found.items() if words} == {}


def _calls_on_import(node):
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        yield from _calls_on_import(node.args)
        return
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "pgettext", "ngettext", "shipped"):
        yield node.lineno
    for child in ast.iter_child_nodes(node):
        yield from _calls_on_import(child)


def test_nothing_is_translated_on_import():
    """It would stay in one language for good."""
    assert list(_calls_on_import(ast.parse("A = _('a')\ndef f(b=_('b')):\n    return _('c')"))) == [1, 2]
    sources = {path: path.read_text() for path in (messages.ROOT / "app").rglob("*.py")}
    users = {path: source for path, source in sources.items() if re.search(r"\b_\(|gettext\(|shipped\(", source)}
    assert [(path, line) for path, source in users.items() for line in _calls_on_import(ast.parse(source))] == []
