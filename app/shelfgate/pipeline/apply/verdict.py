"""What becomes of a staged patch, given the product as it is now."""

from dataclasses import dataclass, field, replace

from shelfgate.catalog import PublishedProduct
from shelfgate.catalog.categories import MasterDataLookup
from shelfgate.errors import Problem
from shelfgate.model.document import Product
from shelfgate.model.merge import Conflict, rebase
from shelfgate.pipeline.risk import Assessment, Assessor
from shelfgate.pipeline.staging import StagedChange
from shelfgate.pipeline.validation import check, conflict_problem


@dataclass
class Verdict:
    staged: StagedChange  # moved onto the live version, unless it conflicts
    after: Product | None = None  # None if the patch gives no document, or no longer changes anything
    assessment: Assessment = field(default_factory=Assessment)
    conflicts: list[Conflict] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    fingerprint: str = ""  # of the patch as it is here


def judge(
    staged: StagedChange,
    base: Product | None,
    live: PublishedProduct | None,
    assessor: Assessor,
    known: MasterDataLookup | None = None,
) -> Verdict:
    """The version check. `base` is needed only if the product has moved on since the patch was made."""
    verdict, patch = Verdict(staged), staged.patch
    if live and live.version != staged.base_version:
        rebased = rebase(base, live.product, patch)
        patch, verdict.conflicts = rebased.patch, rebased.conflicts
        verdict.errors += map(conflict_problem, rebased.conflicts)
        if not rebased.conflicts:
            counts = [c._replace(sku_id=rebased.adopted.get(c.sku_id, c.sku_id)) for c in staged.counts]
            verdict.staged = replace(staged, spu_id=live.id, base_version=live.version, patch=patch, counts=counts)
    if patch:
        before = live.product if live else None
        checked = check(before, patch, assessor.templates, known)
        verdict.after = checked.after
        verdict.errors += [finding.problem for finding in checked.errors]
        if checked.after:
            verdict.assessment = assessor.assess(live, patch, checked.after)
    elif live and staged.holds_counts:
        verdict.assessment = assessor.assess(live, patch, live.product)
    verdict.fingerprint = verdict.staged.fingerprint()
    return verdict
