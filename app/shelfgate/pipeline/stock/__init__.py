"""Checking, reviewing and applying stock commands and counts. The balances themselves are in `shelfgate.stock`."""
