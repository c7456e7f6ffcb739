"""The cure for each of the ways in which people commonly miswrite a rule."""

import re

_CURES = {
    r"<>": 'For "is not", write !=.',
    r"[<>].*[<>]": "Write each comparison whole, as in `price > 10 and price < 45`.",
    r"[-+] ?[\d.]+ ?%": "For 5% less, multiply: `ours * 0.95`.",
    r"[-+] ?\d+ ?(mo|y)": "Count in days or weeks, as in `today + 30d`.",
    r"[<>=] ?(\D?[$€£¥] ?\d|[\d.,]+ ?([$€£¥]|(?-i:[A-Z]{3})$))": "Leave out the currency.",
    r"[<>=] ?\d{4}-\d\d-\d\d$": "There is no such day.",
    r"^\d": "A comma parts rules: write numbers as 1299.50.",
}


def cure_for(text: str) -> str | None:
    """For a part of a rule that could not be read."""
    return next((cure for slip, cure in _CURES.items() if re.search(slip, text, re.I)), None)
