"""Error codes for reports, alert thresholds and the site's address."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class ReportCode(Code, layer=Layer.SCHEMA):
    DAY_INVALID = (
        N_("Not a day"),
        N_("“%(value)s” is not a day."),
        N_("Write it as year, month and day, such as 2026-03-31."),
    )
    DAY_OUT_OF_RANGE = (
        N_("There are no figures for that day"),
        N_("%(value)s is not between the year 2000 and today, which is %(today)s in the site's time zone."),
        N_("Choose today or an earlier day."),
    )
    PERIOD_INVALID = (
        N_("Not a period"),
        N_("A period runs forwards, over %(limit)s days at most."),
        N_("Choose a first day that is on the last day or shortly before it."),
    )
    THRESHOLD_INVALID = (
        N_("A threshold is out of range"),
        N_("“%(label)s” must be a whole number from 0 to %(highest)s."),
        N_("Enter a number in that range; 0 turns the alert off."),
    )
    SITE_ADDRESS_INVALID = (
        N_("Not a site address"),
        N_("“%(value)s” is not an address that product pages can be under."),
        N_("Write it like https://shop.example.com, with no ? or # part."),
    )
