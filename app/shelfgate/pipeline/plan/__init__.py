"""Planning: from a product's rows or edit to its patch. `job` runs a batch, and `product` is the planner."""
