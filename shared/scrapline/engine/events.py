"""The events of the tick and scrape functions, as docs/commands.md gives them."""

from dataclasses import dataclass
from typing import Any

from scrapline.domain.errors import BadInputError, quoted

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
    explore: bool = False


def read_scrape_event(event: Any) -> ClaimedRun | ManualRun | DryRun:
    if not isinstance(event, dict):
        raise BadInputError(f"A scrape event must be a JSON object. {_SHAPES}")
    if event.keys() == {"scrap_id", "run_id"}:
        return ClaimedRun(_typed(event, "scrap_id", str), _typed(event, "run_id", str))
    if event.keys() == {"scrap"}:
        return ManualRun(_typed(event, "scrap", str))
    if event.keys() - {"explore"} == {"spec"}:
        return DryRun(_typed(event, "spec", dict), event.get("explore") is True)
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
