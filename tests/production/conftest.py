import secrets

import pytest

from tests.support.production import BUCKET, s3_server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as settings:
        yield settings


@pytest.fixture
def bucket(s3):
    """The settings of an empty part of the bucket."""
    return s3 | {"blobs": f"s3://{BUCKET}/{secrets.token_hex(4)}"}
