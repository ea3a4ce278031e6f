"""The `shelfgate` command."""

from shelfgate.cli import (
    accounts,
    backups,
    explain,
    exports,
    heat,
    imports,
    inspections,
    jsonld,
    pools,
    processes,
    reports,
    retention,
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
    inspections.inspect,
    suppliers.supplier,
    retention.prune,
    verify.verify,
    explain.explain,
    backups.backup,
    backups.restore,
):
    main.add_command(command)
for command in (pools.waiting_pools, pools.strike_codes, pools.confirm_pools):
    stock.stock.add_command(command)
