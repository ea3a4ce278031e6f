"""Why the API turned a request away."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class ApiCode(Code):
    TOKEN_INVALID = (
        Layer.SYSTEM,
        N_("No valid token"),
        N_("The request has no token, or its token is unknown or revoked."),
        N_("Send “Authorization: Bearer TOKEN”, with a token from “shelfgate token add NAME”."),
    )
    NOT_PERMITTED = (
        Layer.SYSTEM,
        N_("Your role does not allow this"),
        N_("The token's user has no role that allows this request."),
        N_("Use the token of a user who has, or ask an admin for another role."),
    )
    BODY_INVALID = (
        Layer.SCHEMA,
        N_("The request body is not valid"),
        N_("The body is not the JSON that this route takes."),
        N_("Correct what “errors” lists, and send it again."),
    )
    USER_INACTIVE = (
        Layer.SYSTEM,
        N_("The user may not sign in"),
        N_("“%(name)s” may not sign in, so a token would not work."),
        N_("Let the user sign in again first."),
    )
