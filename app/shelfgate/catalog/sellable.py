"""Whether a product may be online."""

from shelfgate.errors import Problem, RowCode
from shelfgate.model.document import Product
from shelfgate.model.template import CategoryTemplate


def unsellable_reasons(product: Product, template: CategoryTemplate) -> list[Problem]:
    """A title and a price are checked before this: without them a product is not stored at all."""
    return [
        RowCode.OBJECT_MISSING.warning(name, category=template.code)
        for name in template.required_objects
        if not (all(sku.rate_plans for sku in product.skus) if name == "rate_plans" else getattr(product, name))
    ]
