"""The `shelfgate` command."""

from shelfgate.cli import accounts, exports, imports, jsonld, processes, tasks, verify
from shelfgate.cli.base import main

for command in (
    processes.serve,
    processes.demo,
    processes.worker,
    accounts.user,
    imports.import_file,
    tasks.task,
    exports.export,
    jsonld.jsonld,
    verify.verify,
):
    main.add_command(command)

__all__ = ["main"]
