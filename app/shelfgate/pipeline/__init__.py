"""The only path into the catalog: a task takes in rows, plans every product, and then applies the plan."""
