"""An operator has begun on the dead letters that the other samples have left."""

from sqlalchemy import Connection

from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import Actor
from shelfgate.infra.dead_letters import ActionName, DeadLetterAction, DeadLetterFilters, ErrorType


def add(conn: Connection, operator: Actor) -> None:
    for letter in dead_letters.listing(
        conn, DeadLetterFilters(type=ErrorType.MAPPING_REQUIRED, code="CITY_NOT_FOUND")
    ).rows:
        dead_letters.act(conn, operator, letter.id, DeadLetterAction(ActionName.ASSIGN, assignee=operator.name))
        dead_letters.act(
            conn, operator, letter.id, DeadLetterAction(ActionName.NOTE, "Oporto is the English name of Porto.")
        )
