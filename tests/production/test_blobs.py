from dataclasses import replace

import pytest

from shelfgate.infra.blobs import StoreUnavailable, open_store
from shelfgate.infra.db import tables
from shelfgate.infra.settings import Settings
from shelfgate.worker import embedded
from tests.support.api import Client, problem
from tests.support.shop import Shop


@pytest.mark.parametrize("kind", ["folder", "bucket"])
def test_both_stores_keep_the_same_promises(request, tmp_path, kind):
    store = open_store(Settings(home=tmp_path, **request.getfixturevalue("bucket") if kind == "bucket" else {}))
    large = bytes(range(256)) * 20_000
    for key, content in (("rows/1/0", b"old"), ("rows/1/0", large), ("rows/1/1", b""), ("rows/10/0", b"x")):
        with store.create(key) as blob:
            blob.write(content)
    with pytest.raises(ZeroDivisionError), store.create("rows/1/0") as blob:
        blob.write(b"half")
        blob.write(bytes(1 // 0))
    with store.open("rows/1/0") as blob, store.local_path("rows/1/0") as path, store.open("rows/1/1") as empty:
        assert (blob.read() == path.read_bytes() == large, empty.read()) == (True, b"")
    assert sorted(store.keys()) == ["rows/1/0", "rows/1/1", "rows/10/0"]
    store.delete("rows/1")
    assert list(store.keys()) == ["rows/10/0"]
    for _ in range(2):
        store.delete("rows/10/0")
    with pytest.raises(FileNotFoundError):
        store.open("rows/10/0")


@pytest.mark.only("sqlite")
def test_a_store_that_refuses_us_is_an_outage_and_fails_no_row(site, bucket, travel):
    def with_store(**changed):
        return replace(site, blobs=open_store(Settings(home=site.settings.home, **bucket | changed)))

    sound, refused = with_store(), with_store(s3_secret_key="wrong")
    with pytest.raises(StoreUnavailable, match="NoSuchBucket"):
        with_store(blobs="s3://another").blobs.open("rows/1/0")
    shop = Shop(sound)
    task = shop.start("sku,title,price\nA,Mug,10\n")
    assert problem(Client.of(refused, "admin").upload("sku,price\nA,1\n", merchant="acme"))[0] == 503
    for _ in range(7):
        assert embedded.run_next(refused, task_id=task.id)
        travel(seconds=5)
    assert [job.attempts for job in shop.rows(tables.job, tables.job.c.task_id == task.id)] == [0]
    assert task.finish().counts == {"published": 1}
