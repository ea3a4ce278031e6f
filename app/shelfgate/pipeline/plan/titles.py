"""Splits titles that each name a variant: the variant keeps its title, and the product gets the shared words."""

import re
from collections.abc import Sequence

from shelfgate.model.document import Product, Sku, Status
from shelfgate.model.keys import fold
from shelfgate.model.source import ParentLink
from shelfgate.pipeline.product_plan import PlanItem

Options = Sequence[tuple[str, str]]

_LETTER = "[0-9A-Za-zÀ-ɏЀ-ӿ'’]"  # of the scripts that put spaces between words
_PUNCTUATION = " -–—,;:/|·()[]，、：（）【】"
_EMPTY_BRACKETS = re.compile(r"[(\[（【][\s,;/|，、-]*[)\]）】]")
_LABELS = frozenset({"in", "size", "color", "colour"})


def split_titles(items: Sequence[PlanItem], live: Product | None) -> None:
    """Move each variant's own title to its row's SKU fields. The rows must have been matched with their SKUs."""
    titled = [item for item in items if item.sku_id is not None and item.row.product.get("title")]
    if not titled or any(item.row.exported or "title" in item.row.sku for item in titled):
        return
    skus = {sku.id: sku for sku in live.skus} if live else {}
    is_feed = titled[0].row.parent_link is ParentLink.NO_PARENT_ROWS
    has_own = any(sku.title for sku in skus.values())
    if not (is_feed or has_own or len({item.row.product["title"] for item in titled}) > 1):
        return
    options = {sku_id: sku.options for sku_id, sku in skus.items()}
    options |= {item.sku_id: item.row.options for item in items if item.sku_id is not None and item.row.options}
    common = set.intersection(*map(set, options.values())) if options else set()
    distinctive = {sku_id: [pair for pair in pairs if pair not in common] for sku_id, pairs in options.items()}
    titles = [(item.row.product["title"], distinctive.get(item.sku_id or 0, [])) for item in titled]
    if not is_feed and not all(names_option(*pair) for pair in titles):
        return
    listed = {item.sku_id for item in titled}
    absent = [sku for sku in skus.values() if sku.id not in listed and sku.status is not Status.OFFLINE]
    parents = (item.row.product.get("title") for item in items if item.sku_id is None)
    title = next(filter(None, parents), None)
    if live and live.title and absent and not title:
        title = _title_beside_absent(titled[0], titles, live.title, absent, distinctive)
    title = title or shared_title(titles)
    for item in titled:
        own = item.row.product["title"]
        item.row.sku["title"], item.row.product["title"] = None if own == title else own, title


def _title_beside_absent(
    first: PlanItem,
    titles: Sequence[tuple[str, Options]],
    live_title: str,
    absent: Sequence[Sku],
    distinctive: dict[int, list[tuple[str, str]]],
) -> str:
    """Choose the product's title when the rows hold only some of its variants."""
    stated, options = titles[0]
    is_same = all(title == stated for title, _ in titles)
    is_general = is_same and not (names_option(stated, options) or first.row.partial or any(s.title for s in absent))
    if is_general or (is_same and stated == live_title):
        return stated
    # The product may carry the title of a variant that was alone, or came first.
    named = [sku for sku in absent if not sku.title and names_option(live_title, distinctive[sku.id])]
    if not named:
        return live_title
    owner = max(named, key=lambda sku: sum(names_option(live_title, [pair]) for pair in distinctive[sku.id]))
    title = shared_title([(live_title, distinctive[owner.id]), *titles])
    if title != live_title:
        first.other_skus.setdefault(owner.id, {})["title"] = live_title
    return title


def names_option(title: str, options: Options) -> bool:
    return any(_mentions(title, value) for _, value in options)


def shared_title(titles: Sequence[tuple[str, Options]]) -> str:
    """Return the words that all of these titles have, leaving out each one's own option values."""
    first, first_options = titles[0]
    if all(title == first for title, _ in titles):
        return first
    own, *others = (_without_options(*pair).split() for pair in titles)
    everywhere = set.intersection(*({_key(word) for word in words} for words in others))
    labels = _LABELS | {fold(name) for name, _ in first_options}
    shared = [word for word in own if not _key(word) or _key(word) in everywhere]
    return _tidy(shared, labels) or _tidy(own, labels) or first


def _mentions(title: str, value: str) -> list[re.Match[str]]:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, value) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, value[-1:]) else ""
    return list(re.finditer(before + re.escape(value) + after, title, re.IGNORECASE)) if value else []


def _without_options(title: str, options: Options) -> str:
    """Remove the last mention of each option value: `Black Forest mug, Black` has the colour in its name too."""
    for _, value in sorted(options, key=lambda pair: -len(pair[1])):
        for last in _mentions(title, value)[-1:]:
            title = title[: last.start()] + title[last.end() :]
    return _EMPTY_BRACKETS.sub("", title)


def _key(word: str) -> str:
    return fold(word.strip(_PUNCTUATION))


def _tidy(words: list[str], labels: frozenset[str]) -> str:
    """Join words, without the separators and option names that their neighbours' removal has left dangling."""
    while words and (not _key(words[-1]) or _key(words[-1]) in labels):
        words = words[:-1]
    kept = [word for n, word in enumerate(words) if _key(word) or (n and _key(words[n - 1]))]
    text = " ".join(kept).strip(" -–—,;:/|·，、：")
    return text if text.count("(") == text.count(")") else text.replace("(", "").replace(")", "")
