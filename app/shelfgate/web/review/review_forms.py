"""The review queue's filters, and the forms for verdicts."""

from datetime import UTC, datetime
from typing import Any

from shelfgate.pipeline.listings import Position
from shelfgate.pipeline.statuses import Outcome
from shelfgate.review.groups import QueueScope
from shelfgate.web.common import forms

_OUTCOMES = {"approve": Outcome.APPROVED, "send_back": Outcome.SENT_BACK, "reject": Outcome.REJECTED}
_MAX_LEFT_OUT = 200  # their positions are in the page's address


def _positions(text: str) -> tuple[Position, ...]:
    """Parse `TASK-ITEM,TASK-ITEM,…`."""
    pairs = [name.split("-") for name in text.split(",") if name]
    if len(pairs) > _MAX_LEFT_OUT:
        raise ValueError(text)
    return tuple((forms.whole_number(task_id), forms.whole_number(item_no)) for task_id, item_no in pairs)


class QueueQuery(forms.QueryForm):
    merchant = forms.Merchant()
    task = forms.Task()
    group = forms.Text()
    without = forms.Text()
    after_task = forms.Number()
    after_item = forms.Number()
    sample = forms.Number()

    def filters(self) -> dict[str, Any]:
        """Return the filters that links pass on, as arguments for `url_for`."""
        return {field.name: field.text for field in (self.merchant, self.task, self.group, self.without) if field.text}

    def scope(self) -> QueueScope:
        return QueueScope(
            self.merchant.merchant_id, self.task.data.id if self.task.data else None, self.group.data or None
        )


class LeftOutQuery(forms.QueryForm):
    """The changes that a verdict on a group or a task leaves out."""

    without = forms.Strict(_positions, default="")


class _VerdictForm(forms.PostForm):
    verdict = forms.Strict(_OUTCOMES.__getitem__)
    note = forms.Text()


class ChangeVerdictForm(_VerdictForm):
    seen = forms.Strict(str)
    comment = forms.Text()


class GroupVerdictForm(_VerdictForm):
    position = forms.Strict(forms.whole_number)
    time = forms.Strict(lambda text: datetime.fromisoformat(text).astimezone(UTC))
    expected = forms.Strict(forms.whole_number)
    token = forms.Strict(str)
