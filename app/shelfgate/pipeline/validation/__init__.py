"""Validation in layers: schema, category template, master data, product model, trade contract, sellable."""

from shelfgate.pipeline.validation.document import Checked, Finding, check, column_name, conflict_problem

__all__ = ["Checked", "Finding", "check", "column_name", "conflict_problem"]
