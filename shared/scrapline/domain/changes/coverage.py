"""How much of a listing was read."""

from dataclasses import dataclass, replace
from typing import Literal

from scrapline.domain import limits
from scrapline.domain.plurals import count

# whole:  to its end.
# window: up to `pages.max`, or as far as a run can. That is normal for a feed, whose older items
#         move out of sight.
# broken: a page was lost. That is a fault, and what lay on or beyond it is taken to be unchanged.
Reach = Literal["whole", "window", "broken"]
# What kept a run from finishing a listing: its time, or the limit on pages, items or bytes.
Cut = Literal["time", "pages", "items", "bytes"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    reach: Reach = "whole"
    pages: int = 1
    # While no run has surely seen the listing's end: the most pages that one has read. Otherwise
    # 0. An unknown item beyond them may have been there all along.
    horizon: int = 0
    cut: Cut | None = None  # of a window that its user did not ask for

    @property
    def partial(self) -> bool:
        return self.reach != "whole"

    def after(self, earlier: "Coverage | None") -> "Coverage":
        """One run's coverage, joined with what the runs before it learned."""
        if earlier is None:
            return replace(self, horizon=self.pages if self.partial else self.horizon)
        horizon = max(self.pages, earlier.horizon) if self.partial and earlier.horizon else 0
        # Memory holds no more than such a run reads, so it forgets what lies beyond.
        return replace(self, horizon=self.pages if self.cut in ("items", "bytes") else horizon)

    @property
    def why_unfinished(self) -> str | None:
        if self.cut is None:
            return None
        cause, cure = {
            "time": ("in the time that a run has", "Raise `timeout`"),
            "pages": (f"within the limit of {limits.PAGES:,} pages", "Narrow its address"),
            "items": (f"within the limit of {limits.ITEMS:,} items", "Narrow its address"),
            "bytes": (
                f"within the limit of {limits.RESULT_BYTES // limits.MB} MB",
                "Extract fewer or shorter fields",
            ),
        }[self.cut]
        return (
            f"The listing could not be read to its end {cause}, so it is a window of "
            f"{count(self.pages, 'page')}. {cure}, or write `pages.max` if a window will do."
        )
