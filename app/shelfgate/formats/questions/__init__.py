"""The questions to ask about a hand-made sheet, so that no guess is published."""
