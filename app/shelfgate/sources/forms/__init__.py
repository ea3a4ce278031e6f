"""The product form: its inputs, what was typed into them, the edit that this makes, and that edit's check."""
