"""Bring the catalogs up to date with the texts that the code and the templates mark: `make messages`."""

import io
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, extract, pofile

from shelfgate import i18n

ROOT = Path(__file__).resolve().parents[1]
_SOURCES = {"python": ("app/**/*.py", "jobs/**/*.py"), "jinja2": ("templates/**/*.html",)}
_OPTIONS = {"silent": "false", "newstyle_gettext": "true"}


def _sources() -> Iterator[tuple[str, Path]]:
    for method, patterns in _SOURCES.items():
        yield from ((method, path) for pattern in patterns for path in sorted(ROOT.glob(pattern)))


def marked() -> Catalog:
    found = Catalog()
    for method, path in _sources():
        source = path.read_bytes()
        if b"_(" in source or b"gettext(" in source:
            for line, text, _comments, context in extract.extract(method, io.BytesIO(source), options=_OPTIONS):
                found.add(text, locations=[(str(path.relative_to(ROOT)), line)], context=context)
    return found


def path_of(tag: str) -> Path:
    return i18n.CATALOGS / f"{i18n.locale_of(tag)}.po"


def read(tag: str) -> Catalog:
    with path_of(tag).open("rb") as source:
        return pofile.read_po(source, abort_invalid=True)


def write(tag: str, catalog: Catalog) -> None:
    """Sorted, and without line numbers or dates, so that a diff shows only what has changed. The header is kept."""
    for message in catalog:
        message.flags &= {"fuzzy"}  # Babel takes "100% linen" for a format
    entries = io.BytesIO()
    pofile.write_po(entries, catalog, width=0, no_location=True, omit_header=True, sort_output=True)
    header = path_of(tag).read_bytes().partition(b"\n\n")[0].rstrip()
    path_of(tag).write_bytes(header + b"\n\n" + entries.getvalue().rstrip() + b"\n")


def main() -> None:
    texts = marked()
    for tag in i18n.LANGUAGES.keys() - {i18n.ENGLISH}:
        catalog = read(tag)
        catalog.update(texts, no_fuzzy_matching=True)
        catalog.obsolete.clear()
        write(tag, catalog)
        missing = sum(not any(message.string or ()) for message in catalog)
        print(f"{path_of(tag).relative_to(ROOT)}: {len(catalog)} texts, {missing} to translate")


if __name__ == "__main__":
    main()
