"""A revision is one version of a scrap's spec."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Origin = Literal["file", "dashboard", "repair"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Revision:
    number: int = 1
    origin: Origin = "file"
    at: datetime | None = None  # unknown for one that stored format 1 held
    is_a_fix: bool = False  # the scrap was failing when this was written
