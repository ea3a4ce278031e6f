"""A category's own fields and a SKU's options, as schema.org properties."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from shelfgate.channels.jsonld.mapping.text import without_entities
from shelfgate.channels.jsonld.mapping.values import SCHEMA, CategoryMapping, MappedField, Properties
from shelfgate.i18n import N_
from shelfgate.model.document import Attribute, Product, Sku
from shelfgate.model.keys import fold

PropertyOwner = Literal["item", "offer", "place", "audience"]

LODGINGS = ("Hotel", "Motel", "Hostel", "Resort", "BedAndBreakfast", "LodgingBusiness")
ROOMS = ("HotelRoom", "Suite", "Room", "Apartment", "Accommodation")
OTHER_TYPES = ("IndividualProduct", "ProductModel", "Book", "Ticket", "Service", "SoftwareApplication", "Vehicle")
# What a category's `jsonld_type` may be.
TYPES = ("Product", *LODGINGS, *ROOMS, *OTHER_TYPES)

# The only properties that Google lets variants differ by, with the option names that mean them.
_OPTION_NAMES = {
    "color": "color colour farbe couleur colore cor kleur цвет 颜色 顏色 色",
    "size": "size größe taille talla tamaño taglia maat размер 尺码 尺碼 尺寸 サイズ",
    "material": "material fabric matière matériau materiale материал 材质 材質",
    "pattern": "pattern muster motif estampado узор 图案",
    "suggestedGender": "gender geschlecht sexe género пол 性别",
}
_OPTIONS = {fold(name): term for term, names in _OPTION_NAMES.items() for name in names.split()}
_CONDITIONS = {word: f"{SCHEMA}{word.title()}Condition" for word in ("new", "used", "refurbished", "damaged")}


def _text(spec: MappedField, value: Attribute) -> str:
    return str(value)


def _number(spec: MappedField, value: Attribute) -> Attribute | float:
    """Convert a decimal, which is stored as text, to a JSON number."""
    if spec.type != "decimal":
        return value
    return int(value) if str(value).lstrip("-").isdigit() else float(value)


def _quantity(spec: MappedField, value: Attribute) -> Properties:
    return {"@type": "QuantitativeValue", "value": _number(spec, value)} | _unit(spec)


def _unit(spec: MappedField) -> Properties:
    return {"unitCode": spec.unit} if spec.unit else {}


def _named(kind: str) -> Callable[[MappedField, Attribute], Properties]:
    return lambda _spec, value: {"@type": kind, "name": str(value)}


def _additional(spec: MappedField, value: Attribute) -> list[Properties]:
    return [property_value(spec.label, _number(spec, value)) | _unit(spec)]


def _amenities(spec: MappedField, value: Attribute) -> list[Properties]:
    """Map a yes-or-no field to one amenity, and a text to one for each comma-separated name."""
    amenities = {spec.label: value} if isinstance(value, bool) else dict.fromkeys(str(value).split(","), True)
    kind = "LocationFeatureSpecification"
    return [{"@type": kind, "name": name.strip(), "value": has} for name, has in amenities.items() if name.strip()]


def property_value(name: str, value: object) -> Properties:
    return {"@type": "PropertyValue", "name": name, "value": value}


_Rule = tuple[PropertyOwner, Callable[[MappedField, Attribute], Any]]
_PLAIN: _Rule = ("item", _text)

# What a field's `jsonld` may be: where the property goes, and what its value looks like.
PROPERTIES: Mapping[str, _Rule] = {
    **dict.fromkeys(("color", "material", "pattern", "model", "category", "keywords", "bed"), _PLAIN),
    **dict.fromkeys(("releaseDate", "productionDate"), _PLAIN),
    **dict.fromkeys(("weight", "height", "width", "depth", "floorSize", "occupancy"), ("item", _quantity)),
    "size": ("item", lambda spec, value: _quantity(spec, value) if spec.unit else str(value)),
    "manufacturer": ("item", _named("Organization")),
    "countryOfOrigin": ("item", _named("Country")),
    "additionalProperty": ("item", _additional),
    "itemCondition": ("offer", lambda _spec, value: _CONDITIONS.get(fold(str(value)), value)),
    **dict.fromkeys(("validFrom", "validThrough"), ("offer", _text)),
    "suggestedGender": ("audience", _text),
    **dict.fromkeys(("suggestedMinAge", "suggestedMaxAge"), ("audience", _number)),
    **dict.fromkeys(("checkinTime", "checkoutTime", "telephone"), ("place", _text)),
    **dict.fromkeys(("petsAllowed", "numberOfRooms"), ("place", _number)),
    "starRating": ("place", lambda spec, value: {"@type": "Rating", "ratingValue": _number(spec, value)}),
    "amenityFeature": ("place", _amenities),
}


@dataclass(slots=True)
class SkuProperties:
    item: Properties = field(default_factory=dict)
    offer: Properties = field(default_factory=dict)
    place: Properties = field(default_factory=dict)
    audience: Properties = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)

    def add(self, owner: PropertyOwner, name: str, value: Any, source: str) -> None:
        properties: Properties = getattr(self, owner)
        properties[name] = properties.get(name, []) + value if isinstance(value, list) else value
        self.sources["audience" if owner == "audience" else name] = source


def describe(product: Product, sku: Sku, category: CategoryMapping) -> SkuProperties:
    """Map a SKU's attributes and options to properties. An unknown name is passed on, for the checks to refuse."""
    properties = SkuProperties()
    if product.attributes or sku.attributes:
        for spec in category.fields:
            value = (sku if spec.scope == "sku" else product).attributes.get(spec.name)
            if value is not None:
                value = without_entities(value) if isinstance(value, str) else value
                owner, shape = PROPERTIES.get(spec.jsonld, _PLAIN)
                properties.add(owner, spec.jsonld, shape(spec, value), N_("A field of the category"))
    for name, choice in (map(without_entities, option) for option in sku.options):
        if term := _OPTIONS.get(fold(name)):
            properties.add(PROPERTIES[term][0], term, choice, N_("The SKU's options"))
        else:
            properties.add("item", "additionalProperty", [property_value(name, choice)], N_("The SKU's options"))
    if properties.audience:
        properties.item["audience"] = {"@type": "PeopleAudience"} | properties.audience
    return properties


def varies_by(variants: list[Properties]) -> list[str]:
    def values(term: str) -> set[str]:
        return {repr(variant.get(term) or variant.get("audience", {}).get(term)) for variant in variants}

    return [SCHEMA + term for term in _OPTION_NAMES if len(values(term)) > 1]


def types_of(category: CategoryMapping) -> tuple[str | list[str], str | None]:
    """Return the type of what is sold, and of the lodging that holds it. Google reads offers only from a Product."""
    kind = category.jsonld_type
    if kind in LODGINGS:
        return ["Product", "HotelRoom"], kind
    return kind if kind == "Product" else ["Product", kind], "Hotel" if kind in ROOMS else None
