"""The master data that forms offer and that rules are copied from."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, select

from shelfgate.infra.db.tables import city, rule_template
from shelfgate.model.document import FulfilmentRule, RefundRule


@dataclass(frozen=True)
class MasterData:
    """Cities and rule templates by code, ordered by name."""

    cities: dict[str, str]
    fulfilment: dict[str, FulfilmentRule]
    refund: dict[str, RefundRule]
    names: dict[tuple[str, str], str]  # of the fulfilment and refund templates, by (kind, code)

    def rules(self, kind: str) -> Mapping[str, FulfilmentRule | RefundRule]:
        return self.refund if kind == "refund" else self.fulfilment


def master_data(conn: Connection) -> MasterData:
    cities = conn.execute(select(city.c.code, city.c.name).order_by(city.c.name_key))
    rules = conn.execute(select(rule_template).order_by(rule_template.c.name)).all()
    return MasterData(
        {row.code: row.name for row in cities},
        {row.code: FulfilmentRule(code=row.code, **row.definition) for row in rules if row.kind == "fulfilment"},
        {row.code: RefundRule(code=row.code, **row.definition) for row in rules if row.kind == "refund"},
        {(row.kind, row.code): row.name for row in rules},
    )
