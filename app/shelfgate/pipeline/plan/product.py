"""The plan for one product: its patch, its stock counts, and the outcome of each of its rows."""

from collections.abc import Sequence

from shelfgate import clock
from shelfgate.catalog import PublishedProduct
from shelfgate.errors import Problem, RowCode
from shelfgate.model.document import Product
from shelfgate.model.keys import fold
from shelfgate.model.merge import rebase
from shelfgate.model.patch import Patch, differing, fields_of
from shelfgate.model.source import SourceRow
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.plan import stock
from shelfgate.pipeline.plan.availability import resolve_availability
from shelfgate.pipeline.plan.compose import ComposedPatch, compose
from shelfgate.pipeline.plan.conflicting import drop_known_counts, report_conflicts
from shelfgate.pipeline.plan.defaults import complete_edit
from shelfgate.pipeline.plan.exported_rows import keep_edited_cells
from shelfgate.pipeline.plan.fragments import fill_from_live
from shelfgate.pipeline.plan.matching import match
from shelfgate.pipeline.plan.titles import split_titles
from shelfgate.pipeline.product_plan import PlanContext, PlanRow, ProductPlan
from shelfgate.pipeline.staging import StagedCount
from shelfgate.pipeline.statuses import Action, ImportMode
from shelfgate.pipeline.validation import Finding, ValidationResult, check, column_name, conflict_problem
from shelfgate.stock import on_hand

# A new product made without one of these, because its cell was unreadable, would be another product.
_DECISIVE = ("title", "status", "category", "description", "brand", "images", "url")


def plan_rows(lines: list[PlanRow], live: PublishedProduct | None, context: PlanContext) -> ProductPlan:
    return plan_each([(lines, live)], context)[0]


def plan_each(
    products: Sequence[tuple[list[PlanRow], PublishedProduct | None]], context: PlanContext
) -> list[ProductPlan]:
    """Each step is taken for all products before the next. Each round fails a row of those that it leaves open."""
    for lines, live in products:
        if live:
            fill_from_live([line.row for line in lines], live.product)
        else:
            _refuse_to_create(lines)
        keep_edited_cells(lines, live, context)
    unsettled = [(lines, live.product if live else None) for lines, live in products]
    now = clock.now()
    for lines, before in unsettled:
        match(lines, before)
        drop_known_counts(lines)
        split_titles(lines, before)
        resolve_availability(lines, before, context, now)
        _enforce_mode(lines, before, context.mode)
    plans: dict[PlanRow, ProductPlan] = {}  # by their first line
    while unsettled := [
        (lines, before) for lines, before in unsettled if lines[0] not in plans and _goes_on(lines, before)
    ]:
        composed = [compose(lines, before, context) for lines, before in unsettled]
        checked = [_check(before, one.patch, context) for (_, before), one in zip(unsettled, composed, strict=True)]
        for (lines, before), one, result in zip(unsettled, composed, checked, strict=True):
            if report_conflicts(lines, one, before, context):
                continue
            if not result.findings or _passes(lines, one, result, is_new=before is None):
                plans[lines[0]] = _conclude(lines, one, before, result.after, context)
    return [plans.get(lines[0]) or ProductPlan(lines) for lines, _ in products]


def _refuse_to_create(lines: Sequence[PlanRow]) -> None:
    for line in lines:
        if problem := line.row.if_new:
            line.report(problem)
            line.is_repeat = problem.is_warning


def _goes_on(lines: Sequence[PlanRow], before: Product | None) -> bool:
    if before is None:
        _fail_orphans(lines)
    return any(line.counts for line in lines)


def _check(before: Product | None, patch: Patch, context: PlanContext) -> ValidationResult:
    if not patch:
        return ValidationResult(None, [])
    checked = check(before, patch, context.templates, context.known, from_supplier=context.from_supplier)
    checked.findings.extend(stock.open_locks(before, patch, checked.after, context))
    return checked


def _passes(lines: Sequence[PlanRow], composed: ComposedPatch, checked: ValidationResult, *, is_new: bool) -> bool:
    """Tell the rows of the findings. If it does not pass, at least one more row has failed."""
    taking_part = [line for line in lines if line.counts]
    for finding in _worth_telling(checked.errors) or checked.findings:
        _blame(finding, lines, composed, is_new=is_new)
    if checked.errors and all(line.counts for line in taking_part):
        # The next round would be the same, as when the others move a SKU whose own row has failed.
        for line in [line for line in composed.authors.get("category", []) if line.counts] or taking_part:
            line.report(checked.errors[0].problem)
    return not checked.errors


def plan_edit(item_no: int, edit: Edit, live: PublishedProduct | None, context: PlanContext) -> ProductPlan:
    line = PlanRow(item_no, SourceRow(item_no + 1, edit.product_key))
    plan, patch, counts = ProductPlan([line]), edit.patch, dict(edit.counts)
    base = context.versions.get((live.id, edit.base_version)) if live and edit.base_version else None
    known = {sku.id for sku in base.skus} if base else set()
    unknown = any(sku_id > 0 and sku_id not in known for sku_id in patch.skus) or any(
        sku_id not in patch.skus if sku_id < 0 else sku_id not in known for sku_id in counts
    )
    if unknown or (edit.base_version and base is None):
        line.report(RowCode.SKU_NOT_FOUND.error("product", key=edit.product_key))
        return plan
    if live and base is None:
        line.report(RowCode.SKU_EXISTS.error("product", key=edit.product_key))
        return plan
    patch, warnings = complete_edit(patch, base, context)
    for warning in warnings:
        line.report(warning)
    patch = _without_no_ops(base, patch)
    if live:
        rebased = rebase(base, live.product, patch)
        patch, counts = rebased.patch, {rebased.adopted.get(s, s): count for s, count in counts.items()}
        line.row.problems += map(conflict_problem, rebased.conflicts)
    else:
        patch.product = {"category": context.category} | patch.product | {"key": edit.product_key}
    if patch and not line.failed:
        checked = check(live.product if live else None, patch, context.templates, context.known)
        checked.findings.extend(stock.open_locks(live.product if live else None, patch, checked.after, context))
        plan.findings = checked.findings
        for finding in checked.findings:
            line.report(finding.problem)
        if not line.failed:
            plan.patch, plan.after, plan.patch_items = patch, checked.after, [item_no]
    if not line.failed:
        if edit.restates and live:
            changed = {entry[:2] for entry in patch.entries()}
            plan.restated = [
                (s, name) for s, name, _ in edit.patch.entries() if (s or 0) >= 0 and (s, name) not in changed
            ]
        counted = [StagedCount(s, count, item_no, {} if s in edit.by_store else None) for s, count in counts.items()]
        plan.counts = [c for c in counted if c.stores is not None or c.on_hand != on_hand(context.stock, c.sku_id)]
        plan.agreed_counts = [count for count in counted if count.sku_id in context.stock and count not in plan.counts]
        line.action = (Action.UPDATE if live else Action.CREATE) if plan.patch or plan.counts else None
        stock.foresee_hold(plan, live.product if live else None, context)
    return plan


def _without_no_ops(base: Product | None, patch: Patch) -> Patch:
    skus = {sku.id: sku for sku in base.skus} if base else {}
    fields = {s: differing(fields_of(skus[s]) if s > 0 else {}, wanted) for s, wanted in patch.skus.items()}
    product = differing(fields_of(base) if base else {}, patch.product)
    return Patch(product, {sku_id: changed for sku_id, changed in fields.items() if changed or sku_id < 0})


def _enforce_mode(lines: Sequence[PlanRow], live: Product | None, mode: ImportMode) -> None:
    for line in lines:
        key = line.row.sku_code or line.row.product_key
        is_new = live is None or (line.sku_id or 0) < 0
        if mode == ImportMode.UPDATE and is_new:
            line.report(RowCode.SKU_NOT_FOUND.error("sku", key=key))
        elif mode == ImportMode.CREATE and (line.sku_id or 0) > 0:
            line.report(RowCode.SKU_EXISTS.error("sku", key=key))
    if mode == ImportMode.CREATE and live and not any((line.sku_id or 0) < 0 for line in lines):
        for line in lines:
            if not line.failed:
                line.report(RowCode.SKU_EXISTS.error("product", key=live.key))


def _fail_orphans(lines: Sequence[PlanRow]) -> None:
    """Fail the rest of a new product if its failed rows leave no SKU, or leave a gap in the product."""
    failed = [line for line in lines if line.failed]
    if not failed:
        return
    given = {name for line in lines for name in line.row.product}
    gaps = [line for line in failed if any(e.field in _DECISIVE and e.field not in given for e in line.row.errors)]
    if gaps or not any(line.sku_id is not None and line.counts for line in lines):
        _fail_with(gaps[0] if gaps else failed[0], lines)


def _fail_with(culprit: PlanRow, lines: Sequence[PlanRow]) -> None:
    for line in lines:
        if not line.failed:
            line.report(RowCode.PARENT_FAILED.error(row=culprit.row.row_no))


def _worth_telling(errors: list[Finding]) -> list[Finding]:
    """A missing currency stops the whole file to ask for one, so it counts only where nothing else is wrong."""
    troubled = {error.sku_id for error in errors if error.problem.code is not RowCode.CURRENCY_MISSING}
    return [
        error
        for error in errors
        if error.problem.code is not RowCode.CURRENCY_MISSING or troubled.isdisjoint((None, error.sku_id))
    ]


def _blame(finding: Finding, lines: Sequence[PlanRow], composed: ComposedPatch, *, is_new: bool) -> None:
    sku_id, problem = finding
    own = [line for line in lines if sku_id is not None and line.sku_id == sku_id]
    if own and (sku_id in composed.patch.skus or problem.is_warning):
        for line in own:
            line.report(problem)
    elif is_new:
        culprit, *_ = _authors(problem, composed) or [line for line in lines if line.row.product] or lines
        culprit.report(problem)
        if not problem.is_warning:
            _fail_with(culprit, lines)
    else:
        # Without a row that set the field, it is the move to another category or the new variants that fail.
        suspects = _authors(problem, composed) or composed.authors.get("category", [])
        for line in [line for line in suspects if line.counts] or composed.changing:
            line.report(problem)


def _authors(problem: Problem, composed: ComposedPatch) -> list[PlanRow]:
    return next((lines for name, lines in composed.authors.items() if column_name(name) == problem.field), [])


def _conclude(
    lines: list[PlanRow], composed: ComposedPatch, before: Product | None, after: Product | None, context: PlanContext
) -> ProductPlan:
    plan = ProductPlan(lines, composed.patch, after, restated=composed.restated)
    is_new = "key" in composed.patch.product
    for line in lines:
        if not line.counts:
            continue
        creates = is_new or (line.sku_id or 0) < 0
        if creates or line in composed.changing:
            line.action = Action.CREATE if creates else Action.UPDATE
            plan.patch_items.append(line.item_no)
        if line.sku_id is None:
            continue
        code = composed.patch.skus.get(line.sku_id, {}).get("code")
        if code and (holder := context.code_holders.get(fold(code))):
            line.report(RowCode.CODE_IN_USE.warning("sku", code=code, product=holder))
    stock.take_counts(plan, before, context)
    stock.foresee_hold(plan, before, context)
    return plan
