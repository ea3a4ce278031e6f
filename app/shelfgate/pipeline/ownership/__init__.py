"""Who may write which field: what a supplier sends does not overwrite what a person has decided."""
