"""Error codes for requests for data that retention has pruned."""

from shelfgate.errors.problem import Code, Layer
from shelfgate.i18n import N_


class RetentionCode(Code, layer=Layer.SYSTEM):
    ROWS_PRUNED = (
        N_("The task's rows were pruned"),
        N_("The raw rows of this task, and what they proposed, were pruned on %(day)s."),
        N_("Each row's outcome and errors are kept, and so is every version. To send rows again, use your own copy."),
    )
    FILE_PRUNED = (
        N_("The file was pruned"),
        N_("“%(name)s” was pruned, since it is older than files are kept."),
        N_("Upload it again, or ask for a new download."),
    )
    EVENTS_PRUNED = (
        N_("Those events were pruned"),
        N_("The events up to position %(position)s, written until %(time)s, were pruned."),
        N_("Start after that point. For what changed before it, read the products as they are now."),
    )
    RECORD_PRUNED = (
        N_("That record was pruned"),
        N_("It had ended, and was older than such records are kept."),
        N_("Its task and the audit log still say what happened."),
    )
    PRUNING_FAILED = (
        N_("Pruning failed"),
        N_("The pruning job keeps failing: %(cause)s"),
        N_("Remove the cause and prune again. It goes on where it stopped."),
    )
