"""How much of a listing was read."""

from dataclasses import dataclass, replace
from typing import Literal

# whole:  to its end.
# window: up to `pages.max`. That is normal for a feed, whose older items move out of sight.
# broken: a page was lost. That is a fault, and what lay on or beyond it is taken to be unchanged.
Reach = Literal["whole", "window", "broken"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    reach: Reach = "whole"
    pages: int = 1
    # While no run has surely seen the listing's end: the most pages that one has read. Otherwise
    # 0. An unknown item beyond them may have been there all along.
    horizon: int = 0

    @property
    def partial(self) -> bool:
        return self.reach != "whole"

    def after(self, earlier: "Coverage | None") -> "Coverage":
        """One run's coverage, joined with what the runs before it learned."""
        if earlier is None:
            return replace(self, horizon=self.pages if self.partial else self.horizon)
        horizon = max(self.pages, earlier.horizon) if self.partial and earlier.horizon else 0
        return replace(self, horizon=horizon)
