"""Users, merchants, permissions, sign-in and the audit log."""

from shelfgate.infra.accounts.actors import COMMAND_LINE, SYSTEM, Actor, Permission, Role
