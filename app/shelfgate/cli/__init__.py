"""The `shelfgate` command."""

from shelfgate.cli import accounts, exports, heat, imports, jsonld, processes, tasks, tokens, verify
from shelfgate.cli.base import main

for command in (
    processes.serve,
    processes.demo,
    processes.worker,
    accounts.user,
    tokens.token,
    imports.import_file,
    tasks.task,
    exports.export,
    heat.heat,
    jsonld.jsonld,
    verify.verify,
):
    main.add_command(command)

__all__ = ["main"]
