"""Guarded HTTP over real TLS, with a certificate authority of the test's own."""

import ssl
import threading
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from shelfgate.errors import Refusal
from shelfgate.infra import outbound
from shelfgate.infra.outbound import client
from tests.support.websites import Website, answering

PEM = serialization.Encoding.PEM
POLICY = outbound.OutboundPolicy(allow_private=True)


def certificate(name, key, issuer_key, *extensions):
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string("CN=authority"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=1),
    )
    own_id = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    issuer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key())
    for extension in (own_id, issuer_id, *extensions):
        builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(PEM)


@pytest.fixture
def server(tmp_path, monkeypatch, names):
    """For `hooks.test`, under an authority that `SSL_CERT_FILE` names."""
    authority_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    authority = certificate("authority", authority_key, authority_key, x509.BasicConstraints(True, None), signs)
    own = certificate("hooks.test", key, authority_key, x509.SubjectAlternativeName([x509.DNSName("hooks.test")]))
    private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "authority.pem").write_bytes(authority)
    (tmp_path / "server.pem").write_bytes(own + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    started = Website(answering("hello"), context)
    started.url = f"https://{started.host.replace('127.0.0.1', 'hooks.test')}"
    names.update({"hooks.test": "127.0.0.1", "other.test": "127.0.0.1"})
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    client._certificates.cache_clear()
    yield started
    started.stop()
    client._certificates.cache_clear()


def test_the_certificate_is_checked_against_the_name_although_the_address_is_dialled(server):
    assert outbound.send("POST", server.url, POLICY, body=b"{}").body == b"hello"
    assert server.requests[0]["HTTP_HOST"] == server.url.removeprefix("https://")

    with pytest.raises(Refusal, match="answer: certificate verify failed: Hostname mismatch"):
        outbound.get(server.url.replace("hooks", "other"), POLICY)
    assert len(server.requests) == 1


def test_an_unknown_authority_is_refused(server, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(Refusal, match="certificate verify failed: unable to get local issuer"):
        outbound.get(server.url, POLICY)
    assert server.requests == []


def test_the_time_limit_covers_a_trickle_over_tls_and_a_silent_name_server(server, names):
    over, hurried = threading.Event(), outbound.OutboundPolicy(allow_private=True, seconds=0.3)
    server.app = answering(lambda: iter(lambda: None if over.wait(0.02) else b" ", None))
    names["slow.test"] = lambda: over.wait() and "127.0.0.1"
    try:
        for url in (server.url, server.url.replace("hooks", "slow")):
            with pytest.raises(Refusal, match="took too long"):
                outbound.get(url, hurried)
    finally:
        over.set()
