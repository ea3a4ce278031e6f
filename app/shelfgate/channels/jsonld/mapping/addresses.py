"""The addresses of pages and images."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from shelfgate.channels.jsonld.mapping.values import RenderConfig
from shelfgate.errors import JsonLdCode, Problem
from shelfgate.i18n import N_
from shelfgate.model.document import Product, Sku
from shelfgate.model.hosts import is_listed, is_web_address, with_scheme

DEFAULT_PATTERN = "/p/{sku_id}.html"
PLACEHOLDER = re.compile(r"\{(sku_id|sku|product|merchant)\}")
VARIANT_PARAMETER = "variant"

Page = tuple[str | None, str]  # its address, and where that comes from

_UNSAFE = re.compile(r'[\s"<>\\^`{|}]')
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)


def escape_url(url: str) -> str:
    """Escape what a browser would, such as the spaces in a file name."""
    if _UNSAFE.search(url):
        url = _UNSAFE.sub(lambda match: quote(match[0], safe=""), url.strip())
    return f"https:{url}" if url.startswith("//") else url


def absolute(url: str, address: str | None) -> str | None:
    """Return a page's full address. For a path, return None until the site's address is known."""
    url = with_scheme(escape_url(url))
    if _HAS_SCHEME.match(url):
        return url
    return f"{address}/{url.lstrip('/')}" if address else None


def is_usable(image: str, hosts: tuple[str, ...]) -> bool:
    return is_listed(image, hosts) if hosts else is_web_address(image)


def usable_images(images: Iterable[str], hosts: tuple[str, ...]) -> list[str]:
    return [image for image in dict.fromkeys(map(escape_url, images)) if is_usable(image, hosts)]


def image_problem(image: str) -> Problem:
    """Return the reason why `is_usable` refuses an image."""
    code = JsonLdCode.IMAGE_HOST_REFUSED if is_web_address(escape_url(image)) else JsonLdCode.IMAGE_NOT_ABSOLUTE
    return code.error("images", value=image[:200])


def page_urls(product: Product, merchant_code: str, config: RenderConfig) -> tuple[dict[int, Page], str | None]:
    """Return each SKU's own page, and the address that all the variants share, if there is one."""
    pages = {sku.id: _page(product, sku, merchant_code, config) for sku in product.skus}
    if len(pages) == 1:
        return pages, None
    uses = Counter(url for url, _source in pages.values())
    distinct = {
        sku_id: (_with_variant(url, sku_id) if url and uses[url] > 1 else url, source)
        for sku_id, (url, source) in pages.items()
    }
    if product.url:
        return distinct, absolute(product.url, config.address)
    return distinct, next(iter(uses)) if len(uses) == 1 else None


def _page(product: Product, sku: Sku, merchant_code: str, config: RenderConfig) -> Page:
    if sku.url:
        given, source = sku.url, N_("The SKU's own URL")
    elif product.url:
        given, source = product.url, N_("The product's own URL")
    else:
        given, source = f"/p/{sku.id}.html", N_("The merchant's URL pattern")
        if pattern := config.options.url_patterns.get(merchant_code):
            code = sku.code or str(sku.id)
            values = {"sku_id": str(sku.id), "sku": code, "product": product.key, "merchant": merchant_code}
            given = PLACEHOLDER.sub(lambda match: quote(values[match[1]], safe=""), pattern)
    url = absolute(given, config.address)
    return url, source if url else N_("The shop's address, which is not set")


def _with_variant(url: str, sku_id: int) -> str:
    page, mark, fragment = url.partition("#")
    return f"{page}{'&' if '?' in page else '?'}{VARIANT_PARAMETER}={sku_id}{mark}{fragment}"
