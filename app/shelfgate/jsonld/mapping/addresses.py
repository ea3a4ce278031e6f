"""The addresses of pages and images."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from shelfgate.errors import MarkupCode, Problem
from shelfgate.i18n import N_
from shelfgate.jsonld.mapping.values import Recipe, Shop
from shelfgate.model.document import Product, Sku
from shelfgate.model.hosts import is_listed, is_web_address

DEFAULT_PATTERN = "/p/{sku_id}.html"
PLACEHOLDER = re.compile(r"\{(sku_id|sku|product|merchant)\}")
VARIANT_PARAMETER = "variant"

_UNSAFE = re.compile(r'[\s"<>\\^`{|}]')
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)


def tidy(url: str) -> str:
    """Escape what a browser would, such as the spaces in a file name."""
    if _UNSAFE.search(url):
        url = _UNSAFE.sub(lambda found: quote(found[0], safe=""), url.strip())
    return f"https:{url}" if url.startswith("//") else url


def absolute(url: str, address: str) -> str:
    url = tidy(url)
    return url if _HAS_SCHEME.match(url) else f"{address}/{url.lstrip('/')}"


def is_usable(image: str, hosts: tuple[str, ...]) -> bool:
    return is_listed(image, hosts) if hosts else is_web_address(image)


def usable_images(images: Iterable[str], hosts: tuple[str, ...]) -> list[str]:
    return [image for image in dict.fromkeys(map(tidy, images)) if is_usable(image, hosts)]


def image_problem(image: str) -> Problem:
    """For an image that is not usable."""
    code = MarkupCode.IMAGE_HOST_REFUSED if is_web_address(tidy(image)) else MarkupCode.IMAGE_NOT_ABSOLUTE
    return code.error("images", value=image[:200])


def pattern_of(shop: Shop, recipe: Recipe) -> str:
    return recipe.options.url_patterns.get(shop.code, DEFAULT_PATTERN)


def page_urls(product: Product, shop: Shop, recipe: Recipe) -> tuple[dict[int, tuple[str, str]], str | None]:
    """Each SKU's own address with its source, and the page that all the variants share, if there is one."""
    pages = {sku.id: _page(product, sku, shop, recipe) for sku in product.skus}
    if len(pages) == 1:
        return pages, None
    uses = Counter(url for url, _source in pages.values())
    distinct = {
        sku_id: (_with_variant(url, sku_id) if uses[url] > 1 else url, source)
        for sku_id, (url, source) in pages.items()
    }
    if product.url:
        return distinct, absolute(product.url, recipe.address)
    return distinct, next(iter(uses)) if len(uses) == 1 else None


def _page(product: Product, sku: Sku, shop: Shop, recipe: Recipe) -> tuple[str, str]:
    if sku.url:
        return absolute(sku.url, recipe.address), N_("The SKU's own URL")
    if product.url:
        return absolute(product.url, recipe.address), N_("The product's own URL")
    pattern, source = pattern_of(shop, recipe), N_("The merchant's URL pattern")
    if pattern == DEFAULT_PATTERN:
        return f"{recipe.address}/p/{sku.id}.html", source
    values = {"sku_id": str(sku.id), "sku": sku.code or str(sku.id), "product": product.key, "merchant": shop.code}
    return absolute(PLACEHOLDER.sub(lambda found: quote(values[found[1]], safe=""), pattern), recipe.address), source


def _with_variant(url: str, sku_id: int) -> str:
    page, mark, fragment = url.partition("#")
    return f"{page}{'&' if '?' in page else '?'}{VARIANT_PARAMETER}={sku_id}{mark}{fragment}"
