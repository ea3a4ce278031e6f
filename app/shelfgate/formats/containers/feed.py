"""RSS and Atom product feeds. Each item is a row, numbered from 1, and each kind of element a column."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from xml.parsers import expat

from shelfgate.errors import FileCode
from shelfgate.formats import limits
from shelfgate.formats.containers.base import Container, Lines, SheetLine, limit_expansion
from shelfgate.formats.containers.encoding import encoding_refusal, listed_name
from shelfgate.formats.containers.xml_stream import Handler, parse

_ROOTS = ("rss", "feed", "rdf")
_OTHER_ROOTS = {"html": "HTML", "table": "HTML", "meta": "HTML", "workbook": "XML Spreadsheet 2003"}
_LISTS = ("additional_image_link",)
_TEXTS = ("title", "description", "summary", "content")  # these may hold XHTML
_PREVIEW_ITEMS = 500


class XmlFeed(Container):
    kind = "feed"

    def __init__(self, path: Path, codec: str, whole: bool) -> None:
        self._path, self._codec = path, codec
        self.encoding = listed_name(codec)
        item_ends = (chunk.count("</item>") + chunk.count("</entry>") for chunk in self._chunks())
        if whole and sum(item_ends) > limits.MAX_ROWS:  # counting is far quicker than parsing
            raise limits.too_many_rows()
        names: dict[str, None] = {}
        for row_no, item in enumerate(islice(self._items(), None if whole else _PREVIEW_ITEMS), 1):
            names.update(dict.fromkeys(item))
            if len(names) > limits.MAX_COLUMNS:
                raise limits.too_many_columns(row_no)
            if row_no > limits.MAX_ROWS:
                raise limits.too_many_rows()
        self.headers = list(names)

    def lines(self, sheet: str) -> Lines:
        names, items = self.headers or (), enumerate(self._items(), 1)
        lines = (SheetLine(row_no, [item.get(name, "") for name in names]) for row_no, item in items)
        yield from limit_expansion(lines, self._path.stat().st_size)

    def _chunks(self) -> Iterator[str]:
        with self._path.open(encoding=self._codec, newline="") as file:
            # Shop plug-ins often print empty lines before the declaration, which XML forbids.
            yield file.read(8192).lstrip("\ufeff \t\r\n")
            while chunk := file.read(64 * 1024):
                yield chunk

    def _items(self) -> Iterator[dict[str, str]]:
        try:
            yield from parse(self._chunks(), _ItemHandler())
        except UnicodeError:
            raise encoding_refusal(self._path, self._codec) from None
        except expat.ExpatError as error:
            raise FileCode.XML_INVALID.refusal(line=error.lineno, cause=expat.ErrorString(error.code)) from None


class _ItemHandler(Handler[dict[str, str]]):
    def __init__(self) -> None:
        super().__init__()
        self._row_no = self._size = 0
        self._item_depth = 0  # 0 outside an item
        self._item: dict[str, str] = {}
        self._name = self._text = ""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        local = self.local[name].lower()
        if self.depth == 1 and local not in _ROOTS:
            raise FileCode.FILE_UNSUPPORTED.refusal(format=_OTHER_ROOTS.get(local, "XML"))
        if not self._item_depth:
            if local in ("item", "entry"):
                self._item_depth, self._item, self._size = self.depth, {}, 0
                self._row_no += 1
        elif self.depth == self._item_depth + 1:
            is_page = local == "link" and attributes.get("rel", "alternate") == "alternate"
            self._name, self._text = local, attributes.get("href", "") if is_page else ""

    def text(self, data: str) -> None:
        # Deeper elements, such as the price inside `shipping`, are not the item's own values.
        below = self.depth - self._item_depth
        if self._item_depth and (below == 1 or (below > 1 and self._name in _TEXTS)):
            self._text += data
            self._size += len(data)
            if len(self._text) > limits.MAX_CELL:
                raise limits.cell_too_long(self._row_no)
            if self._size > limits.MAX_ROW:
                raise limits.row_too_long(self._row_no)

    def end(self, name: str) -> None:
        if self.depth == self._item_depth:
            self.results.append(self._item)
            self._item_depth = 0
        elif self._item_depth and self.depth == self._item_depth + 1:
            text, before = self._text.strip(), self._item.get(self._name)
            if before and self._name in _LISTS:
                self._item[self._name] = f"{before}\n{text}"
            elif not before or (text and name.startswith("g:")):
                self._item[self._name] = text
        self.depth -= 1
