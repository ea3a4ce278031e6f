from dataclasses import replace

import pytest

from shelfgate.errors import Refusal
from shelfgate.infra.vault import Vault


def test_a_sealed_value_opens_only_with_its_key_and_purpose():
    vault = Vault("a" * 32)
    sealed = vault.seal(b"GIFT-1234", "code")
    assert b"GIFT" not in sealed
    assert sealed != vault.seal(b"GIFT-1234", "code")
    assert vault.unseal(sealed, "code") == b"GIFT-1234"
    for opener, text, purpose in ((Vault("b" * 32), sealed, "code"), (vault, sealed, "other"), (vault, b"", "code")):
        with pytest.raises(Refusal, match="another key"):
            opener.unseal(text, purpose)


def test_a_host_with_another_key_cannot_seal(site):
    site.db.transact(site.sealing_vault)
    other = replace(site, settings=site.settings.model_copy(update={"data_key": "b" * 32}))
    with pytest.raises(Refusal, match="another key"):
        other.db.transact(other.sealing_vault)
    site.db.transact(site.sealing_vault)
