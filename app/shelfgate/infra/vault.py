"""Encryption of what must not be readable in the database or a blob: codes, credentials, signing secrets."""

from __future__ import annotations

import hmac
import os
from functools import cached_property
from typing import TYPE_CHECKING

from shelfgate.errors import ActionCode

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_FORMAT = b"\x01"  # AES-256-GCM; a nonce follows, then the text with its tag
_NONCE_BYTES = 12


class Vault:
    """Encrypts with the data key. A value that is sealed for one `purpose` cannot be unsealed for another."""

    def __init__(self, data_key: str) -> None:
        self._data_key = data_key.encode()

    def seal(self, plain: bytes, purpose: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return _FORMAT + nonce + self._cipher.encrypt(nonce, plain, purpose.encode())

    def unseal(self, sealed: bytes, purpose: str) -> bytes:
        from cryptography.exceptions import InvalidTag

        nonce, text = sealed[1 : 1 + _NONCE_BYTES], sealed[1 + _NONCE_BYTES :]
        try:
            return self._cipher.decrypt(nonce, text, purpose.encode())
        except (InvalidTag, ValueError):
            raise ActionCode.DATA_KEY_WRONG.refusal() from None

    def digest(self, plain: bytes, purpose: str) -> bytes:
        """A keyed hash: equal values have equal digests, yet without the key a short value cannot be guessed."""
        return hmac.digest(self._derive(f"digest:{purpose}"), plain, "sha256")

    @property
    def mark(self) -> str:
        """A fingerprint of the key, which gives nothing of it away."""
        return self.digest(b"", "key mark").hex()

    @cached_property
    def _cipher(self) -> AESGCM:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._derive("cipher"))

    def _derive(self, use: str) -> bytes:
        return hmac.digest(self._data_key, use.encode(), "sha256")
