"""The dead letters of tasks: posting them for failed rows, and closing them when the rows get through."""
