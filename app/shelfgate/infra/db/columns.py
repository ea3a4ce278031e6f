"""Column types that behave alike on SQLite and MySQL."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

import orjson
from sqlalchemy import (
    VARBINARY,
    BigInteger,
    ColumnElement,
    DateTime,
    Dialect,
    Integer,
    LargeBinary,
    String,
    Text,
    TypeDecorator,
    func,
    literal_column,
)
from sqlalchemy.dialects import mysql
from sqlalchemy.types import TypeEngine, UserDefinedType

from shelfgate import i18n
from shelfgate.infra.db import deflate
from shelfgate.model.keys import MAX_KEY_BYTES
from shelfgate.model.money import PLACES
from shelfgate.model.upgrades import load_changes

_MYSQL = ("mysql", "mariadb")
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)

# SQLite numbers rows itself only in a column declared INTEGER, which is 64 bits wide there anyway.
Id = BigInteger().with_variant(Integer(), "sqlite")
LongText = Text().with_variant(mysql.LONGTEXT(), *_MYSQL)
LongBytes = LargeBinary().with_variant(mysql.LONGBLOB(), *_MYSQL)


class _Microseconds(UserDefinedType[int]):
    """SQLite takes integers under this name too, and by it a backup of an older schema knows the column for a time."""

    cache_ok = True

    def get_col_spec(self, **_options: Any) -> str:
        return "DATETIME"


class Time(TypeDecorator[datetime]):
    """UTC, to the microsecond. SQLite gets their number since 1970, which takes 8 bytes where text takes 26."""

    impl = DateTime
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        # MySQL's plain DATETIME would round up to the next second.
        return _Microseconds() if dialect.name == "sqlite" else dialect.type_descriptor(mysql.DATETIME(fsp=6))

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | int | None:
        if value is None:
            return None
        moment = value.astimezone(UTC)
        return (moment - _EPOCH) // _MICROSECOND if dialect.name == "sqlite" else moment.replace(tzinfo=None)

    def process_result_value(self, value: datetime | int | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return _EPOCH + value * _MICROSECOND if isinstance(value, int) else value.replace(tzinfo=UTC)


def minute_of(time: ColumnElement[datetime], dialect: Dialect) -> ColumnElement[Any]:
    """For grouping: equal for the times of one minute."""
    if dialect.name == "sqlite":
        return time.op("/", return_type=BigInteger)(literal_column("60000000"))
    return func.substr(time, 1, 16)


class Amount(TypeDecorator[Decimal]):
    """Money as a scaled integer, because SQLite keeps NUMERIC as a float."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> int | None:
        return None if value is None else int(Decimal(value).scaleb(PLACES))

    def process_result_value(self, value: int | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else Decimal(value).scaleb(-PLACES)


class Key(TypeDecorator[str]):
    """A folded key, kept as bytes so that no collation takes `é` for `e` or ignores a trailing space."""

    impl = LargeBinary().with_variant(VARBINARY(MAX_KEY_BYTES), *_MYSQL)
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else value.encode(errors="replace")

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str | None:
        return None if value is None else value.decode()


class Title(TypeDecorator[str]):
    """A user's text as it is, or a phrase as its wording, which is read in the reader's language. It is cut to fit."""

    _LENGTH, _MARK = 255, "\x1e"
    impl = String(_LENGTH)
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if isinstance(value, i18n.Phrase):
            stored = self._MARK + orjson.dumps(value.wording).decode()
            if len(stored) <= self._LENGTH:
                return stored
        return value and value.lstrip(self._MARK)[: self._LENGTH]

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return i18n.translate_wording(orjson.loads(value[1:])) if value and value[0] == self._MARK else value


_WORTH_DEFLATING = 250


def packed(value: Any) -> bytes:
    text = orjson.dumps(value)
    return text if len(text) <= _WORTH_DEFLATING else deflate.DOCUMENTS.pack(text)


class Packed(TypeDecorator[Any]):
    """A JSON list or object, deflated when that pays. MySQL's JSON type would reorder its keys."""

    impl = LongBytes
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        """Pack a value, unless it is the bytes that `packed` has made beforehand."""
        return value if value is None or isinstance(value, bytes) else packed(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(deflate.unpack(value))


class Changes(Packed):
    """The changes of one version, read in today's format."""

    cache_ok = True

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        return None if value is None else list(load_changes(super().process_result_value(value, dialect)))


class Recurring(Packed):
    """For a column whose rows mostly share a few values. Each is deflated once, so even short ones pay."""

    cache_ok = True
    _pack = staticmethod(lru_cache(maxsize=256)(deflate.DOCUMENTS.pack))

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        return None if value is None else self._pack(orjson.dumps(value))


class Markup(TypeDecorator[bytes]):
    """A JSON-LD document, byte for byte, stored deflated."""

    impl = LongBytes
    cache_ok = True

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        """Deflate a document, unless it is deflated already."""
        return value if value is None or deflate.is_packed(value) else deflate.MARKUP.pack(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        return None if value is None else deflate.unpack(value)
