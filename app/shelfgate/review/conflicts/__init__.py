"""Version conflicts: finding what a row proposed, laying it beside the live product, and resolving it."""
