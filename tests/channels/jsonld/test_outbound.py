import gzip
from ipaddress import ip_address

import pytest

from shelfgate.errors import Refusal
from shelfgate.infra import outbound
from shelfgate.infra.outbound.guard import is_allowed
from shelfgate.model.hosts import is_listed
from tests.support.websites import answering


def refusal(url, **policy):
    with pytest.raises(Refusal) as raised:
        outbound.get(url, outbound.OutboundPolicy(**{"allow_private": True} | policy))
    return raised.value.problem


def test_a_private_address_is_refused_unless_it_is_allowed(website):
    server = website(answering("hello"))
    by_name = server.url.replace("127.0.0.1", "localhost")

    assert {refusal(url, allow_private=False).code.name for url in (server.url, by_name)} == {"FETCH_ADDRESS_PRIVATE"}
    assert server.requests == []
    assert outbound.get(server.url, outbound.OutboundPolicy(allow_private=True)).body == b"hello"


@pytest.mark.parametrize("address", ["10.1.2.3", "100.64.0.1", "::1", "::ffff:127.0.0.1", "64:ff9b::a00:1", "fd12::1"])
def test_what_counts_as_private(address):
    assert not is_allowed(ip_address(address), allow_private=False)
    assert is_allowed(ip_address(address), allow_private=True)


def test_a_link_local_address_is_never_allowed():
    assert not any(is_allowed(ip_address(address), allow_private=True) for address in ("169.254.7.7", "fe80::7"))


def test_a_list_of_hosts_is_matched_whole_and_with_the_port():
    entries = ["shop.example.com", "*.example.org", "test.example.com:8443"]
    listed = ["https://SHOP.example.com/a", "http://a.b.example.org", "https://test.example.com:8443/"]
    others = ["https://shop.example.com:22/", "https://myexample.org", "https://shop.example.com@example.net/"]

    assert [url for url in listed + others if is_listed(url, entries)] == listed


def test_a_redirect_is_followed_only_within_the_list(website):
    inner = website(answering("arrived"))
    outer = website(answering("", "302 Found", location=inner.url))

    assert refusal(outer.url, hosts=[outer.host], redirects=3).code.name == "FETCH_HOST_REFUSED"
    assert outbound.get(outer.url, outbound.OutboundPolicy(allow_private=True)).status == 302
    assert inner.requests == []
    both = outbound.OutboundPolicy([outer.host, inner.host], allow_private=True, redirects=1)
    assert outbound.get(outer.url, both, {"Authorization": "secret"}).body == b"arrived"
    assert "HTTP_AUTHORIZATION" not in inner.requests[0]


def test_the_size_is_capped_after_unpacking_too(website):
    packed = website(answering(gzip.compress(b"x" * 100_000), content_encoding="gzip"))

    for server in (website(answering(b"x" * 100_000)), packed):
        assert refusal(server.url, max_bytes=50_000).code.name == "FETCH_TOO_LARGE"
    assert outbound.get(packed.url, outbound.OutboundPolicy(allow_private=True)).body == b"x" * 100_000


def test_a_server_that_trickles_is_cut_off(website, trickling):
    assert "took too long" in refusal(website(trickling).url, seconds=0.3).message


def test_what_is_no_web_address_is_refused():
    assert {refusal(url).code.name for url in ("example", "ftp://", "http://")} == {"FETCH_FAILED"}
