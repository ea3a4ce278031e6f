"""From a product's rows to its patch. All is pure but `job`, which fetches a batch's facts and stores its plan."""
