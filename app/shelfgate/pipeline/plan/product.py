"""The planner: from a product's matched rows to its patch, its stock counts, and the outcome of each row."""

from collections.abc import Sequence

from shelfgate.errors import Problem, RowCode
from shelfgate.model import paths
from shelfgate.model.document import Product
from shelfgate.model.fields import PRODUCT_FIELDS, buyer_content, column_name
from shelfgate.model.keys import fold
from shelfgate.model.patch import Patch
from shelfgate.pipeline.plan import stock
from shelfgate.pipeline.plan.compose import ComposedPatch, compose
from shelfgate.pipeline.plan.conflicting import report_conflicts
from shelfgate.pipeline.product_plan import PlanContext, PlanItem, ProductPlan
from shelfgate.pipeline.statuses import Action, ImportMode
from shelfgate.pipeline.validation import Finding, ValidationResult, check

# A new product made without one of these, because its cell was unreadable, would be another product.
_DECISIVE = ("status", "category", *buyer_content(PRODUCT_FIELDS))


def plan_products(products: Sequence[tuple[list[PlanItem], Product | None]], context: PlanContext) -> list[ProductPlan]:
    """Plan each product's rows against its live document. Errors fail their rows, and the others are composed again.

    Each step runs for all products before the next, which is measurably quicker (see docs/performance.md).
    """
    plans = [ProductPlan(lines) for lines, _ in products]
    pending = [(plan, before) for plan, (_, before) in zip(plans, products, strict=True)]
    for plan, before in pending:
        _enforce_mode(plan.lines, before, context.mode)
    while pending := [(plan, before) for plan, before in pending if _can_continue(plan.lines, before, context)]:
        patches = [compose(plan.lines, before, context) for plan, before in pending]
        checks = [
            _check(before, composed.patch, context) for (_, before), composed in zip(pending, patches, strict=True)
        ]
        rounds = zip(pending, patches, checks, strict=True)
        pending = [
            product for product, composed, checked in rounds if not _accept(*product, composed, checked, context)
        ]
    return plans


def _accept(
    plan: ProductPlan, before: Product | None, composed: ComposedPatch, checked: ValidationResult, context: PlanContext
) -> bool:
    """Complete the plan with a composed patch and return True, or fail the rows that are at fault."""
    if report_conflicts(plan.lines, composed, before, context):
        return False
    if context.all_or_nothing:
        plan.findings = checked.findings
        for finding in checked.findings:
            plan.lines[0].report(finding.problem)
    elif checked.findings:
        _report_findings(plan.lines, composed, checked, is_new=before is None)
    if checked.errors:
        return False
    plan.patch, plan.after, plan.restated = composed.patch, checked.after, composed.restated
    _conclude(plan, composed, before, context)
    return True


def _can_continue(lines: Sequence[PlanItem], before: Product | None, context: PlanContext) -> bool:
    if context.all_or_nothing:
        return not any(line.failed for line in lines)
    if before is None:
        _fail_orphans(lines)
    return any(line.counts for line in lines)


def _check(before: Product | None, patch: Patch, context: PlanContext) -> ValidationResult:
    if not patch:
        return ValidationResult(None, [])
    checked = check(before, patch, context.templates, context.known, from_supplier=context.from_supplier)
    checked.findings.extend(stock.open_locks(before, patch, checked.after, context))
    return checked


def _report_findings(
    lines: Sequence[PlanItem], composed: ComposedPatch, checked: ValidationResult, *, is_new: bool
) -> None:
    """Put each finding on the rows that caused it. If there is an error, at least one more row fails."""
    taking_part = [line for line in lines if line.counts]
    for finding in _worth_telling(checked.errors) or checked.findings:
        _blame(finding, lines, composed, is_new=is_new)
    if checked.errors and all(line.counts for line in taking_part):
        # The next round would be the same, as when the others move a SKU whose own row has failed.
        for line in [line for line in composed.authors.get("category", []) if line.counts] or taking_part:
            line.report(checked.errors[0].problem)


def _enforce_mode(lines: Sequence[PlanItem], live: Product | None, mode: ImportMode) -> None:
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


def _fail_orphans(lines: Sequence[PlanItem]) -> None:
    """Fail the rest of a new product if its failed rows leave no SKU, or leave a gap in the product."""
    failed = [line for line in lines if line.failed]
    if not failed:
        return
    given = {name for line in lines for name in line.row.product}
    gaps = [line for line in failed if any(e.field in _DECISIVE and e.field not in given for e in line.row.errors)]
    if gaps or not any(line.sku_id is not None and line.counts for line in lines):
        _fail_with(gaps[0] if gaps else failed[0], lines)


def _fail_with(culprit: PlanItem, lines: Sequence[PlanItem]) -> None:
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


def _blame(finding: Finding, lines: Sequence[PlanItem], composed: ComposedPatch, *, is_new: bool) -> None:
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


def _authors(problem: Problem, composed: ComposedPatch) -> list[PlanItem]:
    return next(
        (lines for name, lines in composed.authors.items() if problem.field in (column_name(name), paths.first(name))),
        [],
    )


def _conclude(plan: ProductPlan, composed: ComposedPatch, before: Product | None, context: PlanContext) -> None:
    is_new = before is None
    for line in plan.lines:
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
