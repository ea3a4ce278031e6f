"""Every error code, with its cause and remedy. Importing this package registers them all."""

from shelfgate.errors.actions import ActionCode
from shelfgate.errors.cells import CellCode
from shelfgate.errors.files import FileCode
from shelfgate.errors.markup import MarkupCode
from shelfgate.errors.problem import Code, Layer, Problem, Refusal, all_codes, code_named
from shelfgate.errors.rows import RowCode

__all__ = [
    "ActionCode",
    "CellCode",
    "Code",
    "FileCode",
    "Layer",
    "MarkupCode",
    "Problem",
    "Refusal",
    "RowCode",
    "all_codes",
    "code_named",
]
