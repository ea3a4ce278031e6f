"""Assigns the samples' dead letters about an unknown city to the operator, with a note."""

from sqlalchemy import Connection

from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import Actor
from shelfgate.infra.dead_letters import ActionName, DeadLetterAction, DeadLetterFilters, ErrorType


def add(conn: Connection, operator: Actor) -> None:
    filters = DeadLetterFilters(type=ErrorType.MAPPING_REQUIRED, code="CITY_NOT_FOUND")
    assign = DeadLetterAction(ActionName.ASSIGN, assignee=operator.name)
    note = DeadLetterAction(ActionName.NOTE, "Oporto is the English name of Porto.")
    for dead_letter in dead_letters.listing(conn, filters).rows:
        dead_letters.act(conn, operator, dead_letter.id, assign)
        dead_letters.act(conn, operator, dead_letter.id, note)
