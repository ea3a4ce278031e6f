"""Validation in layers: schema, category template, master data, product model, trade contract, sellable."""

from shelfgate.pipeline.validation.document import Finding, ValidationResult, check, conflict_problem
