"""Error codes for an outdated search index and for quality inspections."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class SearchCode(Code, layer=Layer.SYSTEM):
    SEARCH_BEHIND = (
        N_("The search index is catching up"),
        N_("Many products have changed a moment ago, so these words might choose the wrong ones."),
        N_("Try again shortly, or choose the products by category or by ticking them. The index needs a worker."),
    )
    SEARCH_PAUSED = (
        N_("The search index is paused"),
        N_("Many products have changed since it was paused, so these words might choose the wrong ones."),
        N_("Ask an operator to resume it, or choose the products by category or by ticking them."),
    )


class QualityCode(Code, layer=Layer.SYSTEM):
    TAKE_DOWN_GREW = (
        N_("More products than you saw"),
        N_("You agreed to take %(seen)s products offline, and by now they are %(count)s. None was taken offline."),
        N_("Reload the page, look at them and decide again."),
    )
    INSPECTION_FAILED = (
        N_("The inspection keeps failing"),
        N_("The inspection could not go on: %(cause)s"),
        N_("Remove the cause and run it again. It goes on where it stopped."),
    )
