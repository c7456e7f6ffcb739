"""How much of a listing was read."""

from dataclasses import dataclass, replace
from typing import Literal

# whole:  to its end.
# window: up to `pages.max`. That is normal for a feed, whose older items move out of sight.
# broken: a page was lost. That is a fault, and what lay on or beyond it is taken to be unchanged.
Reach = Literal["whole", "window", "broken"]
# What a site serves past its last numbered page.
Ending = Literal["plain", "blank", "apology", "other_data", "bad_request"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    reach: Reach = "whole"
    pages: int = 1
    ending: Ending = "plain"
    # While no run has seen the listing's end: the most pages that one has read. Otherwise 0.
    # An unknown item beyond them may have been there all along.
    horizon: int = 0

    @property
    def partial(self) -> bool:
        return self.reach != "whole"

    def after(self, earlier: "Coverage | None") -> "Coverage":
        """One run's coverage, joined with what the runs before it learned."""
        if earlier is None:
            # An apology may be the site's usual ending or a fault. The next run will tell.
            in_doubt = self.partial or self.ending == "apology"
            return replace(self, horizon=self.pages if in_doubt else 0)
        horizon = max(self.pages, earlier.horizon) if self.partial and earlier.horizon else 0
        return replace(self, horizon=horizon, ending=self._usual_ending(earlier.ending))

    def _usual_ending(self, earlier: Ending) -> Ending:
        if self.partial:
            return earlier
        # A site may end plainly on some days and oddly on others, so an odd ending is remembered.
        # An apology is not: if it has gone, it was a fault.
        return earlier if self.ending == "plain" and earlier != "apology" else self.ending
