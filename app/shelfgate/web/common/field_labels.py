"""The labels that admins have given to the categories' own fields."""

from collections import defaultdict

from flask import g, has_request_context

from shelfgate.catalog.categories import current_templates
from shelfgate.model.shipped import shipped
from shelfgate.web.common.access import site


def label_of(path: str) -> str | None:
    """None if no category has the field, or if several do and call it differently."""
    if not has_request_context():
        return None
    if "field_labels" not in g:
        g.field_labels = defaultdict(set)
        with site().db.read() as conn:
            for spec in (spec for template in current_templates(conn).values() for spec in template.fields):
                g.field_labels[spec.path].add(shipped(spec.label))
    labels: set[str] = g.field_labels[path]
    return min(labels) if len(labels) == 1 else None
