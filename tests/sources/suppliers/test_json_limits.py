"""JSON that is too deep or too large is refused at once, whether it is pushed or fetched."""

import json

import pytest
from hypothesis import given, settings, strategies as st

from shelfgate.errors import Refusal
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.sources.suppliers import json_body, registry
from shelfgate.sources.suppliers.trial import try_out
from tests.support.suppliers import Supplier, signed
from tests.support.websites import answering

sqlite = pytest.mark.only("sqlite")


def page(name, depth, opening="[", closing="]"):
    """One record whose title is nested, so that the whole is `depth` levels deep."""
    title = opening * (depth - 3) + '"Thing"' + closing * (depth - 3)
    return f'{{"{name}": [{{"id": "S1", "price": {{"amount": 5}}, "name": {title}}}]}}'


@sqlite
def test_a_push_past_a_limit_is_refused_and_one_at_the_limit_is_published(shop, server, console, monkeypatch):
    supplier = Supplier(shop, server.setup(full_hours=0))
    secret = shop.site.db.transact(lambda conn: registry.new_push_secret(shop.site, conn, COMMAND_LINE, supplier.row))
    client = console.visitor().client

    def send(body):
        answer = client.post(f"/push/{supplier.name}", data=body, headers=signed(secret, str(len(body)), body))
        return answer.status_code, answer.json.get("code")

    for body in (*(page("data", n) for n in (65, 300, 1000, 100_000)), page("data", 1000, '{"a":', "}"), "[" * 9999):
        assert send(body) == (422, "SUPPLIER_JSON_TOO_DEEP")
    assert supplier.runs == []
    assert send(page("data", 64)) == (202, None)
    shop.work()
    assert shop.sku("S1")["title"] == "Thing"

    monkeypatch.setattr(json_body, "MAX_CONTAINERS", 100)
    for many in ({"data": [0] * 101}, {"data": {"id": "S1", "more": [[]] * 100}}):
        assert send(json.dumps(many)) == (422, "SUPPLIER_JSON_TOO_LARGE")


@sqlite
def test_a_fetched_page_that_is_too_deep_fails_the_run_with_no_second_try(shop, server):
    server.app = answering(page("items", 1000))
    supplier = Supplier(shop, server.setup())
    assert (supplier.full().outcome, len(server.requests)) == (("FAILED", "SUPPLIER_JSON_TOO_DEEP"), 1)

    setup = registry.setup_of(supplier.row)
    with shop.site.db.read() as conn:
        context = registry.context_for(shop.site, conn, shop.merchant.id, setup)
    assert [one.code.name for one in try_out(shop.site, setup, "", context).problems] == ["SUPPLIER_JSON_TOO_DEEP"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text('[]{}"\\a')), st.integers(62, 66))
def test_brackets_and_quotes_in_texts_do_not_count_as_nesting(texts, depth):
    value = texts
    for _ in range(depth - 1):
        value = [*texts, value]
    if depth <= json_body.MAX_DEPTH:
        assert json_body.parse(json.dumps(value).encode()) == value
    else:
        with pytest.raises(Refusal, match="nested"):
            json_body.parse(json.dumps(value).encode())
