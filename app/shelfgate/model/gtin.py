"""Barcodes."""

from stdnum import ean


def is_valid_gtin(text: str) -> bool:
    """True for exactly 8, 12, 13 or 14 digits with the right check digit."""
    is_digits = len(text) in (8, 12, 13, 14) and text.isascii() and text.isdigit()
    return is_digits and ean.calc_check_digit(text[:-1]) == text[-1]
