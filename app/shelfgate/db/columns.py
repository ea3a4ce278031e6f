"""Column types that behave alike on SQLite and MySQL."""

import zlib
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import orjson
from sqlalchemy import VARBINARY, BigInteger, DateTime, Dialect, Integer, LargeBinary, String, Text, TypeDecorator
from sqlalchemy.dialects import mysql

from shelfgate import i18n
from shelfgate.model.keys import MAX_KEY_BYTES
from shelfgate.model.money import PLACES

_MYSQL = ("mysql", "mariadb")

# SQLite numbers rows itself only in a column declared INTEGER, which is 64 bits wide there anyway.
Id = BigInteger().with_variant(Integer(), "sqlite")
LongText = Text().with_variant(mysql.LONGTEXT(), *_MYSQL)
LongBytes = LargeBinary().with_variant(mysql.LONGBLOB(), *_MYSQL)


class Time(TypeDecorator[datetime]):
    """UTC, to the microsecond; MySQL's plain DATETIME would round up to the next second."""

    impl = DateTime().with_variant(mysql.DATETIME(fsp=6), *_MYSQL)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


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
        return i18n.say(orjson.loads(value[1:])) if value and value[0] == self._MARK else value


class Packed(TypeDecorator[Any]):
    """A JSON list or object, deflated when that pays. MySQL's JSON type would reorder its keys."""

    impl = LongBytes
    cache_ok = True
    _WORTH_DEFLATING = 600

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        if value is None:
            return None
        text = orjson.dumps(value)
        if len(text) <= self._WORTH_DEFLATING:
            return text
        packer = zlib.compressobj(1, memLevel=3)  # the default's tables take longer to clear than to use
        return packer.compress(text) + packer.flush()

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        if value is None:
            return None
        # A zlib stream starts with "x", which no JSON text does.
        return orjson.loads(zlib.decompress(value) if value[:1] == b"x" else value)
