"""The events of the functions, as docs/commands.md gives them."""

import re
from dataclasses import dataclass
from typing import Any

from scrapline.domain.errors import BadInputError, quoted
from scrapline.domain.hints import Hints

_SHAPES = 'Send {"scrap_id": ID, "run_id": ID}, {"scrap": NAME} or {"spec": {...}}.'


@dataclass(frozen=True, slots=True)
class ClaimedRun:
    scrap_id: str
    run_id: str


@dataclass(frozen=True, slots=True)
class ManualRun:
    scrap: str


@dataclass(frozen=True, slots=True)
class DryRun:
    spec: dict[str, Any]
    hints: Hints | None = None  # for an address whose selectors are to be chosen


@dataclass(frozen=True, slots=True)
class Examination:
    scrap: str
    like: dict[str, Any] | None = None  # the keys that mended another scrap of its `each`


@dataclass(frozen=True, slots=True)
class PictureWanted:
    spec: dict[str, Any]


@dataclass(frozen=True, slots=True)
class ReplayWanted:
    scrap: str
    spec: dict[str, Any]  # an edit of it


@dataclass(frozen=True, slots=True, kw_only=True)
class Unwanted:
    """A change that is to be ignored from now on."""

    scrap: str
    run_id: str
    field: str
    passage: str = ""  # the mark of one, in a text
    since: str = ""  # the run that it was compared with, if not the one before


ScrapeEvent = (
    ClaimedRun | ManualRun | DryRun | Examination | PictureWanted | ReplayWanted | Unwanted
)


@dataclass(frozen=True, slots=True)
class SelfTest:
    """Any function checks what it needs, and runs no scrap."""

    probe: str  # names this test
    secrets: tuple[str, ...] = ()  # the names to read
    relayed: bool = False  # sent on by the tick, only to see that it arrives
    to_light: bool = False  # which has the same code as scrape, and so must be told who it is

    @property
    def event(self) -> dict[str, Any]:
        return {"self_test": self.probe, "secrets": list(self.secrets), "relayed": self.relayed}


def read_self_test(event: Any) -> SelfTest | None:
    """None for any other event."""
    if not isinstance(event, dict) or "self_test" not in event:
        return None
    probe, names = event["self_test"], event.get("secrets", [])
    if not (isinstance(probe, str) and re.fullmatch(r"[\w-]{1,64}", probe, re.ASCII)):
        raise BadInputError("The event's 'self_test' must be a word of letters and digits.")
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise BadInputError("The event's 'secrets' must be a list of names.")
    relayed, to_light = event.get("relayed") is True, event.get("to") == "light"
    return SelfTest(probe, tuple(names), relayed=relayed, to_light=to_light)


def read_scrape_event(event: Any) -> ScrapeEvent:
    if not isinstance(event, dict):
        raise BadInputError(f"A scrape event must be a JSON object. {_SHAPES}")
    if event.keys() == {"scrap_id", "run_id"}:
        return ClaimedRun(_typed(event, "scrap_id", str), _typed(event, "run_id", str))
    if event.keys() == {"scrap"}:
        return ManualRun(_typed(event, "scrap", str))
    if event.keys() - {"like"} == {"repair"}:
        like = _typed(event, "like", dict) if "like" in event else None
        return Examination(_typed(event, "repair", str), like)
    if event.keys() - {"passage", "since"} == {"ignore", "run_id", "field"}:
        given = {key: _typed(event, key, str) for key in event}
        return Unwanted(scrap=given.pop("ignore"), **given)
    if event.keys() == {"picture"}:
        return PictureWanted(_typed(event, "picture", dict))
    if event.keys() == {"replay", "spec"}:
        return ReplayWanted(_typed(event, "replay", str), _typed(event, "spec", dict))
    if event.keys() - {"explore", "as", "want", "clicked"} == {"spec"}:
        hints = Hints.checked(event.get("as"), event.get("want", {}), event.get("clicked"))
        explores = event.get("explore") is True or hints != Hints()
        return DryRun(_typed(event, "spec", dict), hints if explores else None)
    keys = ", ".join(map(quoted, list(event)[:8])) or "no keys"
    alone = event.keys() & {"scrap_id", "run_id"}
    lacking = f", and lacks {({'scrap_id', 'run_id'} - alone).pop()!r}" if len(alone) == 1 else ""
    raise BadInputError(f"The scrape event has {keys}{lacking}. {_SHAPES}")


def read_partition(event: Any) -> tuple[int, int]:
    """Other keys are ignored: EventBridge may send its own envelope."""
    if not isinstance(event, dict | None):
        raise BadInputError('A tick event must be a JSON object. Send {} or {"partition": [0, 2]}.')
    match (event or {}).get("partition", [0, 1]):
        case [int(index), int(count)] if 0 <= index < count <= 1000:
            return int(index), int(count)
        case other:
            raise BadInputError(
                f"The tick event's 'partition' is {quoted(other)}. Send [i, n], with 0 <= i < n."
            )


def _typed(event: dict[str, Any], key: str, kind: type) -> Any:
    if not isinstance(event[key], kind) or not event[key]:
        wanted = "an object" if kind is dict else "text"
        raise BadInputError(f"The scrape event's {key!r} must be {wanted}, not empty. {_SHAPES}")
    return event[key]
