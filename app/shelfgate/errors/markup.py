"""Why a product has no JSON-LD."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class MarkupCode(Code):
    IMAGE_MISSING = (
        Layer.JSONLD,
        N_("No image, so no JSON-LD"),
        N_("The product has no image with a full web address, so it gets no JSON-LD."),
        N_("Add an image address that starts with https://. The product stays online meanwhile."),
    )
