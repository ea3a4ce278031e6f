"""What a task changes, by kind: the summary before Confirm, its tables, and the counts that hold a whole task."""
