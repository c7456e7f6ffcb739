"""The small edits that mend a failure, for those who would not know which key to write."""

from typing import Any

from scrapline.domain.errors import BadInputError, ScrapeError, quoted
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.spec import Spec


def with_optional(spec: Spec, name: str) -> dict[str, Any]:
    """The keys to change, so that a field may be missing."""
    if not may_be_optional(spec, name):
        raise BadInputError(f"It cannot do without {quoted(name)}. Edit the scrap instead.")
    field = spec.keys["fields"][name]
    whole = field if isinstance(field, dict) else {"from": field}
    return {"fields": {**spec.keys["fields"], name: whole | {"optional": True}}}


def may_be_optional(spec: Spec, name: str) -> bool:
    return name in spec.recipe.selected and name not in spec.recipe.item_key


def give_secret(secrets: Secrets, scrap: Scrap, name: str, value: str) -> None:
    """Only one that the scrap needs and lacks, since other scraps may rely on any that is set."""
    if name not in scrap.spec.secret_names or not value:
        raise BadInputError("Type the value of a secret that this scrap needs.")
    try:
        stored = secrets.get(name)
    except ScrapeError:
        secrets.put(name, value)
    else:
        if stored != value:
            raise BadInputError(f"The secret {name} has been set meanwhile, and is left as it is.")
