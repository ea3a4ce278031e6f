"""Stock commands, stock files and pools of codes, each turned into a task."""
