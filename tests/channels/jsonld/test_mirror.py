import json
import shutil
import threading

import pytest

from shelfgate.channels.jsonld import mirror, releases, rollout
from shelfgate.channels.jsonld.rollout import RolloutMode


@pytest.fixture
def root(tmp_path):
    return tmp_path / "mirror"


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("[0-9]*") if path.is_file()}


def what_the_routes_serve(markup, sku_ids):
    names = [name.format(n) for n in sku_ids for name in ("{}.json", "inline/{}.html", "edge/{}.html")]
    answers = {name: markup.get(f"/jsonld/{name}") for name in names}
    return {name: answer.data for name, answer in answers.items() if answer.status_code == 200 and answer.data}


def test_the_mirror_has_what_the_routes_serve_whatever_happens(markup, root):
    sku_ids = markup.add("Mug", "茶") + markup.add("Shirt", skus=[{"options": [["Size", size]]} for size in "SM"])
    for happen in (
        lambda: None,
        lambda: markup.change("Mug", sku={"price": "11"}),
        lambda: markup.change("Shirt", sku={"status": "offline"}),
        lambda: markup.do(rollout.switch, "GENERAL", RolloutMode.EDGE),
        lambda: markup.do(releases.roll_back, 1),
        lambda: markup.do(rollout.switch, "GENERAL", RolloutMode.OFF),
        lambda: markup.do(rollout.switch, "GENERAL", RolloutMode.INLINE),
        lambda: [(root / name / mirror.STAMP).unlink() for name in mirror.RING],  # as killed workers leave them
        lambda: markup.do(releases.resume),
        lambda: shutil.rmtree(root),
    ):
        happen()
        markup.build(jsonld_mirror=root)
        assert files(root / "current") == what_the_routes_serve(markup, sku_ids)
    assert len(files(root / "current")) == 6


@pytest.mark.only("sqlite")
def test_an_update_writes_only_what_changed_and_never_into_the_folder_in_use(markup, root):
    mug, *others = markup.add("Mug", "Cup", "Pan")
    markup.build(jsonld_mirror=root)

    def identities():
        return [(root / "current" / f"{sku_id}.json").stat().st_ino for sku_id in others]

    untouched = identities()
    for price in range(11, 16):
        in_use = (root / "current").resolve()
        before = files(in_use)
        markup.change("Mug", sku={"price": str(price)})
        markup.build(jsonld_mirror=root)
        assert files(in_use) == before
        assert identities() == untouched
        assert f'"{price}.00"' in (root / "current" / f"{mug}.json").read_text()


@pytest.mark.only("sqlite")
def test_a_reader_that_polls_the_folder_never_sees_half_a_release(markup, root):
    keys = [f"P{n}" for n in range(20)]
    sku_ids = markup.add(*keys)
    markup.build(jsonld_mirror=root)
    prices, done = [], threading.Event()

    def poll():
        while not done.wait(0.001):
            for sku_id in sku_ids:
                try:
                    prices.append(json.loads((root / "current" / f"{sku_id}.json").read_bytes())["offers"]["price"])
                except (OSError, ValueError):
                    prices.append("")

    reader = threading.Thread(target=poll)
    reader.start()
    try:
        for price in range(11, 16):
            markup.change(*keys, sku={"price": str(price)})
            markup.build(jsonld_mirror=root)
    finally:
        done.set()
        reader.join()

    assert prices == sorted(prices)
    assert "" not in prices and len(set(prices)) > 1
