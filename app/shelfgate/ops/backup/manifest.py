"""A backup is a zip file: `tables/NAME.jsonl`, `blobs/KEY`, `keys/NAME`, and the manifest that lists them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel

from shelfgate.ops.backup.row_encoding import Kind

FORMAT = 1
MANIFEST = "manifest.json"


def _stays_inside(key: str) -> str:
    if not {"", ".", ".."}.isdisjoint(key.split("/")):
        raise ValueError("a blob's name leads out of the store")
    return key


class ManifestHeader(BaseModel):
    """The members that a manifest of every format has."""

    format: int
    version: str
    revision: str


class SavedTable(BaseModel):
    name: str
    columns: dict[str, Kind]  # in the order of each row's values
    rows: int
    last_id: int | None  # the highest id that was ever given out

    @property
    def member(self) -> str:
        return f"tables/{self.name}.jsonl"


class Manifest(ManifestHeader):
    made_at: datetime
    tables: list[SavedTable]  # each after the tables that it refers to
    blobs: list[Annotated[str, AfterValidator(_stays_inside)]]
    keys: list[Literal["secret-key", "data-key"]]
    data_key_mark: str | None

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables)

    @property
    def members(self) -> list[str]:
        named = [*(f"blobs/{key}" for key in self.blobs), *(f"keys/{name}" for name in self.keys)]
        return [*(table.member for table in self.tables), *named]
