"""Scheduled web scraping with no server to run.

Only what `__all__` names is public. Every module in this package is private, and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scrapline.domain.errors import (
    BadInputError,
    BusyError,
    ErrorCode,
    InvalidScrapError,
    NotFoundError,
    Problem,
    ScraplineError,
    UnavailableError,
)
from scrapline.startup import refuse_windows

if TYPE_CHECKING:
    from scrapline.client import Client, scrape
    from scrapline.results import (
        Alternative,
        Applied,
        ChangeInfo,
        ComparedRow,
        DeliveryInfo,
        HistoryRow,
        ItemRow,
        Offer,
        QuotaUse,
        RepairInfo,
        Replayed,
        RevisionInfo,
        RunInfo,
        ScrapeResult,
        ScrapInfo,
        ShareInfo,
        Status,
    )

__version__ = "0.2.0"
__all__ = [
    "Alternative",
    "Applied",
    "BadInputError",
    "BusyError",
    "ChangeInfo",
    "Client",
    "ComparedRow",
    "DeliveryInfo",
    "ErrorCode",
    "HistoryRow",
    "InvalidScrapError",
    "ItemRow",
    "NotFoundError",
    "Offer",
    "Problem",
    "QuotaUse",
    "RepairInfo",
    "Replayed",
    "RevisionInfo",
    "RunInfo",
    "ScrapInfo",
    "ScrapeResult",
    "ScraplineError",
    "ShareInfo",
    "Status",
    "UnavailableError",
    "__version__",
    "scrape",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """These are imported on first use, or every function's cold start would pay for them."""
        if name not in __all__:
            raise AttributeError(f"module 'scrapline' has no attribute {name!r}")
        refuse_windows()
        module = "client" if name in ("Client", "scrape") else "results"
        return getattr(import_module(f"scrapline.{module}"), name)

    def __dir__() -> list[str]:
        return list(__all__)
