"""An import in one step, as the command and the API make it."""

from dataclasses import dataclass, replace
from pathlib import Path

from shelfgate import formats
from shelfgate.catalog.categories import GENERAL
from shelfgate.infra.accounts import Actor, merchants
from shelfgate.infra.db.rows import MerchantRow, TaskRow
from shelfgate.infra.site import Site
from shelfgate.pipeline.statuses import ImportMode
from shelfgate.sources.sheets import mappings, uploads
from shelfgate.sources.sheets.uploads import ImportOptions

# Further down, a file may itself settle how it writes numbers, dates and money.
_SETTLED_BY_LATER_ROWS = ("decimal", "date_order", "currency")


@dataclass(frozen=True)
class Prepared:
    path: Path
    options: ImportOptions
    context: formats.Context
    recalled: bool  # the columns are mapped as they were the last time

    def settled_preview(self) -> formats.Preview:
        """Raises `NeedsAnswer` with the questions that reading the whole file is sure to ask."""
        preview = formats.preview(self.path, self.options.choices, self.context)
        if sure := [q for q in preview.questions if preview.is_whole or q.choice not in _SETTLED_BY_LATER_ROWS]:
            raise formats.NeedsAnswer(tuple(sure))
        return preview


def prepare(
    site: Site,
    path: Path,
    merchant: MerchantRow | None,
    category: str | None,
    mode: ImportMode,
    choices: formats.Choices,
) -> Prepared:
    """A file that cannot be read at all is refused here, before it leaves any trace. The merchant may be new."""
    choices = choices.model_copy(update={"currency": merchants.checked_currency(choices.currency)})
    with site.db.read() as conn:
        code = uploads.category_code(conn, category or GENERAL)
        context = uploads.layout_context(site, conn, code, merchant)
        saved = mappings.saved_for(conn, merchant.id) if merchant else {}
    preview = formats.preview(path, choices, context)
    recalled = mappings.recall(saved, choices, preview, lambda tried: formats.preview(path, tried, context))
    if recalled:
        # In a known dialect a mapping is an exception, and must not linger unseen.
        is_generic = preview.detected.dialect == "generic"
        choices, preview = recalled if is_generic else (mappings.without_mapping(recalled[0], choices), preview)
    options = ImportOptions(choices, code if category else preview.category or code, mode, preview.signature)
    return Prepared(path, options, replace(context, category=options.category), bool(choices.remembered))


def start(
    site: Site, actor: Actor, merchant: MerchantRow, name: str, prepared: Prepared, *, dry_run: bool, approve: bool
) -> TaskRow:
    with prepared.path.open("rb") as stream:
        upload = uploads.receive(site, actor, merchant.id, name, stream)
    return uploads.start_import(site, actor, upload, prepared.options, confirmed=not dry_run, approve_all=approve)


def split_pair(text: str, form: str = "NAME=VALUE") -> tuple[str, str]:
    """`COLUMN=FIELD`, split at the last `=`, since a header may hold one and a field cannot."""
    if "=" not in text.strip("="):
        raise ValueError(f"“{text}” is not of the form {form}")
    left, _, right = text.rpartition("=")
    return left.strip(), right.strip()
