"""Barcodes."""

from stdnum import ean


def is_valid_gtin(text: str) -> bool:
    """True for exactly 8, 12, 13 or 14 digits with the right check digit. `stdnum` alone would allow separators."""
    return text.isascii() and text.isdigit() and ean.is_valid(text)
