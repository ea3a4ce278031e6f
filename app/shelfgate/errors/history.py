"""Error codes for what an undo leaves unchanged, and for a refused undo or rollback."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class HistoryCode(Code, layer=Layer.SYSTEM):
    LATER_EDIT_SPARED = (
        N_("A later edit was spared"),
        N_("%(key)s keeps its %(field)s, because of an edit by %(author)s in version %(version)s (task %(task)s)."),
        N_("Edit the product if that value should go too."),
        Layer.PUBLISH,
    )
    LATER_COUNT_SPARED = (
        N_("A later count was spared"),
        N_("%(key)s keeps its stock, because %(author)s has counted it since (task %(task)s)."),
        N_("Count it again if that figure is wrong."),
        Layer.PUBLISH,
    )
    PUBLISHED_BY_TWIN = (
        N_("Another task published the same change"),
        N_("Task %(task)s published the very same change first, so this one has nothing to take back."),
        N_("Undo that task too."),
        Layer.PUBLISH,
    )
    COUNT_APPLIED_AFTER_ALL = (
        N_("An unchanged count was applied after all"),
        N_("An older count or an undo had changed the stock since the row was checked. It is %(count)s again."),
        N_("Nothing to do: the latest count holds."),
        Layer.PUBLISH,
    )
    UNDO_TOO_EARLY = (
        N_("The task is still at work"),
        N_("A task cannot be undone while it is at work."),
        N_("Wait until it has finished, or cancel it first."),
    )
    NOTHING_TO_UNDO = (
        N_("There is nothing to undo"),
        N_("The task's plan has not been applied, so it has changed nothing."),
        N_("Cancel it if it should never be."),
    )
    UNDO_OF_UNDO = (
        N_("An undo is not undone"),
        N_("This task is an undo itself."),
        N_("Import the file again, or roll a product back to the version before the undo."),
    )
    UNDO_OUTDATED = (
        N_("The preview is out of date"),
        N_("More of the task has been published since this preview was made. Nothing was undone."),
        N_("Preview the undo again."),
    )
    NOTHING_TO_ROLL_BACK = (
        N_("There is nothing to roll back"),
        N_("The product already is as it was in version %(version)s."),
        N_("Choose another version."),
    )
