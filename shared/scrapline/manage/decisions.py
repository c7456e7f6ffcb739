"""What a scrap is asking its user: a repair that it proposes, or a result that it holds back."""

import json
from dataclasses import dataclass
from typing import Any

from scrapline.domain.changes.held_back import HeldBack
from scrapline.domain.errors import ConflictError
from scrapline.domain.scheduling.run import Run
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.spec import Spec
from scrapline.manage import control
from scrapline.store import revisions, runs
from scrapline.store.connection import Database


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    run: Run  # that raised it
    proposal: dict[str, Any] | None
    is_held_back: bool


def open_question(db: Database, scrap: Scrap) -> Question | None:
    """It outlasts an outage of the site, and any edit that leaves alone what is read."""
    last = scrap.last
    run = runs.by_id(db, last.undecided or last.run_id) if last and last.error else None
    if not (run and (run.repair or run.held_back)) or is_read_otherwise_since(db, scrap, run):
        return None
    proposal = json.loads(run.repair) if run.repair else None
    is_held_back = bool(run.held_back) and not scrap.accept
    if proposal or is_held_back:
        return Question(run=run, proposal=proposal, is_held_back=is_held_back)
    return None


def is_read_otherwise_since(db: Database, scrap: Scrap, run: Run) -> bool:
    if not (scrap.revision.at and scrap.revision.at > run.started_at):
        return False
    listed = revisions.of_scrap(db, scrap)
    then = [spec for one, spec in listed if one.at is None or one.at <= run.started_at]
    return not then or Spec.from_json(then[-1]).shape != scrap.spec.shape


def asks_to_accept(text: str) -> bool:
    """Whether `accept` is the cure that an error or a warning names."""
    return "`scrapline accept`" in text


def accept_reviewed(db: Database, scrap: Scrap, run: Run) -> None:
    """What that run found, and no other result. Asking twice is no error."""
    reviewed = HeldBack.from_json(run.held_back) if run.held_back else None
    if scrap.accept and scrap.accepted_mark == (reviewed.mark if reviewed else ""):
        return
    question = open_question(db, scrap)
    if reviewed:
        is_open = bool(question and question.is_held_back)
    else:
        is_last = scrap.last is not None and scrap.last.run_id == run.id
        is_open = is_last and any(map(asks_to_accept, (run.error or "", *run.warnings)))
    if not (is_open and run.scrap_id == scrap.id):
        raise ConflictError(f"That result of {scrap.name!r} no longer waits for a decision.")
    control.accept(db, scrap.name, reviewed)
