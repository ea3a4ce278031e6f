"""Schemathesis makes requests from the OpenAPI document. SHELFGATE_TEST_EXAMPLES=300 makes it a long run."""

import json
import os

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings, strategies as st

from shelfgate import api
from shelfgate.infra.db import tables
from tests.support.api import ROUTES, stock_up, token_for

EXAMPLES = int(os.environ.get("SHELFGATE_TEST_EXAMPLES", 0))
SHEET = b"sku,title,price\nA,Mug,1.50\n"


@pytest.mark.only(*["sqlite", "mysql"][: 2 if EXAMPLES else 1])
def test_no_request_meets_a_server_error_and_every_answer_is_as_documented(site, shop, console):
    import schemathesis
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

    real = stock_up(shop, "A") | {"version": 1, "category": "GENERAL", "file": SHEET, "product": "P", "cursor": ""}
    headers = {"Authorization": f"Bearer {token_for(site, 'admin')}"}
    checks, statuses = [not_a_server_error, content_type_conformance, response_schema_conformance], {}
    schema = schemathesis.openapi.from_wsgi(f"{api.PREFIX}/openapi.json", console.app)
    schema.validate()
    modes = list(schemathesis.GenerationMode) if EXAMPLES else [schemathesis.GenerationMode.POSITIVE]

    def fuzz(operation):
        @seed(6)
        @settings(
            max_examples=EXAMPLES or 4,
            phases=[Phase.generate],
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]), st.integers(0, 3))
        def attempt(case, draw):
            # Made-up names would end nearly every request at its 404.
            for part in (case.path_parameters, case.query, case.body) if draw < 3 else ():
                if hasattr(part, "keys"):
                    part.update({name: real[name] for name in real if name in part})
            if draw < 3 and isinstance(case.body, dict) and operation.path in ("/imports", "/batches"):
                case.body["merchant"] = real["merchant"]
            response = case.call_and_validate(headers=headers, checks=checks)
            statuses.setdefault(operation.label, []).append(response.status_code)

        attempt()

    for found in schema.get_all_operations():
        fuzz(found.ok())
    print(json.dumps({label: {s: some.count(s) for s in set(some)} for label, some in statuses.items()}))
    assert len(statuses) == len(ROUTES)
    assert sum(min(some) < 300 for some in statuses.values()) > len(ROUTES) / 2
    shop.work()
    assert "PROCESSING_FAILED" not in {letter.error_code for letter in shop.rows(tables.dead_letter)}
