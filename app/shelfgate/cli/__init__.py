"""The `shelfgate` command."""

from shelfgate.cli import (
    accounts,
    backups,
    exports,
    heat,
    imports,
    inspections,
    jsonld,
    maintenance,
    pools,
    processes,
    stock,
    suppliers,
    tasks,
)
from shelfgate.cli.base import main

for command in (
    processes.serve,
    processes.demo,
    processes.worker,
    accounts.user,
    accounts.token,
    imports.import_file,
    imports.assist,
    tasks.task,
    exports.export,
    heat.heat,
    stock.stock,
    jsonld.jsonld,
    exports.report,
    inspections.inspect,
    suppliers.supplier,
    maintenance.prune,
    maintenance.verify,
    maintenance.explain,
    backups.backup,
    backups.restore,
):
    main.add_command(command)
for command in (pools.waiting_pools, pools.strike_codes, pools.confirm_pools):
    stock.stock.add_command(command)
