"""Who may do what, and the record of who did."""

from shelfgate.infra.accounts.actors import COMMAND_LINE, SYSTEM, Actor, Permission, Role

__all__ = ["COMMAND_LINE", "SYSTEM", "Actor", "Permission", "Role"]
