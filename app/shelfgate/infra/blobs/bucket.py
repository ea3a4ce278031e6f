"""Blobs in an S3-compatible bucket, for hosts that share no disk."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any, BinaryIO, cast

from shelfgate.infra.blobs.store import RESTORED, StoreUnavailable
from shelfgate.infra.file_modes import PRIVATE_FOLDER
from shelfgate.infra.settings import Settings

_BLOCK = 1 << 20


class BucketStore:
    """Blobs pass through files in `scratch`, so readers can seek and never meet a broken connection."""

    def __init__(self, settings: Settings, scratch: Path, folder: str = "") -> None:
        self._bucket, _, prefix = (settings.blobs or "").removeprefix("s3://").partition("/")
        self._prefix = "".join(f"{part}/" for part in (prefix.strip("/"), folder) if part)
        self._settings, self._scratch = settings, scratch
        self._lock = threading.Lock()
        self._session: Any = None
        self._clients: dict[int, Any] = {}

    def __str__(self) -> str:
        return f"s3://{self._bucket}/{self._prefix}"

    @contextmanager
    def create(self, key: str) -> Iterator[BinaryIO]:
        with TemporaryFile(dir=self._scratch_folder()) as file:
            yield cast(BinaryIO, file)
            file.seek(0)
            with self._request(key) as client:
                client.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=file)

    def open(self, key: str) -> BinaryIO:
        file = TemporaryFile(dir=self._scratch_folder())  # noqa: SIM115
        try:
            self._fetch(key, file)
        except BaseException:
            file.close()
            raise
        return cast(BinaryIO, file)

    @contextmanager
    def local_path(self, key: str) -> Iterator[Path]:
        with NamedTemporaryFile(dir=self._scratch_folder()) as file:
            self._fetch(key, file)
            yield Path(file.name)

    def delete(self, prefix: str) -> None:
        # One by one: deleting many in a request needs a checksum on which the stores disagree.
        for key in [*self._list_keys(f"{prefix}/"), prefix]:
            with self._request(key) as client:
                client.delete_object(Bucket=self._bucket, Key=self._prefix + key)

    def keys(self) -> Iterator[str]:
        return (key for key in self._list_keys("") if not key.startswith(RESTORED))

    def _list_keys(self, start: str) -> Iterator[str]:
        with self._request(start) as client:
            pages = client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=self._prefix + start)
            for found in (found for page in pages for found in page.get("Contents", ())):
                if not found["Key"].endswith("/"):  # some stores and tools keep an object for each folder
                    yield found["Key"].removeprefix(self._prefix)

    def _fetch(self, key: str, file: IO[bytes]) -> None:
        with (
            self._request(key) as client,
            closing(client.get_object(Bucket=self._bucket, Key=self._prefix + key)["Body"]) as body,
        ):
            shutil.copyfileobj(body, file, _BLOCK)
        file.flush()
        file.seek(0)

    def _scratch_folder(self) -> Path:
        self._scratch.mkdir(PRIVATE_FOLDER, exist_ok=True)
        return self._scratch

    @contextmanager
    def _request(self, key: str) -> Iterator[Any]:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield self._client()
        except (BotoCoreError, ClientError) as error:
            if isinstance(error, ClientError) and error.response.get("Error", {}).get("Code") == "NoSuchKey":
                raise FileNotFoundError(f"there is no {self}{key}") from None
            # Wrong credentials too: no row is to blame for them, so its job must wait rather than fail.
            raise StoreUnavailable(f"{self} cannot be used: {error}") from None

    def _client(self) -> Any:
        """This process's S3 client. A fork needs its own connections, but reuses the slow-loading session."""
        if client := self._clients.get(os.getpid()):
            return client
        from boto3.session import Session
        from botocore.config import Config

        settings = self._settings
        config = Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 3},
            s3={"addressing_style": "path" if settings.s3_endpoint else "auto"},
            # The newer checksums are unknown to many compatible stores.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with self._lock:
            self._session = self._session or Session(settings.s3_access_key, settings.s3_secret_key)
            client = self._session.client("s3", settings.s3_region, endpoint_url=settings.s3_endpoint, config=config)
        return self._clients.setdefault(os.getpid(), client)
