"""The dead letters of tasks: creating them for failed rows, and resolving them when the rows pass."""
