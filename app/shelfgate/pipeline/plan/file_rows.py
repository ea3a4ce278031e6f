"""Prepares a file's rows for the planner: what each means, given the live product and the other rows."""

from collections.abc import Sequence

from shelfgate import clock
from shelfgate.catalog import PublishedProduct
from shelfgate.pipeline.plan.availability import resolve_availability
from shelfgate.pipeline.plan.conflicting import drop_known_counts
from shelfgate.pipeline.plan.exported_rows import keep_edited_cells
from shelfgate.pipeline.plan.fragments import fill_from_live
from shelfgate.pipeline.plan.matching import match_rows
from shelfgate.pipeline.plan.product import plan_products
from shelfgate.pipeline.plan.titles import split_titles
from shelfgate.pipeline.product_plan import PlanContext, PlanItem, ProductPlan


def plan_rows(
    products: Sequence[tuple[list[PlanItem], PublishedProduct | None]], context: PlanContext
) -> list[ProductPlan]:
    """Plan the rows of each product. A bad row fails alone."""
    for lines, live in products:
        _interpret(lines, live, context)
    return plan_products([(lines, live.product if live else None) for lines, live in products], context)


def _interpret(lines: list[PlanItem], live: PublishedProduct | None, context: PlanContext) -> None:
    before = live.product if live else None
    if before:
        fill_from_live([line.row for line in lines], before)
    for line in lines:
        if not before and (problem := line.row.if_new):
            line.report(problem)
            line.is_repeat = problem.is_warning
    keep_edited_cells(lines, live, context)
    match_rows(lines, before)
    drop_known_counts(lines)
    split_titles(lines, before)
    resolve_availability(lines, before, context, clock.now())
