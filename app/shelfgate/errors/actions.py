"""Error codes for refused commands and console actions."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class ActionCode(Code, layer=Layer.SYSTEM):
    SETTING_INVALID = (
        N_("A setting is wrong"),
        N_("The setting %(field)s is wrong: %(cause)s."),
        N_("Correct it in the environment or in shelfgate.toml."),
    )
    DATA_KEY_WRONG = (
        N_("The data key does not fit"),
        N_("This site's codes and credentials are encrypted with another key than this process has."),
        N_("Set SHELFGATE_DATA_KEY on every host to the site's key, which is the file data-key in its first home."),
    )
    DATABASE_UNAVAILABLE = (
        N_("The database cannot be reached"),
        N_("The database cannot be used: %(cause)s"),
        N_("Check SHELFGATE_DATABASE_URL, and that the server runs."),
    )
    REDIS_UNAVAILABLE = (
        N_("Redis cannot be reached"),
        N_("Redis cannot be used: %(cause)s"),
        N_("Check SHELFGATE_REDIS_URL, or unset it to run the jobs without a broker."),
    )
    DATABASE_TOO_NEW = (
        N_("The database is newer than the program"),
        N_("The database is at revision %(revision)s, which this version of Shelfgate does not know."),
        N_("Upgrade Shelfgate."),
    )
    ADDRESS_UNAVAILABLE = (
        N_("The address cannot be used"),
        N_("Cannot listen on %(address)s: %(cause)s."),
        N_("Choose another port with --port."),
    )
    NOT_FOUND = (N_("Not found"), N_("There is no %(kind)s “%(name)s”."), N_("Check the spelling."))
    NAME_INVALID = (
        N_("A name that cannot be used"),
        N_("“%(value)s” cannot be used as a %(field)s."),
        N_("Use up to 64 letters, digits, dots, dashes, underscores and @ signs."),
        Layer.SCHEMA,
    )
    NAME_TAKEN = (
        N_("The name is taken"),
        N_("“%(value)s” is already in use."),
        N_("Choose another one."),
        Layer.SCHEMA,
    )
    PASSWORD_TOO_SHORT = (
        N_("The password is too short"),
        N_("The password has fewer than %(minimum)s characters."),
        N_("Choose a longer one."),
        Layer.SCHEMA,
    )
    ROLE_NEEDED = (N_("No role"), N_("The user has no role."), N_("Choose at least one role."), Layer.SCHEMA)
    MERCHANT_NEEDED = (
        N_("No merchant"),
        N_("No merchant is chosen."),
        N_("Choose the merchant (--merchant CODE)."),
        Layer.SCHEMA,
    )
    FILE_NEEDED = (
        N_("No file"),
        N_("No file is chosen."),
        N_("Choose the spreadsheet or feed to upload."),
        Layer.SCHEMA,
    )
    NOTHING_CHOSEN = (
        N_("Nothing is chosen"),
        N_("Nothing is ticked."),
        N_("Go back and tick at least one."),
        Layer.SCHEMA,
    )
    LAST_ADMIN = (
        N_("The last admin"),
        N_("This would leave no active admin."),
        N_("Make another user an admin first."),
    )
    CURRENCY_INVALID = (
        N_("Unknown currency"),
        N_("“%(value)s” is not a currency code."),
        N_("Use a three-letter ISO 4217 code, such as EUR."),
        Layer.SCHEMA,
    )
    SIGN_IN_FAILED = (
        N_("Wrong name or password"),
        N_("The name or the password is wrong."),
        N_("Try again, or ask an admin to set a new password."),
    )
    SIGN_IN_THROTTLED = (
        N_("Too many attempts"),
        N_("There were too many failed attempts to sign in."),
        N_("Wait a quarter of an hour, or ask an admin to set a new password."),
    )
    ALREADY_DECIDED = (
        N_("Already decided"),
        N_("This change no longer waits for review."),
        N_("Go on to the next one."),
        Layer.REVIEW,
    )
    CHANGED_SINCE_SEEN = (
        N_("The change is no longer what you saw"),
        N_("The change or the live product was altered after you opened this page."),
        N_("Read the diff again, then decide."),
        Layer.REVIEW,
    )
    OWN_CHANGE = (
        N_("Your own change"),
        N_("You submitted this change, so you cannot review it."),
        N_("Ask another reviewer."),
        Layer.REVIEW,
    )
    REASON_NEEDED = (
        N_("No reason"),
        N_("Rejecting a change, or sending it back, needs a reason."),
        N_("Tell the merchant what to change."),
        Layer.REVIEW,
    )
    TASK_MOVED_ON = (
        N_("The task has moved on"),
        N_("That is not possible at the task's present stage."),
        N_("Reload the task to see where it stands."),
    )
