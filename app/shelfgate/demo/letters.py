"""An operator has begun on the dead letters that the other samples have left."""

from sqlalchemy import Connection

from shelfgate import deadletters
from shelfgate.accounts import Actor
from shelfgate.deadletters import Action, ErrorType, Filters, Verb


def add(conn: Connection, operator: Actor) -> None:
    for letter in deadletters.listing(conn, Filters(type=ErrorType.MAPPING_REQUIRED, code="CITY_NOT_FOUND")).rows:
        deadletters.act(conn, operator, letter.id, Action(Verb.ASSIGN, assignee=operator.name))
        deadletters.act(conn, operator, letter.id, Action(Verb.NOTE, "Oporto is the English name of Porto."))
