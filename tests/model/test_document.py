from typing import Annotated

import pytest
from hypothesis import given, settings, strategies as st

from shelfgate.model import paths, upgrades
from shelfgate.model.declaration import FieldDef, RiskClass, ValueDef
from shelfgate.model.document import FrozenModel
from shelfgate.model.fields import FIELDS, PRODUCT_FIELDS, SKU_FIELDS, declared_in
from shelfgate.model.patch import Patch
from shelfgate.pipeline.risk.policy import RiskPolicy

KEYS = st.text("a.\\ é", max_size=4)
TREES = st.dictionaries(
    KEYS, st.recursive(st.integers(), lambda inner: st.dictionaries(KEYS, inner, min_size=1)), min_size=1
)


@pytest.mark.parametrize("annotation", [str, Annotated[str, ValueDef("Note", "text")]])
def test_a_field_cannot_be_left_without_a_risk_class(annotation):
    model = type("Model", (FrozenModel,), {"__annotations__": {"note": annotation}})
    with pytest.raises(TypeError, match=r"Model\.note needs a FieldDef"):
        declared_in(model, "product")
    with pytest.raises(TypeError, match="risk"):
        FieldDef("Note", "text")


def test_each_risk_class_has_a_weight():
    assert [risk for risk in RiskClass if not hasattr(RiskPolicy(), f"field_{risk}")] == []


def test_a_field_that_products_and_skus_share_follows_the_same_rules_in_both():
    for name in PRODUCT_FIELDS.keys() & SKU_FIELDS.keys():
        rules = [(f.root.type, f.root.risk, f.root.topic, f.root.owner_group) for f in (SKU_FIELDS[name], FIELDS[name])]
        assert rules[0] == rules[1], name


@settings(derandomize=True, max_examples=60, deadline=None)
@given(TREES)
def test_leaves_at_any_depth_and_with_any_key_rebuild_their_tree(tree):
    built = {}
    for path, value in paths.leaves("extra", tree).items():
        paths.write(built, paths.split(path), value)
    assert built == {"extra": tree}
    for path in paths.leaves("extra", tree):
        paths.write(built, paths.split(path), None)
    assert built == {}


def test_format_1_is_upgraded():
    document = {"key": "k", "category": "HOTEL", "skus": [{"id": 1, "status": "offline", "undone": True}]}
    assert upgrades.load_product(1, document).archived
    stored = {"product": {"sellable_rule": {"max_quantity": 2}}, "skus": [[1, {"undone": True}]]}
    limits = {"sellable_rule.countries": None, "sellable_rule.min_quantity": None, "sellable_rule.max_quantity": 2}
    patch = upgrades.load_patch(stored)
    assert patch == Patch(limits, {1: {"archived": True}}) == upgrades.load_patch(upgrades.dump_patch(patch))
    place = {"kind": "hotel", "name": "Tejo"}
    logged = [[None, "resource", place, place | {"address": "Rua 1"}], [1, "undone", None, True]]
    assert list(upgrades.load_changes(logged)) == [
        [None, "resource.address", None, "Rua 1"],
        [1, "archived", None, True],
    ]


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="newer version"):
        upgrades.load_product(upgrades.FORMAT + 1, {"key": "k", "category": "GENERAL"})
