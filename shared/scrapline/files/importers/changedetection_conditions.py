"""changedetection.io's `conditions`, as part of a rule."""

from decimal import Decimal
from typing import Any

from scrapline.files.importers.backup import Settings
from scrapline.files.importers.changedetection_patterns import escaped, matching
from scrapline.files.importers.job import ImportedJob, UnsupportedError

_SIGNS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "=", "!=": "!="}
# Regexes, in which {text} is the value as plain text. An operator that starts with ! denies one.
_OF_TEXT = {
    "in": "{text}",
    "==": r"\A{text}\Z",
    "starts_with": r"(?i)\A{text}",
    "ends_with": r"(?i){text}\Z",
    "contains_regex": "(?i){value}",
    "length_min": r"(?s)\A.{{{value}}}",
    "length_max": r"(?s)\A.{{0,{value}}}\Z",
}
_FIRST_NUMBER = r"\d+(?:[ .,']\d{3}(?!\d))*(?:[.,]\d+)?"


def conditions_of(watch: Settings, job: ImportedJob) -> tuple[str, list[str]]:
    """The event on which the watch alerts, and what must be true then."""
    given = [
        one
        for one in watch.get("conditions") or ()
        if all(one.get(key) not in (None, "", "None") for key in ("field", "operator", "value"))
    ]
    event, conditions = "text changes", []
    with job.carrying("its conditions"):
        written = list(map(_condition, given))
        if any(one["field"] == "extracted_number" for one in given):
            event = _watch_number(job)
        is_any = watch.get("conditions_match_logic", "ALL") != "ALL" and len(written) > 1
        conditions = [f"({' or '.join(written)})"] if is_any else written
    return event, conditions


def _condition(given: Settings) -> str:
    field, operator, value = given["field"], given["operator"], str(given["value"]).strip()
    if field == "extracted_number" and operator in _SIGNS:
        return f"number {_SIGNS[operator]} {Decimal(value):f}"
    plain = "==" if operator == "!=" else operator.removeprefix("!")
    if field != "page_filtered_text" or plain not in _OF_TEXT:
        raise UnsupportedError(
            f"Its conditions are left out, since `{field} {operator}` has no counterpart."
        )
    negation = "not " if operator.startswith("!") else ""
    return negation + matching(_OF_TEXT[plain].format(text=escaped(value), value=value))


def _watch_number(job: ImportedJob) -> str:
    """A text has no number to compare, so the watch becomes two fields. Returns the event."""
    text: dict[str, Any] = job.keys.get("text", {})
    regex, *others = text.get("extract") or [_FIRST_NUMBER]
    if others or text.keys() & {"remove", "keep", "replace"}:
        raise UnsupportedError(
            "Its conditions are left out: they compare a number from a filtered text. "
            "Give it `fields` with that number, and a rule."
        )
    job.keys.pop("text", None)
    source = text.get("select", "body")
    number = {"from": source, "type": "number", "regex": regex, "optional": True}
    job.keys["fields"] = {"text": source, "number": number}
    job.differs("It now watches the first match of its filter, and the `number` in that.")
    return "number changes" if text.keys() - {"select"} else "changed"
