"""Error codes for writes to protected fields and to fields that another source owns."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class OwnershipCode(Code, layer=Layer.PUBLISH):
    FIELD_PROTECTED = (
        N_("A protected field"),
        N_("%(author)s has changed the %(field)s, so the supplier's value is recorded and not applied."),
        N_("Compare the two on the product's page, where the protection can be ended."),
    )
    KEPT_OFFLINE = (
        N_("Kept offline"),
        N_("%(author)s took it offline, so the supplier does not put it back."),
        N_("Put it online yourself, or end the protection on the product's page."),
    )
    FIELD_OWNED_BY_OPS = (
        N_("A field of operations"),
        N_("The %(field)s belongs to operations and is set, so the supplier's value is recorded and not applied."),
        N_("Edit the product to take the value, or give the field to the supplier in its category."),
    )
    FIELD_OWNED_BY_SYSTEM = (
        N_("A field of the system"),
        N_("The %(field)s belongs to the system, and nobody can write it."),
        N_("Leave it as it is, or ask an admin to give it another owner in its category."),
        Layer.TEMPLATE,
    )
    SYSTEM_FIELD_LEFT_OUT = (
        N_("A field of the system is left out"),
        N_("The %(field)s belongs to the system, so the supplier's value is left out."),
        N_("Take it out of the supplier's mapping, or give it another owner in its category."),
    )
    PROTECTION_REASON_NEEDED = (
        N_("No reason"),
        N_("Overriding a supplier's field needs a reason."),
        N_("Say why the supplier's value should not apply."),
        Layer.SCHEMA,
    )
    PROTECTION_REASON_TOO_LONG = (
        N_("The reason is too long"),
        N_("The reason has more than %(limit)s characters."),
        N_("Shorten it."),
        Layer.SCHEMA,
    )
    NOT_PROTECTED = (
        N_("Nothing to change"),
        N_("No field is ticked that is still protected."),
        N_("Tick at least one protected field."),
        Layer.SYSTEM,
    )
