"""The vocabularies by which a page is understood."""

import re


def words(pattern: str) -> re.Pattern[str]:
    """For matching whole words among those of an element's class and id."""
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])")
