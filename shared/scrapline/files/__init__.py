"""Reading scrap files as people write them, with the file and line in every error."""

from typing import Any

from scrapline.domain.spec.spec import Spec


def read_spec(keys: dict[str, Any]) -> tuple[str, Spec]:
    """For an event. Only a dry run has one to read, so other runs start without the reader."""
    from scrapline.files.reader import read_keys

    return read_keys(keys)
