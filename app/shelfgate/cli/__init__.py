"""The `shelfgate` command."""

from shelfgate.cli import (
    accounts,
    backups,
    explain,
    exports,
    heat,
    imports,
    inspecting,
    jsonld,
    pools,
    processes,
    pruning,
    reports,
    stock,
    suppliers,
    tasks,
    tokens,
    verify,
)
from shelfgate.cli.base import main

for command in (
    processes.serve,
    processes.demo,
    processes.worker,
    accounts.user,
    tokens.token,
    imports.import_file,
    imports.assist,
    tasks.task,
    exports.export,
    heat.heat,
    stock.stock,
    jsonld.jsonld,
    reports.report,
    inspecting.inspect,
    suppliers.supplier,
    pruning.prune,
    verify.verify,
    explain.explain,
    backups.backup,
    backups.restore,
):
    main.add_command(command)
for command in (pools.waiting_pools, pools.strike_codes, pools.confirm_pools):
    stock.stock.add_command(command)

__all__ = ["main"]
